"""Read records by their positions. The index holds no record whole, so each comes from Kafka."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from confluent_kafka import Consumer, KafkaError, TopicPartition

from mendgate.errors import MendgateError, UnavailableError
from mendgate.kafka.cluster import REQUEST_SECONDS, Cluster
from mendgate.kafka.offsets import answered
from mendgate.kafka.wire import incoming
from mendgate.operations.held import part_of
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Position

_WORTH_A_JUMP = 2000
_QUICK = {"fetch.wait.max.ms": 10, "max.partition.fetch.bytes": 128 << 10}


class Fetcher:
    """Positions name topics by their default names."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._lock = cluster, threading.Lock()

    def fetch(self, positions: Iterable[Position]) -> dict[Position, Incoming]:
        """Those that are still there, each with its parts joined, and as it was first written."""
        wanted: dict[tuple[str, int], list[int]] = defaultdict(list)
        for position in sorted(set(positions), key=lambda position: -position.offset):
            wanted[position.topic, position.partition].append(position.offset)
        found: dict[Position, Incoming] = {}
        with self._lock, answered(self._cluster):
            try:
                while wanted:
                    found |= self._pass(wanted)
                return {at: headers.before_moving(self._joined(at, r)) for at, r in found.items()}
            finally:
                self._consumer.unassign()

    def close(self) -> None:
        with self._lock:
            if "_consumer" in vars(self):
                vars(self).pop("_consumer").close()

    @cached_property
    def _consumer(self) -> Consumer:
        return self._cluster.reader(**_QUICK)

    def _pass(self, wanted: dict[tuple[str, int], list[int]]) -> dict[Position, Incoming]:
        """Read each partition as long as what is wanted is near. Takes that from `wanted`."""
        starts = {partition: offsets[-1] for partition, offsets in wanted.items()}
        found, reading = {}, set(starts)
        for position, record in self._from(starts):
            partition = (position.topic, position.partition)
            if partition not in reading:
                continue
            offsets = wanted[partition]
            while offsets and (record is None or offsets[-1] <= position.offset):
                if offsets.pop() == position.offset and record:
                    found[position] = record
            if not offsets:
                del wanted[partition]
            if not offsets or offsets[-1] - position.offset > _WORTH_A_JUMP:
                reading.remove(partition)
                self._consumer.incremental_unassign([self._actual(partition)])
            if not reading:
                break
        return found

    def _joined(self, first: Position, record: Incoming) -> Incoming:
        """A record with a part missing keeps its `mendgate-part` header, which tells so."""
        total, source = part_of(record)[1], headers.last(record.headers, headers.SOURCE)
        if total == 1:
            return record
        parts = [record.value or b""]
        for _, later in self._from({(first.topic, first.partition): first.offset + 1}):
            if later is None:
                break
            same = headers.last(later.headers, headers.SOURCE) == source
            if same and part_of(later) == (len(parts) + 1, total):
                parts.append(later.value or b"")
            if len(parts) == total:
                whole = headers.replace(record.headers, {headers.PART: None})
                return replace(record, value=b"".join(parts), headers=whole)
        return record

    def _from(
        self, starts: dict[tuple[str, int], int]
    ) -> Iterator[tuple[Position, Incoming | None]]:
        """None stands for the end of a partition."""
        self._consumer.assign([self._actual(*start) for start in starts.items()])
        default, heard = self._cluster.settings.topics.default, time.monotonic()
        while time.monotonic() - heard < REQUEST_SECONDS:
            if (message := self._consumer.poll(0.5)) is None:
                continue
            heard, error = time.monotonic(), message.error()
            if error and error.code() != KafkaError._PARTITION_EOF:
                raise MendgateError(f"Cannot read {message.topic()}: {error.str()}")
            topic = default[message.topic() or ""]
            position = Position(topic, message.partition() or 0, message.offset() or 0)
            yield position, None if error else incoming(message)
        raise UnavailableError(f"Kafka at {self._cluster.settings.bootstrap} does not answer.")

    def _actual(self, partition: tuple[str, int], offset: int = 0) -> TopicPartition:
        return TopicPartition(self._cluster.names[partition[0]], partition[1], offset)
