"""The Kafka records that carry a verdict: its outcome and its audit entry."""

import base64
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

from mendgate import __version__
from mendgate.gate.decide import Verdict
from mendgate.gate.privacy import redacted_entry, redacted_result, without_payload
from mendgate.records import headers
from mendgate.records.envelope import Headers, Incoming, Outgoing, Position
from mendgate.records.names import Kind, Reason, Route
from mendgate.records.result import AuditEntry, explanation
from mendgate.topology import AUDIT, DELAYS, JUDGE, REPAIR, delay_topic
from mendgate.values.exact import dumps
from mendgate.values.text import shorten
from mendgate.values.times import iso_time

_ROOM_TO_RETURN = 2000
_RAW_IN_AUDIT = 100_000
_TRACE = (headers.TRACEPARENT, headers.TRACESTATE)
_READ_BY_THE_GATE = (headers.BUDGET, headers.ATTEMPTS, headers.ID)


@dataclass(frozen=True, slots=True)
class Publisher:
    """Topics go by their default names here. The Kafka side translates them."""

    limits: Mapping[str, int]
    """The largest record that each topic takes."""
    policy_version: str

    def records(self, verdict: Verdict) -> tuple[Verdict, list[Outgoing]]:
        """The records to write, and the verdict that they carry, which size can change."""
        if not verdict.intact:
            outcome = outcome_record(verdict)
            if (obstacle := self._obstacle(verdict, outcome)) is None:
                return verdict, [outcome, self._audit(verdict)]
            verdict = verdict.unusable(Reason.TOO_LARGE, obstacle)
        return verdict, [*self._intact(verdict), self._audit(verdict)]

    def referral(self, record: Incoming) -> Outgoing | None:
        """The record on its way to the judge, unless it is too large to go."""
        carried = headers.next_hop(record.headers, {headers.SOURCE: record.position})
        referred = Outgoing(JUDGE, record.value, carried, record.key)
        return referred if referred.size <= self.limits[JUDGE] else None

    def _obstacle(self, verdict: Verdict, outcome: Outgoing) -> str | None:
        """A repair must fit each topic on its way, and `repair` again with one more attempt."""
        needs = {outcome.topic: outcome.size}
        if verdict.result["route"] is Route.REPAIR_RETRY:
            way = [Route.REPAIR_RETRY, *(DELAYS if verdict.finding.wait else ())]
            needs |= dict.fromkeys(way, outcome.size)
            envelope = outcome.size - len(outcome.value or b"")
            needs[REPAIR] = envelope + len(verdict.subject.record.value or b"") + _ROOM_TO_RETURN
        for topic, size in needs.items():
            if size > self.limits[topic]:
                return f"It needs {size:,} bytes on {topic}, which takes {self.limits[topic]:,}."
        return None

    def _intact(self, verdict: Verdict) -> Iterator[Outgoing]:
        """The record's own bytes: whole where they fit, else in numbered parts."""
        record = verdict.subject.record
        marks = {
            **labels(verdict),
            headers.INTACT: "true",
            headers.DETAIL: shorten(explanation(verdict.result), 300),
            headers.SOURCE: record.position,
        }
        carried = headers.next_hop(record.headers, marks)
        whole = Outgoing(Route.DEAD_LETTER, record.value, carried, record.key)
        limit, value = self.limits[Route.DEAD_LETTER], record.value or b""
        room = limit - (whole.size - len(value)) - 64
        if whole.size <= limit or room < limit // 100:
            yield whole
            return
        starts = range(0, len(value), room)
        for number, start in enumerate(starts, 1):
            part = headers.replace(carried, {headers.PART: f"{number}/{len(starts)}"})
            yield Outgoing(Route.DEAD_LETTER, value[start : start + room], part, record.key, 0)

    def _audit(self, verdict: Verdict) -> Outgoing:
        record, terms = verdict.subject.record, verdict.subject.terms
        entry = redacted_entry(audit_entry(verdict, self.policy_version), terms)
        trace = [header for header in record.headers if header[0] in _TRACE][:2]
        marks = headers.replace(trace, labels(verdict))
        whole = Outgoing(AUDIT, dumps(entry), marks, record.key)
        if whole.size <= self.limits[AUDIT] or "omitted" in entry:
            return whole
        # The outcome holds all that this leaves out.
        return Outgoing(AUDIT, dumps(without_payload(entry)), marks, record.key)


def outcome_record(verdict: Verdict) -> Outgoing:
    result, subject = verdict.result, verdict.subject
    topic: str = result["route"]
    marks = {
        **labels(verdict),
        headers.ATTEMPTS: result["attempts"],
        headers.BUDGET: result["budget"],
        headers.SCHEMA_ID: None,
    }
    if topic == Route.REPAIR_RETRY and verdict.finding.wait:
        topic = delay_topic(verdict.finding.wait)
        marks[headers.DUE] = iso_time(subject.now + verdict.finding.wait + 0.001)
    carried: Headers = headers.next_hop(subject.record.headers, marks)
    shown = redacted_result(result, subject.terms)
    return Outgoing(topic, dumps(shown), carried, subject.record.key)


def labels(verdict: Verdict) -> dict[str, object]:
    decision = verdict.result["decision"]
    is_call = (verdict.subject.document or {}).get("kind") == Kind.TOOL_CALL
    return {
        headers.ID: verdict.result["id"],
        headers.KIND: Kind.TOOL_CALL if is_call else Kind.OUTPUT,
        headers.DECISION: decision["decision"],
        headers.REASON: decision["reason_code"],
    }


def audit_entry(verdict: Verdict, policy_version: str) -> AuditEntry:
    subject = verdict.subject
    record, document, failure = subject.record, subject.document or {}, subject.failure
    received: dict[str, Any] = {
        "headers": [
            (name, shorten(text, 600))
            for name in _READ_BY_THE_GATE
            for text in dict.fromkeys(headers.texts(record.headers, name))
        ],
        "attempts": failure and failure.attempts,
        "attempts_allowed": failure and failure.attempts_allowed,
        "value_sha256": hashlib.sha256(record.value or b"").hexdigest(),
    }
    if not document and record.value and len(record.value) <= _RAW_IN_AUDIT:
        received["value_base64"] = base64.b64encode(record.value).decode()
    position = record.position
    source = None
    if isinstance(position, Position):
        source = {
            "topic": position.topic,
            "partition": position.partition,
            "offset": position.offset,
        }
    models = [entry.model for entry in [failure, *(failure.history or ())]] if failure else []
    versions = {
        "mendgate": __version__,
        "policy": policy_version,
        "schema": subject.schema_version,
        "prompt": failure and failure.prompt_version,
        "model": next(filter(None, reversed(models)), None),
    }
    latest = failure.history[-1] if failure and failure.history else None
    if latest and latest.prompt_version:
        versions["repair_prompt"] = latest.prompt_version
    extra = {
        **({"usage": latest.usage} if latest and latest.usage else {}),
        **({"judge": verdict.opinion} if verdict.opinion else {}),
        "source": source,
        "time": iso_time(subject.now),
        "rule": verdict.finding.rule,
        "versions": versions,
        "received": received,
    }
    return cast(AuditEntry, {**verdict.result, **extra})
