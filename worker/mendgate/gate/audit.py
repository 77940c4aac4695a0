"""What an audit entry adds to a result: enough to explain the decision, and to make it again."""

import base64
import hashlib
from typing import Any

from mendgate.gate.decide import Decided, Subject
from mendgate.records import headers
from mendgate.records.envelope import Headers, Position
from mendgate.records.failure import Failure
from mendgate.records.release import RELEASE
from mendgate.values.text import shorten
from mendgate.values.times import iso_time

_RAW_IN_AUDIT = 100_000


def decision_fields(decided: Decided, policy_version: str) -> dict[str, Any]:
    subject = decided.subject
    record, failure = subject.record, subject.failure
    fields = audit_fields(subject, decided.ruling.rule, policy_version)
    received = fields["received"]
    if record.headers:
        received["headers"] = _read_by_the_gate(record.headers)
    if not subject.document and record.value and len(record.value) <= _RAW_IN_AUDIT:
        received["value_base64"] = base64.b64encode(record.value).decode()
    if failure:
        received["attempts"] = failure.attempts
        received["attempts_allowed"] = failure.attempts_allowed
        if failure.history and failure.history[-1].usage:
            fields["usage"] = failure.history[-1].usage
    if record.timestamp > 0:
        received["timestamp"] = round(record.timestamp * 1000)
    if decided.interruption:
        fields["decided_by"] = decided.interruption.by
    if decided.opinion:
        fields["judge"] = decided.opinion
    return fields


def audit_fields(subject: Subject, rule: str, policy_version: str) -> dict[str, Any]:
    """The fields of every entry, whether the gate or a person decided."""
    record, at, source = subject.record, subject.record.position, None
    if isinstance(at, Position):
        source = {"topic": at.topic, "partition": at.partition, "offset": at.offset}
    return {
        "source": source,
        "time": iso_time(subject.now),
        "rule": rule,
        "versions": _versions(subject.failure, policy_version, subject.schema_version),
        "received": {
            "headers": [],
            "attempts": None,
            "attempts_allowed": None,
            "value_sha256": hashlib.sha256(record.value or b"").hexdigest(),
        },
    }


def _versions(failure: Failure | None, policy: str, schema: str | None) -> dict[str, str | None]:
    found = {
        "mendgate": RELEASE,
        "policy": policy,
        "schema": schema,
        "prompt": failure.prompt_version if failure else None,
        "model": (failure.model or None) if failure else None,
    }
    if failure and (history := failure.history):
        found["model"] = next((e.model for e in reversed(history) if e.model), found["model"])
        if history[-1].prompt_version:
            found["repair_prompt"] = history[-1].prompt_version
    return found


def _read_by_the_gate(incoming: Headers) -> list[tuple[str, str]]:
    return [
        (name, shorten(text, 600))
        for name in (headers.BUDGET, headers.ATTEMPTS, headers.ID)
        for text in dict.fromkeys(headers.texts(incoming, name))
    ]
