"""Call a function of the user's, plain or async, and stop waiting for it in time."""

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from mendgate.errors import MendgateError
from mendgate.repairers.task import RepairTask


class UserFunction:
    def __init__(self, function: Callable[[RepairTask], Any], name: str) -> None:
        """Raises MendgateError."""
        self._function = function
        try:
            inspect.signature(self._function).bind(None)
        except (TypeError, ValueError):
            raise MendgateError(f"The {name} must be a function of one task.") from None

    def start(self, task: RepairTask) -> Future[Any]:
        """In a thread of its own, which can be left behind but not stopped."""
        future = Future[Any]()
        threading.Thread(target=self._call, args=(task, future), daemon=True).start()
        return future

    def _call(self, task: RepairTask, future: Future[Any]) -> None:
        try:
            returned = self._function(task)
            future.set_result(asyncio.run(returned) if inspect.iscoroutine(returned) else returned)
        except BaseException as error:
            future.set_exception(error)
