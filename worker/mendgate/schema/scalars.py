"""Scalars that Python can hold but the validator cannot take."""

import re
from collections.abc import Iterator
from decimal import Decimal

from mendgate.values.exact import Json
from mendgate.values.limits import MAX_NUMBER_DIGITS, check_depth, check_key, in_range
from mendgate.values.paths import Path

_SURROGATE = re.compile("[\ud800-\udfff]")


def why_unusable(scalar: object) -> str:
    """Empty for a JSON scalar."""
    if isinstance(scalar, str):
        broken = not scalar.isascii() and _SURROGATE.search(scalar)
        return "found half of a surrogate pair, which is no character" if broken else ""
    if isinstance(scalar, float):
        scalar = Decimal(repr(scalar))
    if isinstance(scalar, int | Decimal):
        if in_range(scalar):
            return ""
        return f"found a number that is not finite or has more than {MAX_NUMBER_DIGITS} digits"
    return "" if scalar is None else f"found a {type(scalar).__name__}, which is not JSON"


def unusable(value: Json, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Each such scalar with the reason. Raises TooLargeError if the value is nested too deep."""
    if isinstance(value, dict):
        check_depth(len(path))
        for key, item in value.items():
            if not isinstance(key, str) or why_unusable(key):
                yield path, "found a key that is not text"
            else:
                check_key(key)
                yield from unusable(item, (*path, key))
    elif isinstance(value, list):
        check_depth(len(path))
        for index, item in enumerate(value):
            yield from unusable(item, (*path, index))
    elif why := why_unusable(value):
        yield path, why
