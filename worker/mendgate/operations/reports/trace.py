"""One failure's whole history: its attempts, decisions and actions, each after its cause."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mendgate.gate.decide import Subject
from mendgate.operations.held import Held, known_in, read_entry
from mendgate.operations.index.hops import Link, link_of
from mendgate.operations.index.summary import Row, what_was_done
from mendgate.operations.masking.mask import Mask
from mendgate.operations.queues import Queues
from mendgate.records.envelope import Incoming, Position
from mendgate.records.names import INTACT_REASONS
from mendgate.records.outline import history_of
from mendgate.records.resolution import state_key
from mendgate.records.result import AuditEntry, Result
from mendgate.records.topology import AUDIT
from mendgate.values.exact import Json, as_text
from mendgate.values.times import read_time

_BY_PERSON = ("edited_by_person", "corrected_by_person")
_FIRST = {"arguments": "arguments", "output": "output", "error_message": "error"}
_LATER = {
    "arguments": "arguments",
    "proposed_arguments": "proposed",
    "model_response": "answer",
    "second_response": "second reading",
    "result": "result",
    "error_message": "error",
}


@dataclass(frozen=True, slots=True)
class Step:
    title: str
    facts: str = ""
    texts: list[tuple[str, Json]] = field(default_factory=list)
    """Each with its label."""
    entry: AuditEntry | None = None
    by_person: bool = False


@dataclass(frozen=True, slots=True)
class Trace:
    label: str
    entries: list[AuditEntry]
    """Masked, and each after the one that led to it."""
    steps: list[Step]
    held: list[Row]
    """Its records on the queues, which outlast the audit's retention."""
    withheld: bool


def trace_of(queues: Queues, reference: str, reveal_to: str | None = None) -> Trace | None:
    """By an id, or a position on a queue or in the audit. Catch up with the audit first."""
    failure_id, policy = _failure_named(queues, reference), queues.settings.policy
    entries, rows = queues.audit_of(failure_id), queues.index.with_id(failure_id)
    if not (entries or rows):
        return None
    records = [held for _, held in queues.read_all(rows) if held]
    results: list[Result] = [*entries, *(held.result for held in records)]
    # An entry with no payload has only a note to hide, and no failure to tell by which mask.
    terms = [known_in(result, policy)[1] for result in results if "omitted" not in result]
    names = [name for each in terms or [policy.for_unknown] for name in each.mask]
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


def _failure_named(queues: Queues, reference: str) -> str:
    if row := queues.at(reference):
        return row.summary.id
    at = Position.parse(reference)
    indexed = at and at.topic == AUDIT and queues.index.has_read(at)
    record = queues.fetcher.fetch([at]).get(at) if at and indexed else None
    return entry["id"] if record and (entry := read_entry(record.value)) else reference


def action_on(queues: Queues, row: Row, held: Held) -> AuditEntry | None:
    """The masked audit entry of the action that resolved a record, if the audit still has it."""
    key = row.resolution and state_key(row.resolution)
    for entry in queues.audit_of(row.summary.id) if key else ():
        if "resolution" in entry and state_key(entry["resolution"]) == key:
            both = [held.result, entry]  # A note may quote the value that the person put in.
            return Mask(held.terms.mask, both, held.declared, revealed=held.revealed).record(entry)
    return None


def first_step(failure: dict[str, Json]) -> Step:
    is_call = "tool" in failure and "output" not in failure
    title = f"A call of {as_text(failure['tool'])} failed" if is_call else "An output failed"
    return Step(title, _facts(failure), _texts(failure, _FIRST))


def attempt_steps(failure: Json, start: int = 0) -> Iterator[Step]:
    """From that place in its history on. Only an attempt takes a number."""
    number = 0
    for index, attempt in enumerate(history_of(failure)):
        restart = attempt.get("restart")
        number += not (restart or attempt.get("lookup"))
        if index >= start and isinstance(restart, dict):
            texts = _texts(attempt, _LATER) + _texts(restart, {"note": "note"})
            yield Step(f"Restarted by {restart.get('by')}", "", texts, by_person=True)
        elif index >= start:
            title = "Lookup" if attempt.get("lookup") else f"Attempt {number}"
            yield Step(title, _facts(attempt), _texts(attempt, _LATER))


def action_step(entry: AuditEntry) -> Step:
    """What a person did, with what they changed."""
    done, is_call = entry["resolution"], "failure_summary" in entry["decision"]
    texts = _texts(done, {"note": "note"})
    changes = [
        f"{e['path'] or 'the whole value'}: {e['before'] or 'nothing'} → {e['after'] or 'nothing'}"
        for e in entry["edits"]
        if e["kind"] in _BY_PERSON
    ]
    texts += [("changed", "\n".join(changes))] if changes else []
    if "value" in entry:
        texts.append(("value", entry["value"]))
    elif done["action"] == "edit" and not changes:
        texts += _texts(entry, {"arguments": "arguments"})
    title = f"{what_was_done(done, is_call)} by {done['by']}"
    facts = "checked that the call had not taken effect" if done.get("checked") else ""
    return Step(title, facts, texts, entry, by_person=True)


def steps_of(copies: Sequence[Sequence[AuditEntry]]) -> Iterator[Step]:
    """Given what `copies_in` returns. Each attempt comes before the decision on it."""
    for number, entries in enumerate(copies, 1):
        if len(copies) > 1:
            yield Step(f"Publication {number} of {len(copies)} with this id")
        told, action = None, None
        for entry in entries:
            if "revealed_by" in entry:
                yield Step(f"shown in full to {entry['revealed_by']}", entry=entry, by_person=True)
                continue
            failure = entry["failure"] or {}
            if told is None and failure.keys() & {"tool", "output"}:
                yield first_step(failure)
            for step in attempt_steps(failure, told or 0):
                # The action has told of its restart, unless the audit lacks what it changed.
                if not (step.by_person and action and _has_all_of(action, step)):
                    yield step
            told = max(told or 0, len(history_of(failure)))
            action = action_step(entry) if "resolution" in entry else None
            yield action or Step("", entry=entry)


def copies_in(entries: Sequence[AuditEntry]) -> list[list[AuditEntry]]:
    """The entries of each record that was published with one id, each after its cause.

    Clocks differ from machine to machine, so they only settle what nothing else does.
    """
    copies: list[list[AuditEntry]] = []
    for entry, link in _in_causal_order([e for e in entries if "revealed_by" not in e]):
        waiting = [copy for copy in copies if link_of(copy[-1]).may_lead_to(link)]
        if waiting:
            min(waiting, key=lambda copy: _distance(copy[-1], entry)).append(entry)
        else:
            copies.append([entry])
    copies.sort(key=lambda copy: copy[0]["time"])
    for look in (entry for entry in entries if "revealed_by" in entry):
        copies = copies or [[]]
        copy = copies[sum(own[0]["time"] <= look["time"] for own in copies[1:])]
        copy.insert(max(sum(entry["time"] <= look["time"] for entry in copy), 1), look)
    return copies


def _in_causal_order(entries: list[AuditEntry]) -> list[tuple[AuditEntry, Link]]:
    """A history only grows, and a person acts after the gate has held the record."""
    linked = [(entry, link_of(entry)) for entry in sorted(entries, key=lambda e: e["time"])]
    if any(link.length is None for _, link in linked):
        return linked
    turns = Counter[bool]()

    def place(entry: AuditEntry, link: Link) -> tuple[int | None, float, bool]:
        """What cannot be read is redriven as it is, so there the gate and people take turns."""
        acted, unread = bool(link.action), entry["decision"]["reason_code"] in INTACT_REASONS
        turns[acted] += unread
        return link.length, turns[acted] if unread else math.inf, acted

    return sorted(linked, key=lambda pair: place(*pair))


def _distance(before: AuditEntry, entry: AuditEntry) -> tuple[bool, bool, float]:
    """How unlikely it is to be the cause: by its first failure, its attempts, and then its time."""
    history = history_of(before["failure"])
    when = entry["resolution"]["held_at"] if "resolution" in entry else entry["time"]
    return (
        link_of(before).first_failure != link_of(entry).first_failure,
        history != history_of(entry["failure"])[: len(history)],
        abs(read_time(when) - read_time(before["time"])),
    )


def _has_all_of(action: Step, restart: Step) -> bool:
    return bool(dict(action.texts).keys() - {"note"}) or dict(restart.texts).keys() <= {"note"}


def _facts(attempt: dict[str, Json]) -> str:
    names = ("lookup", "library", "model", "status", "error_type")
    return " · ".join(as_text(attempt[name]) for name in names if attempt.get(name))


def _texts(table: Json, labels: dict[str, str]) -> list[tuple[str, Json]]:
    return [(label, table[name]) for name, label in labels.items() if table.get(name) is not None]
