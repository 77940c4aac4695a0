"""The user's own function as a repairer."""

import copy
from typing import Any

from mendgate.adapters.foreign import jsonable
from mendgate.adapters.responses import Reply
from mendgate.adapters.tool_errors import is_failure, read_tool_error
from mendgate.gate.policy import Policy
from mendgate.records.failure import UNANSWERED, ToolFailure
from mendgate.records.names import Category, Kind
from mendgate.repairers.call_task import CallTask, claimed_task, pins_of
from mendgate.repairers.due import DueRepair, Entry
from mendgate.repairers.task import RepairTask, blocking, peer_name, task_fields
from mendgate.settings.plugins import load
from mendgate.waiting import in_thread


class FunctionRepairer:
    """An entry is built here from named fields, so the function cannot write a restart."""

    def __init__(self, target: str, timeout: float, policy: Policy | None = None) -> None:
        self._function = blocking(load(target), f'repairer "{target}"')
        self._timeout, self._policy = timeout, policy or Policy()

    def peer_for(self, due: DueRepair) -> str:
        failure = due.failure
        return peer_name("tool" if isinstance(failure, ToolFailure) else "schema", failure.name)

    def attempt(self, due: DueRepair) -> Entry:
        task, kind = _task(due, self._policy), due.failure.kind or Kind.OUTPUT
        future = in_thread(lambda: self._run(task))  # It can be left behind, but not stopped.
        try:
            error = future.exception(self._timeout)
        except TimeoutError:
            late = f"The repairer did not return within {self._timeout:g} s."
            entry = {"error_type": UNANSWERED, "error_message": late, "category": Category.TIMEOUT}
        else:
            returned = future.result() if error is None else error
            if error is not None or (kind == Kind.TOOL_CALL and is_failure(returned)):
                sent_key = isinstance(task, CallTask) and bool(task.last_key)
                entry = read_tool_error(returned, sent_key=sent_key)
            else:
                entry = _succeeded(kind, returned)
        if isinstance(task, CallTask):
            entry["arguments"] = jsonable(task.arguments)
            entry |= {"idempotency_key": task.last_key} if task.last_key else {}
            entry |= {"effect": "unknown"} if task.acting.locked() and "result" not in entry else {}
        return entry

    def _run(self, task: RepairTask) -> Any:
        if isinstance(task, CallTask) and not task.pins.terms.is_idempotent(task.pins.failure):
            claimed_task.set(task)
        return self._function(task)


def _task(due: DueRepair, policy: Policy) -> RepairTask:
    failure, fields = due.failure, task_fields(due.result, due.failure.kind)
    if isinstance(failure, ToolFailure):
        pins = pins_of(due.result, failure, policy.terms_for(failure))
        return CallTask(pins, arguments=copy.deepcopy(pins.arguments), **fields)
    restart, attempts = failure.round
    texts = [entry.model_response for entry in [restart, *attempts] if entry]
    latest = next((t for t in reversed(texts) if t is not None), failure.reported_output)
    return RepairTask(idempotency_key=fields["attempt_key"], output=copy.deepcopy(latest), **fields)


def _succeeded(kind: str, returned: Any) -> Entry:
    if kind == Kind.TOOL_CALL:
        return {"result": jsonable(returned)}
    if isinstance(returned, Reply):
        said = {"finish_reason": returned.finish_reason, "model": returned.model}
        return {"model_response": returned.text, **said, **_second(returned.second_response)}
    if returned is None:
        return {"error_type": "NoAnswer", "error_message": "The repairer returned None."}
    return {"model_response": jsonable(returned)}


def _second(reading: Any) -> Entry:
    if isinstance(reading, Reply):
        said = {"second_finish_reason": reading.finish_reason, "second_model": reading.model}
        return {"second_response": reading.text or "", **said}
    return {} if reading is None else {"second_response": jsonable(reading)}
