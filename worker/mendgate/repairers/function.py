"""The user's own function as a repairer."""

import copy
from typing import Any

from mendgate.adapters.foreign import jsonable
from mendgate.adapters.tool_errors import is_failure, read_tool_error
from mendgate.gate.policy import Policy
from mendgate.records.failure import UNANSWERED, ToolFailure
from mendgate.records.names import Category, Kind
from mendgate.repairers.call_task import CallTask, pins_of
from mendgate.repairers.due import DueRepair, Entry
from mendgate.repairers.task import RepairTask, Reply
from mendgate.repairers.user_code import UserFunction, peer_name
from mendgate.settings.plugins import load
from mendgate.values.exact import digest


class FunctionRepairer:
    """An entry is built here from named fields, so the function cannot write a restart."""

    def __init__(self, target: str, timeout: float, policy: Policy | None = None) -> None:
        self._function = UserFunction(load(target), f'repairer "{target}"')
        self._timeout, self._policy = timeout, policy or Policy()

    def peer_for(self, due: DueRepair) -> str:
        failure = due.failure
        return peer_name("tool" if isinstance(failure, ToolFailure) else "schema", failure.name)

    def attempt(self, due: DueRepair) -> Entry:
        task, kind = _task(due, self._policy), due.failure.kind or Kind.OUTPUT
        future = self._function.start(task)
        try:
            error = future.exception(self._timeout)
        except TimeoutError:
            late = f"The repairer did not return within {self._timeout:g} s."
            entry = {"error_type": UNANSWERED, "error_message": late, "category": Category.TIMEOUT}
        else:
            returned = error or future.result()
            if error or (kind == Kind.TOOL_CALL and is_failure(returned)):
                sent_key = isinstance(task, CallTask) and bool(task.last_key)
                entry = read_tool_error(returned, sent_key=sent_key)
            else:
                entry = _succeeded(kind, returned)
        if isinstance(task, CallTask):
            entry["arguments"] = jsonable(task.arguments)
            entry |= {"idempotency_key": task.last_key} if task.last_key else {}
        return entry


def _task(due: DueRepair, policy: Policy) -> RepairTask:
    result, failure = copy.deepcopy(due.result), due.failure
    # The failure holds its id, its history and its counter, and is the same on every delivery.
    attempt_key = f"mendgate-{digest(due.document, 32)}"
    fields: dict[str, Any] = {
        "id": result["id"],
        "kind": failure.kind or Kind.OUTPUT,
        "attempt": result["attempts"],
        "budget": result["budget"],
        "attempt_key": attempt_key,
        "instructions": due.instructions,
        "errors": [{"path": e["path"], "message": e["message"]} for e in result["errors"]],
        "failure": result["failure"] or {},
    }
    if isinstance(failure, ToolFailure):
        pins = pins_of(due.result, failure, policy.terms_for(failure))
        return CallTask(pins, arguments=result.get("arguments"), **fields)
    restart, attempts = failure.round
    texts = [entry.model_response for entry in [restart, *attempts] if entry]
    latest = next((t for t in reversed(texts) if t is not None), failure.reported_output)
    return RepairTask(idempotency_key=attempt_key, output=copy.deepcopy(latest), **fields)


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
