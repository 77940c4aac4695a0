"""From a record to all that is committed and counted for it.

This runs in the deciding process, so what crosses to the worker is plain tuples, which pickle
several times faster than objects do.
"""

from typing import Any, NamedTuple

from mendgate.deciding.tasks import Packed
from mendgate.gate.decide import Decided, describe_bug
from mendgate.gate.opinion import may_be_judged
from mendgate.gate.publication import Publisher, labels
from mendgate.gate.routing import UNUSABLE_RULE
from mendgate.records import topology
from mendgate.records.envelope import Outgoing
from mendgate.records.failure import OutputFailure
from mendgate.records.names import Reason, Route
from mendgate.records.result import explanation

_SET_UP = (Reason.UNKNOWN_SCHEMA, Reason.SCHEMA_VERSION_MISMATCH, Reason.INTERNAL_ERROR)


class DecisionFacts(NamedTuple):
    """What the metrics and the log say of a decision. It holds no payload."""

    id: str
    route: Route
    reason: Reason
    attempts: int | None
    """None unless the failure has ended."""
    returned: bool
    timestamp: float
    seconds: float
    trouble: str | None
    """Why the worker's own set-up, or a limit on time, may be to blame for it."""


def gate_outcome(publisher: Publisher, judged: bool, traced: bool, decided: Decided) -> Packed:
    """The records to write, the tally, and the span's attributes if `traced`.

    The gate hands some records on to a lookup or the judge, and then counts nothing.
    """
    span = span_attributes(decided) if traced else None
    decided, records = publish(publisher, decided)
    counted: Packed | None = tally(decided)
    if referral := _referral(publisher, judged, decided):
        records, counted = [referral], None
    return [*map(tuple, records)], counted, span


def publish(publisher: Publisher, decided: Decided) -> tuple[Decided, list[Outgoing]]:
    """What to commit, and the decision that it carries, which size can change."""
    try:
        return publisher.records(decided)
    except Exception as error:
        decided.subject.document = decided.subject.failure = None
        return publisher.records(decided.unusable(Reason.INTERNAL_ERROR, describe_bug(error)))


def tally(decided: Decided) -> Packed:
    """The fields of DecisionFacts."""
    result, subject = decided.result, decided.subject
    route, failure = result["route"], subject.failure
    return (
        result["id"],
        route,
        result["decision"]["reason_code"],
        None if route is Route.REPAIR_RETRY else min(result["attempts"], result["budget"]),
        bool(failure and failure.history and failure.round[1]),
        subject.record.timestamp,
        decided.seconds,
        explanation(result) if _blames_set_up(decided) else None,
    )


def span_attributes(decided: Decided) -> dict[str, Any]:
    return {
        **{name.replace("-", "."): text.decode() for name, text in labels(decided.result)},
        "mendgate.route": str(decided.result["route"]),
        "mendgate.rule": decided.ruling.rule,
        "mendgate.attempts": decided.result["attempts"],
    }


def _referral(publisher: Publisher, judged: bool, decided: Decided) -> Outgoing | None:
    if decided.wants_lookup:
        return publisher.referral(decided.subject.record, topology.LOOKUP)
    if judged and may_be_judged(decided):
        return publisher.referral(decided.subject.record)
    return None


def _blames_set_up(decided: Decided) -> bool:
    if decided.ruling.rule != UNUSABLE_RULE:
        return False
    if decided.interruption:  # A validator that hangs or crashes would do so on every record.
        return True
    reason, failure = decided.result["decision"]["reason_code"], decided.subject.failure
    from_catalogue = isinstance(failure, OutputFailure) and failure.inline_schema is None
    return reason in _SET_UP or (reason is Reason.INVALID_SCHEMA and from_catalogue)
