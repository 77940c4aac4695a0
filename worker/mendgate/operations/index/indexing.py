"""Enter each topic's records in the index. Entering one twice changes nothing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from sqlite3 import Connection
from typing import TypeAlias

import orjson

from mendgate.gate.policy import Policy
from mendgate.operations.held import QUEUES, Held, part_of, read_held
from mendgate.operations.index.filters import milliseconds
from mendgate.operations.index.hops import hop_of
from mendgate.operations.index.summary import DONE, searched_text, summarize
from mendgate.operations.masking.mask import WITHHELD
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Position
from mendgate.records.erasure import ERASED_ID, erasure_names, owner_of, read_erasure
from mendgate.records.topology import AUDIT, STATE
from mendgate.values.exact import dumps, loads
from mendgate.values.times import read_time

Entry: TypeAlias = Callable[[Connection], object]
"""It is worked out before the database is locked, so that pages need not wait for parsing."""

UNSWEPT = "SELECT max(time) FROM erased WHERE NOT swept"
"""The time of the latest erasure whose text may still be in the file."""

_FOREIGN = (ValueError, LookupError, TypeError, AttributeError)
_PLACE = "(queue, partition, offset, time) = (?1, ?2, ?3, ?4)"
_HELD = f"""
INSERT OR IGNORE INTO held VALUES (
    NULL, ?1, ?2, ?3, ?4, NOT EXISTS (SELECT 1 FROM resolutions WHERE {_PLACE}),
    ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17,
    (SELECT settled FROM resolutions WHERE {_PLACE})
)
"""


def entry_for(
    position: Position,
    record: Incoming,
    policy: Policy,
    declared: frozenset[str],
) -> Entry | None:
    """None for what another program wrote to the state or the audit, and for a later part."""
    if position.topic in QUEUES:
        if part_of(record)[0] != 1:
            return None
        first = headers.before_moving(replace(record, position=position))
        return _held(read_held(first.place, first, policy, declared), position.offset)
    with suppress(*_FOREIGN):
        if position.topic == STATE:
            return _state(record, policy)
        return _step(position, record, policy, declared)
    return None


def forget_before(connection: Connection, topic: str, partition: int, offset: int) -> None:
    """Follow a purge, or retention. Resolutions are never forgotten."""
    if topic in QUEUES:
        query = "DELETE FROM held WHERE queue = ? AND partition = ? AND stored < ?"
        connection.execute(query, (topic, partition, offset))
    elif topic == AUDIT:
        query = "DELETE FROM steps WHERE partition = ? AND offset < ?"
        connection.execute(query, (partition, offset))


def forget_erased(connection: Connection) -> None:
    """Delete what was entered before its erasure was read."""
    if connection.execute(UNSWEPT).fetchone()[0] is None:
        return
    connection.create_function("name", 3, lambda n, *known: erasure_names(*known)[n])
    for table in ("held", "steps"):
        names = f"name(0, {table}.id, {table}.key), name(1, {table}.id, {table}.key)"
        erased = f"SELECT 1 FROM erased WHERE erased.name IN ({names})"
        connection.execute(f"DELETE FROM {table} WHERE EXISTS ({erased})")
    # The search index keeps a deleted row's words until its segments are merged.
    connection.execute("INSERT INTO words (words) VALUES ('optimize')")


def _held(held: Held, stored: int) -> Entry:
    position, record = held.position, held.record
    s = summarize(held.result["id"], held.shown, held.failure, held.terms)
    place = (position.topic, position.partition, position.offset, milliseconds(record.timestamp))
    values = (*place, s.id, s.label, s.reason, s.schema, s.tool, s.risk, s.cause, s.why)
    key = owner_of(record.key, record.value)
    more = (s.cause_id, bool(held.mask), held.recipient, key, stored)
    text = searched_text(held.shown)

    def enter(connection: Connection) -> None:
        if (added := connection.execute(_HELD, (*values, *more))).rowcount:
            query = "INSERT INTO words (rowid, text) VALUES (?, ?)"
            connection.execute(query, (added.lastrowid, text))
        else:
            query = f"UPDATE held SET stored = max(stored, ?5) WHERE {_PLACE}"
            connection.execute(query, (*place, stored))

    return _unless_erased(s.id, key, enter)


def _state(record: Incoming, policy: Policy) -> Entry | None:
    if erasure := read_erasure(record):
        rows = [(name, erasure["time"]) for name in erasure["erased"]]
        return lambda db: db.executemany("INSERT OR IGNORE INTO erased VALUES (?, ?, 0)", rows)
    found = loads(record.value or b"")
    if "signed_out" in found:
        return _insert("sign_outs", (str(found["signed_out"]), read_time(found["until"])))
    if found["action"] not in DONE or not {"by", "time", "receipt"} <= found.keys():
        return None
    held_at, settled = (milliseconds(read_time(found[name])) for name in ("held_at", "time"))
    place = (str(found["topic"]), int(found["partition"]), int(found["offset"]), held_at)
    name = str(found["identity"]["names"][-1]) if "identity" in found else None
    values = (*place, str(found["id"]), settled, name)

    def enter(connection: Connection) -> None:
        """A note is free text, so it is kept only for a record that is known to have no mask."""
        value = record.value
        if found.get("note") and policy.for_unknown.mask:
            query = f"SELECT 1 FROM held WHERE {_PLACE} AND NOT masked"
            if not connection.execute(query, place).fetchone():
                value = dumps(found | {"note": WITHHELD})
        if found["id"] == ERASED_ID:
            connection.execute(f"DELETE FROM resolutions WHERE {_PLACE}", place)
        _insert("resolutions", (*values, value))(connection)

    return enter


def _step(position: Position, record: Incoming, policy: Policy, declared: frozenset[str]) -> Entry:
    entry = loads(record.value or b"")
    # A look at masked text, or an action that published no result, only repeats a route.
    sent_to = entry["resolution"]["sent_to"] if "resolution" in entry else entry["route"]
    route = str(sent_to) if sent_to == entry["route"] and "revealed_by" not in entry else None
    time = milliseconds(read_time(entry["time"]))
    hop = None
    # Closing a copy of what is settled says nothing of the failure or of its values.
    if "revealed_by" not in entry and "copy_sent_to" not in entry.get("resolution", {}):
        with suppress(*_FOREIGN):
            hop = orjson.dumps(tuple(hop_of(entry, policy, declared)), default=tuple)
    place = (str(entry["id"]), position.partition, position.offset)
    key = owner_of(record.key, record.value)
    return _unless_erased(place[0], key, _insert("steps", (*place, time, route, hop, key)))


def _unless_erased(failure_id: str, key: str, entry: Entry) -> Entry:
    names, query = erasure_names(failure_id, key), "SELECT 1 FROM erased WHERE name IN (?, ?)"
    return lambda connection: connection.execute(query, names).fetchone() or entry(connection)


def _insert(table: str, values: Sequence[object]) -> Entry:
    query = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(values))})"
    return lambda connection: connection.execute(query, values)
