"""What the user's own repairer is given, and what it may return."""

from dataclasses import dataclass, field
from typing import Any

from mendgate.adapters.responses import Reply

__all__ = ["RepairTask", "Reply"]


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
