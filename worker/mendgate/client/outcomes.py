"""What became of a failure, from the records on the outcome topics and on `repair-state`."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from types import UnionType
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypeVar

from mendgate.adapters.tool_errors import describe
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Position
from mendgate.records.erasure import ERASED_ID, Erased, Erasure
from mendgate.records.names import Route
from mendgate.records.resolution import Resolution
from mendgate.records.result import Evidence, Result, Supplied, explanation
from mendgate.records.topology import STATE
from mendgate.schema import Schema
from mendgate.schema.pydantic_rules import PydanticType
from mendgate.values.exact import loads

if TYPE_CHECKING:
    from mendgate.client.sending import DeliveryError

T = TypeVar("T", default=Any)
SchemaOf: TypeAlias = type[T] | TypeAdapter[T] | UnionType | dict[str, Any] | str

Status: TypeAlias = Literal[
    "repaired",
    "invalid",
    "salvaged",
    "fallback",
    "held",
    "dead-lettered",
    "rejected",
    "discarded",
    "needs-repair",
]

ENDS: dict[str, Status] = {
    Route.REPAIRED: "repaired",
    Route.PARTIAL_SALVAGE: "salvaged",
    Route.TOOL_FALLBACK: "fallback",
}
WAITS: dict[str, Status] = {Route.HUMAN_REVIEW: "held", Route.DEAD_LETTER: "dead-lettered"}
_CLOSINGS: dict[str, Status] = {"reject": "rejected", "discard": "discarded"}


@dataclass(frozen=True, kw_only=True)
class Outcome(Generic[T]):
    """What became of a failure. Numbers with a fraction are Decimal, unless a type says not."""

    id: str
    status: Status
    reason: str
    """The gate's reason code."""
    detail: str
    """Why, in a sentence: the gate's, or the note of the person who ended it."""
    time: datetime
    value: T | None = field(default=None, repr=False)
    """Only if the status is `repaired`."""
    proposal: T | None = field(default=None, repr=False)
    """If the status is `held`: a valid value that the gate would not accept without a person."""
    salvage: dict[str, Any] = field(default_factory=dict, repr=False)
    """The fields that are complete and valid, if the status is `salvaged`."""
    by: str | None = None
    """Who approved, edited, rejected, discarded or erased it."""
    key: bytes | None = None
    result: Result | None = field(default=None, repr=False)
    """The whole result record. An intact dead letter, a rejection and a discard have none."""
    ticket: "Ticket[T] | None" = field(default=None, repr=False, compare=False)
    """If `Client.repair` has reported the failure: to wait for what the worker makes of it."""
    delivery_error: "DeliveryError | None" = field(default=None, repr=False, compare=False)
    """If Kafka did not take the report of a value, which is `repaired` or `invalid`."""

    @property
    def evidence(self) -> dict[str, Evidence]:
        """For the path of each value that an attempt supplied, why it is believed or is not."""
        return evidence_in(self.result.get("supplied", []) if self.result else [])

    @property
    def final(self) -> bool:
        """False while a person may still approve, retry or redrive it, or a worker repair it."""
        return self.status not in (*WAITS.values(), "needs-repair")


class Ticket(ABC, Generic[T]):
    """A failure that Kafka has taken. Its outcome is kept for as long as the ticket is."""

    id: str

    def __repr__(self) -> str:
        return f"Ticket(id={self.id!r})"

    def __str__(self) -> str:
        """What `Client.ticket` takes."""
        return self.id

    @abstractmethod
    def outcome(self, timeout: float | None = 60, *, final: bool = False) -> Outcome[T]:
        """Wait for word of the failure. With `final`, wait on while it is held or dead-lettered.

        Raises TimeoutError, after which it may be called again, or MendgateError.
        """

    @abstractmethod
    async def aoutcome(self, timeout: float | None = 60, *, final: bool = False) -> Outcome[T]:
        """`outcome`, for asyncio. It holds no thread, and may be cancelled."""

    @abstractmethod
    def cancel(self) -> bool:
        """Stop further calls of the tool, for good. False if it came too late: a repairer's call
        has taken effect, or may have.

        Raises MendgateError, after which it may be called again.
        """

    async def acancel(self) -> bool:
        """`cancel`, for asyncio."""
        return await asyncio.to_thread(self.cancel)


def outcome_here(result: Result, key: bytes | None) -> Outcome[Any]:
    """Of a failure that was decided in this process."""
    status = ENDS.get(result["route"]) or WAITS.get(result["route"]) or "needs-repair"
    return _of_result(result["id"], status, result, datetime.now(UTC), key)


def typed(outcome: Outcome[Any], schema: Any) -> Outcome[Any]:
    """The value as an instance of the type, whose validators the worker may not have had."""
    if outcome.proposal is not None:
        return replace(outcome, proposal=typed_proposal(outcome.proposal, schema))
    if outcome.status != "repaired" or (model := model_of(schema)) is None:
        return outcome
    try:
        return replace(outcome, value=model.instance(outcome.value))
    except ValidationError as error:
        why = f"{error.title} refuses the value: {describe(error)}"
        return replace(outcome, status="invalid", value=None, detail=why)


def typed_proposal(proposal: Any, schema: Any) -> Any:
    """None if the type refuses it."""
    model = None if proposal is None else model_of(schema)
    try:
        return model.instance(proposal) if model else proposal
    except ValidationError:
        return None


def evidence_in(supplied: list[Supplied]) -> dict[str, Evidence]:
    return {entry["path"]: entry["evidence"] for entry in supplied if "evidence" in entry}


def model_of(schema: Any) -> PydanticType | None:
    if isinstance(schema, Schema):
        return schema.model
    if isinstance(schema, PydanticType):
        return schema
    return None if isinstance(schema, str | dict | bool | None) else PydanticType.of(schema)


class Ledger:
    """Pairs held records with their resolutions, whichever of the two is read first."""

    def __init__(self) -> None:
        self.open: dict[Position, tuple[str, bytes | None, bytes | None]] = {}
        """Of each record that waits for a person: its id, its key and, lacking a key, its value."""
        self._held_at: dict[str, datetime] = {}
        self._early: dict[Position, Resolution] = {}
        self._taken: dict[Position, datetime] = {}
        self.erased = Erased()

    def take(self, place: Position, record: Incoming) -> Outcome[Any] | None:
        """The news in a record, if it holds any. `place` has the topic's default name."""
        if place.topic == STATE:
            return self._resolved(record)
        outcome = _read(place.topic, record)
        if outcome is None or self.erased.of(outcome.id, record.key, record.value):
            return None
        if outcome.final:
            return outcome
        if self._taken.get(place) == outcome.time:  # It has been moved.
            return None
        self._taken[place] = outcome.time
        self._note_hold(outcome.id, outcome.time)
        resolution = self._early.pop(place, None)
        if resolution and resolution["id"] == outcome.id:
            return _closed(resolution, outcome.key)
        self.open[place] = (outcome.id, record.key, None if record.key else record.value)
        return outcome

    def without_record(self, held_since: float = 0) -> Iterator[Outcome[Any]]:
        """Once all is read: the rejections and discards whose records have been purged."""
        for resolution in self._early.values():
            recent = datetime.fromisoformat(resolution["held_at"]).timestamp() >= held_since
            if recent and resolution["id"] != ERASED_ID and (outcome := _closed(resolution, None)):
                yield outcome

    def close_erased(self) -> Iterator[Outcome[Any]]:
        for place, (failure_id, key, value) in [*self.open.items()]:
            if outcome := erased_outcome(self.erased.of(failure_id, key, value), failure_id, key):
                del self.open[place]
                yield outcome

    def was_held_since(self, outcome: Outcome[Any]) -> bool:
        return self._held_at.get(outcome.id, outcome.time) > outcome.time

    def _note_hold(self, failure_id: str, time: datetime) -> None:
        self._held_at[failure_id] = max(time, self._held_at.get(failure_id, time))

    def _resolved(self, record: Incoming) -> Outcome[Any] | None:
        try:
            resolution: Resolution = loads(record.value or b"")
            place = Position(resolution["topic"], resolution["partition"], resolution["offset"])
            self._note_hold(resolution["id"], datetime.fromisoformat(resolution["held_at"]))
            held_id, key, _ = self.open.get(place, (None, None, None))
            if held_id != resolution["id"]:
                self._early[place] = resolution
                return None
        except (ValueError, LookupError, TypeError):
            return None
        del self.open[place]
        return _closed(resolution, key)


def _read(topic: str, record: Incoming) -> Outcome[Any] | None:
    """None for a record that mendgate did not write, and for a dead letter's later parts."""
    failure_id = headers.last(record.headers, headers.ID)
    part = headers.last(record.headers, headers.PART)
    if failure_id is None or (part and not part.startswith("1/")):
        return None
    status = ENDS.get(topic) or WAITS[topic]
    time = datetime.fromtimestamp(record.timestamp, UTC)
    if headers.last(record.headers, headers.INTACT):
        reason, detail = (headers.last(record.headers, h) for h in (headers.REASON, headers.DETAIL))
        return Outcome(
            id=failure_id,
            status=status,
            reason=reason or "",
            detail=detail or "",
            time=time,
            key=record.key,
        )
    try:
        return _of_result(failure_id, status, loads(record.value or b""), time, record.key)
    except (ValueError, LookupError, TypeError):
        return None


def _of_result(
    failure_id: str, status: Status, result: Result, time: datetime, key: bytes | None
) -> Outcome[Any]:
    return Outcome(
        id=failure_id,
        status=status,
        reason=result["decision"]["reason_code"],
        detail=explanation(result),
        time=time,
        value=result["value"] if status == "repaired" else None,
        proposal=result.get("proposal") if status == "held" else None,
        salvage=result.get("salvage", {}) if status == "salvaged" else {},
        by=result["resolution"]["by"] if "resolution" in result else None,
        key=key,
        result=result,
    )


def erased_outcome(
    erasure: Erasure | None, failure_id: str, key: bytes | None
) -> Outcome[Any] | None:
    if erasure is None:
        return None
    by, time = erasure["by"], datetime.fromisoformat(erasure["time"])
    detail = f"{by} erased it."
    return Outcome(
        id=failure_id, status="discarded", reason="ERASED", detail=detail, time=time, by=by, key=key
    )


def _closed(resolution: Resolution, key: bytes | None) -> Outcome[Any] | None:
    """None after any other action, or for a mere copy: the failure turns up somewhere else."""
    status = _CLOSINGS.get(resolution["action"])
    if status is None or "copy_sent_to" in resolution:
        return None
    return Outcome(
        id=resolution["id"],
        status=status,
        reason=resolution["reason_code"],
        detail=resolution["note"] or f"{resolution['by']} {status} it.",
        time=datetime.fromisoformat(resolution["time"]),
        by=resolution["by"],
        key=key,
    )
