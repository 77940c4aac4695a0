"""The numbers and dates that a text mentions, where each has one reading."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal

# A run of digits and separators that is no part of an identifier, a date, a time or a range.
_NUMBER = re.compile(
    r"(?<![A-Za-z0-9_.])(?<![A-Za-z0-9][-/])(?<![0-9][:,])"
    r"(?P<bound>(?:[<≤≥~≈]|(?<=[\s\"':(])>)=? ?)?"
    r"(?P<sign>[-−][$€£¥]?)?(?P<digits>[0-9](?:[.,]?[0-9]){0,60}+)"
    r"(?![0-9]|[-/:][0-9]|[A-Za-z]{1,8}[0-9]|(?:k|K|M|bn)\b| (?:thousand|million|billion))"
)
_PLAIN = re.compile(r"\d+(\.\d+)?")
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_GROUPED_BY_COMMAS = re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?")
_DECIMAL_COMMA = re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?|\d+,\d+")

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {form: n for n, name in enumerate(_NAMES.split(), 1) for form in (name, name[:3])}
_MONTHS["sept"] = 9
_MONTH = rf"(?P<m>{'|'.join(_MONTHS)})\.?"
_DAY = r"(?P<d>\d{1,2})(?:st|nd|rd|th)?"
_DATES = [
    re.compile(rf"(?<![0-9A-Za-z]){pattern}(?!\d)", re.IGNORECASE)
    for pattern in (
        r"(?P<y>\d{4})[-/.年](?P<m>\d{1,2})[-/.月](?P<d>\d{1,2})",
        rf"{_DAY}(?: of |[ -]){_MONTH},?[ -](?P<y>\d{{4}})",
        rf"{_MONTH} {_DAY},? (?P<y>\d{{4}})",
    )
]
_EITHER_ORDER = re.compile(r"(?<![\d./-])(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})(?!\d)")


def numbers(text: str) -> Iterator[Decimal]:
    """A bound such as `<0.3` states no number, and `1.250` may be a thousand times another."""
    for match in _NUMBER.finditer(text):
        digits = match["digits"]
        if match["bound"] or _POINT_OR_THOUSANDS.fullmatch(digits):
            continue
        if _PLAIN.fullmatch(digits):
            plain = digits
        elif _GROUPED_BY_COMMAS.fullmatch(digits):
            plain = digits.replace(",", "")
        elif _DECIMAL_COMMA.fullmatch(digits):
            plain = digits.replace(".", "").replace(",", ".")
        else:
            continue
        yield Decimal(("-" if match["sign"] else "") + plain)


def dates(text: str) -> Iterator[str]:
    """Each date, as YYYY-MM-DD. 04/05/2027 states no date."""
    found = []
    for pattern in _DATES:
        for match in pattern.finditer(text):
            found.append((match["y"], _MONTHS.get(match["m"].casefold(), match["m"]), match["d"]))
    for match in _EITHER_ORDER.finditer(text):
        low, high = sorted((int(match[1]), int(match[2])))
        if high > 12 or low == high:
            found.append((match[3], low, high))
    for year, month, day in found:
        with suppress(ValueError):
            yield date(int(year), int(month), int(day)).isoformat()
