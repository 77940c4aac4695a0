"""The user's own function as a repairer."""

import asyncio
import copy
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from mendgate.adapters.foreign import plain
from mendgate.adapters.tool_errors import is_error_result, read_tool_error
from mendgate.errors import AttemptError, MendgateError
from mendgate.records.failure import ToolFailure
from mendgate.records.names import Category, Kind
from mendgate.repairers.due import Due, Entry
from mendgate.repairers.task import RepairTask, Reply
from mendgate.settings.plugins import load
from mendgate.values.exact import digest


class FunctionRepairer:
    paused = None

    def __init__(self, target: str, timeout: float) -> None:
        self._function: Callable[[RepairTask], Any] = load(target)
        self._timeout = timeout
        try:
            inspect.signature(self._function).bind(None)
        except (TypeError, ValueError):
            raise MendgateError(
                f'The repairer "{target}" must be a function of one task.'
            ) from None

    def stop(self) -> None:
        """A call that has begun cannot be stopped."""

    def attempt(self, due: Due) -> Entry:
        task, future = _task(due), Future[Any]()
        threading.Thread(target=self._call, args=(task, future), daemon=True).start()
        try:
            error = future.exception(self._timeout)
        except TimeoutError:
            late = f"The repairer did not return within {self._timeout:g} s."
            error = AttemptError(late, category=Category.TIMEOUT)
        entry = read_tool_error(error) if error else _succeeded(task.kind, future.result())
        return entry | ({"arguments": plain(task.arguments)} if task.tool else {})

    def _call(self, task: RepairTask, future: Future[Any]) -> None:
        try:
            returned = self._function(task)
            future.set_result(asyncio.run(returned) if inspect.iscoroutine(returned) else returned)
        except BaseException as error:
            future.set_exception(error)


def _task(due: Due) -> RepairTask:
    result, failure = copy.deepcopy(due.result), due.failure
    task = RepairTask(
        id=result["id"],
        kind=failure.kind or Kind.OUTPUT,
        attempt=result["attempts"],
        budget=result["budget"],
        # The failure holds its id, its history and its counter, and is the same on every delivery.
        idempotency_key=f"mendgate-{digest(due.document, 32)}",
        instructions=due.instructions,
        errors=[{"path": e["path"], "message": e["message"]} for e in result["errors"]],
        failure=result["failure"] or {},
    )
    if isinstance(failure, ToolFailure):
        task.tool, task.arguments = failure.tool, result.get("arguments")
    else:
        restart, attempts = failure.round
        texts = [entry.model_response for entry in [restart, *attempts] if entry]
        latest = next((t for t in reversed(texts) if t is not None), failure.reported_output)
        task.output = copy.deepcopy(latest)
    return task


def _succeeded(kind: str, returned: Any) -> Entry:
    if kind == Kind.TOOL_CALL:
        failed = is_error_result(returned)
        return read_tool_error(returned) if failed else {"result": plain(returned)}
    if isinstance(returned, Reply):
        said = {"finish_reason": returned.finish_reason, "model": returned.model}
        return {"model_response": returned.text, **said}
    if returned is None:
        return {"error_type": "NoAnswer", "error_message": "The repairer returned None."}
    return {"model_response": plain(returned)}
