"""Delete resolved records from a queue's topic.

Kafka can only cut a partition's start off, so a purge stops at the first record that must stay.
"""

from dataclasses import dataclass

from confluent_kafka import TopicPartition

from mendgate.kafka.offsets import answered
from mendgate.operations.index.filters import milliseconds
from mendgate.operations.queues import Queues
from mendgate.records.resolution import Queue


@dataclass(frozen=True, slots=True)
class Cut:
    partition: int
    before: int
    """The first offset that stays."""
    purged: int
    kept: int
    """Resolved records behind one that stays."""


def plan_purge(queues: Queues, queue: Queue, until: float | None) -> list[Cut]:
    """`until` keeps the records that were held after it."""
    live, cuts = queues.live, []
    rows, newest = live.index.database.rows, 1 << 62 if until is None else milliseconds(until)
    reached = live.held.catch_up()
    for (name, partition), end in sorted(reached.items()):
        if name != queues.cluster.names[queue]:
            continue
        here = "FROM held WHERE queue = ? AND partition = ?"
        query = f"SELECT min(offset) {here} AND (open OR time > ?)"
        ((stays,),) = rows(query, (queue, partition, newest))
        before = end if stays is None else min(stays, end)
        query = f"SELECT total(offset < ?), total(offset >= ?) {here} AND NOT open"
        ((purged, kept),) = rows(query, (before, before, queue, partition))
        cuts.append(Cut(partition, before, int(purged), int(kept)))
    return cuts


def purge(queues: Queues, queue: Queue, cuts: list[Cut]) -> None:
    name = queues.cluster.names[queue]
    if places := [TopicPartition(name, cut.partition, cut.before) for cut in cuts if cut.purged]:
        with answered(queues.cluster):
            for future in queues.cluster.admin.delete_records(places, request_timeout=60).values():
                future.result()
        queues.catch_up()
