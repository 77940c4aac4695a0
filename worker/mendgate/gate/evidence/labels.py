"""Which values a text labels with a field's name, its title or an alias.

A label is exact when it is the name and no more: "Total: 120". Only such a label ties a value. One
with other words, as in "Total before tax 100", can only speak against another value.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal

from mendgate.gate.evidence.cells import Cell, cell_at
from mendgate.gate.evidence.fields import NUMBERING, Field
from mendgate.gate.evidence.kinds import Kind
from mendgate.gate.evidence.passage import Passage
from mendgate.gate.evidence.surroundings import GLUE, fits_the_field, is_unchanged, marks_in
from mendgate.gate.evidence.tables import Span, column_under
from mendgate.gate.evidence.tokens import words_in
from mendgate.gate.lazy import lazy
from mendgate.reading.dates import WEEKDAYS
from mendgate.reading.mentions import Mention
from mendgate.reading.numbers import CURRENCY
from mendgate.reading.units import converted, unit_named
from mendgate.values.exact import Json
from mendgate.values.patterns import deferred

_NEAR = 60
_MOST_LABELS = 200
_MOST_OTHER_WORDS = 6
_ONE_PHRASE = deferred(r"(?i)(?<!\bsub[ -])\w+(?:[ ./'-]\w+)*")
_CELL_EDGE = deferred(r"[\n|\t;,:({。]|  | [-–—] |\w{3}[.?!] |\d\. |\d and ")
_AFTER_A_PAIR = deferred(r"[:=] *+[^\n:=]*\d\S* \W*\Z")
"""What precedes "Date" in "Invoice: KV-12 Date: 3 May", a form that was put on one line."""
_TO_A_FIGURE = deferred(r"(?:(?!(?<!\.)[.?!] [A-Z\d][a-z\d ]|[;。]).)*")
_TO_A_TEXT = deferred(
    r"[^\n:=|\t,;]{0,30}?(?:[:=|\t]|(?P<verb> (?:is|was|are) ))[ \t*|]*+"
    r"(?:\n[ \t]*+(?![^\n:]{1,40}: ))?"  # The next line, unless it has a label of its own.
)
_TO_A_CODE = deferred(r"(?: (?i:id|no|nr|num|number)\b)?[ .#*-]++")
_BELOW = deferred(rf"[ *]*(?:\([^()\n]*\))?(?P<colon>:)?[ *]*\n[ \t]*(?=(?:{CURRENCY} ?)?[-(]?\w)")
_NEXT_FIGURE = deferred(rf"[ \t|]{{1,80}}(?:{CURRENCY} ?)?[-(]?\d")
_NEXT_ROW = deferred(rf"[ \t]*\n[ \t]*(?:{CURRENCY} ?)?[-(]?[\d.,]+[ \t]*(?:\n|\Z)|[ \t]+\S")
_RUNS_ON = deferred(r"\S* [a-z]+ [a-z]+ \w")
_COUNT = deferred(r"(?<![^\s(])\d{1,3}(?:,?\d{3})* \Z")
_ENDS_A_NOUN = deferred(r"(?<=[a-z]s)(?:[.,;)]|\s*(?:\n|\Z)| (?:and|in|on|at|for|with|were|are)\b)")
_ARTICLE = deferred(r"(?i)\b(?:the|an?|this) \Z")
_A_RATE = deferred(r"(?:@ ?)?\d[\d.,]* ?%")
_GAP = deferred(r"\W{1,80}")
_MORE_GROUPS = deferred(r"(?m)(?<= \w{4})\s++(?=.{0,9}\d)(?:[A-Z\d]{4} *+)*+[A-Z\d]{0,3}$")
"""The rest of an identifier in groups of four, after a line break or wide spaces."""
_EMPTY_CELL = deferred(r"\|[ -]*\|")
_QUALIFIER = deferred(r"\(.*?\)|:.*")
"""What a label has in brackets or after its colon is said of the value: "Fee: see clause 4"."""
_VERBS = frozenset({"is", "was", "are", "came", "comes", "to", "→", ">", "+"})
_OF_A_KIND = {
    Kind.NUMBER: {"amount", "value"},
    Kind.DATE: {"date", "dated", *WEEKDAYS},
    Kind.CODE: NUMBERING,
    Kind.TEXT: {"name"},
    Kind.CHOICE: set(),
}
_OF_A_TOTAL = frozenset({"grand", "due", "payable"})


class Labels:
    """The cells of one passage that have a field's names on them, and hold values of one kind."""

    def __init__(self, passage: Passage, field: Field, kind: Kind, names: Iterable[str]) -> None:
        self._passage, self._text, self._field, self._kind = passage, passage.text, field, kind
        self._spans: list[Span] = []
        found = {span for name in names for span in passage.tokens.spans_of(name)}
        for start, end in sorted(found, key=lambda span: (span[0], -span[1])):
            is_in_a_longer_name = self._spans and end <= self._spans[-1][1]
            if not is_in_a_longer_name and _ONE_PHRASE.fullmatch(self._text, start, end):
                self._spans.append((start, end))
        # A document builds up to its total, so a longer label may well be on the true one.
        self._is_a_total = kind is Kind.NUMBER and "total" in field.own_words

    def within(self, row: Span | None) -> list[Cell]:
        """Of an item's row, or else of the whole passage."""
        if row is None:
            return self._of_the_whole
        first, end = (bisect_left(self._spans, (at, 0)) for at in row)
        cells = list(self._beside(self._spans[first:end]))
        first, end = (bisect_left(self._in_columns, at, key=_start) for at in row)
        return cells + self._in_columns[first:end]

    def tie(self, value: Json, cells: list[Cell]) -> Mention | None:
        """Where this value is tied."""
        own = next((c for c in cells if c.exact and c.plain and c.place_of(value)), None)
        is_tied = own and not (own.is_marked_beyond(value) or self._is_contested(own, cells))
        return own.place_of(value) if own and is_tied else None

    def tied(self, cells: list[Cell]) -> Cell | None:
        """Whichever value is tied."""
        own = next((c for c in cells if c.exact and c.plain and c.firm), None)
        return own if own and not self._is_contested(own, cells) else None

    def other_than(self, value: Json, cells: list[Cell]) -> Cell | None:
        """Another value that has the field's name on it."""
        own = next((c for c in reversed(cells) if c.place_of(value)), None)
        others = (c for c in cells if c.firm and c.differs_from(value))
        return next((c for c in others if not (own and self._is_a_part(c, own))), None)

    def _is_contested(self, own: Cell, cells: list[Cell]) -> bool:
        return any(
            (c.exact and c.plain) or ((c.exact or self._is_a_total) and not self._is_a_part(c, own))
            for c in cells
            if (c.firm or self._kind is Kind.NUMBER) and not c.agrees_with(own)
        )

    def _is_a_part(self, other: Cell, own: Cell) -> bool:
        """Of a total: a count, or a smaller amount that comes before it or is under half of it."""
        part, total = other.first, own.first
        if not (self._is_a_total and isinstance(part.value, Decimal)):
            return False
        assert isinstance(total.value, Decimal)
        is_a_count = "." in str(total.value) and self._text[part.start : part.end].isdigit()
        most = abs(total.value) / (1 if part.start < total.start else 2)
        return (is_a_count and not other.exact) or abs(part.value) < most

    @lazy
    def _of_the_whole(self) -> list[Cell]:
        """The "Total" column of an invoice's lines does not hold the invoice's total."""
        cells = list(self._beside(self._spans))
        last = self._passage.numbers[-1:] if self._kind is Kind.NUMBER else []
        for (cell,) in (column for column in self._columns.values() if len(column) == 1):
            is_followed = any(0 <= self._text.find("\n", cell.end) < m.start for m in last)
            cells.append(replace(cell, exact=cell.exact and not is_followed))
        are_all = len(self._spans) <= _MOST_LABELS  # Or else no rival can be ruled out.
        return cells if are_all else [replace(cell, exact=False) for cell in cells]

    @lazy
    def _columns(self) -> dict[int, list[Cell]]:
        """The cells under each heading that has the name, by the name's place."""
        columns, cells_until, heading_until = {}, 0, 0
        for start, _ in self._spans[:_MOST_LABELS]:
            is_a_cell = heading_until < start < cells_until
            if column := None if is_a_cell else column_under(self._text, start):
                columns[start] = list(self._under(*column))
                heading_until, cells_until = self._text.find("\n", start), column[1][-1][1]
        return columns

    @lazy
    def _in_columns(self) -> list[Cell]:
        return sorted((cell for column in self._columns.values() for cell in column), key=_start)

    def _cell(self, start: int, end: int = 0) -> Cell | None:
        return cell_at(self._passage, self._field, self._kind, start, end)

    def _under(self, heading: Span, places: list[Span]) -> Iterator[Cell]:
        for start, end in places:
            if cell := self._cell(start, end):
                cell.plain = not re.search(r"\d", self._text[cell.first.end : end])
                yield self._labelled(cell, "", self._text[slice(*heading)])

    def _beside(self, spans: list[Span]) -> Iterator[Cell]:
        """The value on each name's own line, or just below it."""
        names = (span for span in spans[:_MOST_LABELS] if span[0] not in self._columns)
        return filter(None, (self._counted(*span) or self._after(*span) for span in names))

    def _counted(self, start: int, end: int) -> Cell | None:
        """As in "a room for 8 guests", where the name follows its number.

        That may be a capacity as well as a count, so it has two readings and rules out no other.
        """
        is_plural = self._kind is Kind.NUMBER and _ENDS_A_NOUN.match(self._text, end)
        count = is_plural and _COUNT.search(self._text, max(start - 12, 0), start)
        if not (count and (cell := self._cell(count.start(), start))):
            return None
        cell.readings, cell.firm = [m._replace(sure=False) for m in cell.readings], False
        return self._labelled(cell, "", "")

    def _after(self, start: int, end: int) -> Cell | None:
        text, is_a_figure = self._text, self._kind in (Kind.NUMBER, Kind.DATE)
        line = text[max(start - _NEAR, 0) : start].rpartition("\n")[2]
        cell = self._figure(end, line) if is_a_figure else self._words(start, end)
        if not cell:
            return None
        more = text[end : cell.first.start]
        # An empty cell may be the very value. Only a total stands at the far end of its row.
        skips_a_cell = _EMPTY_CELL.search(more) and not self._is_a_total
        cell.plain &= not (skips_a_cell or self._has_a_rival(cell))
        lead = "" if ":" in more and _AFTER_A_PAIR.search(line) else _CELL_EDGE.split(line)[-1]
        # In running text, the name and the next figure may have nothing to do with each other.
        is_running = is_a_figure and ":" not in more and _RUNS_ON.match(text, cell.end)
        is_far = len(words_in(f"{lead} {more}")) > _MOST_OTHER_WORDS
        is_exact = self._labelled(cell, lead, more).exact
        return cell if is_exact or not (is_running or is_far) else None

    def _has_a_rival(self, cell: Cell) -> bool:
        """More of its kind follows it with no label of its own: "Smoker: yes | no"."""
        if self._kind is Kind.CODE:
            return bool(_MORE_GROUPS.match(self._text, cell.end))
        gap = _GAP.match(self._text, cell.end)
        if gap and self._kind is Kind.DATE and "\n" not in gap[0]:
            return self._cell(gap.end(), gap.end() + 1) is not None
        other = self._cell(gap.end()) if gap and self._kind is Kind.CHOICE else None
        return bool(other and any(map(other.place_of, self._field.choices or (True, False))))

    def _figure(self, end: int, line: str) -> Cell | None:
        """The first on the label's line, or else the one that opens the next line."""
        text, below = self._text, _BELOW.match(self._text, end)
        below = below if below and (below["colon"] or not words_in(line)) else None
        reach = below or _TO_A_FIGURE.match(text, end, end + _NEAR)
        assert reach  # It matches the empty string.
        if cell := self._cell(end, reach.end() + bool(below)):
            follows = _NEXT_ROW if below else _NEXT_FIGURE
            is_alone = self._kind is Kind.DATE or not follows.match(text, cell.end)
            # "Total: 1 200,00" is one number, but "Quantity: 2 150.00" may be a count and a price.
            is_one = ":" in text[end : cell.first.start] and "integer" not in self._field.types
            if is_one and cell.first.sure:
                cell.readings = [m for m in cell.readings if m.sure or not m.part]
            cell.plain = is_alone and not any(m.part and not m.sure for m in cell.readings)
        return cell

    def _words(self, start: int, end: int) -> Cell | None:
        text = self._text
        for pattern in (_TO_A_CODE, _TO_A_TEXT) if self._kind is Kind.CODE else (_TO_A_TEXT,):
            if (link := pattern.match(text, end)) and (cell := self._cell(link.end())):
                # A prompt may read "Give the vendor: ...", or list "vendor: who issued it".
                is_prose = link.lastgroup or _ARTICLE.search(text, max(start - 6, 0), start)
                describes = text[start:end].islower() and len(str(cell.first.value).split()) > 2
                cell.firm = not (is_prose or describes)
                return cell
        return None

    def _labelled(self, cell: Cell, lead: str, more: str) -> Cell:
        """By the words before the field's name, and those between it and the value."""
        lead = re.sub(r"[^\w%$€£¥☐]", " ", lead)  # Other signs before a name are bullets.
        cell.exact = self._adds_nothing(f"{lead} {more}")
        is_qualified = not self._adds_nothing(" ".join(_QUALIFIER.findall(more)))
        cell.plain &= not is_qualified and is_unchanged(self._passage, cell.first, self._field)
        return cell

    def _adds_nothing(self, words: str) -> bool:
        """They only say what kind of value follows, or that it is in the field's own unit."""
        field, own = self._field, self._field.own_words
        words = words if self._is_a_total else _A_RATE.sub("", words)  # As in "Tax (8%)".
        harmless = own | GLUE | _VERBS | (NUMBERING if own & NUMBERING else _OF_A_KIND[self._kind])
        harmless |= _OF_A_TOTAL if self._is_a_total else set()
        harmless |= {"#"} if "no" in harmless else set()
        for word in {*words_in(words), *marks_in(words)} - harmless:
            unit = unit_named(word)
            # Out of brackets, a unit names another thing: "Total hours" is no total.
            is_bracketed = f"({word})" in words.lower()
            is_a_unit = field.unit or is_bracketed or (unit and unit.kind in ("money", "share"))
            is_the_same = converted(Decimal(1), word, field.unit) == 1
            if not (unit and is_a_unit and is_the_same and fits_the_field(unit, field)):
                return False
        return not re.search(r"\d", words)


def _start(cell: Cell) -> int:
    return cell.first.start
