"""The Kafka records that carry a decision or a person's action: its outcome and its audit entry."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mendgate.gate.audit import audit_fields, decision_fields
from mendgate.gate.decide import Decided, Subject
from mendgate.gate.privacy import redacted_result, without_payload
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Outgoing
from mendgate.records.failure import ToolFailure
from mendgate.records.names import Reason, Route
from mendgate.records.resolution import PERSON_RULE, REVEAL_RULE
from mendgate.records.result import Result, explanation
from mendgate.records.topology import AUDIT, DELAYS, JUDGE, REPAIR, delay_topic
from mendgate.values.exact import Json, dumps
from mendgate.values.text import shorten
from mendgate.values.times import iso_time

_ROOM_TO_RETURN = 2000
_LABELS = dict.fromkeys((headers.ID, headers.KIND))
# A registry's id would claim that the result has the schema of the record before it.
_REPLACED_ON_RESULTS = _LABELS | dict.fromkeys(
    (headers.ATTEMPTS, headers.BUDGET, headers.SCHEMA_ID)
)


@dataclass(frozen=True, slots=True)
class Publisher:
    """Topics go by their default names here. The Kafka side translates them."""

    limits: Mapping[str, int]
    """The largest record that each topic takes."""
    policy_version: str

    def records(self, decided: Decided) -> tuple[Decided, list[Outgoing]]:
        """The records to write, and the decision that they carry, which size can change."""
        if not decided.intact:
            written = dumps(decided.result)
            outcome = _outcome(decided.subject, decided.result, written, decided.ruling.wait)
            if (obstacle := self._obstacle(decided, outcome)) is None:
                return decided, [outcome, self.audited(decided, written)]
            decided = decided.unusable(Reason.TOO_LARGE, obstacle)
        return decided, [*self._intact(decided), self.audited(decided)]

    def audited(self, decided: Decided, written: bytes = b"") -> Outgoing:
        """`written` is the result's JSON, if that is at hand."""
        extra = decision_fields(decided, self.policy_version)
        return self._entry(decided.subject, decided.result, written or dumps(decided.result), extra)

    def reveal(self, subject: Subject, result: Result, by: str) -> Outgoing:
        """The audit entry which says that a person was shown a masked record's free text."""
        own = {name: value for name, value in result.items() if name in Result.__required_keys__}
        entry = own | audit_fields(subject, REVEAL_RULE, self.policy_version) | {"revealed_by": by}
        return Outgoing(AUDIT, dumps(without_payload(entry)), labels(result), subject.record.key)

    def action(self, subject: Subject, result: Result) -> tuple[Outgoing, Outgoing]:
        """The outcome and the audit entry of a result that a person has settled."""
        written, extra = dumps(result), audit_fields(subject, PERSON_RULE, self.policy_version)
        return _outcome(subject, result, written), self._entry(subject, result, written, extra)

    def referral(self, record: Incoming, topic: str = JUDGE) -> Outgoing | None:
        """The record on its way to the judge or a lookup, unless it is too large to go."""
        carried = headers.next_hop(record.headers, headers.first_read(record))
        referred = Outgoing(topic, record.value, carried, record.key)
        return referred if referred.size <= self.limits[topic] else None

    def _obstacle(self, decided: Decided, outcome: Outgoing) -> str | None:
        """A repair must fit each topic on its way, and `repair` again with one more attempt."""
        size = outcome.size
        needs = {outcome.topic: size}
        if decided.result["route"] is Route.REPAIR_RETRY:
            if decided.ruling.wait:
                needs |= dict.fromkeys([Route.REPAIR_RETRY, *DELAYS], size)
            envelope = size - len(outcome.value or b"")
            needs[REPAIR] = envelope + len(decided.subject.record.value or b"") + _ROOM_TO_RETURN
        for topic, size in needs.items():
            if size > self.limits[topic]:
                return f"It needs {size:,} bytes on {topic}, which takes {self.limits[topic]:,}."
        return None

    def _intact(self, decided: Decided) -> Iterator[Outgoing]:
        """The record's own bytes: whole where they fit, else in numbered parts."""
        record = decided.subject.record
        marks = {
            headers.INTACT: "true",
            headers.DETAIL: shorten(explanation(decided.result), 300),
            **headers.first_read(record),
        }
        carried = [
            *headers.next_hop(record.headers, _LABELS),
            *labels(decided.result),
            *headers.replace((), marks),
        ]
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

    def _entry(self, subject: Subject, result: Result, written: bytes, extra: Json) -> Outgoing:
        record = subject.record
        marks = [*headers.trace_context(record.headers), *labels(result)]
        if subject.terms.payload_in_audit:
            # An entry is its result with more fields, so the result need not be written twice.
            whole = Outgoing(AUDIT, b"%s,%s" % (written[:-1], dumps(extra)[1:]), marks, record.key)
            if whole.size <= self.limits[AUDIT]:
                return whole
        # The outcome holds all that this leaves out.
        return Outgoing(AUDIT, dumps(without_payload({**result, **extra})), marks, record.key)


def outcome_record(decided: Decided) -> Outgoing:
    return _outcome(decided.subject, decided.result, dumps(decided.result), decided.ruling.wait)


def _outcome(subject: Subject, result: Result, written: bytes, wait: float = 0) -> Outgoing:
    topic: str = result["route"]
    carried: list[tuple[str, bytes | None]] = [
        *labels(result),
        (headers.ATTEMPTS, b"%d" % result["attempts"]),
        (headers.BUDGET, b"%d" % result["budget"]),
    ]
    if incoming := subject.record.headers:
        carried[:0] = headers.without_event(headers.next_hop(incoming, _REPLACED_ON_RESULTS))
    if topic == Route.REPAIR_RETRY and isinstance(subject.failure, ToolFailure):
        # The repairer compares it with the age of the claims.
        written_at = headers.first_read(subject.record)[headers.TIMESTAMP]
        carried += headers.replace((), {headers.TIMESTAMP: written_at})
    if wait and topic == Route.REPAIR_RETRY:
        topic = delay_topic(wait)
        carried.append((headers.DUE, iso_time(subject.now + wait + 0.001).encode()))
    if (shown := redacted_result(result, subject.terms)) is not result:
        written = dumps(shown)
    return Outgoing(topic, written, carried, subject.record.key)


def labels(result: Result) -> list[tuple[str, bytes]]:
    """The headers that let a reader filter without parsing."""
    decision = result["decision"]
    is_call = (result["failure"] or {}).get("kind") == "tool_call"
    return [
        (headers.ID, result["id"].encode()),
        (headers.KIND, b"tool_call" if is_call else b"output"),
        (headers.DECISION, decision["decision"].encode()),
        (headers.REASON, decision["reason_code"].encode()),
    ]
