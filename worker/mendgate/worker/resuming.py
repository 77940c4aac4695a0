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
from typing import TypeAlias

import structlog

from mendgate.errors import MendgateError
from mendgate.gate.tools.case import MAX_WAIT
from mendgate.kafka.cluster import Cluster, is_embedded
from mendgate.kafka.groups import (
    count_members,
    furthest,
    offsets_of,
    set_offsets,
    topics_without_offsets,
)
from mendgate.kafka.offsets import has_records, may_read, offsets, offsets_since, partitions_of
from mendgate.kafka.reading import Partition, Tail
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Position
from mendgate.records.names import Route
from mendgate.records.topology import AUDIT, DELAYS, SET_ASIDE_FROM
from mendgate.values.exact import loads
from mendgate.worker.rivals import outwait_rivals, take_over
from mendgate.worker.roles.base import Role
from mendgate.worker.roles.repairer import NAMES
from mendgate.worker.roles.untaken import longest_wait

Alive: TypeAlias = Callable[[], None]
"""It is called all through a long wait, which it may end by raising."""

_FLAG = "To handle every record again, start once with: mendgate run --replay"

# Copies and restarts of a failure share their marks. So a repair is surely done only once as many
# attempts with its mark have come back as were asked for.
_SETTLED = """
CREATE TABLE settled AS SELECT mark, time FROM (
    SELECT *, sum(change) OVER (PARTITION BY mark ORDER BY time, change DESC) AS open FROM events
) WHERE change < 0 AND open <= 0;
CREATE INDEX by_mark ON settled (mark, time);
"""


def resume(cluster: Cluster, role: Role, group: str, alive: Alive) -> None:
    """Move the group past what others have done. Raises MendgateError if that is not safe."""
    if not role.writes or is_embedded(cluster.metadata()):
        return
    outwait_rivals(cluster, role, alive)
    members = count_members(cluster, group)
    if members or cluster.settings.replay:
        return
    topics = [*(cluster.names[topic] for topic in role.reads), *role.reads_foreign]
    take_over(cluster, role, group, topics)
    lacking = topics_without_offsets(cluster, group, topics)
    # Without transactions, a first batch that was cut short may be audited and lack its outcomes.
    if lacking and (members is None or cluster.settings.delivery == "exactly-once"):
        _restore(cluster, role, group, lacking, alive)
    elif role.name in NAMES.values():
        _pass_handed_over(cluster, role, group, alive)


def _restore(cluster: Cluster, role: Role, group: str, lacking: list[str], alive: Alive) -> None:
    lost = f'Group "{group}" has no offsets on "{lacking[0]}"'
    if not may_read(cluster, AUDIT):
        raise MendgateError(
            f'{lost}, and may not read "{cluster.names[AUDIT]}" to see what is done. '
            "Grant it the rights that docs/security.md lists."
        )
    if not has_records(cluster, cluster.names[AUDIT]):
        return
    done = _done_to(cluster, role, lacking, alive)
    is_safe = cluster.settings.delivery == "exactly-once" or all(
        _is_watched(cluster, role, topic) for topic, _ in done
    )
    if role.name == "gate":
        unknown = [p for p in partitions_of(cluster, lacking) if p not in done]
        done |= _expired_from(cluster, unknown, alive)

    def still_lacking() -> bool:
        """A worker that started at the same moment may have seen to it."""
        return topics_without_offsets(cluster, group, lacking) == lacking

    if not (done and still_lacking()):
        return
    if is_safe and set_offsets(cluster, group, done):
        structlog.get_logger().warning(f"{lost}. It goes on after what the audit shows to be done.")
    elif still_lacking():
        raise MendgateError(
            f"{lost}, but the audit shows that records there are done. Set its offsets with "
            f"kafka-consumer-groups. {_FLAG}"
        )


def _pass_handed_over(cluster: Cluster, role: Role, group: str, alive: Alive) -> None:
    """While a repairer was stopped, its oldest repairs may have gone to a person."""
    topics = [cluster.names[Route.REPAIR_RETRY]]
    own = offsets_of(cluster, [group], topics).get(group, {})
    young = offsets_since(cluster, role.reads, max(time.time() - longest_wait(cluster), 0))
    if any(offset < young[partition] for partition, offset in own.items()):
        set_offsets(cluster, group, furthest([own, _done_to(cluster, role, topics, alive)]))


def _expired_from(
    cluster: Cluster, partitions: list[Partition], alive: Alive
) -> dict[Partition, int]:
    """Where the gate had got to, in those that start later now. It then reports the gap."""
    if not (firsts := {p: at for p, at in offsets(cluster, partitions, "first").items() if at}):
        return {}
    read: dict[Partition, int] = {}
    for record in _records(cluster, [cluster.names[AUDIT]], alive):
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            entry = loads(record.value or b"")
            at = entry.get("lost") or entry["source"]
            partition, last = (at["topic"], at["partition"]), at.get("last_offset")
            read[partition] = max(read.get(partition, 0), at.get("offset", last) + 1)
    # The offset after the last record may be its transaction's marker.
    return {p: read[p] for p, first in firsts.items() if read.get(p, first) + 1 < first}


def _is_watched(cluster: Cluster, role: Role, topic: str) -> bool:
    """The delay role only watches `repair-retry`, where others work out of its order."""
    return role.name == "delay" and topic == cluster.names[Route.REPAIR_RETRY]


def _done_to(cluster: Cluster, role: Role, topics: list[str], alive: Alive) -> dict[Partition, int]:
    """Just past each partition's last record that is done. The audit's marks wait on disk."""
    oldest = min((each.timestamp for each in _records(cluster, topics, alive)), default=time.time())
    start = offsets_since(cluster, [AUDIT], min(oldest, time.time()) - 2 * MAX_WAIT)
    done: dict[Partition, int] = {}
    stopped: set[Partition] = set()
    with closing(sqlite3.connect("")) as db:
        db.execute("CREATE TABLE events (mark TEXT, time REAL, change INT)")
        for entry in _records(cluster, [cluster.names[AUDIT]], alive, start):
            with suppress(ValueError, LookupError, TypeError):
                db.executemany("INSERT INTO events VALUES (?, ?, ?)", _events(cluster, role, entry))
        for mark in _set_aside(cluster, role, alive):
            db.execute("INSERT INTO events VALUES (?, 0, -1)", [mark])
        db.executescript(_SETTLED)
        query = "SELECT 1 FROM settled WHERE mark = ? AND time >= ? OR mark = ?"
        for record in _records(cluster, topics, alive):
            at = record.position
            assert isinstance(at, Position)
            settled = db.execute(query, [*_mark(cluster, role, record), _copy_mark(at, record)])
            if role.passes_over(record) or (partition := (at.topic, at.partition)) in stopped:
                continue
            if settled.fetchone():
                done[partition] = at.offset + 1
            elif _is_watched(cluster, role, at.topic):
                stopped.add(partition)
    return done


def _set_aside(cluster: Cluster, role: Role, alive: Alive) -> Iterator[str]:
    """A record that was set aside is done where it stood, since its copy goes on."""
    stops = [] if role.name == "gate" else [*SET_ASIDE_FROM, *DELAYS]
    topics = [cluster.names[t] for t in stops if cluster.has(t) and may_read(cluster, t)]
    for copy in _records(cluster, topics, alive) if topics else ():
        yield from (_copy_mark(at, copy) for at in headers.texts(copy.headers, headers.ASIDE))


def _records(
    cluster: Cluster, names: list[str], alive: Alive, start: dict[Partition, int] | None = None
) -> Iterator[Incoming]:
    """All that these topics hold now. They go by their names on the cluster."""
    with Tail(cluster, (cluster.settings.topics.default.get(n, n) for n in names), start) as tail:
        for record in tail.to_end():
            alive()
            yield record


def _copy_mark(at: object, record: Incoming) -> str:
    return f"copied {at} {hashlib.sha256(record.value or b'').hexdigest()}"


def _events(cluster: Cluster, role: Role, record: Incoming) -> list[tuple[str, float, int]]:
    """What an audit entry asks of this role (1), and what it shows to be done (-1)."""
    entry = loads(record.value or b"")
    received, events = entry["received"], []
    if "revealed_by" in entry:
        return []
    if Route.REPAIRED in role.writes:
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
    if Route.REPAIRED in role.writes:
        at = (record if role.name == "gate" else headers.as_first_read(record)).position
        assert isinstance(at, Position)
        return _place_mark(cluster, at, hashlib.sha256(record.value or b"").hexdigest()), 0
    name, attempts = (headers.last(record.headers, h) for h in (headers.ID, headers.ATTEMPTS))
    return f"{name} {attempts}", record.timestamp


def _place_mark(cluster: Cluster, at: Position, sha256: str) -> str:
    """A topic that was made anew has the same places. A bare payload is audited in an envelope."""
    return str(at) if at.topic in cluster.settings.policy.bare else f"{at} {sha256}"
