"""Append to `repair-claims`, and read it. No transaction or consumer group is involved."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Message, TopicPartition

from mendgate.errors import UnavailableError
from mendgate.kafka.cluster import REQUEST_SECONDS, Cluster, is_embedded
from mendgate.kafka.confirmed import ConfirmedWriter, NotConfirmedError
from mendgate.kafka.offsets import incarnations, offsets
from mendgate.kafka.reading import next_message
from mendgate.records.claims import PARTITION, ClaimsRecord, read_claims_record
from mendgate.records.envelope import Outgoing
from mendgate.records.topology import CLAIMS
from mendgate.values.exact import dumps

_WRITE_SECONDS = 20
_STALL_SECONDS = 30
_BATCH = 2000
_ONE_FETCH = {
    "queued.min.messages": 1,
    "max.partition.fetch.bytes": 256 << 10,
    "fetch.wait.max.ms": 10,
}
_TIMED_OUT = KafkaError(KafkaError._TIMED_OUT)
_GONE = (KafkaError.UNKNOWN_TOPIC_OR_PART, KafkaError._UNKNOWN_TOPIC, KafkaError._UNKNOWN_PARTITION)
_HARMLESS = (KafkaError._PARTITION_EOF, KafkaError.GROUP_AUTHORIZATION_FAILED)  # `next_message`
_KEPT_BYTES = 2 << 20


class Batch(NamedTuple):
    messages: list[Message]
    at_end: bool
    trouble: UnavailableError | None


class ClaimTopic:
    """For any number of threads at once. Each method may raise UnavailableError."""

    def __init__(self, cluster: Cluster, patience: float = math.inf, topic: str = CLAIMS) -> None:
        self.name, self._cluster, self._default = cluster.names[topic], cluster, topic
        self._writer = ConfirmedWriter(cluster, min(patience, _WRITE_SECONDS))
        self._writer.producer()  # It connects while the topic is read.
        self._fetcher: Consumer | None = None
        self._fetching = threading.Lock()
        self._fetched: dict[int, bytes] = {}
        """The latest fetches by offset, since a replay asks for their neighbours next."""

    def append(self, failure: str | None, record: ClaimsRecord) -> None:
        """Returns once Kafka has it. After UnavailableError it may have arrived, or may yet."""
        key = None if failure is None else failure.encode()
        try:
            self._writer.write(Outgoing(self._default, dumps(record), (), key, PARTITION))
        except NotConfirmedError as failed:
            raise self._unavailable("write to", failed.error) from None

    def reader(self, start: int = 0, **properties: int) -> Consumer:
        """From that offset on, or from the topic's first record. The caller closes it."""
        consumer = self._cluster.reader(**properties)
        consumer.assign([TopicPartition(self.name, PARTITION, start or OFFSET_BEGINNING)])
        return consumer

    def batch(self, reader: Consumer, seconds: float) -> Batch | None:
        """None if nothing came. `consume` alone would wait all that time for a full batch."""
        if (first := next_message(reader, seconds)) is None:
            return None
        taken = [first, *reader.consume(_BATCH, 0)]
        errors = [error for message in taken if (error := message.error())]
        return Batch(
            [message for message in taken if not message.error()],
            any(error.code() == KafkaError._PARTITION_EOF for error in errors),
            next((self._unavailable("read", e) for e in errors if e.code() not in _HARMLESS), None),
        )

    def scan(
        self, start: int, wanted: Callable[[Message], bool]
    ) -> Iterator[tuple[str, ClaimsRecord, int]]:
        """Each wanted record up to the end, with its key and offset."""
        with closing(self.reader(start)) as reader:
            while True:
                batch = self._sound_batch(reader, _STALL_SECONDS)
                for message in filter(wanted, batch.messages):
                    if record := read_claims_record(message.value()):
                        yield key_of(message), record, message.offset() or 0
                if batch.at_end:
                    return

    def end(self) -> int:
        return offsets(self._cluster, [place := (self.name, PARTITION)], "end")[place]

    def topic_id(self) -> str | None:
        """It is new when the topic is made anew. The embedded broker gives none."""
        if is_embedded(self._cluster.metadata()):
            return None
        return incarnations(self._cluster, [self._default])[self.name][0]

    def oldest(self) -> tuple[int, float]:
        """The offset and the time of the first record."""
        with closing(self.reader(**_ONE_FETCH)) as reader:
            for first in self._sound_batch(reader, REQUEST_SECONDS).messages:
                return first.offset() or 0, first.timestamp()[1] / 1000
        raise self._unavailable("read", KafkaError(KafkaError._PARTITION_EOF))

    def fetch(self, offset: int) -> ClaimsRecord | None:
        """None if there is no such record any more."""
        with self._fetching:
            if offset not in self._fetched:
                if sum(map(len, self._fetched.values())) > _KEPT_BYTES:
                    self._fetched.clear()
                fetcher = self._fetcher = self._fetcher or self._cluster.reader(**_ONE_FETCH)
                fetcher.assign([TopicPartition(self.name, PARTITION, offset)])
                try:
                    fresh = self._sound_batch(fetcher, REQUEST_SECONDS).messages
                finally:
                    fetcher.unassign()
                self._fetched |= {one.offset() or 0: one.value() or b"" for one in fresh}
            return read_claims_record(self._fetched.get(offset))

    def close(self) -> None:
        self._writer.producer.drop()
        with self._fetching:
            if self._fetcher:
                self._fetcher.close()
            self._fetcher = None

    def _sound_batch(self, reader: Consumer, seconds: float) -> Batch:
        if (batch := self.batch(reader, seconds)) is None:
            raise self._unavailable("read", _TIMED_OUT)
        if batch.trouble:
            raise batch.trouble
        return batch

    def _unavailable(self, verb: str, error: KafkaError) -> UnavailableError:
        if error.code() in _GONE:
            return UnavailableError(without_claims(self._cluster))
        return UnavailableError(
            f'Cannot {verb} topic "{self.name}": {error.str().rstrip(".")}. '
            "Check the brokers, and the rights that docs/security.md lists."
        )


def key_of(message: Message) -> str:
    return (message.key() or b"").decode(errors="replace")


def without_claims(cluster: Cluster) -> str:
    return (
        f'Topic "{cluster.names[CLAIMS]}" does not exist, or this user may not see it, so calls '
        f"that are not idempotent wait. Run {cluster.apply_command}, and grant the rights that "
        "docs/security.md lists."
    )
