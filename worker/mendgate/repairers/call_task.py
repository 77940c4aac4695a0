"""The task of a tool call: its key follows its arguments, and pinned arguments cannot change."""

import threading
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from mendgate.adapters.foreign import jsonable
from mendgate.errors import AttemptError, PinnedArgumentError
from mendgate.gate.policy import PolicyTerms
from mendgate.gate.tools.calls import Call, parsed, read_calls
from mendgate.gate.tools.pins import Pins
from mendgate.gate.tools.ways_back import how_to_unpin
from mendgate.records.failure import Attempt, ToolFailure
from mendgate.records.names import Reason
from mendgate.records.result import Result
from mendgate.repairers.due import Entry
from mendgate.repairers.task import RepairTask
from mendgate.repairers.watched import watched
from mendgate.values.exact import Json, dumps, fingerprint, loads, same

_UNCHANGED = (
    "Not tried: these arguments were refused. Set a model to correct them, or change "
    "task.arguments before you read task.idempotency_key or call a guarded tool."
)


class UnchangedArgumentsError(AttemptError):
    """A function was about to send the arguments that were refused."""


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


def pins_of(retry: Result, failure: ToolFailure, terms: PolicyTerms) -> Pins:
    """The gate has checked the arguments, so no schema runs here."""
    start, calls = read_calls(failure, None)
    at_fault = retry["decision"]["reason_code"] == Reason.INVALID_ARGUMENTS
    complaint = (calls or [start])[-1].outcome.error_message or "" if at_fault else None
    failing = [error["path"] for error in retry["errors"]]
    return Pins(failure, terms, retry.get("arguments"), failing, complaint)


def are_at_fault(pins: Pins, arguments: Json) -> bool:
    """A call was refused for these since the latest restart, which is leave to send them again."""
    if pins.complaint is None or arguments is None:
        return False
    calls = read_calls(pins.failure, None)[1]
    refused = [call for call in calls if call is calls[-1] or call.diagnosis.argument_fault]
    return any(same(call.parsed_arguments, arguments) for call in refused)


def is_refusal(entry: Entry, terms: PolicyTerms) -> bool:
    """The attempt proves that its call did not act."""
    attempt = Attempt.model_validate(entry)
    return Call(attempt, attempt.arguments, "", None, terms.refusals).refused


class CallTask(RepairTask):
    def __init__(self, pins: Pins, **fields: Any) -> None:
        self._call, self.pins = pins.failure, pins
        self.last_key: str | None = None
        """The key that the function read last, which is the one that it sent."""
        self.acting = threading.Lock()
        """A guarded tool holds it from its call on, unless that is refused."""
        super().__init__(tool=self._call.tool, idempotency_key="", **fields)

    @property
    def idempotency_key(self) -> str:
        if are_at_fault(self.pins, arguments := _as_recorded(self._arguments)):
            raise UnchangedArgumentsError(_UNCHANGED, effect="none")
        self.last_key = self._chosen_key or key_for(self.id, self._call, arguments)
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
        self._arguments = watched(value, lambda: self._require_pins(self._arguments))

    def _require_pins(self, value: Any) -> None:
        terms = self.pins.terms
        if names := self.pins.broken_by(parsed(_as_recorded(value))):
            by_policy = not set(terms.pinned).isdisjoint(names)
            way = "" if by_policy else how_to_unpin(self._call.tool, [*terms.unpinned, *names])
            raise PinnedArgumentError(f"Pinned, so not changed: {', '.join(names)}. {way}".strip())


claimed_task = ContextVar[CallTask | None]("claimed_task", default=None)
"""The call that the worker has claimed, and that its repairer is making in this context."""


def _as_recorded(arguments: Any) -> Json:
    """As the gate will read them, so that 48.1 and Decimal("48.10") are the same amount."""
    with suppress(TypeError, ValueError):
        return loads(dumps(jsonable(arguments)))
    return arguments
