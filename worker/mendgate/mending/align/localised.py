"""The one reading that a locale gives a number or a date. Units and currencies are not dropped."""

import re
from contextlib import suppress
from datetime import date

from mendgate.values.exact import Json, loads
from mendgate.values.locales import Conventions, month_names

_NUMERAL = re.compile(r"[-−+]?[0-9](?:[0-9]|[.,'’\s][0-9]){0,40}")
_DATE_PART = re.compile(r"[0-9]+|[^\W\d_]+")
_DATE_MARKS = re.compile(r"[\w\s.,/-]{6,40}")
_FILLERS = frozenset({"de", "del", "of", "st", "nd", "rd", "th", "er", "r", "г", *"年月日년월일"})


def number_in(text: str, locale: Conventions) -> Json:
    """None unless its groups of digits are the locale's too: 12.50 is no German number."""
    from babel.numbers import parse_decimal

    text = text.strip()
    if not _NUMERAL.fullmatch(text) or re.match(r"\W?0[0-9]", text):
        return None
    if locale.group_mark not in ".,":  # Several kinds of space and of apostrophe are in use.
        text = re.sub(r"\s" if locale.group_mark.isspace() else "['’]", locale.group_mark, text)
    sign, digits = ("-", text[1:]) if text[0] in "-−" else ("", text.removeprefix("+"))
    with suppress(ValueError, ArithmeticError):
        return loads(f"{sign}{parse_decimal(digits, locale.name, strict=True):f}".encode())
    return None


def date_in(text: str, locale: Conventions) -> str | None:
    """As YYYY-MM-DD. A year of two digits has no one reading."""
    found = _DATE_PART.findall(text.casefold()) if _DATE_MARKS.fullmatch(text) else []
    parts = [part for part in found if part not in _FILLERS]
    numbers = [part for part in parts if part.isdecimal()]
    if len(parts) != 3 or sorted(len(n) == 4 for n in numbers)[-2:] != [False, True]:
        return None
    if len(numbers) == 3:
        order = "ymd" if len(parts[0]) == 4 else locale.date_order
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
    else:
        months = month_names(locale.name).get(next(p for p in parts if p not in numbers), ())
        day, year = sorted(numbers, key=len)
        month = str(*months) if len(months) == 1 else ""
    with suppress(ValueError):
        return date(int(year), int(month), int(day)).isoformat() if len(year) == 4 else None
    return None
