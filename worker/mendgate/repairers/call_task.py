"""The task of a tool call: its key follows its arguments, and pinned arguments cannot change."""

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Any, SupportsIndex

from mendgate.adapters.foreign import jsonable
from mendgate.errors import PinnedArgumentError
from mendgate.gate.tools.calls import read_calls
from mendgate.gate.tools.pins import changed_pins
from mendgate.records.failure import Attempt, ToolFailure
from mendgate.repairers.task import RepairTask
from mendgate.values.exact import Json, dumps, fingerprint, loads, same


def key_for(failure_id: str, failure: ToolFailure, arguments: Json) -> str:
    """The producer's key, else the one that these arguments were last sent with, else a new one."""
    if failure.idempotency_key:
        return failure.idempotency_key
    start, calls = read_calls(failure, None)
    last = (calls or [start])[-1]
    sent = isinstance(last.outcome, Attempt) and last.outcome.idempotency_key
    if sent and same(last.outcome.arguments, arguments):
        return sent
    return f"mendgate-{fingerprint([failure_id, failure.tool, arguments])}"


class CallTask(RepairTask):
    def __init__(self, call: ToolFailure, pinned: Sequence[str], **fields: Any) -> None:
        self._call, self._pinned = call, pinned
        self._offered = copy.deepcopy(fields["arguments"])
        self.last_key: str | None = None
        """The key that the function read last, which is the one that it sent."""
        super().__init__(tool=call.tool, idempotency_key="", **fields)

    @property
    def idempotency_key(self) -> str:
        self.last_key = self._chosen_key or key_for(
            self.id, self._call, _as_recorded(self._arguments)
        )
        return self.last_key

    @idempotency_key.setter
    def idempotency_key(self, key: str) -> None:
        self._chosen_key = key

    @property
    def arguments(self) -> Any:
        return self._arguments

    @arguments.setter
    def arguments(self, value: Any) -> None:
        self._require_pins(value)
        self._arguments = _watched(value, self._check) if self._pinned else value

    def _check(self) -> None:
        self._require_pins(self._arguments)

    def _require_pins(self, value: Any) -> None:
        if self._pinned and (
            pins := changed_pins(self._pinned, self._offered, _as_recorded(value))
        ):
            raise PinnedArgumentError(f"The policy pins {', '.join(pins)}, so it cannot change.")


def _as_recorded(arguments: Any) -> Json:
    """As the gate will read them, so that 48.1 and Decimal("48.10") are the same amount."""
    with suppress(TypeError, ValueError):
        return loads(dumps(jsonable(arguments)))
    return arguments


def _checked(change: Callable[..., Any]) -> Any:
    """A container's method, which undoes its change if the check then raises."""

    @wraps(change)
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        base = dict if isinstance(self, dict) else list
        before: Any = base(self)
        result = change(self, *args, **kwargs)
        try:
            self.check()
        except PinnedArgumentError:
            base.clear(self)
            base.__init__(self, before)
            raise
        for step in list(self) if base is dict else range(len(self)):
            base.__setitem__(self, step, _watched(self[step], self.check))
        return result

    return method


class _WatchedDict(dict[str, Any]):
    check: Callable[[], None]

    def __reduce_ex__(self, _: SupportsIndex) -> tuple[Any, ...]:
        """A copy is the function's own to change."""
        return dict, (dict(self),)


class _WatchedList(list[Any]):
    check: Callable[[], None]

    def __reduce_ex__(self, _: SupportsIndex) -> tuple[Any, ...]:
        return list, (list(self),)


_CHANGES = {
    _WatchedDict: "__setitem__ __delitem__ __ior__ clear pop popitem setdefault update",
    _WatchedList: "__setitem__ __delitem__ __iadd__ __imul__ append clear extend insert pop "
    "remove reverse sort",
}
for _kind, _methods in _CHANGES.items():
    for _name in _methods.split():
        setattr(_kind, _name, _checked(getattr(_kind, _name)))


def _watched(value: Any, check: Callable[[], None]) -> Any:
    watched: _WatchedDict | _WatchedList
    if type(value) is dict:
        watched = _WatchedDict({key: _watched(item, check) for key, item in value.items()})
    elif type(value) is list:
        watched = _WatchedList(_watched(item, check) for item in value)
    else:
        return value
    watched.check = check
    return watched
