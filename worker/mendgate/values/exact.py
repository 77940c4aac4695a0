"""JSON that keeps every digit: fractions are Decimal, and nothing passes through a float."""

import hashlib
from collections.abc import Callable
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any, TypeAlias

import jiter
import orjson

Json: TypeAlias = Any

# Decimal prints 0.0000001 as 1E-7. Down to this many places we print the digits instead.
_PLAIN_PLACES = 40
_EXACT = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)


def loads(data: bytes) -> Json:
    """Parse strict JSON. Raises ValueError, also for NaN and for a repeated key."""
    return jiter.from_json(
        data,
        float_mode="decimal",
        catch_duplicate_keys=True,
        allow_inf_nan=False,
        cache_mode="keys",
    )


def dumps(value: Json, *, indent: bool = False, sort_keys: bool = False) -> bytes:
    option = (orjson.OPT_INDENT_2 if indent else 0) | (orjson.OPT_SORT_KEYS if sort_keys else 0)
    try:
        return orjson.dumps(value, default=_number, option=option)
    except orjson.JSONEncodeError:
        # orjson refuses integers beyond 64 bits, and does not offer them to `default`.
        return orjson.dumps(with_each((int,), Decimal, value), default=_number, option=option)


def as_text(value: Json) -> str:
    """A string as it is, and any other value as JSON."""
    return value if isinstance(value, str) else dumps(value).decode()


def digest(value: Json, length: int = 16) -> str:
    """A short fingerprint that ignores key order."""
    return hashlib.sha256(dumps(value, sort_keys=True)).hexdigest()[:length]


def canonical(value: Json) -> bytes:
    """The same bytes however another program has ordered the keys or spelt the numbers."""
    return dumps(with_each((int, Decimal), _EXACT.normalize, value), sort_keys=True)


def fingerprint(value: Json) -> str:
    """128 bits that are equal for values that are the `same`."""
    return hashlib.sha256(canonical(value)).hexdigest()[:32]


def same(a: Json, b: Json) -> bool:
    """Equality that ignores key order and, unlike ==, keeps true apart from 1."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(item, b[key]) for key, item in a.items())
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b)


def with_each(types: tuple[type, ...], change: Callable[[Json], Json], value: Json) -> Json:
    """A copy in which each scalar of exactly these types is changed."""
    if isinstance(value, dict):
        return {key: with_each(types, change, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_each(types, change, item) for item in value]
    return change(value) if type(value) in types else value


def _number(value: object) -> orjson.Fragment:
    if not isinstance(value, Decimal) or not value.is_finite():
        raise TypeError(f"{type(value).__name__} is not a JSON value")
    text = str(value)
    if "E-" in text and value.adjusted() > -_PLAIN_PLACES:
        text = format(value, "f")
    return orjson.Fragment(text)
