"""The dates that a text mentions, in digits or with a month's name in any of many languages."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from functools import lru_cache

from mendgate.reading.locales import Conventions, month_names
from mendgate.reading.mentions import Mention, matches_in, stretches_around
from mendgate.values.patterns import deferred

_ENGLISH = "january february march april may june july august september october november december"
_MONTHS = {form: n for n, name in enumerate(_ENGLISH.split(), 1) for form in (name, name[:3])}
_MONTHS["sept"] = 9
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
WEEKDAYS = frozenset(form for name in _DAYS.split() for form in (name, name[:3]))
_LANGUAGES = "de fr es it pt nl sv da nb fi pl cs ro hu tr id ms ru uk el de_AT"

_MAY_BE_A_DATE = deferred(r"\d(?:\d{3}|[-/.年] ?\d|[ /-]?[^\W\d_]{3,12}\.?[ /-]?\d)")
_MONTH = r"(?P<m>[^\W\d_]{3,12})\.?"
_DAY = r"(?P<d>\d{1,2})(?:st|nd|rd|th|er|\.?[ºo°]|\.)?"
_YEAR_FIRST = deferred(
    r"(?<![\d./-])(?P<y>\d{4}) ?[-/.年년] ?(?P<m>\d{1,2}) ?[-/.月월] ?(?P<d>\d{1,2})(?!\d)[日일]?"
)
_ERA = deferred(r"(?P<era>令和|平成|昭和) ?(?P<y>\d\d?|元)年 ?(?P<m>\d\d?)月 ?(?P<d>\d\d?)日")
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925}
_NAMED = [
    re.compile(rf"(?<![^\W_]){pattern}(?![\d:]|[.,]\d)", re.IGNORECASE)
    for pattern in (
        rf"{_DAY}(?: day of | of | de |[\s/-])?{_MONTH}(?: del? |,?[\s/-]|,)?(?P<y>\d{{4}})",
        rf"{_DAY}(?P<gap>[ /-]?){_MONTH}(?P=gap)(?P<y>\d\d)",  # 01-NOV-17
        rf"{_MONTH}[\s/-]{_DAY}(?:,?\s|[,/-])(?P<y>\d{{4}})",
        rf"(?P<y>\d{{4}})\.?[ /-]{_MONTH}[ /-]{_DAY}",
    )
]
_EITHER_ORDER = deferred(
    r"(?<![\d./-])(?P<a>\d{1,2})(?P<gap>[-/]|\. ?)(?P<b>\d{1,2})(?P=gap)(?P<y>\d{4}|\d\d)"
    r"(?!\d|[./]\d)"
)
_YEAR_MARK = deferred(r"\s*[rг]?\.?\s*")
_ANOTHER_DATE = deferred(r"(?<![\w:.+-])(?:(?:19|20)\d\d\b|\d\d?[-/.]\d\d?[-/.]\d)")
_CLOCK = deferred(
    r"(?<![\d:+])(?P<h>\d{1,2})(?:[:h](?P<m>\d\d)(?::(?P<s>\d\d)(?:\.\d+)?)?|(?= ?[ap]\.?m\b))"
    r" ?(?:(?P<half>[ap])\.?m\b)?"
    r" ?(?P<utc>Z\b|UTC|GMT)?(?P<offset>[+-](?:\d\d:?\d\d|(?(utc)\d\d?|(?!))))?",
    re.IGNORECASE,
)


def date_order_in(text: str) -> str | None:
    """`dmy` or `mdy`, if every date that can show its order shows the same."""
    pairs = [(int(match["a"]), int(match["b"])) for match in _EITHER_ORDER.finditer(text)]
    orders = {"dmy" if a > b else "mdy" for a, b in pairs if min(a, b) <= 12 < max(a, b) <= 31}
    return orders.pop() if len(orders) == 1 else None


def dates_in(text: str, order: str | None, locale: str | None) -> list[Mention]:
    """In the text's order. `order` settles a spelling such as 04/05/2027."""
    found: list[Mention] = []
    near = stretches_around(_MAY_BE_A_DATE, text)
    for match in matches_in(_YEAR_FIRST, text, near):
        found += _mentions(match, {(int(match["m"]), int(match["d"]))})
    for match in _ERA.finditer(text):
        year = _ERAS[match["era"]] + int(match["y"].replace("元", "1"))
        with suppress(ValueError):
            found.append(Mention(*match.span(), date(year, int(match["m"]), int(match["d"]))))
    for pattern in _NAMED:
        for match in matches_in(pattern, text, near):
            months = _months_called(match["m"].casefold(), locale, len(match["y"]) == 4)
            found += _mentions(match, {(month, int(match["d"])) for month in months})
    for match in matches_in(_EITHER_ORDER, text, near):
        a, b = int(match["a"]), int(match["b"])
        ways = {name: way for name, way in {"dmy": (b, a), "mdy": (a, b)}.items() if way[0] <= 12}
        found += _mentions(match, {ways[order]} if order in ways else set(ways.values()))
    return sorted(found, key=lambda mention: mention.start)


def date_written_for(text: str, locale: Conventions) -> date | None:
    """The date that is all of the text, in the locale's order. A short year has no one reading."""
    found = dates_in(text, locale.date_order, locale.name) if len(text) <= 40 else []
    if len(found) != 1 or not isinstance(day := found[0].value, date):
        return None
    rest = text[: found[0].start] + text[found[0].end :]
    digits = _EITHER_ORDER.search(text)
    first = {"dmy": day.day, "mdy": day.month}.get(locale.date_order)
    in_order = not digits or int(digits["a"]) == first
    return day if in_order and str(day.year) in text and _YEAR_MARK.fullmatch(rest) else None


def tells_time(text: str, day: Mention, moment: datetime) -> bool:
    """The date's own time of day is the moment's, in its zone. No time at all is midnight.

    That is the next one on its line, or else the one before it, or else one on the line below.
    """
    before = text[max(day.start - 25, 0) : day.start].rpartition("\n")[2]
    after = text[day.end : day.end + 40]
    following = _CLOCK.search(_ANOTHER_DATE.split(after)[0])
    is_below = following and "\n" in after[: following.start()]
    earlier = [*_CLOCK.finditer(before)][-1:] if is_below or not following else []
    clock = earlier[0] if earlier else following
    return _shows(clock, moment) if clock else moment.timetz() == time(0)


def times_in(text: str) -> Iterator[Mention]:
    for clock in _CLOCK.finditer(text):
        with suppress(ValueError):
            yield Mention(*clock.span(), time(*_told(clock)))


def _shows(clock: re.Match[str], moment: datetime) -> bool:
    digits = (clock["offset"] or "+0")[1:].replace(":", "")
    offset = (clock["offset"] or "+")[0] + digits.zfill(2).ljust(4, "0")
    same_zone = f"{moment:%z}" == (offset if clock["utc"] or clock["offset"] else "")
    return same_zone and _told(clock) == (moment.hour, moment.minute, moment.second)


def _told(clock: re.Match[str]) -> tuple[int, int, int]:
    hour, half = int(clock["h"]), (clock["half"] or "").lower()
    hour = hour % 12 + 12 * (half == "p") if half else hour
    return hour, int(clock["m"] or 0), int(clock["s"] or 0)


def _mentions(match: re.Match[str], ways: set[tuple[int, int]]) -> Iterator[Mention]:
    year = int(match["y"])
    centuries = [0] if len(match["y"]) == 4 else [2000, 1900]
    for century in centuries:
        sure = len(ways) == 1 and (not century or (century == 2000 and year < 50))
        for month, day in sorted(ways):
            with suppress(ValueError):
                yield Mention(*match.span(), date(century + year, month, day), sure)


@lru_cache(maxsize=4096)
def _months_called(name: str, locale: str | None, in_any_language: bool) -> frozenset[int]:
    if name in _MONTHS:
        return frozenset([_MONTHS[name]])
    languages = [*([locale] if locale else []), *(_LANGUAGES.split() if in_any_language else [])]
    known = (month_names(language).get(name) for language in languages)
    return next(filter(None, known), frozenset())
