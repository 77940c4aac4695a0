"""Name the argument that is of the wrong type. Its value may be a payload, so it is not quoted."""

from collections.abc import Callable
from decimal import Decimal
from numbers import Real
from types import UnionType
from typing import Any, TypeVar

from mendgate.errors import MendgateError

_R = TypeVar("_R")


def converted(name: str, value: Any, convert: Callable[[Any], _R], wanted: str) -> _R:
    try:
        return convert(value)
    except (TypeError, ValueError, AttributeError):
        raise _wrong(name, value, wanted) from None


def require(name: str, value: object, kind: type | UnionType, wanted: str) -> None:
    """None passes."""
    if not (value is None or isinstance(value, kind)):
        raise _wrong(name, value, wanted)


def seconds(name: str, value: Any) -> float:
    if not isinstance(value, Real | Decimal):
        raise _wrong(name, value, "a number of seconds")
    return float(value)


def seconds_or_none(name: str, value: Any) -> float | None:
    return None if value is None else seconds(name, value)


def _wrong(name: str, value: object, wanted: str) -> MendgateError:
    return MendgateError(f"{name} must be {wanted}, and this {type(value).__name__} is not.")
