"""The topics: their default names, their settings, and who reads and writes each.

topics/topology.json is generated from this module.
"""

from dataclasses import dataclass
from typing import Literal

from mendgate.records.names import Route
from mendgate.records.reading import MAX_RECORD_BYTES

REPAIR = "repair"
AUDIT = "repair-audit"
JUDGE = "repair-judge"
LOOKUP = "repair-lookup"
STATE = "repair-state"
CLAIMS = "repair-claims"
ACTS = "repair-acts"
DELAYS = {
    "repair-delay-1s": 1,
    "repair-delay-10s": 10,
    "repair-delay-1m": 60,
    "repair-delay-10m": 600,
}
"""Each delay topic and its wait in seconds, shortest first."""
SET_ASIDE_FROM = (Route.REPAIR_RETRY, JUDGE, LOOKUP)
"""The topics whose records may leave for a delay topic, and come back."""

PARTITIONS = 12
OUTCOME_DAYS = 14
RESULT_BYTES = 16 << 20
"""A result holds its failure, and the value once or twice more."""


@dataclass(frozen=True, slots=True)
class Topic:
    name: str
    purpose: str
    holds: Literal["failure", "result", "audit", "state", "claims"]
    writers: tuple[str, ...]
    readers: tuple[str, ...]
    retention_days: int | None
    """None keeps records without a time limit."""

    @property
    def config(self) -> dict[str, str]:
        days = self.retention_days
        return {
            "cleanup.policy": "compact" if self.name in (STATE, ACTS) else "delete",
            "retention.ms": str(-1 if days is None else days * 86_400_000),
            "max.message.bytes": str(MAX_RECORD_BYTES if self.holds == "failure" else RESULT_BYTES),
            # An erasure replaces a resolution, whose note must then not wait for a busy day.
            **({"max.compaction.lag.ms": str(7 * 86_400_000)} if self.name == STATE else {}),
        }


_DECIDERS = ("gate", "judge", "lookup")
_REPAIRERS = ("output-repairer", "tool-repairer")
WORKER_ROLES = ("gate", "delay", *_REPAIRERS, "judge", "lookup")
"""Those that write. A webhook's role only reads."""


def _outcome(name: str, purpose: str, *more: str) -> Topic:
    writers = (*_DECIDERS, "operator", *more)
    return Topic(name, purpose, "result", writers, ("application", *more), OUTCOME_DAYS)


def _queue(name: str, purpose: str) -> Topic:
    return Topic(name, purpose, "result", (*_DECIDERS, "guard"), ("operator", "application"), None)


def _delay(name: str, seconds: int) -> Topic:
    purpose = f"Repairs that wait {seconds} s"
    return Topic(name, purpose, "result", (*_DECIDERS, *_REPAIRERS, "delay"), ("delay",), 14)


TOPICS = (
    Topic(
        REPAIR,
        "Failures to decide",
        "failure",
        ("producer", *_REPAIRERS, "delay", "operator"),
        ("gate", "guard"),
        14,
    ),
    _outcome(Route.REPAIRED, "Whole, valid values", "guard"),
    _outcome(Route.PARTIAL_SALVAGE, "The valid fields of the rest"),
    _outcome(Route.TOOL_FALLBACK, "Calls to make with another tool"),
    _queue(Route.HUMAN_REVIEW, "What a person can decide"),
    _queue(Route.DEAD_LETTER, "What operations must fix"),
    Topic(
        Route.REPAIR_RETRY,
        "Repairs that are due",
        "result",
        (*_DECIDERS, "delay", "operator"),
        (*_REPAIRERS, "delay", "guard"),
        14,
    ),
    *(_delay(name, seconds) for name, seconds in DELAYS.items()),
    Topic(JUDGE, "Failures that wait for the judge", "failure", ("gate", "delay"), ("judge",), 14),
    Topic(LOOKUP, "Calls that wait for a lookup", "failure", ("gate", "delay"), ("lookup",), 14),
    Topic(
        AUDIT,
        "Every decision and action",
        "audit",
        (*WORKER_ROLES, "operator", "guard"),  # Any role may have a loss to report.
        ("operator", *WORKER_ROLES),  # A role that has lost its offsets looks.
        90,
    ),
    Topic(
        CLAIMS,
        "Claims on calls, their answers, and cancels",
        "claims",
        ("tool-repairer", "operator", "producer", "guard"),
        ("tool-repairer", "operator", "application", "guard"),
        45,  # A failure can wait 14 days each on repair, a delay topic and repair-retry.
    ),
    Topic(ACTS, "Snapshots of the guarded acts", "claims", ("guard",), ("guard",), None),
    Topic(
        STATE,
        "What people have resolved or erased",
        "state",
        ("operator",),
        ("operator", "application", "guard", *WORKER_ROLES),
        None,
    ),
)


def delay_topic(seconds: float) -> str:
    """The longest delay that does not overshoot the wait, or else the shortest."""
    fitting = [name for name, delay in DELAYS.items() if delay <= seconds]
    return fitting[-1] if fitting else next(iter(DELAYS))


def group_of(role: str, group: str) -> str:
    return group if role == "gate" else f"{group}-{role}"


def read_by(role: str) -> tuple[str, ...]:
    """The topics that a role's group consumes."""
    return tuple(t.name for t in TOPICS if role in t.readers and t.holds in ("failure", "result"))


def written_by(role: str) -> tuple[str, ...]:
    """The topics that a role's transactions write to."""
    return tuple(t.name for t in TOPICS if role in t.writers and t.name != CLAIMS)
