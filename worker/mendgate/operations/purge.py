"""Delete records from a queue's topic, wherever they stand.

Kafka can only cut a partition's start off. So each record that must stay, and stands before the
cut, is first copied to the end of its partition, under a header that keeps its position and its
time. The cut is made once the index has read the copies back. After a kill both are on the topic,
the index takes them for one record, and a second run copies only what is left.
"""

import time
from collections.abc import Callable, Iterator, Mapping

from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from mendgate.errors import MendgateError, UnavailableError
from mendgate.kafka.offsets import answered, offsets
from mendgate.kafka.reading import Partition, Tail
from mendgate.operations.held import part_of, read_held
from mendgate.operations.index.filters import Filter, milliseconds
from mendgate.operations.index.summary import Row
from mendgate.operations.queues import BATCH, BATCH_BYTES, Queues
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Outgoing, Position
from mendgate.records.erasure import owner_of
from mendgate.records.resolution import Queue

_OPEN_TRANSACTION_SECONDS = 90

Move = tuple[Row, Outgoing]
"""A record that stays, and a copy of it or of one of its parts."""


def purgeable(queues: Queues, queue: Queue, until: float | None) -> tuple[list[Row], int]:
    """The resolved records that were not held after `until`, and how many were."""
    resolved = queues.index.rows(queue, Filter(state="resolved"))
    old = [row for row in resolved if until is None or row.time <= until]
    return old, len(resolved) - len(old)


def purge(queues: Queues, rows: list[Row]) -> None:
    names, ends = queues.cluster.names, dict[Partition, int]()
    for row in sorted(rows, key=lambda row: row.stored):
        ends[names[row.queue], row.position.partition] = row.stored + 1
    going = {row.position for row in rows}
    remove(queues, ends, lambda row: row.position in going)


def remove(queues: Queues, ends: Mapping[Partition, int], goes: Callable[[Row], bool]) -> None:
    """Cut each partition before its end, and keep every record that neither goes nor is erased."""
    cluster = queues.cluster
    queues.end_open_writes()
    for partition, end in sorted(ends.items()):
        _read_back(queues, partition)
        cut = end
        for moves, cut in _batches(queues, partition, end, goes):  # noqa: B007
            _move(queues, partition, moves)
        with answered(cluster):
            asked = [TopicPartition(*partition, cut)]
            for future in cluster.admin.delete_records(asked, request_timeout=60).values():
                future.result()
    queues.catch_up()


def _batches(
    queues: Queues, partition: Partition, end: int, goes: Callable[[Row], bool]
) -> Iterator[tuple[list[Move], int]]:
    """Each with the offset that it reaches. No batch, and so no cut, parts a record's parts."""
    queue, moves, size = queues.settings.topics.default[partition[0]], list[Move](), 0
    unfinished: dict[str | None, Row | None] = {}  # By source, with the row if it stays.
    with Tail(queues.cluster, []) as tail:
        tail.read_from({partition: OFFSET_BEGINNING})
        for record in tail.to_end():
            at = record.place
            if at.offset >= end and not unfinished:
                break
            end, (number, total) = max(end, at.offset + 1), part_of(record)
            source = headers.last(record.headers, headers.SOURCE)
            row = unfinished.pop(source, None) if total > 1 else None
            if number == 1 and (own := _row_stored_as(queues, queue, record)) and not goes(own):
                row = own
            if number < total:
                unfinished[source] = row
            if row:
                marked = headers.moved(record)
                copy = Outgoing(queue, record.value, marked, record.key, at.partition)
                moves.append((row, copy))
                size += copy.size
            if (len(moves) >= BATCH or size > BATCH_BYTES) and not unfinished:
                yield moves, end
                moves, size = [], 0
    yield moves, end


def _row_stored_as(queues: Queues, queue: str, record: Incoming) -> Row | None:
    """None if the record is erased, or has been copied before."""
    first = headers.before_moving(record)
    position = Position(queue, first.place.partition, first.place.offset)
    row = queues.index.at(position)
    if row and milliseconds(row.time) == milliseconds(first.timestamp):
        return row if row.stored <= record.place.offset else None
    failure_id = read_held(position, first, queues.settings.policy).result["id"]
    if not queues.index.is_erased(failure_id, owner_of(record.key, record.value)):
        raise MendgateError(
            f"The index lacks {record.position}, so nothing was deleted from its partition. "
            "Is another purge or erase under way? Run this one again."
        )
    return None


def _move(queues: Queues, partition: Partition, moves: list[Move]) -> None:
    """Under the lock, so that no copy brings back what someone else has just erased."""

    def unwritten() -> list[Outgoing]:
        _read_back(queues, partition)
        found = ((row, queues.index.at(row.position), copy) for row, copy in moves)
        return [copy for row, now, copy in found if now and now.stored == row.stored]

    queues.write_once(unwritten)


def _read_back(queues: Queues, partition: Partition) -> None:
    """A worker's open transaction hides from readers whatever was committed after it began."""
    end = offsets(queues.cluster, [partition], "end")[partition]
    deadline = time.monotonic() + _OPEN_TRANSACTION_SECONDS
    while queues.live.held.catch_up()[partition] < end:
        if time.monotonic() > deadline:
            raise UnavailableError(f'A transaction on "{partition[0]}" does not end. Try again.')
        time.sleep(0.05)
