"""Mend failed LLM outputs and tool calls without inventing anything.

The names in `__all__` are the public API. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mendgate.records.release import RELEASE

__version__ = RELEASE

# Imported on first use, so that `mendgate --help` starts quickly.
_HOMES = {
    "AlreadyResolvedError": "errors",
    "AttemptError": "errors",
    "Client": "client.client",
    "DeliveryError": "client.sending",
    "Edit": "mending",
    "Fault": "values.faults",
    "Held": "client.guard.guard",
    "InvalidSchemaError": "schema",
    "Lookup": "repairers.lookup",
    "Mended": "mending",
    "MendgateError": "errors",
    "Outcome": "client.outcomes",
    "PinnedArgumentError": "errors",
    "RefusedError": "operations.actions.drafts",
    "RepairTask": "repairers.task",
    "Reply": "adapters.responses",
    "Review": "client.reviews",
    "Ticket": "client.outcomes",
    "TooLargeError": "values.limits",
    "ToolFailed": "client.guard.calling",
    "arepair": "client.local",
    "idempotency_key": "client.guard.calling",
    "mend": "mending",
    "repair": "client.local",
}

if TYPE_CHECKING:
    from mendgate.adapters.responses import Reply as Reply
    from mendgate.client.client import Client as Client
    from mendgate.client.guard.calling import ToolFailed as ToolFailed
    from mendgate.client.guard.calling import idempotency_key as idempotency_key
    from mendgate.client.guard.guard import Held as Held
    from mendgate.client.local import arepair as arepair
    from mendgate.client.local import repair as repair
    from mendgate.client.outcomes import Outcome as Outcome
    from mendgate.client.outcomes import Ticket as Ticket
    from mendgate.client.reviews import Review as Review
    from mendgate.client.sending import DeliveryError as DeliveryError
    from mendgate.errors import AlreadyResolvedError as AlreadyResolvedError
    from mendgate.errors import AttemptError as AttemptError
    from mendgate.errors import MendgateError as MendgateError
    from mendgate.errors import PinnedArgumentError as PinnedArgumentError
    from mendgate.mending import Edit as Edit
    from mendgate.mending import Mended as Mended
    from mendgate.mending import mend as mend
    from mendgate.operations.actions.drafts import RefusedError as RefusedError
    from mendgate.repairers.lookup import Lookup as Lookup
    from mendgate.repairers.task import RepairTask as RepairTask
    from mendgate.schema import InvalidSchemaError as InvalidSchemaError
    from mendgate.values.faults import Fault as Fault
    from mendgate.values.limits import TooLargeError as TooLargeError
else:
    # Hidden from type checkers, which would otherwise pass any misspelt name.
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'mendgate' has no attribute {name!r}")
        found = globals()[name] = getattr(import_module(f"mendgate.{_HOMES[name]}"), name)
        return found
