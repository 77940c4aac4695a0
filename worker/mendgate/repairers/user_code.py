"""Call a function of the user's, plain or async, where waiting for it can be given up."""

import inspect
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from mendgate.adapters.decimals import let_json_write_decimals
from mendgate.errors import MendgateError
from mendgate.repairers.task import RepairTask
from mendgate.values.text import shorten
from mendgate.waiting import Stop, in_thread


class UserFunction:
    def __init__(self, function: Callable[[RepairTask], Any], name: str) -> None:
        """Raises MendgateError."""
        self._function = function
        try:
            inspect.signature(self._function).bind(None)
        except (TypeError, ValueError):
            raise MendgateError(f"The {name} must be a function of one task.") from None

    def start(self, task: RepairTask) -> Future[Any]:
        """It can be left behind, but not stopped. Async functions all run on one event loop."""
        if task.tool:
            let_json_write_decimals()
        return in_thread(lambda: Stop().awaited(self._function(task)))


def peer_name(kind: str, name: str | None) -> str:
    """One function serves many tools or schemas, and each may hang by itself."""
    return f'{kind} "{shorten(name or "", 100)}"'
