"""The value that stands after a label or under a heading, and whether another value is the same."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from mendgate.gate.evidence.fields import NUMBERING, Field
from mendgate.gate.evidence.kinds import Kind, is_sentence, kind_of_text, says_nothing
from mendgate.gate.evidence.passage import Passage, meaning
from mendgate.gate.evidence.replaced import member_meant
from mendgate.gate.evidence.tokens import folded, same_words, words_in
from mendgate.reading.mentions import Mention
from mendgate.reading.units import converted, unit_named, units_in
from mendgate.values.exact import Json, as_text, same
from mendgate.values.patterns import deferred

_LONGEST = 500
_CELL = deferred(
    r'"(?P<quoted>[^"\n]*)"|[^\n|\t;]*?(?=[\n|\t;]|  |(?<=\w\w\w)\. [A-Z]|,? \w+ ?: |\Z)'
)
_GROUP = r"[\w./:+()-]{0,200}[\d@][\w./:+()@-]*(?<![./:(-])"
_CODE = deferred(rf"(?:[A-Z]{{2,4}} )?{_GROUP}(?: (?:[A-Z]{{2,4}} )?{_GROUP})*(?: [A-Z]{{1,3}}\Z)?")
_AMOUNT = deferred(r"\d+[.,]\d\d")
_REMARK = deferred(r" \([^()]*+\)\.?\Z")
_ABOUT_THE_FIELD = deferred(
    r"[\"'\[ ]*(?:<|\{|_{2,}|\.{3}|…|(?:an?|the|one|your|its|either) |(?i:str|string|text|number"
    r"|integer|boolean|list|array|object|required|optional|see|true or false|yes or no)\b)"
)


@dataclass(frozen=True, slots=True)
class Stated:
    readings: list[Mention]
    passage: Passage
    field: Field

    @property
    def first(self) -> Mention:
        return self.readings[0]

    @property
    def end(self) -> int:
        return max(mention.end for mention in self.readings)

    @property
    def value(self) -> Json:
        """As JSON would have it."""
        read = self.first.value
        return read.isoformat() if isinstance(read, date) else read

    def says(self, value: Json) -> bool:
        return self.place_of(value) is not None

    def place_of(self, value: Json) -> Mention | None:
        """The reading that is this very value, and the whole of it."""
        first, field = self.first, self.field
        if isinstance(first.value, Decimal):
            meant = meaning(value, field)
            return next(
                (m for m in self.readings if self._in_own_unit(m) == meant is not None), None
            )
        if field.offers(value):
            return first if same(member_meant(str(first.value), field, whole=True), value) else None
        if not isinstance(value, str):
            return None
        if own := [
            m for m in self.readings if isinstance(m.value, str) and same_words(m.value, value)
        ]:
            return own[0]
        places = (m for m in self.passage.find(value, field) if m.start == first.start)
        return next((m for m in places if isinstance(first.value, date) or self._runs_on(m)), None)

    def touches(self, value: Json) -> bool:
        """It may be the same, since text has no fixed extent and a choice has other names."""
        if self.says(value) or not isinstance(written := self.first.value, str):
            return self.says(value)
        if self.field.offers(value):
            written = _REMARK.sub("", written)
            meant = member_meant(written, self.field, whole=False)
            return same(meant, value) or bool(units_in(written) & units_in(as_text(value)))
        own, other = folded(written), folded(value) if isinstance(value, str) else ""
        is_cut_short = kind_of_text(written) is Kind.CODE  # A part of an identifier is another.
        return bool(other) and (own in other or (other in own and not is_cut_short))

    def agrees_with(self, other: "Stated") -> bool:
        return any(
            same_words(a.value, str(b.value)) if isinstance(a.value, str) else a.value == b.value
            for a in self.readings
            for b in other.readings
        )

    def _in_own_unit(self, mention: Mention) -> Decimal | None:
        assert isinstance(mention.value, Decimal)
        return None if mention.bound else converted(mention.value, mention.unit, self.field.unit)

    def _runs_on(self, place: Mention) -> bool:
        """Text such as an address starts at its label, and may run on below it."""
        rest_of_line = self.passage.text[place.end : place.end + 9].partition("\n")[0]
        return place.end > self.end and not folded(rest_of_line)


def stated_at(
    passage: Passage, field: Field, kind: Kind, start: int, end: int | None = None
) -> Stated | None:
    """The first value of this kind that starts between the offsets. Text starts at `start`."""
    if kind in (Kind.NUMBER, Kind.DATE):
        mentions = passage.numbers if kind is Kind.NUMBER else passage.dates
        readings = _first_figure(mentions, start, end or start, field)
    else:
        readings = _text(passage.text, start, end or start + _LONGEST, kind, field)
    return Stated(readings, passage, field) if readings else None


def _first_figure(mentions: list[Mention], start: int, end: int, field: Field) -> list[Mention]:
    """Its readings. A rate is not the amount that it leads to."""
    first = bisect_left(mentions, start, key=lambda mention: mention.start)
    near = [mention for mention in mentions[first : first + 12] if mention.start < end]
    if (
        not ((unit := unit_named(field.unit)) and unit.kind == "share")
        and "rate" not in field.own_words
    ):
        near = [mention for mention in near if mention.unit != "%"] or near
    stop = max((m.end for m in near if m.start <= near[0].start + 1), default=0)
    return sorted((m for m in near if m.end <= stop), key=lambda mention: mention.part)


def _text(text: str, start: int, end: int, kind: Kind, field: Field) -> list[Mention]:
    cell = _CELL.match(text, start, end)
    assert cell  # It matches the empty string.
    start, written = start + (cell["quoted"] is not None), cell["quoted"] or cell[0].strip(" *")
    if field.choices and member_meant(written, field, whole=True) is not None:
        return [Mention(start, start + len(written), written)]
    if says_nothing(written) or _ABOUT_THE_FIELD.match(written) or is_sentence(written):
        return []
    whole = [Mention(start, start + len(written), written)]
    if kind is Kind.CODE:
        code = _CODE.match(written)
        if not code or (_AMOUNT.fullmatch(code[0]) and field.own_words & NUMBERING):
            return []
        return [Mention(start, start + code.end(), code[0]), *whole]
    if kind is Kind.CHOICE:  # A list of the choices states none of them.
        words = f" {' '.join(words_in(_REMARK.sub('', written)))} "
        named = (c for c in field.choices if f" {' '.join(words_in(as_text(c)))} " in words)
        return whole if len(list(named)) < 2 else []
    return whole if kind_of_text(written) is Kind.TEXT and not field.own_words & NUMBERING else []
