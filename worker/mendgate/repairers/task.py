"""What the user's own repairer is given, and what it may return."""

from dataclasses import dataclass
from typing import Any


@dataclass(kw_only=True)
class RepairTask:
    """One due repair. Numbers with a fraction are Decimal."""

    id: str
    kind: str
    """`output` or `tool_call`."""
    attempt: int
    """From 1, since the latest restart."""
    budget: int
    idempotency_key: str
    """The same whenever this attempt is repeated, as it is after a crash."""
    instructions: str
    errors: list[dict[str, str]]
    failure: dict[str, Any]
    """The whole failure record, history included."""
    tool: str | None = None
    arguments: Any = None
    """The arguments to call with. If you call with others, put them here, so they are recorded."""
    output: Any = None
    """The latest text of a failed output."""


@dataclass(frozen=True)
class Reply:
    """A new output, with what its provider said of it."""

    text: str
    finish_reason: str | None = None
    model: str | None = None
