"""`functools.cached_property` without the lock that it takes before Python 3.12."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

_set = object.__setattr__


class lazy(Generic[Value]):
    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self._name = compute, compute.__name__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        # Asking for `__dict__` would make one, and slow every later attribute of the instance.
        _set(instance, self._name, value := self._compute(instance))
        return value
