"""The names of mendgate's headers, and how they are read and replaced."""

import dataclasses
import re
from collections.abc import Mapping

from mendgate.records.envelope import Headers, Incoming, Position

BUDGET = "mendgate-budget"
ATTEMPTS = "mendgate-attempts"
ID = "mendgate-id"
KIND = "mendgate-kind"
DECISION = "mendgate-decision"
REASON = "mendgate-reason"
DUE = "mendgate-due"
ASIDE = "mendgate-aside"
"""Each place that a copy has taken its record from. It goes back to the last one."""
INTACT = "mendgate-intact"
DETAIL = "mendgate-detail"
SOURCE = "mendgate-source"
TIMESTAMP = "mendgate-timestamp"
PART = "mendgate-part"
MOVED = "mendgate-moved"
"""On a held record that a purge or an erasure has copied: its first offset, "@", and its time."""
SCHEMA = "mendgate-schema"
TICKET = "mendgate-ticket"
SCHEMA_ID = "__value_schema_id"
EVENT_ID = "ce_id"
TRACEPARENT = "traceparent"
TRACESTATE = "tracestate"

# These describe one hop only.
_ONE_HOP = frozenset({DECISION, REASON, DUE, ASIDE, INTACT, DETAIL, SOURCE, TIMESTAMP, PART, MOVED})
_MOVED = re.compile("([0-9]{1,18})@(-?[0-9]{1,18})")


def texts(headers: Headers, name: str) -> list[str]:
    """Every value of a header, in order. Null reads as empty."""
    return [(value or b"").decode(errors="replace") for key, value in headers if key == name]


def last(headers: Headers, name: str) -> str | None:
    found = texts(headers, name)
    return found[-1] if found else None


def trace_context(headers: Headers) -> Headers:
    return [header for header in headers if header[0] in (TRACEPARENT, TRACESTATE)][:2]


def replace(headers: Headers, changes: Mapping[str, object]) -> Headers:
    """The headers with each named one replaced, or removed where its new value is None."""
    kept = [header for header in headers if header[0] not in changes]
    return kept + [(name, str(v).encode()) for name, v in changes.items() if v is not None]


def next_hop(headers: Headers, changes: Mapping[str, object]) -> Headers:
    """As `replace`, and without what described only the hop before."""
    return replace([header for header in headers if header[0] not in _ONE_HOP], changes)


def without_event(headers: Headers) -> Headers:
    """A CloudEvent's attributes under other names, so that a result is not taken for the event."""
    return [(f"mendgate-input-{n}" if _is_of_event(n, v) else n, v) for n, v in headers]


def _is_of_event(name: str, value: bytes | None) -> bool:
    is_type = name.lower() == "content-type" and b"cloudevents" in (value or b"").lower()
    return is_type or name.startswith("ce_")


def first_read(record: Incoming) -> dict[str, object]:
    """The headers that say where a record was, and when it was written there."""
    return {SOURCE: record.position, TIMESTAMP: max(round(record.timestamp * 1000), 0) or None}


def as_first_read(record: Incoming) -> Incoming:
    """A record that the gate has handed on, with its place and its timestamp on `repair`."""
    source = Position.parse(last(record.headers, SOURCE) or "")
    written = last(record.headers, TIMESTAMP) or ""
    timestamp = int(written) / 1000 if re.fullmatch("[0-9]{1,19}", written) else record.timestamp
    return dataclasses.replace(record, position=source or record.position, timestamp=timestamp)


def moved(record: Incoming) -> Headers:
    """The headers of a held record's copy, further on in the same partition."""
    first = before_moving(record)
    return replace(first.headers, {MOVED: f"{first.place.offset}@{round(first.timestamp * 1000)}"})


def before_moving(record: Incoming) -> Incoming:
    """A held record as it was first written. Links, resolutions and tickets go by that place."""
    at, found = record.position, _MOVED.fullmatch(last(record.headers, MOVED) or "")
    if not (found and isinstance(at, Position) and int(found[1]) < at.offset):
        return record
    place = Position(at.topic, at.partition, int(found[1]))
    own = replace(record.headers, {MOVED: None})
    return dataclasses.replace(record, position=place, timestamp=int(found[2]) / 1000, headers=own)
