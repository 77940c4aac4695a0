"""A repair that is due, and its way back to `repair`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from mendgate.gate.policy import PolicyTerms
from mendgate.records import headers
from mendgate.records.bounds import bound_texts
from mendgate.records.envelope import Incoming, Outgoing
from mendgate.records.failure import UNRECORDABLE, Failure, ToolFailure
from mendgate.records.names import Category, UnusableError
from mendgate.records.reading import MAX_RECORD_BYTES, MAX_RECORD_DEPTH, parse, validate
from mendgate.records.result import Result
from mendgate.records.topology import REPAIR
from mendgate.values.exact import Json, dumps, loads

Entry: TypeAlias = dict[str, Json]
"""One attempt, as it goes into `history`."""

_EXTRAS = ("recovery_prompt_used", "raw_response")


@dataclass(frozen=True, slots=True)
class DueRepair:
    result: Result
    failure: Failure

    @property
    def document(self) -> dict[str, Json]:
        return self.result["failure"] or {}

    @property
    def is_cleared(self) -> bool:
        """A stored retry that does not say why it is safe was queued on weaker proof."""
        return not isinstance(self.failure, ToolFailure) or "safe_because" in self.result

    def model(self, terms: PolicyTerms, usual: str | None) -> str:
        """The last attempt goes to the fallback, if there is one."""
        is_last = self.result["attempts"] >= self.result["budget"]
        return (is_last and terms.fallback_model) or terms.model or usual or ""


class Repairer(Protocol):
    def attempt(self, due: DueRepair) -> Entry: ...


def read_due(value: bytes | None) -> DueRepair | None:
    """None if the record is not a REPAIR result."""
    try:
        result = loads(value or b"")
        if result["decision"]["repair_instructions"] and result["attempts"] <= result["budget"]:
            return DueRepair(result, validate(result["failure"]))
    except (ValueError, LookupError, TypeError, AttributeError, UnusableError):
        pass
    return None


def not_tried(kind: str, why: str, category: Category = Category.TRANSIENT) -> Entry:
    """An attempt that made no call."""
    message = f"Not tried: {why}."
    return {"error_type": kind, "error_message": message, "category": category, "effect": "none"}


def make_attempt(repairer: Repairer, due: DueRepair, now: float) -> Entry:
    """A failure may have expired while it waited, and a stale call is never made."""
    expires = due.failure.expires_at
    if expires and expires.timestamp() <= now:
        return not_tried("Expired", "the failure expired while it waited")
    return repairer.attempt(due)


def returned(record: Incoming, due: DueRepair | None, entry: Entry, limit: int) -> Outgoing:
    """The failure with its new attempt. What is no REPAIR goes back as it is, for the gate."""
    carried = headers.next_hop(record.headers, {})
    if due is None:
        return Outgoing(REPAIR, record.value, carried, record.key)
    if not due.is_cleared:  # The gate decides it again, and this attempt was not spent.
        spent = {headers.ATTEMPTS: due.result["attempts"] - 1}
        value = dumps(due.document | {"attempts": spent[headers.ATTEMPTS]})
        return Outgoing(REPAIR, value, headers.replace(carried, spent), record.key)
    room = limit - Outgoing(REPAIR, None, carried, record.key).size
    return Outgoing(REPAIR, with_entry(due.document, entry, room), carried, record.key)


def with_entry(document: Json, entry: Entry, room: int = MAX_RECORD_BYTES) -> bytes | None:
    return fitted(document, entry, room)[1]


def fitted(document: dict[str, Json], entry: Entry, room: int) -> tuple[Entry, bytes | None]:
    """As much of a new entry as the gate can read and `room` holds, and the failure with it."""
    history = document.get("history") or []
    made = sum(not (earlier.get("restart") or earlier.get("lookup")) for earlier in history)
    number = {} if "lookup" in entry else {"attempt_number": made + 1}
    for form in _forms(entry):
        value = _readable({**document, "history": [*history, number | form]})
        if value and len(value) <= min(room, MAX_RECORD_BYTES):
            break
    return form, value


def _forms(entry: Entry) -> Iterator[Entry]:
    """The attempt, and ever smaller stand-ins. The gate has left room for the last."""
    yield entry
    yield {name: value for name, value in entry.items() if name not in _EXTRAS}
    what = "The call succeeded, but its result" if "result" in entry else "The attempt"
    yield {
        **({"claim": entry["claim"]} if "claim" in entry else {}),
        **({"lookup": "cannot_tell"} if "lookup" in entry else {}),
        "error_type": UNRECORDABLE,
        "error_message": f"{what} cannot be recorded: it is too large, is nested deeper than "
        f"{MAX_RECORD_DEPTH} levels, or is not JSON.",
        "category": Category.PERMANENT,
    }


def _readable(document: dict[str, Json]) -> bytes | None:
    """The record, if the gate will be able to read it."""
    try:
        value = dumps(bound_texts(document))
        validate(parse(value))
    except (TypeError, ValueError, RecursionError, UnusableError):
        return None
    return value
