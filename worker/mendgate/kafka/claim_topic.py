"""Append to `repair-claims`, and read it. No transaction or consumer group is involved."""

import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, suppress

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from mendgate.errors import UnavailableError
from mendgate.kafka.cluster import REQUEST_SECONDS, Cluster, is_embedded
from mendgate.kafka.offsets import incarnations, offsets
from mendgate.kafka.reading import next_message
from mendgate.records.claims import PARTITION, ClaimsRecord, read_claims_record
from mendgate.records.topology import CLAIMS
from mendgate.values.exact import dumps

_WRITE_SECONDS = 20
_STALL_SECONDS = 30
_POLL_SECONDS = 0.002
_BATCH = 2000
_ONE_FETCH = {
    "queued.min.messages": 1,
    "max.partition.fetch.bytes": 256 << 10,
    "fetch.wait.max.ms": 10,
}
_TIMED_OUT = KafkaError(KafkaError._TIMED_OUT)
_GONE = (KafkaError.UNKNOWN_TOPIC_OR_PART, KafkaError._UNKNOWN_TOPIC, KafkaError._UNKNOWN_PARTITION)
_KEPT_BYTES = 4 << 20
_BYTES_AROUND_A_VALUE = 150


class ClaimTopic:
    """Any number of threads may append at once, and their records then share a batch."""

    def __init__(self, cluster: Cluster, patience: float = math.inf, topic: str = CLAIMS) -> None:
        self.name, self._cluster, self._default = cluster.names[topic], cluster, topic
        milliseconds = math.ceil(min(patience, _WRITE_SECONDS) * 1000)
        self._properties = {"message.timeout.ms": max(milliseconds, 1), "linger.ms": 0}
        self._producer = cluster.producer(**self._properties)
        self._fetcher: Consumer | None = None
        self._fetching = threading.Lock()
        self._fetched: dict[int, bytes] = {}
        """The latest fetches by offset, since a replay asks for their neighbours next."""

    def append(self, failure: str | None, record: ClaimsRecord) -> None:
        """Returns once Kafka has it. After UnavailableError it may have arrived, or may yet."""
        producer, report = self._producer, Future[KafkaError | None]()
        try:
            self.send(failure, record, report.set_result)
            while not report.done():
                producer.poll(_POLL_SECONDS)
            if error := report.result():
                raise KafkaException(error)
        except KafkaException as failed:
            error = failed.args[0]
            if error.fatal() or error.code() == KafkaError._FATAL:
                self._producer = self._cluster.producer(**self._properties)
            raise self.unavailable("write to", error) from None

    def send(
        self,
        failure: str | None,
        record: ClaimsRecord,
        report: Callable[[KafkaError | None], None] = lambda _: None,
    ) -> None:
        """Without waiting. Raises KafkaException."""
        try:
            self._producer.produce(
                self.name,
                dumps(record),
                failure,
                PARTITION,
                on_delivery=lambda error, _: report(error),
            )
        except BufferError:
            raise KafkaException(KafkaError(KafkaError._QUEUE_FULL)) from None

    def serve_reports(self) -> None:
        with suppress(KafkaException):
            self._producer.poll(0)

    def reader(self, start: int = 0, **properties: int) -> Consumer:
        """From that offset on, or from the topic's first record. The caller closes it."""
        consumer = self._consumer(**properties)
        consumer.assign([TopicPartition(self.name, PARTITION, start or OFFSET_BEGINNING)])
        return consumer

    def scan(
        self, start: int, wanted: Callable[[Message], bool]
    ) -> Iterator[tuple[str, ClaimsRecord, int]]:
        """Each wanted record up to the end, with its key and offset. Raises UnavailableError."""
        with closing(self.reader(start)) as reader:
            while batch := batch_from(reader, _STALL_SECONDS):
                for message in batch:
                    if (message.error() or wanted(message)) and (found := self.record_in(message)):
                        yield key_of(message), found, message.offset() or 0
                    if message.error():
                        return
        raise self.unavailable("read", _TIMED_OUT)

    def end(self) -> int:
        return offsets(self._cluster, [place := (self.name, PARTITION)], "end")[place]

    def topic_id(self) -> str | None:
        """It is new when the topic is made anew. The embedded broker gives none."""
        if is_embedded(self._cluster.metadata()):
            return None
        return incarnations(self._cluster, [self._default])[self.name][0]

    def oldest(self) -> tuple[int, float]:
        """The offset and the time of the first record. Raises UnavailableError."""
        with closing(self.reader(**_ONE_FETCH)) as reader:
            first = next_message(reader, REQUEST_SECONDS)
        if first is None or first.error():
            raise self.unavailable("read", (first and first.error()) or _TIMED_OUT)
        return first.offset() or 0, first.timestamp()[1] / 1000

    def fetch(self, offset: int) -> ClaimsRecord | None:
        """None if there is no such record any more. Raises UnavailableError."""
        with self._fetching:
            if offset not in self._fetched:
                self._fetch_from(offset)
            return read_claims_record(self._fetched.get(offset))

    def _fetch_from(self, offset: int) -> None:
        fetcher = self._fetcher = self._fetcher or self._consumer(**_ONE_FETCH)
        fetcher.assign([TopicPartition(self.name, PARTITION, offset)])
        first, rest = next_message(fetcher, REQUEST_SECONDS), fetcher.consume(1000, 0)
        fetcher.unassign()
        if first is None:
            raise self.unavailable("read", _TIMED_OUT)
        self.record_in(first)
        fresh = {m.offset() or 0: m.value() or b"" for m in (first, *rest) if not m.error()}
        kept, size = {}, 0
        for place, value in [*fresh.items(), *self._fetched.items()]:
            if size < _KEPT_BYTES:
                kept[place], size = value, size + len(value) + _BYTES_AROUND_A_VALUE
        self._fetched = kept

    def record_in(self, message: Message) -> ClaimsRecord | None:
        """None at the end, and for what mendgate did not write. Raises UnavailableError."""
        if (error := message.error()) is None:
            return read_claims_record(message.value())
        if error.code() != KafkaError._PARTITION_EOF:
            raise self.unavailable("read", error)
        return None

    def unavailable(self, verb: str, error: KafkaError) -> UnavailableError:
        if error.code() in _GONE:
            return UnavailableError(without_claims(self._cluster))
        return UnavailableError(
            f'Cannot {verb} topic "{self.name}": {error.str().rstrip(".")}. '
            "Check the brokers, and the rights that docs/security.md lists."
        )

    def close(self) -> None:
        with self._fetching:
            if self._fetcher:
                self._fetcher.close()
            self._fetcher = None

    def _consumer(self, **properties: int) -> Consumer:
        return self._cluster.consumer(f"{self._cluster.settings.group}-reader", **properties)


def batch_from(reader: Consumer, seconds: float) -> list[Message]:
    """`consume` alone would wait all that time for a full batch."""
    first = next_message(reader, seconds)
    rest = [] if first is None else [first, *reader.consume(_BATCH, 0)]
    refused = KafkaError.GROUP_AUTHORIZATION_FAILED  # See `next_message`.
    return [one for one in rest if (error := one.error()) is None or error.code() != refused]


def key_of(message: Message) -> str:
    return (message.key() or b"").decode(errors="replace")


def without_claims(cluster: Cluster) -> str:
    prefix = cluster.settings.topics.prefix
    return (
        f'Topic "{cluster.names[CLAIMS]}" does not exist, or this user may not see it, so calls '
        "that are not idempotent wait. Run mendgate topics apply"
        f"{f' --prefix {prefix}' if prefix else ''}, and grant the rights that "
        "docs/security.md lists."
    )
