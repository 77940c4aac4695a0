"""Name the argument that is of the wrong type. Its value may be a payload, so it is not quoted."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from datetime import datetime, timedelta
from functools import wraps
from numbers import Real
from types import UnionType
from typing import Any, Literal, ParamSpec, TypedDict, TypeVar

from mendgate.errors import MendgateError

_P = ParamSpec("_P")
_R = TypeVar("_R")


class ReviewFilters(TypedDict, total=False):
    """The filters of `mendgate review list`."""

    reason: str | Sequence[str] | None
    schema: str | Sequence[str] | None
    tool: str | Sequence[str] | None
    risk: str | Sequence[str] | None
    recipient: str | Sequence[str] | None
    id: str | Sequence[str] | None
    key: str | Sequence[str] | None
    since: str | datetime | None
    until: str | datetime | None
    text: str | None
    state: Literal["open", "resolved", "all"]


def for_asyncio(method: Callable[_P, _R]) -> Callable[_P, Coroutine[Any, Any, _R]]:
    @wraps(method)
    async def awaitable(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        return await asyncio.to_thread(method, *args, **kwargs)

    return awaitable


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
