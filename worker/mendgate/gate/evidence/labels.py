"""Which values a text labels with a field's name, its title or an alias.

A label is exact when it is the name and no more: "Total: 120". Only such a label ties a value. One
with other words, as in "Total before tax 100", can only speak against another value.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from mendgate.gate.evidence.cells import Stated, stated_at
from mendgate.gate.evidence.fields import NUMBERING, Field
from mendgate.gate.evidence.kinds import Kind
from mendgate.gate.evidence.passage import Passage
from mendgate.gate.evidence.surroundings import GLUE, fits_the_field, is_unchanged
from mendgate.gate.evidence.tables import Span, column_under
from mendgate.gate.evidence.tokens import words_in
from mendgate.gate.lazy import lazy
from mendgate.reading.numbers import CURRENCY
from mendgate.reading.units import converted, unit_named
from mendgate.values.exact import Json
from mendgate.values.patterns import deferred

_NEAR = 60
_MOST_LABELS = 200
_MOST_OTHER_WORDS = 6
_ONE_PHRASE = deferred(r"\w+(?:[ ./'-]\w+)*")
_CELL_EDGE = deferred(r"[\n|\t;,:({。]|  | [-–—] |\w{3}[.?!] |\d\. ")
_AFTER_A_PAIR = deferred(r"[:=] *+[^\n:=]*\d\S* \W*\Z")
"""What precedes "Date" in "Invoice: KV-12 Date: 3 May", a form that was put on one line."""
_ANOTHER_WORD = deferred(r"(?i)\bsub[ -]?\Z")
_TO_A_FIGURE = deferred(r"(?:(?!(?<!\.)[.?!] [A-Z\d][a-z\d ]|[;。]).)*")
_TO_A_TEXT = deferred(
    r"""(?P<more>[^\n:=|\t,;]{0,30}?) (?: [:=|\t] | (?P<verb>[ ](?:is|was|are)[ ]) )
        [ \t*|]*+ (?:\n[ \t]*+)?""",
    re.VERBOSE,
)
_TO_A_CODE = deferred(r"(?P<more>(?: (?i:id|no|nr|num|number)\b)?)[ .#*-]++")
_BELOW = deferred(rf"[ *]*(?:\([^()\n]*\))?(?P<colon>:)?[ *]*\n[ \t]*(?=(?:{CURRENCY} ?)?[-(]?\w)")
_NEXT_FIGURE = deferred(rf"[ \t|]{{1,80}}(?:{CURRENCY} ?)?[-(]?\d")
_NEXT_ROW = deferred(rf"[ \t]*\n[ \t]*(?:{CURRENCY} ?)?[-(]?[\d.,]+[ \t]*(?:\n|\Z)|[ \t]+\S")
_RUNS_ON = deferred(r"\S* [a-z]+ [a-z]+ \w")
_COUNT = deferred(r"(?<![^\s(])\d{1,3}(?:,?\d{3})* \Z")
_ENDS_A_NOUN = deferred(r"(?<=[a-z]s)(?:[.,;)]|\s*(?:\n|\Z)| (?:and|in|on|at|for|with|were|are)\b)")
_ARTICLE = deferred(r"(?i)\b(?:the|an?|this) \Z")
_A_RATE = deferred(r"\d[\d.,]* ?%")
_QUALIFIER = deferred(r"\(.*?\)|:.*")
"""What a label has in brackets or after its colon is said of the value: "Fee: see clause 4"."""
_VERBS = frozenset({"is", "was", "are", "came", "comes", "to"})
_OF_A_KIND = {
    Kind.NUMBER: {"amount", "value"},
    Kind.DATE: {"date", "dated"},
    Kind.CODE: NUMBERING,
    Kind.TEXT: {"name"},
    Kind.CHOICE: set(),
}
_OF_A_TOTAL = frozenset({"grand", "due", "payable"})


class Labelled(NamedTuple):
    stated: Stated
    exact: bool
    plain: bool = True
    """It is the label's one value, and nothing on it changes it."""
    firm: bool = True
    """It is surely a value, and not a prompt's words about the field."""


class Labels:
    """The labels of one field in one passage, on values of one kind."""

    def __init__(self, passage: Passage, field: Field, kind: Kind) -> None:
        self._passage, self._text, self._field, self._kind = passage, passage.text, field, kind
        # A document builds up to its total, so a longer label may well be on the true one.
        self._is_a_total = kind is Kind.NUMBER and "total" in field.own_words

    def tie(self, value: Json, row: Span | None) -> Stated | None:
        """Where this value is tied."""
        found = self._within(row)
        own = next((e for e in found if e.exact and e.plain and e.stated.says(value)), None)
        return own.stated if own and not self._is_contested(own, found) else None

    def tied(self, row: Span | None) -> Stated | None:
        """Whichever value is tied."""
        found = self._within(row)
        own = next((e for e in found if e.exact and e.plain and e.firm), None)
        return own.stated if own and not self._is_contested(own, found) else None

    def other_than(self, value: Json, row: Span | None) -> Stated | None:
        """Another value that has the field's name on it."""
        found = self._within(row)
        own = next((e for e in reversed(found) if e.stated.says(value)), None)
        others = (e for e in found if e.firm and not e.stated.touches(value))
        return next((e.stated for e in others if not (own and self._is_a_part(e, own))), None)

    def qualify(self, value: Json) -> bool:
        """The field's own label puts something on this value that may change it."""
        changed = (each.stated for each in self._found if not each.plain)
        return any(len(stated.readings) == 1 and stated.says(value) for stated in changed)

    @property
    def give_a_value(self) -> bool:
        return any(each.firm or each.exact for each in self._found)

    def _is_contested(self, own: Labelled, found: list[Labelled]) -> bool:
        values = (e for e in found if e.firm or self._kind is Kind.NUMBER)
        others = (e for e in values if not e.stated.agrees_with(own.stated))
        return any(
            (e.exact and e.plain) or ((e.exact or self._is_a_total) and not self._is_a_part(e, own))
            for e in others
        )

    def _is_a_part(self, other: Labelled, own: Labelled) -> bool:
        """Of a total: a count, or a smaller amount that comes before it or is under half of it."""
        part, total = other.stated.first, own.stated.first
        if not (self._is_a_total and isinstance(part.value, Decimal)):
            return False
        assert isinstance(total.value, Decimal)
        is_a_count = "." in str(total.value) and self._text[part.start : part.end].isdigit()
        most = abs(total.value) / (1 if part.start < total.start else 2)
        return (is_a_count and not other.exact) or abs(part.value) < most

    def _within(self, row: Span | None) -> list[Labelled]:
        if row is None:
            return self._found
        first, end = (bisect_left(self._spans, (at, 0)) for at in row)
        found = [each for span in self._spans[first:end][:_MOST_LABELS] for each in self._on(*span)]
        first, end = (bisect_left(self._cells, at, key=_start) for at in row)
        return found + self._cells[first:end]

    @lazy
    def _found(self) -> list[Labelled]:
        """The "Total" column of an invoice's lines does not hold the invoice's total."""
        found = [each for span in self._spans[:_MOST_LABELS] for each in self._on(*span)]
        last = self._passage.numbers[-1:] if self._kind is Kind.NUMBER else []
        for (cell,) in (column for column in self._columns.values() if len(column) == 1):
            row_end = self._text.find("\n", cell.stated.end)
            is_followed = any(0 <= row_end < mention.start for mention in last)
            found.append(cell._replace(exact=cell.exact and not is_followed))
        are_all = len(self._spans) <= _MOST_LABELS  # Or else no rival can be ruled out.
        return found if are_all else [each._replace(exact=False) for each in found]

    @lazy
    def _spans(self) -> list[Span]:
        """Each place of one of the field's names, but for those inside a longer one."""
        text, spans = self._text, [(0, 0)]
        found = {span for name in self._field.names for span in self._passage.tokens.spans_of(name)}
        for start, end in sorted(found, key=lambda span: (span[0], -span[1])):
            is_another_word = _ANOTHER_WORD.search(text, max(start - 5, 0), start)
            if (
                end > spans[-1][1]
                and _ONE_PHRASE.fullmatch(text, start, end)
                and not is_another_word
            ):
                spans.append((start, end))
        return spans[1:]

    @lazy
    def _columns(self) -> dict[int, list[Labelled]]:
        """The cells under each heading that has the name, by the name's place."""
        columns, cells_until, heading_until = {}, 0, 0
        for start, _ in self._spans[:_MOST_LABELS]:
            is_a_cell = heading_until < start < cells_until
            if column := None if is_a_cell else column_under(self._text, start):
                columns[start] = list(self._under(*column))
                heading_until, cells_until = self._text.find("\n", start), column[1][-1][1]
        return columns

    @lazy
    def _cells(self) -> list[Labelled]:
        return sorted((cell for column in self._columns.values() for cell in column), key=_start)

    def _on(self, start: int, end: int) -> list[Labelled]:
        """The value on the name's own line, or just below it."""
        if start in self._columns:
            return []
        return self._counted(start, end) or list(self._after(start, end))

    def _under(self, heading: Span, cells: list[Span]) -> Iterator[Labelled]:
        more = self._text[slice(*heading)]
        for start, end in cells:
            if stated := stated_at(self._passage, self._field, self._kind, start, end):
                alone = len(re.findall(r"\d\S*", self._text[stated.first.end : end])) == 0
                yield Labelled(stated, self._is_exact(more), alone and self._is_plain(stated, more))

    def _counted(self, start: int, end: int) -> list[Labelled]:
        """As in "a room for 8 guests", where the name follows its number.

        That may be a capacity as well as a count, so it has two readings and rules out no other.
        """
        count = _COUNT.search(self._text, max(start - 12, 0), start)
        if not count or self._kind is not Kind.NUMBER or not _ENDS_A_NOUN.match(self._text, end):
            return []
        stated = stated_at(self._passage, self._field, self._kind, count.start(), start)
        if not stated:
            return []
        unsure = replace(stated, readings=[m._replace(sure=False) for m in stated.readings])
        return [Labelled(unsure, exact=True, plain=self._is_plain(stated, ""), firm=False)]

    def _after(self, start: int, end: int) -> Iterator[Labelled]:
        text = self._text
        line = text[max(start - _NEAR, 0) : start].rpartition("\n")[2]
        lead = _CELL_EDGE.split(line)[-1]
        is_a_figure = self._kind in (Kind.NUMBER, Kind.DATE)
        found = (
            self._figure(end, opens=not words_in(line)) if is_a_figure else self._words(start, end)
        )
        if not found:
            return
        more, each = found
        if ":" in text[end : each.stated.first.start] and _AFTER_A_PAIR.search(line):
            lead = ""
        is_exact = self._is_exact(f"{lead} {more}")
        # In running text, the name and the next figure may have nothing to do with each other.
        is_running = is_a_figure and ":" not in more and _RUNS_ON.match(text, each.stated.end)
        if is_exact or not (is_running or len(words_in(f"{lead} {more}")) > _MOST_OTHER_WORDS):
            yield each._replace(
                exact=is_exact, plain=each.plain and self._is_plain(each.stated, more)
            )

    def _figure(self, end: int, *, opens: bool) -> tuple[str, Labelled] | None:
        """The first on the label's line, or else the one that opens the next line."""
        text, below = self._text, _BELOW.match(self._text, end)
        below = below if below and (below["colon"] or opens) else None
        reach = below or _TO_A_FIGURE.match(text, end, end + _NEAR)
        assert reach  # It matches the empty string.
        stated = stated_at(self._passage, self._field, self._kind, end, reach.end() + bool(below))
        if not stated:
            return None
        follows = _NEXT_ROW if below else _NEXT_FIGURE
        plain = self._kind is Kind.DATE or not follows.match(text, stated.end)
        plain = plain and not any(m.part and not m.sure for m in stated.readings)
        return text[end : stated.first.start], Labelled(stated, exact=False, plain=plain)

    def _words(self, start: int, end: int) -> tuple[str, Labelled] | None:
        text = self._text
        for pattern in (_TO_A_CODE, _TO_A_TEXT) if self._kind is Kind.CODE else (_TO_A_TEXT,):
            link = pattern.match(text, end)
            if link and (stated := stated_at(self._passage, self._field, self._kind, link.end())):
                # A prompt may read "Give the vendor: ...", or list "vendor: who issued it".
                is_a_key = text[start:end].islower()
                is_long = len(str(stated.value).split()) > 2
                is_prose = link.groupdict().get("verb") or _ARTICLE.search(
                    text, max(start - 6, 0), start
                )
                firm = not (is_prose or (is_a_key and is_long))
                return link["more"], Labelled(stated, exact=False, firm=firm)
        return None

    def _is_exact(self, more: str) -> bool:
        """The label's other words only say what kind of value follows, or in which unit."""
        own = self._field.own_words
        more = more if self._is_a_total else _A_RATE.sub("", more)  # As in "Tax (8%)".
        harmless = own | GLUE | _VERBS | (NUMBERING if own & NUMBERING else _OF_A_KIND[self._kind])
        harmless |= _OF_A_TOTAL if self._is_a_total else set()
        # Out of brackets, a unit names another thing: "Total hours" is no total.
        units = {w: unit_named(w) for w in words_in(more) if w not in harmless}
        return not re.search(r"\d", more) and all(
            unit and (unit.kind == "money" or self._field.unit or f"({word})" in more.casefold())
            for word, unit in units.items()
        )

    def _is_plain(self, stated: Stated, more: str) -> bool:
        """A unit in the label is the value's, as in "Weight (lb): 80"."""
        field = self._field
        written = (
            re.findall(r"[^\W\d_]+|[$€£¥]|(?<![\d ])%", more) if self._kind is Kind.NUMBER else []
        )
        units = {word: unit for word in written if (unit := unit_named(word))}
        foreign = (word for word in units if word.casefold() not in field.own_words | GLUE)
        if not self._is_exact(" ".join(_QUALIFIER.findall(more))):
            return False
        return is_unchanged(self._passage, stated.first, field) and all(
            converted(Decimal(1), word, field.unit) == 1 and fits_the_field(units[word], field)
            for word in foreign
        )


def _start(each: Labelled) -> int:
    return each.stated.first.start
