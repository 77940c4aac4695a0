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
from mendgate.records.failure import UNANSWERED, ToolFailure
from mendgate.records.names import Category
from mendgate.repairers.call_task import key_for
from mendgate.repairers.claimed import claimed_call
from mendgate.repairers.due import DueRepair, Entry
from mendgate.values.exact import Json, same
from mendgate.values.paths import ABSENT
from mendgate.waiting import Stop

FOR_THE_AGENT = "ToolFailed"
NOT_MADE: Entry = {
    "error_type": "NotTried",
    "error_message": "Not tried: its caller had stopped waiting.",
    "category": Category.TRANSIENT,
    "effect": "none",
}
_INTERRUPTED: Entry = {
    "error_type": UNANSWERED,
    "error_message": "The call was cancelled or interrupted while it ran.",
    "category": Category.TIMEOUT,
}


@dataclass
class _Key:
    text: str
    was_read: bool = False


_key = ContextVar[_Key | None]("idempotency_key", default=None)


def idempotency_key() -> str:
    """Inside a guarded function: the key to send with its request, the same for every attempt."""
    if key := _key.get():
        key.was_read = True
        return key.text
    if (due := claimed_call.get()) and isinstance(due.failure, ToolFailure):
        return key_for(due.result["id"], due.failure, due.result.get("arguments"))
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
    _interruption: BaseException | None = None

    def __post_init__(self) -> None:
        self.bound.apply_defaults()
        self.arguments = self.tool.arguments(self.bound)

    def check(self) -> None:
        """Raises what has ended the caller's wait."""
        if self._interruption:
            raise self._interruption
        self.stop.check()

    def call(self, arguments: Json, key_text: str) -> Entry:
        """It raises nothing, so that whatever happens is recorded. `check` comes after that."""
        key = _Key(key_text)
        try:
            self.check()
        except StoppedError:
            return NOT_MADE
        reset = _key.set(key)
        try:
            returned = self._run(arguments)
        except BaseException as error:
            if isinstance(error, StoppedError) or not isinstance(error, Exception):
                self._interruption = error
                return _INTERRUPTED
            self.error = error
            return self._met(error, key)
        finally:
            _key.reset(reset)
        if is_failure(returned):
            return self._met(returned, key)
        self.results.append(returned)
        return self.tool.recorded(returned)

    def _run(self, arguments: Json) -> Any:
        """With the caller's own objects, except where a person has edited the arguments."""
        return self._run_with(
            {
                name: value
                for name, value in arguments.items()
                if not same(value, self.arguments.get(name, ABSENT))
            }
        )

    def is_for(self, due: DueRepair) -> bool:
        theirs = due.result.get("arguments") or {}
        keys_agree = all(same(self.arguments[name], theirs.get(name)) for name in self.tool.key)
        return due.failure.name == self.tool.name and keys_agree

    def in_a_repairer(self) -> Any:
        """The worker has claimed this call, and records what comes of it."""
        try:
            returned = self._run_with(self.arguments)
        except Exception as error:
            if self._may_prove_refusal(error):
                raise
            raise _in_doubt(error) from error
        if is_failure(returned) and not self._may_prove_refusal(returned):
            raise _in_doubt(returned)
        return returned

    def _run_with(self, recorded: dict[str, Json]) -> Any:
        typed = {name: self.tool.typed(name, value) for name, value in recorded.items()}
        bound = inspect.BoundArguments(self.bound.signature, self.bound.arguments | typed)
        return self.stop.awaited(self.tool.function(*bound.args, **bound.kwargs), self.loop)

    def _met(self, error: Any, key: _Key) -> Entry:
        entry = read_tool_error(error, sent_key=key.was_read)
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
