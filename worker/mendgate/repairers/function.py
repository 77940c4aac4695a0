"""The user's own function as a repairer."""

import asyncio
import copy
import inspect
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from pydantic import BaseModel

from mendgate.errors import MendgateError
from mendgate.plugins import load
from mendgate.records.failure import ToolFailure
from mendgate.records.names import Category, Kind
from mendgate.repairers.due import Due, Entry
from mendgate.repairers.task import AttemptError, RepairTask, Reply
from mendgate.values.exact import Json, digest
from mendgate.values.text import shorten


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
        entry = _failed(error) if error else _succeeded(task.kind, future.result())
        return entry | ({"arguments": _plain(task.arguments)} if task.tool else {})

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
        return {"result": _plain(returned)}
    if isinstance(returned, Reply):
        said = {"finish_reason": returned.finish_reason, "model": returned.model}
        return {"model_response": returned.text, **said}
    if returned is None:
        return {"error_type": "NoAnswer", "error_message": "The repairer returned None."}
    return {"model_response": _plain(returned)}


def _failed(error: BaseException) -> Entry:
    message = shorten(str(error), 2000).encode(errors="replace").decode()
    entry: Entry = {"error_type": type(error).__name__, "error_message": message or "no message"}
    if isinstance(error, AttemptError):
        said = {name: getattr(error, name) for name in ("status", "category", "retry_after")}
        said["partial_results"] = _plain(error.partial_results)
    else:
        # httpx, requests and the SDKs built on them all carry the response.
        response = getattr(error, "response", None)
        wait = str(getattr(response, "headers", {}).get("Retry-After", ""))
        status = getattr(response, "status_code", None) or getattr(error, "status_code", None)
        said = {"status": status, "retry_after": int(wait) if wait.isdecimal() else None}
    return entry | {name: value for name, value in said.items() if value is not None}


def _plain(value: Any) -> Json:
    """Models become objects. What is no JSON stays so, and is refused when it is written."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True)
    if isinstance(value, dict):
        return {str(k) if type(k) is int else k: _plain(item) for k, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    # The writer would turn NaN into null.
    return ... if isinstance(value, float) and not math.isfinite(value) else value
