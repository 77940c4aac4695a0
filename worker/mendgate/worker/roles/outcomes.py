"""From a record to all that is committed and counted for it.

This runs in the deciding process, so what crosses to the worker is plain tuples, which pickle
several times faster than objects do.
"""

from typing import Any, NamedTuple, TypeAlias

from mendgate.deciding.tasks import Setup
from mendgate.gate.decide import Decided, describe_bug
from mendgate.gate.opinion import may_be_judged
from mendgate.gate.publication import Publisher, labels
from mendgate.records import topology
from mendgate.records.envelope import Incoming, Outgoing, Position
from mendgate.records.names import Reason, Route
from mendgate.records.result import explanation
from mendgate.settings import Settings
from mendgate.worker.roles.brake import blames_set_up

Packed: TypeAlias = tuple[Any, ...]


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


def pack(record: Incoming) -> Packed:
    at: Any = record.position
    place = at.topic, at.partition, at.offset
    return record.value, record.headers, record.key, place, record.timestamp, record.defect


def decide_all(
    limits: dict[str, int], traced: bool, setup: Setup, packed: list[Packed]
) -> list[Packed]:
    """For each record: the records to write, the tally, and the span's attributes if traced."""
    records = [Incoming(v, h, k, Position(*at), t, d) for v, h, k, at, t, d in packed]
    settings = setup.settings
    publisher = Publisher(limits, settings.policy.version)
    return [
        gate_outcome(settings, publisher, decided, traced)
        for decided in setup.each(setup.decide(records))
    ]


def gate_outcome(
    settings: Settings, publisher: Publisher, decided: Decided, traced: bool
) -> Packed:
    """The gate hands some records on to a lookup or the judge, and then counts nothing."""
    span = span_attributes(decided) if traced else None
    decided, records = publish(publisher, decided)
    counted: Packed | None = tally(decided)
    if referral := _referral(settings, publisher, decided):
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
        explanation(result) if blames_set_up(decided) else None,
    )


def span_attributes(decided: Decided) -> dict[str, Any]:
    return {
        **{name.replace("-", "."): text.decode() for name, text in labels(decided.result)},
        "mendgate.route": str(decided.result["route"]),
        "mendgate.rule": decided.ruling.rule,
        "mendgate.attempts": decided.result["attempts"],
    }


def _referral(settings: Settings, publisher: Publisher, decided: Decided) -> Outgoing | None:
    if decided.wants_lookup:
        return publisher.referral(decided.subject.record, topology.LOOKUP)
    if settings.judge and may_be_judged(decided):
        return publisher.referral(decided.subject.record)
    return None
