"""One failure's whole history: every decision on it, and every action."""

import time
from dataclasses import dataclass

from mendgate.gate.decide import Subject
from mendgate.operations.held import Held, known, read_entry
from mendgate.operations.index.summary import Row
from mendgate.operations.masking import Mask
from mendgate.operations.queues import Queues
from mendgate.operations.reports.steps import Step, attempt_steps, copies_in, first_step, steps_of
from mendgate.records.envelope import Incoming, Position
from mendgate.records.resolution import state_key
from mendgate.records.result import AuditEntry, Result
from mendgate.records.topology import AUDIT


@dataclass(frozen=True, slots=True)
class Trace:
    label: str
    entries: list[AuditEntry]
    """Masked, and each after the one that led to it."""
    steps: list[Step]
    held: list[Row]
    """Its records on the queues, which outlast the audit's retention."""
    withheld: bool


def trace_of(queues: Queues, failure_id: str, reveal_to: str | None = None) -> Trace:
    """From the index as it is, so catch up with the audit first."""
    entries, policy = _entries(queues, failure_id), queues.settings.policy
    rows = queues.index.with_id(failure_id)
    records = [held for _, held in queues.read_all(rows) if held]
    results: list[Result] = [*entries, *(held.result for held in records)]
    # An entry with no payload has only a note to hide, and no failure to tell by which mask.
    failures = [result["failure"] for result in results if "omitted" not in result] or [None]
    names = [name for failure in failures for name in known(failure, policy)[1].mask]
    if names and results and reveal_to is not None:
        looked = Subject(Incoming(None), policy, time.time())
        queues.record_reveal(looked, results[-1], reveal_to)
    mask = Mask(names, results, queues.live.declared, revealed=reveal_to is not None)
    copies = [list(map(mask.record, copy)) for copy in copies_in(entries)]
    steps = list(steps_of(copies))
    if records and not any(entry["failure"] for entry in entries):
        # The audit lacks the attempts, but the last held record has all that came before it.
        failure = mask.record(records[-1].result)["failure"]
        steps[:0] = [first_step(failure), *attempt_steps(failure)] if failure else []
    shown = [entry for copy in copies for entry in copy]
    return Trace(mask.text(failure_id), shown, steps, rows, mask.withholds)


def failure_named(queues: Queues, reference: str) -> str:
    """The id of the failure at a position on a queue or in the audit, or else the id as given."""
    if row := queues.at(reference):
        return row.summary.id
    at = Position.parse(reference)
    indexed = at and at.topic == AUDIT and queues.index.has_read(at)
    record = queues.fetcher.fetch([at]).get(at) if at and indexed else None
    return entry["id"] if record and (entry := read_entry(record.value)) else reference


def action_on(queues: Queues, row: Row, held: Held) -> AuditEntry | None:
    """The masked audit entry of the action that resolved a record, if the audit still has it."""
    key = row.resolution and state_key(row.resolution)
    for entry in _entries(queues, row.summary.id) if key else ():
        if "resolution" in entry and state_key(entry["resolution"]) == key:
            both = [held.result, entry]  # A note may quote the value that the person put in.
            return Mask(held.terms.mask, both, held.declared, revealed=held.revealed).record(entry)
    return None


def _entries(queues: Queues, failure_id: str) -> list[AuditEntry]:
    records = queues.fetcher.fetch(queues.index.steps(failure_id))
    places = sorted(records, key=lambda position: (position.partition, position.offset))
    return [entry for at in places if (entry := read_entry(records[at].value))]
