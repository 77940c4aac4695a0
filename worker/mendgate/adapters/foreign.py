"""Other libraries' objects: telling what they are, and turning them into JSON."""

import math
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic import BaseModel

from mendgate.values.exact import Json
from mendgate.values.paths import leaves

_LONGEST_CHAIN = 10


def is_a(thing: object, *names: str) -> bool:
    """`isinstance`, for classes named `package.Class`, whose packages need not be installed."""
    kinds = type(thing).__mro__
    return any(f"{kind.__module__.partition('.')[0]}.{kind.__name__}" in names for kind in kinds)


def causes(error: BaseException) -> Iterator[BaseException]:
    """The error, then what it was raised from. A group of one stands for its member."""
    for _ in range(_LONGEST_CHAIN):
        if isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
            error = error.exceptions[0]
            continue
        yield error
        if error.__cause__ is None:
            return
        error = error.__cause__


def jsonable(value: Any) -> Json:
    """Models become objects. What is no JSON stays so, and is refused when it is written."""
    try:
        return _converted(value)
    except (ValueError, RecursionError):  # A model that cannot be dumped, or a cycle.
        return ...


def _converted(value: Any) -> Json:
    if type(value) is str:
        return value
    if isinstance(value, BaseModel):
        dumped = _converted(value.model_dump(warnings=False))
        sound = all(leaf is not ... for _, leaf in leaves(dumped))
        return value.model_dump(mode="json", by_alias=True, warnings=False) if sound else ...
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: _converted(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "to_dict") and is_a(value, "stripe.StripeObject"):
        return _converted(value.to_dict())
    if isinstance(value, dict):
        return {str(k) if type(k) is int else k: _converted(item) for k, item in value.items()}
    if isinstance(value, list | tuple):
        return [_converted(item) for item in value]
    # The writer would turn NaN into null.
    return ... if isinstance(value, float) and not math.isfinite(value) else value


def writable(text: str) -> str:
    """A cut can leave half of a surrogate pair, which UTF-8 cannot hold but JSON can escape."""
    return text.encode(errors="backslashreplace").decode()
