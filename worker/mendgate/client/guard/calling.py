"""One use of a guarded function: the calls that it makes, and what they met."""

import inspect
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from mendgate.adapters.foreign import causes
from mendgate.adapters.tool_errors import is_failure, read_tool_error
from mendgate.client.guard.tool import Tool
from mendgate.errors import AttemptError, MendgateError, StoppedError
from mendgate.records.claims import began
from mendgate.records.failure import UNANSWERED
from mendgate.records.names import Category
from mendgate.repairers.call_task import CallTask, is_refusal
from mendgate.repairers.due import Entry, not_tried
from mendgate.values.exact import Json, same
from mendgate.values.paths import ABSENT
from mendgate.waiting import Stop

FOR_THE_AGENT = "ToolFailed"
_INTERRUPTED: Entry = {
    "error_type": UNANSWERED,
    "error_message": "The call was cancelled or interrupted while it ran.",
    "category": Category.TIMEOUT,
}
_running = ContextVar["Calling | None"]("running_call", default=None)


class ToolFailed(Exception):
    """The call had no effect, or a person has rejected or erased it. The text is for the model."""


def idempotency_key() -> str:
    """Inside a guarded function: the key to send with its request, the same for every attempt."""
    if (calling := _running.get()) is None:
        raise MendgateError("idempotency_key() works only inside a function under @client.tool.")
    calling.has_read_key = True
    return calling.key


@dataclass
class Calling:
    tool: Tool
    bound: inspect.BoundArguments
    stop: Stop = field(default_factory=Stop)
    error: BaseException | None = None
    """What the last call raised."""
    returned: Any = None
    has_worked: bool = False
    key: str = ""
    has_read_key: bool = False
    _interruption: BaseException | None = None

    def __post_init__(self) -> None:
        self.bound.apply_defaults()
        self.arguments = self.tool.arguments(self.bound)
        self.identity = self.tool.identity(self.bound, self.arguments)

    def check(self) -> None:
        """Raises what has ended the caller's wait."""
        if self._interruption:
            raise self._interruption
        self.stop.check()

    def call(self, arguments: Json, key: str) -> Entry:
        """It raises nothing, so that whatever happens is recorded. `check` comes after that."""
        try:
            self.check()
        except StoppedError:
            return not_tried("NotTried", "its caller had stopped waiting")
        self.key, self.has_read_key, reset = key, False, _running.set(self)
        try:
            bound = self._bound_to(arguments)
            self.returned = self.stop.awaited(self.tool.function(*bound.args, **bound.kwargs))
        except BaseException as error:
            if isinstance(error, StoppedError) or not isinstance(error, Exception):
                self._interruption = error
                return _INTERRUPTED
            self.error = error
            return self._met(error)
        finally:
            _running.reset(reset)
        self.has_worked = not is_failure(self.returned)
        return self.tool.recorded(self.returned) if self.has_worked else self._met(self.returned)

    def failure(self, failure_id: str, entry: Entry) -> dict[str, Json]:
        """The record of a first call that met `entry`."""
        return {
            "kind": "tool_call",
            "id": failure_id,
            "tool": self.tool.name,
            "intent": (self.tool.function.__doc__ or "").strip().partition("\n")[0] or None,
            "arguments": self.arguments,
            "idempotent": self.tool.idempotent,
            "error_message": "",
            **entry,
        }

    def is_for(self, task: CallTask) -> bool:
        if not (began(task.id) and task.tool == self.tool.name):
            return False
        claimed = task.pins.arguments or {}  # With another key it is an act of its own.
        return all(same(self.arguments[name], claimed.get(name)) for name in self.tool.key)

    def in_a_repairer(self, task: CallTask) -> Any:
        """The worker has claimed this call, and records what comes of it."""
        key, given = task.idempotency_key, self.bound.arguments
        if not task.acting.acquire(blocking=False):
            raise AttemptError(f"{self.tool.name} may have acted, so it is not called again.")
        given |= {name: self.tool.typed(name, value) for name, value in self.arguments.items()}
        entry = self.call(self.arguments, key)
        if not self.has_worked and is_refusal(entry, task.pins.terms):
            task.acting.release()
        elif not self.has_worked and self.error is None:
            # A failed result must not pass for a good one.
            self.error = AttemptError(entry["error_message"], status=entry.get("status"))
        if (error := self._interruption or self.error) is not None:
            raise error
        return self.returned

    def _bound_to(self, arguments: dict[str, Json]) -> inspect.BoundArguments:
        """The caller's own objects, except where a person has edited the arguments."""
        bound = inspect.BoundArguments(self.bound.signature, self.bound.arguments.copy())
        for name in self.arguments.keys() - arguments.keys():
            del bound.arguments[name]
        for name, value in arguments.items():
            if not same(value, self.arguments.get(name, ABSENT)):
                bound.arguments[name] = self.tool.typed(name, value)
        return bound

    def _met(self, error: Any) -> Entry:
        entry = read_tool_error(error, sent_key=self.has_read_key)
        if isinstance(error, ToolFailed):
            entry |= {"error_type": FOR_THE_AGENT, "category": Category.PERMANENT, "effect": "none"}
        # The guard cannot see which of the function's requests failed.
        raised = next(causes(error)) if isinstance(error, BaseException) else None
        vouched = isinstance(raised, AttemptError) and raised.effect == "none"
        may_prove_refusal = vouched or self.tool.one_request or self.tool.idempotent
        return entry if may_prove_refusal else entry | {"effect": "unknown"}
