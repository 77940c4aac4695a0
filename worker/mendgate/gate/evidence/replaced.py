"""A value that replaces an invalid spelling must mean what that spelling meant."""

from datetime import date, datetime
from decimal import Decimal
from enum import Enum, auto

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.passage import Passage, meaning
from mendgate.reading.dates import tells_time
from mendgate.reading.mentions import Mention
from mendgate.reading.units import converted
from mendgate.values.exact import Json
from mendgate.values.patterns import deferred

_BOUND_OR_RANGE = deferred(
    r"[<>≤≥~≈]=? ?\d|(?<![\w/-])[\d.,]{1,30}(?: ?[-–] ?| to )[\d.,]{1,30}+(?![\d/-])"
)
_DIGITS = deferred(r"\d+")
_SHORTEST_CODE = 5
_NOTHING = ("", "-", "n/a", "na", "none", "null", "nil", "nan", "unknown")


class Fit(Enum):
    FITS = auto()
    """It is one of the text's readings, or the text spelt no number or date."""
    PICKS = auto()
    """The text holds several numbers or dates, so it does not vouch for any one."""
    MISREADS = auto()


def is_nothing(value: Json) -> bool:
    return value is None or value in ("", [], {})


def says_nothing(old: Json) -> bool:
    return old.strip().lower() in _NOTHING if isinstance(old, str) else is_nothing(old)


def fit(value: Json, old: Passage, field: Field) -> Fit:
    meant, refused = meaning(value, field), meaning(old.text.strip(), field)
    if is_nothing(value):
        return Fit.MISREADS if old.numbers or _DIGITS.search(old.text) else Fit.FITS
    if isinstance(meant, Decimal):
        return _fit_number(meant, old, field)
    if isinstance(meant, date):
        # A date that was spelt rightly was refused for its meaning, so it has to change.
        return Fit.FITS if type(refused) is type(meant) else _fit_date(meant, old, field)
    return _fit_code(value, old) if isinstance(value, str) and field.has_shape else Fit.FITS


def _fit_number(meant: Decimal, old: Passage, field: Field) -> Fit:
    if _BOUND_OR_RANGE.search(old.text):
        return Fit.FITS if field.derived else Fit.MISREADS
    whole = [mention for mention in old.numbers if not mention.part]
    if len({mention.start for mention in whole}) > 1:
        return Fit.PICKS
    return Fit.FITS if not whole or any(_says(m, meant, field) for m in whole) else Fit.MISREADS


def _says(mention: Mention, meant: Decimal, field: Field) -> bool:
    """Pounds never come out even in kilograms, so a conversion may be rounded."""
    assert isinstance(mention.value, Decimal)
    reading = converted(mention.value, mention.unit, field.unit)
    if reading is None or reading == mention.value:
        return reading == meant
    return abs(reading - meant) <= abs(reading) / 200


def _fit_date(meant: date, old: Passage, field: Field) -> Fit:
    if len({mention.start for mention in old.dates}) > 1:
        return Fit.PICKS
    if not old.dates:
        return Fit.FITS if field.derived or _could_be(meant, old.text) else Fit.MISREADS
    day = meant.date() if isinstance(meant, datetime) else meant
    same_day = [mention for mention in old.dates if mention.value == day]
    if isinstance(meant, datetime) and ":" in old.text:
        same_day = [mention for mention in same_day if tells_time(old.text, mention, meant)]
    return Fit.FITS if same_day else Fit.MISREADS


def _could_be(meant: date, text: str) -> bool:
    """For part of a date, such as "31 March", or one without separators."""
    groups = _DIGITS.findall(text)
    if len(groups) == 1 and len(groups[0]) == 8:
        return groups[0] in (f"{meant:%Y%m%d}", f"{meant:%d%m%Y}", f"{meant:%m%d%Y}")
    own = {meant.year, meant.year % 100, meant.month, meant.day}
    is_part = len(groups) <= 2 and all(len(group) <= 4 for group in groups) and ":" not in text
    return not is_part or {*map(int, groups)} <= own


def _fit_code(value: str, old: Passage) -> Fit:
    """A phone or account number in the wrong layout may not become another of its length."""
    was, now = ("".join(_DIGITS.findall(text)) for text in (old.text, value))
    is_another = len(was) == len(now) >= _SHORTEST_CODE and sorted(was) != sorted(now)
    return Fit.MISREADS if is_another else Fit.FITS
