"""From a held record and a person's request to the records that carry it out."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mendgate.gate.audit import versions
from mendgate.gate.decide import Catalogue
from mendgate.gate.privacy import redacted_entry, redacted_result, without_payload
from mendgate.gate.publication import labels
from mendgate.operations.actions import approvals
from mendgate.operations.actions.drafts import Draft, RefusedError, schema_for
from mendgate.operations.actions.request import VERBS, ActionRequest
from mendgate.operations.actions.restarts import restarted
from mendgate.operations.actions.state_lock import STATE_PARTITION
from mendgate.operations.held import Held
from mendgate.records import headers
from mendgate.records.envelope import Outgoing
from mendgate.records.resolution import PERSON_RULE, Resolution, state_key
from mendgate.records.result import VERSION, Result
from mendgate.records.topology import AUDIT, STATE
from mendgate.values.exact import dumps
from mendgate.values.times import iso_time


@dataclass(frozen=True, slots=True)
class Plan:
    resolution: Resolution
    output: Outgoing | None
    records: list[Outgoing]
    """All that one transaction must hold: the output, the audit entry and the resolution."""


@dataclass(frozen=True, slots=True)
class Planner:
    catalogue: Catalogue
    limits: Mapping[str, int]
    policy_version: str
    names: Mapping[str, str]
    """Each topic's name on the cluster, by its default name."""

    def plan(
        self, held: Held, request: ActionRequest, now: float, receipt: str, redrives: int
    ) -> Plan:
        """Raises RefusedError."""
        if request.action not in VERBS[held.queue]:
            raise RefusedError(f"A record on {held.queue} takes {' or '.join(VERBS[held.queue])}.")
        result, output, schema_version = self._effect(held, request, now, redrives)
        resolution: Resolution = {
            "version": VERSION,
            "id": held.result["id"],
            "topic": held.queue,
            "partition": held.position.partition,
            "offset": held.position.offset,
            "held_at": iso_time(held.record.timestamp + 0.0004),  # Clear of a float's rounding.
            "reason_code": held.result["decision"]["reason_code"],
            "action": request.action,
            "sent_to": result["route"] if result else output.topic if output else None,
            "by": request.by,
            "time": iso_time(now),
            "note": request.note,
            "receipt": receipt,
        }
        told: Result = {**(result or held.result), "resolution": resolution}
        output = _outcome(held, told) if result else output
        if output and output.size > self.limits[output.topic]:
            raise RefusedError(
                f'It needs {output.size:,} bytes on "{self.names[output.topic]}", which takes '
                f"{self.limits[output.topic]:,}. Raise that topic's max.message.bytes."
            )
        marks = headers.replace((), {headers.ID: resolution["id"]})
        state = Outgoing(STATE, dumps(resolution), marks, state_key(resolution), STATE_PARTITION)
        audit = self._audit(held, told, schema_version)
        return Plan(resolution, output, [*filter(None, [output]), audit, state])

    def _effect(
        self, held: Held, request: ActionRequest, now: float, redrives: int
    ) -> tuple[Result | None, Outgoing | None, str | None]:
        """A result to publish or a failure to send back, and the schema that was checked."""
        if request.action in ("reject", "discard"):
            return None, None, None
        if request.action in ("retry", "redrive"):
            return None, restarted(held, request, now, redrives), None
        if held.intact:
            raise RefusedError("The record holds no result, so it can only be retried or rejected.")
        if request.action == "approve":
            version, schema = schema_for(held, self.catalogue)
            return approvals.approved(held, request, schema, now), None, version
        if request.as_result:
            return approvals.reported(held, request), None, None
        draft = Draft(held, self.catalogue)
        if held.is_call:
            back = restarted(held, request, now, redrives, draft.checked(request.edited))
            return None, back, draft.schema_version
        return approvals.edited(held, request, draft), None, draft.schema_version

    def _audit(self, held: Held, told: Result, schema_version: str | None) -> Outgoing:
        record, position, failure = held.record, held.position, held.failure
        entry: dict[str, Any] = {
            **told,
            "source": {
                "topic": self.names[position.topic],
                "partition": position.partition,
                "offset": position.offset,
            },
            "time": told["resolution"]["time"],
            "rule": PERSON_RULE,
            "versions": versions(failure, self.policy_version, schema_version),
            "received": {
                "headers": [],
                "attempts": None,
                "attempts_allowed": None,
                "value_sha256": hashlib.sha256(record.value or b"").hexdigest(),
            },
        }
        marks = [*headers.trace_context(record.headers), *labels(told)]
        whole = Outgoing(AUDIT, dumps(redacted_entry(entry, held.terms)), marks, record.key)
        if whole.size <= self.limits[AUDIT]:
            return whole
        return Outgoing(AUDIT, dumps(without_payload(entry)), marks, record.key)


def _outcome(held: Held, result: Result) -> Outgoing:
    counters = {headers.ATTEMPTS: result["attempts"], headers.BUDGET: result["budget"]}
    marks = {name: text.decode() for name, text in labels(result)}
    carried = headers.next_hop(held.record.headers, {**marks, **counters})
    value = dumps(redacted_result(result, held.terms))
    return Outgoing(result["route"], value, carried, held.record.key)
