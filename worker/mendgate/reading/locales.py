"""How a locale writes numbers and dates. Babel is slow to import, so it is loaded on first use."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True, slots=True)
class Conventions:
    name: str
    decimal_mark: str
    group_mark: str
    date_order: str
    """`dmy`, `mdy` or `ymd`."""


@lru_cache(maxsize=256)
def conventions(name: str) -> Conventions:
    """Of a name such as de-DE or de_DE. Raises ValueError."""
    from babel import Locale, UnknownLocaleError, numbers

    try:
        locale = Locale.parse(name.strip().partition(".")[0].replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        raise ValueError(f'"{name[:40]}" is no known locale. Write it like "de-DE"') from None
    pattern = locale.date_formats["short"].pattern.lower()
    return Conventions(
        str(locale),
        numbers.get_decimal_symbol(locale),
        numbers.get_group_symbol(locale),
        "".join(sorted("dmy", key=pattern.find)),
    )


@lru_cache(maxsize=256)
def month_names(locale: str) -> dict[str, frozenset[int]]:
    """Each name and abbreviation, in lower case and without a dot, with the months it can mean."""
    from babel.dates import get_month_names

    found: dict[str, set[int]] = defaultdict(set)
    for width in ("wide", "abbreviated"):
        for context in ("format", "stand-alone"):
            for month, name in get_month_names(width, context, locale).items():
                found[name.casefold().rstrip(".").rpartition(" ")[2]].add(month)
    return {name: frozenset(months) for name, months in found.items()}
