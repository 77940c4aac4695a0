"""One use of a guarded function: the calls that it makes, and what they met."""

import asyncio
import inspect
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from mendgate.adapters.foreign import causes
from mendgate.adapters.tool_errors import is_failure, read_tool_error
from mendgate.client.guard.held import ToolFailed
from mendgate.client.guard.tool import Tool
from mendgate.errors import AttemptError, MendgateError, StoppedError
from mendgate.records.claims import began
from mendgate.records.failure import UNANSWERED
from mendgate.records.names import Category
from mendgate.repairers.call_task import CallTask, claimed_task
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


def idempotency_key() -> str:
    """Inside a guarded function: the key to send with its request, the same for every attempt."""
    if calling := _running.get():
        calling.has_read_key = True
        return calling.key
    if task := claimed_task.get():
        return task.idempotency_key
    raise MendgateError("idempotency_key() works only inside a function under @client.tool.")


@dataclass
class Calling:
    tool: Tool
    bound: inspect.BoundArguments
    stop: Stop = field(default_factory=Stop)
    loop: asyncio.AbstractEventLoop | None = None
    """The caller's, on which an async function runs."""
    error: BaseException | None = None
    """What the last call raised."""
    results: list[Any] = field(default_factory=list)
    """What it returned, if it worked."""
    key: str = ""
    has_read_key: bool = False
    _interruption: BaseException | None = None

    def __post_init__(self) -> None:
        self.bound.apply_defaults()
        self.arguments = self.tool.arguments(self.bound)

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
        # The caller's own objects are passed on, except where a person has edited the arguments.
        edited = {n: v for n, v in arguments.items() if not same(v, self.arguments.get(n, ABSENT))}
        self.key, self.has_read_key, reset = key, False, _running.set(self)
        try:
            returned = self._run(edited)
        except BaseException as error:
            if isinstance(error, StoppedError) or not isinstance(error, Exception):
                self._interruption = error
                return _INTERRUPTED
            self.error = error
            return self._met(error)
        finally:
            _running.reset(reset)
        if is_failure(returned):
            return self._met(returned)
        self.results.append(returned)
        return self.tool.recorded(returned)

    def is_for(self, task: CallTask) -> bool:
        if not (began(task.id) and task.tool == self.tool.name):
            return False
        claimed = task.pins.arguments or {}  # With another key it is an act of its own.
        return all(same(self.arguments[name], claimed.get(name)) for name in self.tool.key)

    def in_a_repairer(self, task: CallTask) -> Any:
        """The worker has claimed this call, and records what comes of it."""
        task.arguments_to_send()
        try:
            returned = self._run(self.arguments)
        except Exception as error:
            if self._may_prove_refusal(error):
                raise
            raise _in_doubt(error) from error
        if is_failure(returned) and not self._may_prove_refusal(returned):
            raise _in_doubt(returned)
        return returned

    def awaited(self, returned: Any) -> Any:
        return self.stop.awaited(returned, self.loop)

    def _run(self, recorded: dict[str, Json]) -> Any:
        typed = {name: self.tool.typed(name, value) for name, value in recorded.items()}
        bound = inspect.BoundArguments(self.bound.signature, self.bound.arguments | typed)
        return self.awaited(self.tool.function(*bound.args, **bound.kwargs))

    def _met(self, error: Any) -> Entry:
        entry = read_tool_error(error, sent_key=self.has_read_key)
        if isinstance(error, ToolFailed):
            entry |= {"error_type": FOR_THE_AGENT, "category": Category.PERMANENT, "effect": "none"}
        return entry if self._may_prove_refusal(error) else entry | {"effect": "unknown"}

    def _may_prove_refusal(self, error: Any) -> bool:
        """The guard cannot see which of the function's requests failed."""
        raised = next(causes(error)) if isinstance(error, BaseException) else None
        vouched = isinstance(raised, AttemptError) and raised.effect == "none"
        return vouched or self.tool.one_request or self.tool.idempotent


def _in_doubt(error: Any) -> AttemptError:
    said = read_tool_error(error)
    return AttemptError(said["error_message"], status=said.get("status"), effect="unknown")
