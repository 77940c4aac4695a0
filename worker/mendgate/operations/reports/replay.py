"""Decide past audit entries again under another policy. Nothing is published."""

import base64
from collections.abc import Iterator
from dataclasses import asdict
from typing import TypedDict

from mendgate.deciding.decider import Decider
from mendgate.gate.decide import Decided
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.erasures import erased_now
from mendgate.kafka.reading import Tail
from mendgate.operations.held import known_in, read_entry
from mendgate.operations.index.filters import Filter, milliseconds
from mendgate.operations.index.summary import searched_text, summarize
from mendgate.operations.masking.mask import Mask
from mendgate.records.envelope import Incoming
from mendgate.records.erasure import key_digest
from mendgate.records.names import Reason
from mendgate.records.result import AuditEntry
from mendgate.records.topology import AUDIT
from mendgate.values.exact import Json, dumps
from mendgate.values.times import read_time


class Routed(TypedDict):
    route: str
    reason: str


def replayed(cluster: Cluster, where: Filter, decider: Decider) -> Iterator[Json]:
    """Under the decider's policy. Ids are masked as both that and the cluster's settings ask."""
    policy, erased = decider.settings.policy, erased_now(cluster)
    with Tail(cluster, [AUDIT]) as audit:
        for record in audit.to_end():
            entry = read_entry(record.value)
            if entry is None or entry.keys() & {"resolution", "revealed_by"}:
                continue
            if erased.of(entry["id"], record.key, record.value):
                continue
            failure, terms = known_in(entry, cluster.settings.policy)
            mask = Mask([*terms.mask, *known_in(entry, policy)[1].mask], [entry])
            shown = mask.record(entry)
            summary = summarize(entry["id"], shown, failure, terms)
            row = asdict(summary) | {"recipient": entry["recommended_recipient"]}
            row["key"] = key_digest(record.key)
            admitted = where.admits(row | {"time": milliseconds(read_time(entry["time"]))})
            if admitted and (not where.text or where.finds(searched_text(shown))):
                was, now = _gates_own(entry), decide_again(entry, decider)
                changed = now is not None and now["route"] != was["route"]
                named = {"id": shown["id"], "time": entry["time"]}
                yield named | {"was": was, "now": now, "changed": changed}


def decide_again(entry: AuditEntry, decider: Decider) -> Routed | None:
    """At the entry's own time, so that nothing has expired since. None if it holds too little."""
    record = as_received(entry)
    return decider.decide_some([record], _routed, read_time(entry["time"]))[0] if record else None


def _routed(decided: Decided) -> Routed:
    return Routed(route=decided.result["route"], reason=decided.result["decision"]["reason_code"])


def as_received(entry: AuditEntry) -> Incoming | None:
    """The record that the gate read, if the entry holds enough to decide it again."""
    received, failure = entry["received"], entry["failure"]
    # A topic's limit or a fault is not the policy's doing, and the entry does not hold it.
    if entry["decision"]["reason_code"] in (Reason.TOO_LARGE, Reason.INTERNAL_ERROR):
        return None
    if "value_base64" in received:
        value = base64.b64decode(received["value_base64"])
    elif failure is None:
        return None
    elif entry["decision"]["reason_code"] == Reason.MALFORMED_RECORD:
        value = dumps(failure)
    else:
        counters = {"attempts": received["attempts"]}
        value = dumps(failure | counters | {"attempts_allowed": received["attempts_allowed"]})
    return Incoming(value, [(name, text.encode()) for name, text in received["headers"]])


def _gates_own(entry: AuditEntry) -> Routed:
    """No judge is asked again, so the comparison is with what the gate had said."""
    if "judge" in entry and (overruled := entry["judge"].get("overruled")):
        return Routed(route=overruled["route"], reason=overruled["reason_code"])
    return Routed(route=entry["route"], reason=entry["decision"]["reason_code"])
