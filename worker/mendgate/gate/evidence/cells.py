"""The value that stands after a label or under a heading, and whether another value is the same."""

import re
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal

from mendgate.gate.evidence.fields import NUMBERING, Field
from mendgate.gate.evidence.kinds import Kind, is_sentence, kind_of_text, says_nothing
from mendgate.gate.evidence.passage import Passage, meaning, starting_between
from mendgate.gate.evidence.replaced import member_meant
from mendgate.gate.evidence.surroundings import GLUE, is_in_a_form, keeps_marks, starts_another_pair
from mendgate.gate.evidence.tokens import folded, same_words, words_in
from mendgate.reading.mentions import Mention
from mendgate.reading.units import converted, measure_of, unit_named, units_in
from mendgate.values.exact import Json, as_text, same
from mendgate.values.patterns import deferred

_LONGEST = 500
_CELL = deferred(
    r'"(?P<quoted>[^"\n]*)"'
    r"|[^\n|\t]*?(?=[\n|\t]|  |(?<=\w\w\w)\. [A-Z]|,? \w+ ?: |;(?! [^\n:=]*+(?:\n|\Z))|\Z)"
)
"""It ends at a mark of layout or at the next label, but not before a remark: "flu; ruled out"."""
_NEXT_LABEL = deferred(r" \w+ ?: ")
_GROUP = r"[\w./:+()-]{0,200}[\d@][\w./:+()@-]*(?<![./:(-])"
_CODE = deferred(
    rf"(?:[A-Z]{{2,4}} |[$€£¥₹§] ?)?{_GROUP}(?: (?:[A-Z]{{2,4}} )?{_GROUP})*(?: [A-Z]{{1,3}}\Z)?"
)
_AMOUNT = deferred(r"\d+[.,]\d\d")
_ADDITION = deferred(r", | \(")
_BESIDE_A_NAME = deferred(
    r"(?i)\A(?:mr|mrs|ms|miss|dr|prof|herr|frau|mme|sr|sra)\.? | <\S+@\S+>\Z"
    r"| (?:ltd|limited|inc|llc|plc|gmbh|ag)\.?\Z"
)
_REMARK = deferred(r" \([^()]*+\)\.?\Z")
_ABOUT_THE_FIELD = deferred(
    r"[\"'\[ ]*(?:<|\{|_{2,}|\.{3}|…|(?:an?|the|one|your|its|either) |(?i:str|string|text|number"
    r"|integer|boolean|list|array|object|required|optional|see|true or false|yes or no)\b"
    r"|.+ .*\?\Z)"
)


@dataclass(slots=True)
class Cell:
    passage: Passage
    field: Field
    readings: list[Mention]
    exact: bool = False
    """Its label is the field's name and no more."""
    plain: bool = True
    """It is the label's one value, and nothing on it changes it."""
    firm: bool = True
    """It is surely a value, and not a prompt's words about the field."""

    @property
    def first(self) -> Mention:
        return self.readings[0]

    @property
    def end(self) -> int:
        return max(mention.end for mention in self.readings)

    def place_of(self, value: Json) -> Mention | None:
        """The reading that is this very value, and the whole of it."""
        first, field, meant = self.first, self.field, meaning(value, self.field)
        if field.offers(value):
            return first if same(member_meant(str(first.value), field, whole=True), value) else None
        for mention in self.readings:
            if isinstance(read := mention.value, Decimal):
                if (
                    not mention.bound
                    and converted(read, mention.unit, field.unit) == meant is not None
                ):
                    return mention
            elif isinstance(read, str) and isinstance(value, str) and same_words(read, value):
                return mention
        if isinstance(first.value, Decimal) or not isinstance(value, str):
            return None
        places = (m for m in self.passage.find(value, field) if m.start == first.start)
        return next((m for m in places if isinstance(first.value, date) or self._fills(m)), None)

    def differs_from(self, value: Json) -> bool:
        """Surely so, though text has no fixed extent and a choice has other names."""
        if self.place_of(value) or not isinstance(written := self.first.value, str):
            return not self.place_of(value)
        if self.field.offers(value):
            written = _REMARK.sub("", written)
            meant = member_meant(written, self.field, whole=False)
            return not (same(meant, value) or units_in(written) & units_in(as_text(value)))
        own, other = folded(written), folded(value) if isinstance(value, str) else ""
        code = _CODE.match(written) if kind_of_text(written) is Kind.CODE else None
        is_cut_short = code and folded(code[0]) not in other  # A part of an identifier is another.
        return not other or (own not in other and (other not in own or bool(is_cut_short)))

    def qualifies(self, value: Json) -> bool:
        """It has words or marks that the value leaves out, as "not latex" and "?latex" have.

        Figures may follow it, as in "Iron 200 mg", and so may names after a comma or in brackets.
        """
        written, text = _BESIDE_A_NAME.sub("", str(self.first.value)), as_text(value)
        if not keeps_marks(text, written):
            return True
        if isinstance(value, str):
            head, *rest = _ADDITION.split(written, maxsplit=1)
            words = head.split()
            while len(words) > 1 and (re.search(r"\d", words[-1]) or unit_named(words[-1])):
                words.pop()
            written = " ".join([*words, *filter(str.islower, "".join(rest).split())])
        return not {*words_in(written)} <= {*words_in(text), *GLUE}

    def is_marked_beyond(self, value: Json) -> bool:
        written = self.first.value
        return isinstance(written, str) and not keeps_marks(as_text(value), written)

    def agrees_with(self, other: "Cell") -> bool:
        return any(
            same_words(a.value, str(b.value)) if isinstance(a.value, str) else a.value == b.value
            for a in self.readings
            for b in other.readings
        )

    def _fills(self, place: Mention) -> bool:
        """A time in another spelling, or text such as an address that runs on below its label."""
        if isinstance(place.value, time):
            return not folded(self.passage.text[place.end : self.end])
        rest_of_line = self.passage.text[place.end : place.end + 9].partition("\n")[0]
        return place.end > self.end and not folded(rest_of_line)


def cell_at(passage: Passage, field: Field, kind: Kind, start: int, end: int = 0) -> Cell | None:
    """The first value of this kind that starts between the offsets. Text starts at `start`."""
    if kind in (Kind.NUMBER, Kind.DATE):
        mentions = passage.numbers if kind is Kind.NUMBER else passage.dates
        readings = _first_figure(mentions, start, end, field)
    else:
        readings = _text(passage, start, end or start + _LONGEST, kind, field)
    return Cell(passage, field, readings) if readings else None


def _first_figure(mentions: list[Mention], start: int, end: int, field: Field) -> list[Mention]:
    """Its readings. A rate is not the amount that it leads to."""
    near = starting_between(mentions, start, end)[:12]
    if measure_of(field.unit) != "share" and "rate" not in field.own_words:
        near = [mention for mention in near if mention.unit != "%"] or near
    stop = max((m.end for m in near if m.start <= near[0].start + 1), default=0)
    return sorted((m for m in near if m.end <= stop), key=lambda mention: mention.part)


def _text(passage: Passage, start: int, end: int, kind: Kind, field: Field) -> list[Mention]:
    text = passage.text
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
        # Where the next label follows on the line, its first words may lie within the cell.
        is_all = is_in_a_form(text, start) and not _NEXT_LABEL.match(text, cell.end())
        own = Mention(start, start + code.end(), code[0])
        return whole if is_all and not starts_another_pair(passage, own.end, own) else [own]
    if kind is Kind.CHOICE:  # A list of the choices states none of them.
        words = f" {' '.join(words_in(_REMARK.sub('', written)))} "
        named = (c for c in field.choices if f" {' '.join(words_in(as_text(c)))} " in words)
        return whole if len(list(named)) < 2 else []
    return whole if kind_of_text(written) is Kind.TEXT and not field.own_words & NUMBERING else []
