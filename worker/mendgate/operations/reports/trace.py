"""One failure's whole history: every decision on it, and every action."""

from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from mendgate.gate.policy import Policy, Terms
from mendgate.operations.held import read_result
from mendgate.operations.index.summary import Row
from mendgate.operations.masking import Mask
from mendgate.operations.queues import Queues
from mendgate.records.failure import Failure
from mendgate.records.names import UnusableError
from mendgate.records.reading import validate
from mendgate.records.result import AuditEntry
from mendgate.values.exact import Json

_AUDITED = frozenset({"time", "rule", "versions", "received", "source"})


@dataclass(frozen=True, slots=True)
class Trace:
    label: str
    entries: list[AuditEntry]
    """Masked, and oldest first."""
    held: list[Row]
    """Its records on the queues, which outlast the audit's retention."""


def trace(queues: Queues, failure_id: str) -> Trace:
    """From the index as it is, so catch up with the audit first."""
    records = queues.fetcher.fetch(queues.index.steps(failure_id))
    places = sorted(records, key=lambda position: (position.partition, position.offset))
    entries = [entry for at in places if (entry := read_entry(records[at].value))]
    entries.sort(key=lambda entry: entry["time"])
    rows, policy = queues.index.with_id(failure_id), queues.settings.policy
    results = [*entries, *(held.result for _, held in queues.read_all(rows) if held)]
    mask = Mask(name for result in results for name in known(result["failure"], policy)[1].mask)
    for result in results:
        mask.learn_record(result)
    return Trace(mask.text(failure_id), [mask.record(entry) for entry in entries], rows)


def read_entry(value: bytes | None) -> AuditEntry | None:
    entry = read_result(value)
    return cast(AuditEntry, entry) if entry and entry.keys() >= _AUDITED else None


def known(document: Json, policy: Policy) -> tuple[Failure | None, Terms]:
    """The failure in a result, if it has one, and the terms that apply."""
    with suppress(UnusableError):
        failure = validate(document or {})
        return failure, policy.terms_for(failure)
    return None, policy.for_unknown


def latest_attempt(entry: AuditEntry) -> dict[str, Json] | None:
    """The attempt that this decision judged, unless it judged the first failure or a restart."""
    history = (entry["failure"] or {}).get("history")
    latest = history[-1] if isinstance(history, list) and history else None
    is_attempt = isinstance(latest, dict) and not latest.get("restart")
    return latest if is_attempt and "resolution" not in entry else None


def said(attempt: dict[str, Json]) -> Json:
    """What an attempt came back with."""
    names = ("model_response", "error_message", "result", "error_type")
    return next((attempt[name] for name in names if attempt.get(name) is not None), None)
