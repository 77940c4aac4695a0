"""Which values a text labels with a field's name, its title or an alias.

A label is exact when nothing qualifies it: "Total: 120". It is loose when other words do, as in
"Total before tax 100". A loose label ties nothing, but it does keep another value from being tied.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import islice

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.mentions import Mention
from mendgate.gate.evidence.numbers import CURRENCY
from mendgate.gate.evidence.passage import Passage, meaning
from mendgate.gate.evidence.units import converted, unit_named
from mendgate.gate.evidence.words import UNSPACED, folded, plain, same_words
from mendgate.gate.lazy import lazy
from mendgate.mending.names import words
from mendgate.values.exact import Json, same

_NEAR = 60
_MOST_LABELS = 200
_LETTER = rf"[^\W\d_{UNSPACED}]"
_WEAK_WORDS = frozenset({"id", "no", "nr", "num", "number", "is", "has", "at", "on"})
_WEAK_ENDING = r"(?: ?(?:id|no|nr|number)\b\.?)?"

_OPENS_A_CELL = re.compile(r"(?:\A|[\n|\t]|  |[.;] )[ *#>•\"'-]*\Z")
_OPENS_A_PHRASE = re.compile(r"(?:[,:({]|\b(?:the|an?|its|your|our|and))[ *\"']*\Z", re.IGNORECASE)
_ANOTHER_WORD = re.compile(r"\bsub[ -]?\Z", re.IGNORECASE)
_LINK = re.compile(
    rf"""[*"']* (?:[ ]?\((?:{CURRENCY}|\w{{1,3}})\))?                 # Total (EUR)
    (?: [ \t.*]* (?P<mark>[:=|\#]|-[ ])
      | (?P<verb>[ ](?:is|was|are|of|on|came[ ]to|comes[ ]to)\b) )?
    (?:[ \t*"'|]|\.\.+)* (?P<below>\n[ \t]*)?
    """,
    re.VERBOSE,
)
_NEXT_COLUMN = re.compile(rf"[ \t|]+(?:{CURRENCY} ?)?[-(]?\d")
_NEXT_ROW = re.compile(rf"[ \t]*\n[ \t]*(?:{CURRENCY} ?)?[-(]?[\d.,]+[ \t]*(?:\n|\Z)|[ \t]+\S")
_CELL = re.compile(r"[^\n|\t;]*?(?=[\n|\t;]|  |\. [A-Z]|\Z)")
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_NO_VALUE = re.compile(
    r"[\W_]*\Z|[\"'\[ ]*(?:<|\{|_{2,}|\.{3}|…|(?:(?:an?|the|one|your|its) )?"
    r"(?:str|string|text|number|integer|boolean|list|array|object|required|optional|unknown"
    r"|missing|null|none|n/a|tbd|not)\b)",
    re.IGNORECASE,
)
_CODE = re.compile(r"[\w./-]*[\d@][\w./@-]*(?<![./-])")


@dataclass(frozen=True, slots=True)
class Labelled:
    readings: list[Mention]
    exact: bool
    in_a_form: bool
    """It is exact, and opens a line or a cell. In prose a name may be used for anything."""


@dataclass(frozen=True, slots=True)
class _Label:
    end: int
    value_start: int
    opens_a_cell: bool
    opens_a_phrase: bool
    link: re.Match[str]

    def giving(self, readings: list[Mention], *, directly: bool) -> Labelled:
        in_a_form = directly and self.opens_a_cell and not self.link["verb"]
        return Labelled(readings, directly and self.opens_a_phrase, in_a_form)


class Labels:
    """The labels of one field in one passage."""

    def __init__(self, passage: Passage, field: Field) -> None:
        self._passage, self._text, self._field = passage, passage.text, field

    def tie(self, value: Json) -> Mention | None:
        """The place that labels this value, if no place labels another."""
        found = self._like(value)
        exact = (m for each in found if each.exact for m in each.readings if self._is(m, value))
        place = next(exact, None) or self._over_lines(value)
        others = (each for each in found if not (place and each.readings[0].start == place.start))
        agreed = all(any(self._is(m, value) for m in each.readings) for each in others)
        return place if agreed else None

    def rival(self, value: Json) -> Mention | None:
        """The one value that a form gives for the field, if it is another."""
        is_text = isinstance(value, str) and not meaning(value, self._field)
        found = [] if is_text and not self._field.choices else self._like(value)
        if any(self._is(m, value) for each in found for m in each.readings):
            return None
        agreed = len({frozenset(m.value for m in each.readings) for each in found}) == 1
        return next((each.readings[0] for each in found if agreed and each.in_a_form), None)

    @property
    def give_a_value(self) -> bool:
        return bool(self._like(None))

    def _like(self, value: Json) -> list[Labelled]:
        """What is labelled, of this value's kind. For a null, of the field's kind."""
        field, meant = self._field, meaning(value, self._field)
        by_field = value is None
        if isinstance(value, bool) or field.choices or (by_field and "boolean" in field.types):
            return self._choices
        if isinstance(meant, Decimal) or (by_field and field.takes_numbers):
            return self._numbers
        return self._dates if meant or (by_field and field.takes_dates) else self._texts

    def _is(self, mention: Mention, value: Json) -> bool:
        read, meant = mention.value, meaning(value, self._field)
        if isinstance(read, Decimal) and not self._field.choices:
            return converted(read, mention.unit, self._field.unit) == meant
        if isinstance(read, date):
            return read == (meant.date() if isinstance(meant, datetime) else meant)
        if isinstance(read, str) and isinstance(value, str):
            return same_words(read, value)
        return same(read, value)

    def _over_lines(self, value: Json) -> Mention | None:
        """Text such as an address starts at its label, and may run on below it."""
        if not isinstance(value, str) or self._like(value) is not self._texts:
            return None
        starts = {each.readings[0].start for each in self._texts if each.exact}
        found = (m for m in self._passage.find(value, self._field) if m.start in starts)
        ends = (m for m in found if not folded(self._text[m.end : m.end + 9].partition("\n")[0]))
        return next(ends, None)

    @lazy
    def _numbers(self) -> list[Labelled]:
        is_share = (unit_named(self._field.unit) or ("",))[0] == "share"
        return list(self._following(self._passage.numbers, skip="" if is_share else "%"))

    @lazy
    def _dates(self) -> list[Labelled]:
        return list(self._following(self._passage.dates, skip=""))

    def _following(self, mentions: list[Mention], skip: str) -> Iterator[Labelled]:
        """The first value after each label, on its line. A rate is not the amount it leads to."""
        for label in self._labels:
            line = self._text[label.value_start : label.value_start + _NEAR].partition("\n")[0]
            end = label.value_start + len(re.split(r"[.?!] (?=[A-Z][a-z])", line)[0])
            first = bisect_left(mentions, label.end, key=lambda mention: mention.start)
            near = [m for m in mentions[first : first + 12] if m.start < end]
            near = [m for m in near if not (skip and m.unit == skip)] or near
            if not near:
                continue
            stop = max(m.end for m in near if m.start <= near[0].start + 1)
            readings = sorted((m for m in near if m.end <= stop), key=lambda m: m.part)
            in_a_table = _NEXT_COLUMN.match(self._text, stop) and isinstance(near[0].value, Decimal)
            stacked = label.link["below"] and _NEXT_ROW.match(self._text, stop)
            is_rate = near[0].unit == skip != ""
            directly = near[0].start <= label.value_start and not (in_a_table or stacked or is_rate)
            yield label.giving(readings, directly=directly)

    @lazy
    def _texts(self) -> list[Labelled]:
        found = []
        for label in self._labels:
            start, marked = label.value_start, label.link["mark"] or label.link["verb"]
            rest = self._text[start : start + 500]
            cell = (_CELL if marked else _CODE).match(rest)
            directly = bool(cell)
            if not cell and (colon := re.match(r"[^\n:]{1,20}: *", rest)):
                cell = _CELL.match(rest, colon.end())
            if cell and not _NO_VALUE.match(cell[0]):
                mention = Mention(start + cell.start(), start + cell.end(), cell[0])
                found.append(label.giving([mention], directly=directly))
        return found

    @lazy
    def _choices(self) -> list[Labelled]:
        """A list of the choices states none of them."""
        spelt = {folded(plain(str(c))): c for c in self._field.choices if c is not None} or _TRUTHS
        found = []
        for label in self._labels:
            start = label.value_start
            cell = _CELL.match(self._text[start : start + _NEAR])
            if cell and (choice := spelt.get(folded(cell[0]))) is not None:
                mention = Mention(start, start + cell.end(), choice)
                found.append(label.giving([mention], directly=True))
        return found

    @lazy
    def _labels(self) -> list[_Label]:
        names = sorted(filter(None, map(self._pattern, self._field.labels)), key=len, reverse=True)
        pattern = rf"(?:{'|'.join(names)})(?!{_LETTER})" if names else "(?!)"
        found = []
        for match in islice(re.finditer(pattern, self._text, re.IGNORECASE), _MOST_LABELS + 1):
            before = self._text[max(match.start() - 20, 0) : match.start()]
            link = _LINK.match(self._text, match.end())
            assert link  # It matches the empty string.
            if re.match(_LETTER, before[-1:]) or _ANOTHER_WORD.search(before):
                continue
            cell = bool(_OPENS_A_CELL.search(before if match.start() <= 20 else "x" + before))
            alone = not before.rpartition("\n")[2].strip(" *#")
            if link["below"] and not (link["mark"] == ":" or alone):
                continue  # The head of a table's last column, or the end of a sentence.
            phrase = cell or bool(_OPENS_A_PHRASE.search(before))
            found.append(_Label(match.end(), link.end(), cell, phrase, link))
        return found if len(found) <= _MOST_LABELS else []

    def _pattern(self, label: str) -> str:
        """invoice_no is "Invoice" or "Invoice number" too, and dose_mg is "Dose"."""
        parts = [part for word in words(plain(label[:100])) for part in word.split()]
        strong = [part for part in parts if part not in _WEAK_WORDS] or parts
        unit = strong.pop() if len(strong) > 1 and strong[-1] == self._field.unit else ""
        name = "[ _-]?".join(map(re.escape, strong))
        ending = _WEAK_ENDING if not _WEAK_WORDS.isdisjoint(parts) else ""
        whole = "[ _-]?".join(map(re.escape, parts))
        return name and (f"{whole}|{name}{ending}" if unit or ending else name)
