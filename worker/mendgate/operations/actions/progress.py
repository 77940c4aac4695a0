"""What an action has come to: for each record, and for the batch that Kafka has in hand."""

import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from mendgate.operations.index.summary import Row
from mendgate.records.resolution import Resolution


@dataclass(frozen=True, slots=True)
class Handled:
    """What came of a request for one record or, in a dry run, what would."""

    row: Row
    status: Literal["done", "taken", "refused"]
    """`taken` is resolved by someone else."""
    sent_to: str | None = None
    message: str | None = None


@dataclass
class ActionRun:
    """One run of an action, which another thread may watch and stop.

    Once `stop` is set, nothing is committed but what `unconfirmed` lists.
    """

    receipt: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Every resolution of this run has it, which tells them from anyone else's."""
    stop: threading.Event = field(default_factory=threading.Event)
    unconfirmed: Sequence[Row] = ()
    """Kafka was asked to commit these, and has not been heard from since."""

    def outcome(self, row: Row, found: Resolution) -> Handled:
        row = replace(row, resolution=found)
        if found["receipt"] == self.receipt:
            return Handled(row, "done", found["sent_to"])
        message = f"It was already {row.state} at {found['time']}."
        return Handled(row, "taken", found["sent_to"], message)
