"""Ask a tool's `lookup` whether a call whose outcome is unknown took effect."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from mendgate.adapters.foreign import jsonable, writable
from mendgate.adapters.tool_errors import is_failure, read_tool_error
from mendgate.gate.decide import Decided
from mendgate.gate.policy import Policy
from mendgate.gate.tools.calls import read_calls
from mendgate.records.failure import Finding, ToolFailure
from mendgate.repairers.call_task import key_for
from mendgate.repairers.due import Entry
from mendgate.repairers.task import RepairTask, TaskFunction, blocking, task_fields
from mendgate.settings.plugins import load
from mendgate.values.text import shorten
from mendgate.waiting import in_thread


@dataclass(frozen=True)
class Lookup:
    """What a `lookup` function returns. Make one with a method below."""

    finding: Finding
    result: Any = None
    why: str = ""

    @classmethod
    def happened(cls, result: Any) -> Self:
        """The call took effect, and this is what it would have returned."""
        return cls("happened", result)

    @classmethod
    def did_not_happen(cls) -> Self:
        """The call took no effect, and no longer can."""
        return cls("did_not_happen")

    @classmethod
    def cannot_tell(cls, why: str = "") -> Self:
        return cls("cannot_tell", why=why)


def load_lookups(policy: Policy) -> dict[str, TaskFunction]:
    """Raises MendgateError."""
    return {target: blocking(load(target), f'lookup "{target}"') for target in policy.lookups}


def look_up(function: TaskFunction, decided: Decided, timeout: float) -> Entry:
    """The entry for the history. Whatever goes wrong, it says that it cannot tell."""
    future = in_thread(partial(function, _task(decided)))
    try:
        error = future.exception(timeout)
    except TimeoutError:
        return _cannot_tell(f"The lookup did not return within {timeout:g} s.")
    if error is not None:
        said = read_tool_error(error)
        return _cannot_tell(f"The lookup raised {said['error_type']}: {said['error_message']}")
    found = future.result()
    if not isinstance(found, Lookup):
        return _cannot_tell(f"The lookup returned {type(found).__name__}, not mendgate.Lookup.")
    if found.finding == "happened" and not is_failure(found.result):
        return {"lookup": found.finding, "result": jsonable(found.result)}
    if found.finding == "did_not_happen":
        return {"lookup": found.finding}
    return _cannot_tell(f"The lookup cannot tell. {found.why}".strip())


def _cannot_tell(why: str) -> Entry:
    return {"lookup": "cannot_tell", "error_message": writable(shorten(why, 1000))}


def _task(decided: Decided) -> RepairTask:
    result, failure = decided.result, decided.subject.failure
    assert isinstance(failure, ToolFailure)
    arguments = copy.deepcopy(read_calls(failure, None)[1][-1].parsed_arguments)
    key, fields = key_for(result["id"], failure, arguments), task_fields(result, failure.kind)
    return RepairTask(idempotency_key=key, tool=failure.tool, arguments=arguments, **fields)
