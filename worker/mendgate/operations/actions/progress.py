"""What an action has come to: for each record, for the batch that Kafka has, and in all."""

import threading
import uuid
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from mendgate.operations.index.summary import Row
from mendgate.records.names import Risk
from mendgate.records.resolution import Resolution, Verb
from mendgate.records.result import ErrorEntry


@dataclass(frozen=True, slots=True)
class Handled:
    """What came of a request for one record or, in a dry run, what would."""

    row: Row
    status: Literal["done", "taken", "refused"]
    """`taken` is resolved by someone else."""
    sent_to: str | None = None
    message: str | None = None
    errors: list[ErrorEntry] | None = None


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


def warnings(rows: Sequence[Row], action: Verb) -> list[str]:
    """What a person should know before they say yes to many records."""
    calls = sum(row.summary.tool is not None for row in rows)
    risky = sum(row.summary.risk == Risk.HIGH for row in rows)
    found = []
    if calls and action in ("redrive", "retry", "approve"):
        found.append(f"Tool calls among them: {calls:,}. Each may be made again.")
    if risky:
        found.append(f"HIGH risk among them: {risky:,}.")
    return found


@dataclass
class Tally:
    """Outcomes, counted so that thousands read as a few lines."""

    statuses: Counter[str] = field(default_factory=Counter)
    sent: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    """By destination and, in a dry run, the gate's reason."""
    left: dict[str, tuple[int, str]] = field(default_factory=dict)
    """Why records were left as they were, with how many, and the first of them."""

    def add(self, outcomes: Iterable[Handled]) -> "Tally":
        for outcome in outcomes:
            self.statuses[outcome.status] += 1
            if outcome.status == "done":
                self.sent[outcome.sent_to, outcome.message] += 1
            else:
                # Each resolution has its own time, and so would have a line of its own.
                taken = outcome.status == "taken"
                why = f"It was already {outcome.row.state}." if taken else outcome.message or ""
                number, first = self.left.get(why, (0, outcome.row.summary.label))
                self.left[why] = (number + 1, first)
        return self
