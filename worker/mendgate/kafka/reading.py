"""Read topics outside any group: committed records only, unless it is asked for all."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import TypeAlias

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Message, TopicPartition

from mendgate.errors import MendgateError, UnavailableError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.wire import incoming
from mendgate.records.envelope import Incoming

Partition: TypeAlias = tuple[str, int]

_STALL_SECONDS = 30


def next_message(reader: Consumer, seconds: float) -> Message | None:
    """librdkafka asks for a coordinator even where none is needed, and says once if refused."""
    message = reader.poll(seconds)
    error = message.error() if message is not None else None
    refused = error is not None and error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED
    return reader.poll(seconds) if refused else message


class Tail(AbstractContextManager["Tail"]):
    """Follows topics from their start, or from given offsets."""

    def __init__(
        self,
        cluster: Cluster,
        topics: Iterable[str],
        start: Mapping[Partition, int] | None = None,
        *,
        aborted_too: bool = False,
        **properties: int,
    ) -> None:
        """A topic goes by its default name, and another system's by its own."""
        topics = list(topics)
        cluster.require(topic for topic in topics if topic in cluster.names)
        known = cluster.metadata().topics
        self._bootstrap = cluster.settings.bootstrap
        level = {"isolation.level": "read_uncommitted"} if aborted_too else {}
        self._consumer = cluster.reader(**level, **properties)
        self.positions: dict[Partition, int] = {}
        """The next offset to read in each partition."""
        self._at_end: set[Partition] = set()
        names = [cluster.names.get(topic, topic) for topic in topics]
        partitions = [(name, number) for name in names for number in known[name].partitions]
        self.read_from({p: (start or {}).get(p, OFFSET_BEGINNING) for p in partitions})

    def read_from(self, start: Mapping[Partition, int]) -> None:
        """Read these partitions too, or again."""
        self.positions |= start
        self._at_end -= start.keys()
        self._consumer.assign([TopicPartition(*p, offset) for p, offset in self.positions.items()])

    def leave(self, *partitions: Partition) -> None:
        """Read these no further."""
        for partition in partitions:
            del self.positions[partition]
            self._at_end.discard(partition)
        self._consumer.incremental_unassign([TopicPartition(*p) for p in partitions])

    def poll(self, seconds: float) -> Incoming | None:
        message = next_message(self._consumer, seconds)
        return None if message is None else self._take(message)

    def _take(self, message: Message) -> Incoming | None:
        partition, offset = (message.topic() or "", message.partition() or 0), message.offset() or 0
        if (error := message.error()) and error.code() != KafkaError._PARTITION_EOF:
            raise MendgateError(f"Cannot read {partition[0]}: {error.str()}")
        if partition not in self.positions:  # It was fetched before its partition was left.
            return None
        if error is None:
            self.positions[partition] = offset + 1
            return incoming(message)
        self.positions[partition] = offset
        self._at_end.add(partition)
        return None

    def in_hand(self) -> Iterator[Incoming]:
        """What has been fetched by now."""
        while (message := next_message(self._consumer, 0)) is not None:
            if record := self._take(message):
                yield record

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
                raise UnavailableError(f"Kafka at {self._bootstrap} has stopped answering.")

    def close(self) -> None:
        self._consumer.close()

    def __exit__(self, *_: object) -> None:
        self.close()
