"""Name the argument that is of the wrong type. Its value may be a payload, so it is not quoted."""

from collections.abc import Callable
from datetime import timedelta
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


def require_seconds(name: str, value: object) -> None:
    require(name, value, Real, "a number of seconds")


def _wrong(name: str, value: object, wanted: str) -> MendgateError:
    return MendgateError(f"{name} must be {wanted}, and this {type(value).__name__} is not.")


def in_seconds(name: str, value: float | timedelta) -> float:
    require(name, value, Real | timedelta, "a number of seconds or a timedelta")
    return value.total_seconds() if isinstance(value, timedelta) else value
