"""A record on `dead-letter` or `human-review`, read whatever it holds."""

import base64
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, cast

from pydantic import TypeAdapter

from mendgate.gate.policy import Policy, PolicyTerms
from mendgate.operations.masking.mask import WITHHELD, Mask
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Position
from mendgate.records.failure import MAX_ID_CHARS, Failure, ToolFailure
from mendgate.records.names import INTACT_REASONS, Action, Reason, Route, UnusableError
from mendgate.records.reading import parse, validate
from mendgate.records.resolution import Queue
from mendgate.records.result import VERSION, AuditEntry, Result, explanation
from mendgate.values.exact import Json, loads

DEAD_LETTER: Queue = "dead-letter"
HUMAN_REVIEW: Queue = "human-review"
QUEUES = (DEAD_LETTER, HUMAN_REVIEW)

_AUDITED = frozenset({"time", "rule", "versions", "received", "source"})


@dataclass(frozen=True)
class Held:
    position: Position
    """Its topic is the queue's default name."""
    record: Incoming
    result: Result
    """As the gate wrote it or, for an intact record, as its headers tell it."""
    intact: bool
    failure: Failure | None
    terms: PolicyTerms
    declared: frozenset[str] = frozenset()
    """The names of the catalogue's fields, if there is a mask."""
    revealed: bool = False
    """Its values are shown but for the fields that its mask names. Only `Queues.read` sets it."""

    @property
    def queue(self) -> Queue:
        return cast(Queue, self.position.topic)

    @property
    def document(self) -> dict[str, Json]:
        """The failure as JSON. Empty if the record holds none."""
        return self.result["failure"] or {}

    @property
    def is_call(self) -> bool:
        return isinstance(self.failure, ToolFailure)

    @property
    def recipient(self) -> str | None:
        """An intact record has no result to name one, so today's policy does."""
        return self.terms.recipient if self.intact else self.result["recommended_recipient"]

    @cached_property
    def mask(self) -> Mask:
        record = {**self.result, **self._envelope}
        return Mask(self.terms.mask, [record], self.declared, revealed=self.revealed)

    @cached_property
    def shown(self) -> Any:
        """The result as people may see it, with the key, the headers and any raw text."""
        return self.mask.record({**self.result, **self._envelope})

    @property
    def views(self) -> list["Held"]:
        """Each way in which it may have been shown to whoever sends an edit back."""
        return [self, replace(self, revealed=not self.revealed)] if self.terms.mask else [self]

    @cached_property
    def _envelope(self) -> dict[str, Json]:
        record = self.record
        envelope: dict[str, Json] = {
            "key": _text(record.key),
            "headers": [[name, _text(value)] for name, value in record.headers],
        }
        if self.failure is None:
            envelope["raw"] = raw = _text(record.value)
            # Bytes that cannot be read cannot be masked either.
            if record.value and raw and raw.encode() != record.value and not self.terms.mask:
                envelope["raw_base64"] = base64.b64encode(record.value).decode()
        return envelope


def advice(held: Held) -> list[str]:
    """What follows the sentence on why a record is held."""
    decision = held.shown["decision"]
    steps = [(decision.get("escalation_message") or "").removeprefix(explanation(held.shown))]
    if decision["decision"] in (Action.REPAIR, Action.FALLBACK, Action.PARTIAL):
        steps.append("The gate would go on, but at HIGH risk a person must release this.")
    steps += decision.get("recommended_next_steps", ())
    return [step.strip() for step in steps if step and step != WITHHELD]


def read_held(
    position: Position,
    record: Incoming,
    policy: Policy,
    declared: frozenset[str] = frozenset(),
) -> Held:
    marked = headers.last(record.headers, headers.INTACT) is not None
    result = None if marked else read_result(record.value)
    document = None
    with suppress(UnusableError):
        document = result["failure"] if result else parse(record.value)
    failure, terms = known(document, policy, headers.last(record.headers, headers.REASON))
    if result and failure:
        return Held(position, record, result, False, failure, terms, declared)
    described = _described(position, record, document if failure else None)
    return Held(position, record, described, True, failure, terms, declared)


def read_result(value: bytes | None) -> Result | None:
    """None if another program wrote something else there."""
    try:
        result: Result = loads(value or b"")
        _result_shape().validate_python(result)
    except ValueError:
        return None
    return result


def read_entry(value: bytes | None) -> AuditEntry | None:
    entry = read_result(value)
    return cast(AuditEntry, entry) if entry and entry.keys() >= _AUDITED else None


def known(
    document: Json, policy: Policy, reason: str | None = None
) -> tuple[Failure | None, PolicyTerms]:
    """The failure in a result, if it has one, and the terms that apply."""
    with suppress(UnusableError):
        failure = validate(document or {})
        return failure, policy.terms_for(failure, reason)
    return None, policy.for_unknown


def known_in(result: Result, policy: Policy) -> tuple[Failure | None, PolicyTerms]:
    """`known`, for a result or an audit entry, whose reason may call for every mask."""
    return known(result["failure"], policy, result["decision"]["reason_code"])


def part_of(record: Incoming) -> tuple[int, int]:
    """Its number among the parts of an intact record, and how many there are."""
    number, _, total = (headers.last(record.headers, headers.PART) or "").partition("/")
    readable = number.isdecimal() and total.isdecimal() and len(number + total) < 12
    return (int(number), int(total)) if readable else (1, 1)


@cache
def _result_shape() -> TypeAdapter[Result]:
    return TypeAdapter(Result)


def _described(position: Position, record: Incoming, document: dict[str, Json] | None) -> Result:
    from mendgate.gate.outputs.decision import unusable_output  # `list` seldom needs the gate.

    stated = headers.last(record.headers, headers.REASON)
    reason = Reason(stated) if stated and stated in INTACT_REASONS else Reason.MALFORMED_RECORD
    detail = headers.last(record.headers, headers.DETAIL) or "mendgate did not write this record."
    return {
        "version": VERSION,
        "id": (headers.last(record.headers, headers.ID) or str(position))[:MAX_ID_CHARS],
        "route": Route(position.topic),
        "decision": unusable_output(reason, detail).fields["decision"],
        "supplied": [],
        "edits": [],
        "errors": [],
        "attempts": 0,
        "budget": 0,
        "recommended_recipient": None,
        "failure": document,
    }


def _text(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="replace")
