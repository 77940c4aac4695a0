"""Which values a text labels with a field's name, its title or an alias."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

from mendgate.gate.evidence.columns import Columns
from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.label_places import Label, Labelled, labels_in
from mendgate.gate.evidence.passage import Passage, meaning
from mendgate.gate.evidence.tokens import folded, in_plain_forms, same_words
from mendgate.gate.lazy import lazy
from mendgate.reading.mentions import Mention
from mendgate.reading.numbers import CURRENCY
from mendgate.reading.units import converted, unit_named
from mendgate.values.exact import Json, same
from mendgate.values.patterns import deferred

_NEAR = 60
_NEXT_COLUMN = deferred(rf"(?:[ \t|]|</?td[^<>]*>){{1,80}}(?:{CURRENCY} ?)?[-(]?\d")
_NEXT_ROW = deferred(rf"[ \t]*\n[ \t]*(?:{CURRENCY} ?)?[-(]?[\d.,]+[ \t]*(?:\n|\Z)|[ \t]+\S")
_SECOND_TERM = deferred(r"(?: ?[a-zµ%]{1,3})?(?: [a-zà]{1,4} | ?[–—~〜+×±-] ?)\d")
"""What follows the 5 in "5 to 10 mg", "5 mg oder 10 mg" or "5 × 2", in any language."""
_CELL = deferred(r"[^\n|\t;]*?(?=[\n|\t;]|</|  |(?<=\w\w\w)\. [A-Z]|\Z)")
_LABEL_ENDS = deferred(r"[^\W\d][.*]{0,2}:[ *]{0,3}\Z")
_CELL_ENDS = deferred(r"[.*]{0,3}(?:[\n|\t;]|  | ?\Z| \n)")
_REMARK = deferred(r" \([^()]*+\)\.? *\Z")
_TRUTHS = dict.fromkeys(("true", "yes", "y", "ja", "oui", "sí", "sim"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "n", "nein", "non", "não", "nee"), False)
_NO_VALUE = deferred(
    r"[\W_]*\Z|[\"'\[ ]*(?:<|\{|_{2,}|\.{3}|…|(?:(?:an?|the|one|your|its) )?"
    r"(?:str|string|text|number|integer|boolean|list|array|object|required|optional|unknown"
    r"|missing|null|none|n/a|tbd|not)\b)",
    re.IGNORECASE,
)
_CODE = deferred(r"[\w./-]*[\d@][\w./@-]*(?<![./-])")


class Labels:
    """The labels of one field in one passage."""

    def __init__(self, passage: Passage, field: Field) -> None:
        self._passage, self._text, self._field = passage, passage.text, field
        self.columns = Columns(passage, field)

    def tie(self, value: Json) -> Mention | None:
        """The place that labels this value, if no place labels another."""
        found = self._like(value)
        if not found:
            return self.columns.tie(value)
        exact = (m for each in found if each.exact for m in each.readings if self._is(m, value))
        place = next(exact, None) or self._over_lines(value)
        others = (each for each in found if not (place and each.readings[0].start == place.start))
        agreed = all(any(self._is(m, value) for m in each.readings) for each in others)
        return place if agreed else None

    def rival(self, value: Json) -> Mention | None:
        """The one value that a form gives for the field, if it is another."""
        is_text = isinstance(value, str) and not meaning(value, self._field)
        found = self._like(value)
        if any(self._is(m, value) for each in found for m in each.readings):
            return None
        if cell := self.columns.rival(value):
            return cell
        if is_text and not (self._field.choices or self._has_another_label(value, found)):
            return None
        agreed = len({frozenset(m.value for m in each.readings) for each in found}) == 1
        meant = meaning(value, self._field)
        forms = (each for each in found if each.in_a_form or (meant and each.after == meant))
        return next((each.readings[0] for each in forms if agreed), None)

    def _has_another_label(self, value: str, found: list[Labelled]) -> bool:
        """Text has no fixed extent, so it must fill another label's cell wherever it stands."""
        own = (folded(str(each.readings[0].value)) for each in found)
        if not found or any(text in folded(value) or folded(value) in text for text in own):
            return False
        text, places = self._text, list(self._passage.find(value, self._field))
        return bool(places) and all(
            _LABEL_ENDS.search(text, max(m.start - 6, 0), m.start) and _CELL_ENDS.match(text, m.end)
            for m in places
        )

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
            one_of_two = isinstance(near[0].value, Decimal) and (
                _NEXT_COLUMN.match(self._text, stop) or _SECOND_TERM.match(self._text, stop)
            )
            stacked = label.is_above and _NEXT_ROW.match(self._text, stop)
            is_rate = near[0].unit == skip != ""
            directly = near[0].start <= label.value_start and not (one_of_two or stacked or is_rate)
            yield label.giving(readings, directly=directly)

    @lazy
    def _texts(self) -> list[Labelled]:
        found = []
        for label in self._labels:
            start, marked = label.value_start, label.is_marked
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
        choices = (choice for choice in self._field.choices if choice is not None)
        spelt = {folded(in_plain_forms(str(choice))): choice for choice in choices} or _TRUTHS
        found = []
        for label in self._labels:
            start = label.value_start
            cell = _CELL.match(self._text[start : start + _NEAR])
            stated = _REMARK.sub("", cell[0]) if cell else ""
            if cell and (choice := spelt.get(folded(stated))) is not None:
                labelled = label.giving(
                    [Mention(start, start + len(stated), choice)], directly=True
                )
                # A remark in brackets may qualify the choice, which is then not tied.
                found.append(labelled if stated == cell[0] else replace(labelled, exact=False))
        return found

    @lazy
    def _labels(self) -> list[Label]:
        return labels_in(self._passage, self._field)
