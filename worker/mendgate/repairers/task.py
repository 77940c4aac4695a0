"""The user's own repairer or lookup, plain or async, and the task that it is given."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from mendgate.adapters.decimals import let_json_write_decimals
from mendgate.errors import MendgateError
from mendgate.records.names import Kind
from mendgate.records.result import Result
from mendgate.values.exact import digest
from mendgate.values.text import shorten
from mendgate.waiting import Stop


@dataclass(kw_only=True)
class RepairTask:
    """One due repair. Numbers with a fraction are Decimal."""

    id: str
    kind: str
    """`output` or `tool_call`."""
    attempt: int
    """From 1, since the latest restart."""
    budget: int
    idempotency_key: str = field(repr=False)
    """For a tool call: the producer's key, or else one that changes only with the arguments."""
    attempt_key: str = ""
    """Differs for each attempt, and is the same when one is delivered again."""
    instructions: str
    errors: list[dict[str, str]]
    failure: dict[str, Any]
    """The whole failure record, history included."""
    tool: str | None = None
    arguments: Any = None
    """The arguments to call with. To call with others, put them here before you read the key."""
    output: Any = None
    """The latest text of a failed output."""


TaskFunction: TypeAlias = Callable[[RepairTask], Any]


def task_fields(result: Result, kind: str | None) -> dict[str, Any]:
    """Those that every task has. They are copies, since the function may change them."""
    failure = copy.deepcopy(result["failure"] or {})
    return {
        "id": result["id"],
        "kind": kind or Kind.OUTPUT,
        "attempt": result["attempts"],
        "budget": result["budget"],
        # The failure holds its id, its history and its counter, and is the same on every delivery.
        "attempt_key": f"mendgate-{digest(failure, 32)}",
        "instructions": result["decision"]["repair_instructions"] or "",
        "errors": [{"path": e["path"], "message": e["message"]} for e in result["errors"]],
        "failure": failure,
    }


def blocking(function: TaskFunction, name: str) -> TaskFunction:
    """Async functions all run on one event loop. Raises MendgateError."""
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        raise MendgateError(f"The {name} must be a function of one task.") from None

    def run(task: RepairTask) -> Any:
        if task.tool:
            let_json_write_decimals()
        return Stop().awaited(function(task))

    return run


def peer_name(kind: str, name: str | None) -> str:
    """One function serves many tools or schemas, and each may hang by itself."""
    return f'{kind} "{shorten(name or "", 100)}"'
