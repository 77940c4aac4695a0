"""What an audit entry adds to a result: enough to explain the decision, and to make it again."""

import base64
import hashlib
from typing import Any, cast

from mendgate import __version__
from mendgate.gate.decide import Verdict
from mendgate.records import headers
from mendgate.records.envelope import Headers, Position
from mendgate.records.result import AuditEntry
from mendgate.values.text import shorten
from mendgate.values.times import iso_time

_RAW_IN_AUDIT = 100_000


def audit_entry(verdict: Verdict, policy_version: str) -> AuditEntry:
    return cast(AuditEntry, {**verdict.result, **audit_fields(verdict, policy_version)})


def audit_fields(verdict: Verdict, policy_version: str) -> dict[str, Any]:
    subject = verdict.subject
    record, failure, position = subject.record, subject.failure, subject.record.position
    received: dict[str, Any] = {
        "headers": _read_by_the_gate(record.headers) if record.headers else [],
        "attempts": failure and failure.attempts,
        "attempts_allowed": failure and failure.attempts_allowed,
        "value_sha256": hashlib.sha256(record.value or b"").hexdigest(),
    }
    if not subject.document and record.value and len(record.value) <= _RAW_IN_AUDIT:
        received["value_base64"] = base64.b64encode(record.value).decode()
    source = None
    if isinstance(position, Position):
        source = {
            "topic": position.topic,
            "partition": position.partition,
            "offset": position.offset,
        }
    versions = {
        "mendgate": __version__,
        "policy": policy_version,
        "schema": subject.schema_version,
        "prompt": failure and failure.prompt_version,
        "model": failure and (failure.model or None),
    }
    fields: dict[str, Any] = {
        "source": source,
        "time": iso_time(subject.now),
        "rule": verdict.finding.rule,
        "versions": versions,
        "received": received,
    }
    if failure and (history := failure.history):
        models = (entry.model for entry in reversed(history) if entry.model)
        versions["model"] = next(models, versions["model"])
        if history[-1].prompt_version:
            versions["repair_prompt"] = history[-1].prompt_version
        if history[-1].usage:
            fields["usage"] = history[-1].usage
    if verdict.opinion:
        fields["judge"] = verdict.opinion
    return fields


def _read_by_the_gate(incoming: Headers) -> list[tuple[str, str]]:
    return [
        (name, shorten(text, 600))
        for name in (headers.BUDGET, headers.ATTEMPTS, headers.ID)
        for text in dict.fromkeys(headers.texts(incoming, name))
    ]
