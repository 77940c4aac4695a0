"""Mend failed LLM outputs and tool calls without inventing anything.

The names in `__all__` are the public API. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mendgate.records.release import RELEASE

if TYPE_CHECKING:
    from mendgate.adapters.responses import Reply
    from mendgate.client.client import Client
    from mendgate.client.guard.calling import idempotency_key
    from mendgate.client.guard.held import Held, ToolFailed
    from mendgate.client.local import arepair, repair
    from mendgate.client.outcomes import Outcome, Ticket
    from mendgate.client.reviews import Review
    from mendgate.client.sending import DeliveryError
    from mendgate.errors import (
        AlreadyResolvedError,
        AttemptError,
        MendgateError,
        PinnedArgumentError,
    )
    from mendgate.mending import Edit, Mended, mend
    from mendgate.operations.actions.drafts import RefusedError
    from mendgate.repairers.lookup import Lookup
    from mendgate.repairers.task import RepairTask
    from mendgate.schema import InvalidSchemaError
    from mendgate.values.faults import Fault
    from mendgate.values.limits import TooLargeError

__version__ = RELEASE
__all__ = [
    "AlreadyResolvedError",
    "AttemptError",
    "Client",
    "DeliveryError",
    "Edit",
    "Fault",
    "Held",
    "InvalidSchemaError",
    "Lookup",
    "Mended",
    "MendgateError",
    "Outcome",
    "PinnedArgumentError",
    "RefusedError",
    "RepairTask",
    "Reply",
    "Review",
    "Ticket",
    "TooLargeError",
    "ToolFailed",
    "arepair",
    "idempotency_key",
    "mend",
    "repair",
]

# Imported on first use, so that `mendgate --help` starts quickly.
_HOMES = {
    "Client": "client.client",
    "Held": "client.guard.held",
    "ToolFailed": "client.guard.held",
    "idempotency_key": "client.guard.calling",
    "DeliveryError": "client.sending",
    "MendgateError": "errors",
    "Outcome": "client.outcomes",
    "Ticket": "client.outcomes",
    "Review": "client.reviews",
    "RefusedError": "operations.actions.drafts",
    "AlreadyResolvedError": "errors",
    "AttemptError": "errors",
    "PinnedArgumentError": "errors",
    "Lookup": "repairers.lookup",
    "RepairTask": "repairers.task",
    "Reply": "adapters.responses",
    "Edit": "mending",
    "Fault": "values.faults",
    "InvalidSchemaError": "schema",
    "Mended": "mending",
    "TooLargeError": "values.limits",
    "mend": "mending",
    "repair": "client.local",
    "arepair": "client.local",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mendgate' has no attribute {name!r}")
    found = globals()[name] = getattr(import_module(f"mendgate.{_HOMES[name]}"), name)
    return found
