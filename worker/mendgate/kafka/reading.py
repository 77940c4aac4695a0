"""Read topics outside any group, committed records only."""

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Self, TypeAlias

from confluent_kafka import (
    OFFSET_BEGINNING,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicPartition,
)
from confluent_kafka.admin import OffsetSpec

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import REQUEST_SECONDS, Cluster, is_embedded
from mendgate.kafka.wire import incoming
from mendgate.records.envelope import Incoming

Partition: TypeAlias = tuple[str, int]

_STALL_SECONDS = 30


class Tail:
    """Follows topics from their start, or from given offsets."""

    def __init__(
        self, cluster: Cluster, topics: Iterable[str], start: Mapping[Partition, int] | None = None
    ) -> None:
        topics = list(topics)
        cluster.require(topics)
        known = cluster.metadata().topics
        self._bootstrap = cluster.settings.bootstrap
        self._consumer = cluster.consumer(f"{cluster.settings.group}-reader")
        self.positions: dict[Partition, int] = {
            (name, number): (start or {}).get((name, number), OFFSET_BEGINNING)
            for name in map(cluster.names.__getitem__, topics)
            for number in known[name].partitions
        }
        """The next offset to read in each partition."""
        self._consumer.assign([TopicPartition(*p, offset) for p, offset in self.positions.items()])
        self._at_end: set[Partition] = set()

    def poll(self, seconds: float) -> Incoming | None:
        message = self._consumer.poll(seconds)
        if message is None:
            return None
        partition, offset = (message.topic() or "", message.partition() or 0), message.offset() or 0
        if (error := message.error()) is None:
            self.positions[partition] = offset + 1
            return incoming(message)
        if error.code() != KafkaError._PARTITION_EOF:
            raise MendgateError(f"Cannot read {partition[0]}: {error.str()}")
        self.positions[partition] = offset
        self._at_end.add(partition)
        return None

    def to_end(self) -> Iterator[Incoming]:
        """Read until each partition shows its end. Offsets cannot tell, as markers take some."""
        progress, seen = time.monotonic(), len(self._at_end)
        while len(self._at_end) < len(self.positions):
            record = self.poll(0.5)
            if record or seen < len(self._at_end):
                if record:
                    yield record
                progress, seen = time.monotonic(), len(self._at_end)
            elif time.monotonic() - progress > _STALL_SECONDS:
                raise MendgateError(f"Kafka at {self._bootstrap} has stopped answering.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._consumer.close()


def offsets_since(cluster: Cluster, topics: Iterable[str], moment: float) -> dict[Partition, int]:
    """Where a Tail starts so as to miss nothing that is written from this moment on."""
    topics = list(topics)
    cluster.require(topics)
    metadata = cluster.metadata()
    if is_embedded(metadata):  # It has no offsets by time.
        return {}
    names = [cluster.names[topic] for topic in topics]
    partitions = [(name, number) for name in names for number in metadata.topics[name].partitions]

    def offsets(spec: OffsetSpec) -> dict[Partition, int]:
        asked = cluster.admin.list_offsets(
            {TopicPartition(*partition): spec for partition in partitions},
            isolation_level=IsolationLevel.READ_COMMITTED,
            request_timeout=REQUEST_SECONDS,
        )
        return {(p.topic, p.partition): future.result().offset for p, future in asked.items()}

    try:
        # The ends come first, or a record that arrives between the two questions would be missed.
        ends = offsets(OffsetSpec.latest())
        firsts = offsets(OffsetSpec.for_timestamp(max(int(moment * 1000), 0)))
    except KafkaException as error:
        raise MendgateError(f"Cannot read the topics' offsets: {error.args[0].str()}") from None
    return ends | {partition: offset for partition, offset in firsts.items() if offset >= 0}
