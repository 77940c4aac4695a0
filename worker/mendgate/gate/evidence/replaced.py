"""A value that replaces an invalid spelling must mean what that spelling meant."""

import re
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, auto

from mendgate.gate.evidence.dates import tells_time
from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.passage import Passage, meaning
from mendgate.gate.evidence.units import converted
from mendgate.values.exact import Json

_BOUND_OR_RANGE = re.compile(
    r"[<>≤≥~≈]=? ?\d|(?<![\w/-])[\d.,]+(?: ?[-–] ?| to |/)[\d.,]+(?![\d/-])"
)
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
        return Fit.MISREADS if old.numbers or old.dates or _has_digits(old) else Fit.FITS
    if meant is None or (isinstance(meant, date) and type(refused) is type(meant)):
        return Fit.FITS  # A date that was spelt rightly was refused for its meaning.
    if isinstance(meant, date):
        return _fit_date(meant, old)
    if _BOUND_OR_RANGE.search(old.text):
        return Fit.FITS if field.derived else Fit.MISREADS
    whole = [mention for mention in old.numbers if not mention.part]
    if len({mention.start for mention in whole}) > 1:
        return Fit.PICKS
    readings = {converted(m.value, m.unit, field.unit) for m in whole if type(m.value) is Decimal}
    return Fit.FITS if not whole or meant in readings else Fit.MISREADS


def _fit_date(meant: date, old: Passage) -> Fit:
    if len({mention.start for mention in old.dates}) > 1:
        return Fit.PICKS
    day = meant.date() if isinstance(meant, datetime) else meant
    same_day = [mention for mention in old.dates if mention.value == day]
    if isinstance(meant, datetime) and ":" in old.text:
        same_day = [mention for mention in same_day if tells_time(old.text, mention, meant)]
    return Fit.FITS if same_day or not old.dates else Fit.MISREADS


def _has_digits(old: Passage) -> bool:
    return any(map(str.isdigit, old.text))
