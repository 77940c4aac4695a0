"""Where a group that has lost its offsets goes on from: what the audit shows to be done.

Kafka drops an idle group's offsets sooner than the topics drop their records. A group without
offsets is therefore either new or has forgotten, and only the audit can tell which. A partition is
committed in order, so one record that is surely done vouches for all before it.
"""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

import structlog

from mendgate.errors import MendgateError
from mendgate.gate.tools.case import MAX_WAIT
from mendgate.kafka.cluster import Cluster, is_embedded
from mendgate.kafka.groups import count_members, set_offsets, topics_without_offsets
from mendgate.kafka.offsets import has_records, may_read, offsets_since
from mendgate.kafka.reading import Partition, Tail, records_in
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Position
from mendgate.records.names import Route
from mendgate.records.topology import AUDIT, DELAYS, SET_ASIDE_FROM
from mendgate.values.exact import loads
from mendgate.worker.roles.base import Role

_FLAG = "To handle every record again, start once with: mendgate run --replay"

# Copies and restarts of a failure share their marks. So a repair is surely done only once as many
# attempts with its mark have come back as were asked for.
_SETTLED = """
CREATE TABLE settled AS SELECT mark, time FROM (
    SELECT *, sum(change) OVER (PARTITION BY mark ORDER BY time, change DESC) AS open FROM events
) WHERE change < 0 AND open <= 0;
CREATE INDEX by_mark ON settled (mark, time);
"""


def resume(cluster: Cluster, role: Role, group: str, alive: Callable[[], None]) -> None:
    """Give the group offsets, if it has lost them. Raises MendgateError if that is not safe."""
    settings, log = cluster.settings, structlog.get_logger()
    if settings.replay or not role.writes or is_embedded(cluster.metadata()):
        return
    topics = [*(cluster.names[topic] for topic in role.reads), *role.reads_foreign]
    if not (lacking := topics_without_offsets(cluster, group, topics)):
        return
    members, transactional = count_members(cluster, group), settings.delivery == "exactly-once"
    # Without transactions, a first batch that was cut short may be audited and lack its outcomes.
    if members or (members == 0 and not transactional):
        return
    lost = f'Group "{group}" has no offsets on "{lacking[0]}"'
    if not may_read(cluster, AUDIT):
        raise MendgateError(
            f'{lost}, and may not read "{cluster.names[AUDIT]}" to see what is done. '
            "Grant it the rights that docs/security.md lists."
        )
    is_audited = has_records(cluster, cluster.names[AUDIT])
    done = _done_to(cluster, role, lacking, alive) if is_audited else {}

    def still_lacking() -> bool:
        """A worker that started at the same moment may have seen to it."""
        return topics_without_offsets(cluster, group, lacking) == lacking

    if not (done and still_lacking()):
        return
    if transactional and set_offsets(cluster, group, done):
        log.warning(f"{lost}. It goes on after what the audit shows to be done.")
    elif still_lacking():
        raise MendgateError(
            f"{lost}, but the audit shows that records there are done. Set its offsets with "
            f"kafka-consumer-groups. {_FLAG}"
        )


def _done_to(
    cluster: Cluster, role: Role, topics: list[str], alive: Callable[[], None]
) -> dict[Partition, int]:
    """Just past each partition's last record that is done. The audit's marks wait on disk."""

    def records() -> Iterator[Incoming]:
        for record in records_in(cluster, topics):
            alive()
            yield record

    oldest = min((record.timestamp for record in records()), default=time.time())
    start = offsets_since(cluster, [AUDIT], min(oldest, time.time()) - 2 * MAX_WAIT)
    done: dict[Partition, int] = {}
    with closing(sqlite3.connect("")) as db, Tail(cluster, [AUDIT], start) as audit:
        db.execute("CREATE TABLE events (mark TEXT, time REAL, change INT)")
        for entry in audit.to_end():
            alive()
            with suppress(ValueError, LookupError, TypeError):
                db.executemany("INSERT INTO events VALUES (?, ?, ?)", _events(cluster, role, entry))
        for mark in _set_aside(cluster, role, alive):
            db.execute("INSERT INTO events VALUES (?, 0, -1)", [mark])
        db.executescript(_SETTLED)
        query = "SELECT 1 FROM settled WHERE mark = ? AND time >= ? OR mark = ?"
        for record in records():
            at = record.position
            assert isinstance(at, Position)
            settled = db.execute(query, [*_mark(cluster, role, record), _copy_mark(at, record)])
            if settled.fetchone() and not role.passes_over(record):
                done[at.topic, at.partition] = at.offset + 1
    return done


def _set_aside(cluster: Cluster, role: Role, alive: Callable[[], None]) -> Iterator[str]:
    """A record that was set aside is done where it stood, since its copy goes on."""
    stops = [] if role.name == "gate" else [*SET_ASIDE_FROM, *DELAYS]
    topics = [cluster.names[t] for t in stops if cluster.has(t) and may_read(cluster, t)]
    for copy in records_in(cluster, topics) if topics else ():
        alive()
        yield from (_copy_mark(at, copy) for at in headers.texts(copy.headers, headers.ASIDE))


def _copy_mark(at: object, record: Incoming) -> str:
    return f"copied {at} {hashlib.sha256(record.value or b'').hexdigest()}"


def _events(cluster: Cluster, role: Role, record: Incoming) -> list[tuple[str, float, int]]:
    """What an audit entry asks of this role (1), and what it shows to be done (-1)."""
    entry = loads(record.value or b"")
    received, events = entry["received"], []
    if "revealed_by" in entry:
        return []
    if AUDIT in role.writes:
        return [
            (_place_mark(cluster, Position(**entry["source"]), received["value_sha256"]), 0, -1)
        ]
    if entry["route"] == Route.REPAIR_RETRY:
        events.append((f"{entry['id']} {entry['attempts']}", record.timestamp, 1))
    if received["attempts"] and "resolution" not in entry:
        events.append((f"{entry['id']} {received['attempts']}", record.timestamp, -1))
    return events


def _mark(cluster: Cluster, role: Role, record: Incoming) -> tuple[str, float]:
    """What the audit calls a record, and the time from which an entry can be about it."""
    if AUDIT in role.writes:
        at = (record if role.name == "gate" else headers.as_first_read(record)).position
        assert isinstance(at, Position)
        return _place_mark(cluster, at, hashlib.sha256(record.value or b"").hexdigest()), 0
    name, attempts = (headers.last(record.headers, h) for h in (headers.ID, headers.ATTEMPTS))
    return f"{name} {attempts}", record.timestamp


def _place_mark(cluster: Cluster, at: Position, sha256: str) -> str:
    """A topic that was made anew has the same places. A bare payload is audited in an envelope."""
    return str(at) if at.topic in cluster.settings.policy.bare else f"{at} {sha256}"
