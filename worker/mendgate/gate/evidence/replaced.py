"""How a value stands to the text that it replaces: it is a reading of it, or it contradicts it."""

from datetime import date, datetime
from decimal import Decimal
from enum import IntEnum, auto

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.kinds import Kind, is_nothing, is_sentence, kind_of, says_nothing
from mendgate.gate.evidence.passage import Passage, meaning
from mendgate.gate.evidence.surroundings import is_unchanged, keeps_marks, only_says_when
from mendgate.gate.evidence.tokens import folded, in_plain_forms, same_words, words_in
from mendgate.mending.names import is_another_unit
from mendgate.reading.dates import tells_time
from mendgate.reading.mentions import Mention
from mendgate.reading.units import converted, unit_named, units_in
from mendgate.values.exact import Json, as_text
from mendgate.values.patterns import deferred

_DIGITS = deferred(r"\d+")
_THINGS = deferred(r" (?!dozen|hundred|decade|centur)[a-z]{2,}(?<![su])s")
"""What a number counts, as in "12 boxes"."""
_SHORTEST_CODE = 5
_ONE_CLAUSE = deferred(r"[^,;.]*+\W*")
_TRUTHS = dict.fromkeys(("true", "yes", "y", "ja", "oui", "sí", "sim"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "n", "nein", "non", "não", "nee"), False)
_DENIALS = frozenset({"no", "not", "non", "never", "or"})


class Fit(IntEnum):
    READS = auto()
    """It is the text's one reading."""
    MAY_READ = auto()
    """It is one of two, as with 04/05/2027."""
    OPEN = auto()
    """The text neither vouches for it nor speaks against it."""
    MISREADS = auto()


def fit(value: Json, old: Passage, field: Field) -> Fit:
    if says_nothing(old.text):
        return Fit.READS if value is None else Fit.OPEN
    if is_nothing(value):
        return Fit.MISREADS if old.numbers or _DIGITS.search(old.text) else Fit.OPEN
    if isinstance(meant := meaning(value, field), Decimal):
        return _fit_number(meant, old, field)
    if isinstance(meant, date):
        return _fit_date(meant, old, field)
    if field.offers(value):
        # A further word may make another thing of it, as in "paid in part".
        more = set(words_in(old.text)[len(words_in(as_text(value))) :]) - field.described_words
        is_meant = member_meant(old.text, field, whole=False) == value and not more
        return Fit.READS if is_meant and keeps_marks(as_text(value), old.text) else Fit.OPEN
    return _fit_text(value, old.text, field) if isinstance(value, str) else Fit.OPEN


def _opens(old: Passage, own: Mention) -> bool:
    """Nothing stands before it, not even a sign."""
    return not old.text[: own.start].strip(" \n\"'")


def member_meant(text: str, field: Field, *, whole: bool) -> Json:
    """The one choice that a text spells, or None. Unless `whole`, one may begin the other."""
    text = in_plain_forms(text).strip(" .")
    if not field.choices:
        return _TRUTHS.get(text.casefold())
    spelt = [choice for choice in field.choices if same_words(text, as_text(choice))]
    if not (spelt or whole or says_nothing(text)):
        spelt = [c for c in field.choices if isinstance(c, str) and _begins(text, c, field)]
    spelt = [choice for choice in spelt if not is_another_unit(text, as_text(choice))]
    return spelt[0] if len(spelt) == 1 else None


def _begins(text: str, member: str, field: Field) -> bool:
    """As "euros" does with EUR, and "H" with high. But m is no mg, nor "normal" a no."""
    short, long = sorted((text.casefold(), member.casefold()), key=len)
    if not (folded(short) and long.startswith(short)):
        return False
    units = unit_named(text), unit_named(member)
    if units[0] and units[1]:
        return units[0] == units[1]
    rest = long[len(short) :]
    if len(text) < len(member):
        return not rest[0].isdigit()
    others = {
        word for choice in field.choices if choice != member for word in words_in(str(choice))
    }
    ends_a_word = len(short) > 2 or not rest[:1].isalnum()
    return ends_a_word and (_DENIALS | others).isdisjoint(words_in(rest)) and not rest[:1].isdigit()


def _fit_number(meant: Decimal, old: Passage, field: Field) -> Fit:
    whole = [mention for mention in old.numbers if not mention.part]
    if any(mention.bound for mention in whole):
        return Fit.OPEN if field.derived else Fit.MISREADS
    if len({mention.start for mention in whole}) != 1:
        return Fit.OPEN
    readings = {converted(Decimal(str(m.value)), m.unit, field.unit): m for m in whole}
    if (own := readings.get(meant)) and (own.value == meant or field.derived):
        rest = old.text[own.end :]
        is_all = _opens(old, own) and _ONE_CLAUSE.fullmatch(rest) and len(words_in(rest)) < 3
        may_be_a_loss = old.text[own.start] == "(" and meant > 0
        in_own_unit = own if own.value == meant else own._replace(unit=field.unit)
        counts = not (field.unit or units_in(own.unit)) and _THINGS.fullmatch(old.text, own.end)
        is_plain = counts or is_unchanged(old, in_own_unit, field)
        return _by(own) if is_all and is_plain and not may_be_a_loss else Fit.OPEN
    # Pounds never come out even in kilograms, so a conversion may be rounded.
    near = (r for r, m in readings.items() if r is not None and r != m.value)
    return Fit.OPEN if any(abs(r - meant) <= abs(r) / 200 for r in near) else Fit.MISREADS


def _fit_date(meant: date, old: Passage, field: Field) -> Fit:
    if len({mention.start for mention in old.dates}) > 1:
        return Fit.OPEN
    if not old.dates:
        return Fit.OPEN if field.derived or _could_be(meant, old.text) else Fit.MISREADS
    day = meant.date() if isinstance(meant, datetime) else meant
    own = next((mention for mention in old.dates if mention.value == day), None)
    if own and isinstance(meant, datetime) and not tells_time(old.text, own, meant):
        return Fit.MISREADS if ":" in old.text and not field.derived else Fit.OPEN
    if own is None:
        return Fit.MISREADS
    is_all = _opens(old, own) and only_says_when(old.text[own.end :])
    return _by(own) if is_all and is_unchanged(old, own, field) else Fit.OPEN


def _by(reading: Mention) -> Fit:
    return Fit.READS if reading.sure else Fit.MAY_READ


def _could_be(meant: date, text: str) -> bool:
    """For part of a date, such as "31 March", or one without separators."""
    groups = _DIGITS.findall(text)
    if len(groups) == 1 and len(groups[0]) == 8:
        return groups[0] in (f"{meant:%Y%m%d}", f"{meant:%d%m%Y}", f"{meant:%m%d%Y}")
    own = {meant.year, meant.year % 100, meant.month, meant.day}
    is_part = len(groups) <= 2 and all(len(group) <= 4 for group in groups) and ":" not in text
    return not is_part or {*map(int, groups)} <= own


def _fit_text(value: str, old: str, field: Field) -> Fit:
    """A name may not be cut to fit, nor a phone or account number become another of its length."""
    if same_words(value, old):
        return Fit.READS if keeps_marks(value, old) else Fit.OPEN
    too_long = field.longest is not None and len(old) > field.longest
    if too_long and folded(value) in folded(old) and not is_sentence(old):
        return Fit.MISREADS
    was, now = ("".join(_DIGITS.findall(text)) for text in (old, value))
    is_another = len(was) == len(now) >= _SHORTEST_CODE and sorted(was) != sorted(now)
    return Fit.MISREADS if is_another and kind_of(value, field) is Kind.CODE else Fit.OPEN
