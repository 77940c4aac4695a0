"""The role that moves waiting repairs through the delay topics and into `repair-retry`.

A record stays in a delay topic for at most that topic's delay, so those behind it never wait
longer than that. If it is not due by then, it moves to the delay that fits what is left. A
record that a role has set aside goes back to where it came from.
"""

import time
from collections.abc import Callable, Mapping, Sequence

from mendgate.gate.tools.case import MAX_WAIT
from mendgate.records import headers, topology
from mendgate.records.envelope import Outgoing, Position
from mendgate.records.names import Route
from mendgate.values.times import iso_time, read_time
from mendgate.worker.roles.base import Finished, Job, Role

_MOST_WAITING = 200
_CLOCK_SKEW = 1


class DelayRole(Role):
    name = "delay"
    reads: Sequence[str] = tuple(topology.DELAYS)
    writes: Sequence[str] = (Route.REPAIR_RETRY, topology.AUDIT, *topology.DELAYS)
    """The judge's topic and the lookups' need exist only once a record has come from there."""
    longest_job: float = max(topology.DELAYS.values())

    def __init__(
        self,
        default_names: Mapping[str, str],
        on_release: Callable[[], None],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._default_names, self._on_release, self._clock = default_names, on_release, clock

    def finish(self, job: Job) -> Finished | None:
        record = job.record
        delay, now = topology.DELAYS[self._default_names[record.place.topic]], self._clock()
        arrived = min(record.timestamp, now)
        try:
            due = min(
                read_time(headers.last(record.headers, headers.DUE) or ""), now + MAX_WAIT + 1
            )
        except (ValueError, OverflowError):
            due = arrived + delay
        # A timestamp from the future would hold up the partition, so it moves on for a true one.
        leaves = now if record.timestamp > now + _CLOCK_SKEW else min(due, arrived + delay)
        if now < leaves:
            return None
        if now >= due:
            return Finished([self._released(job)], self._on_release)
        carried = headers.replace(record.headers, {headers.DUE: iso_time(due)})
        onward = topology.delay_topic(due - now)
        return Finished([Outgoing(onward, record.value, carried, record.key)])

    def has_room(self, in_partition: int, in_all: int) -> bool:
        return in_partition < _MOST_WAITING

    def _released(self, job: Job) -> Outgoing:
        record = job.record
        origin = Position.parse(headers.last(record.headers, headers.ASIDE) or "")
        topic = self._default_names.get(origin.topic) if origin else None
        if not origin or topic not in topology.SET_ASIDE_FROM:
            return Outgoing(Route.REPAIR_RETRY, record.value, record.headers, record.key)
        # The same partition leads to the same worker, whose call may still be under way. But a
        # commit may have failed because the topic was made anew, with fewer partitions.
        partition = -1 if job.aborted else origin.partition
        places = [(headers.ASIDE, str(record.position).encode()), *record.headers]
        return Outgoing(topic, record.value, places, record.key, partition)
