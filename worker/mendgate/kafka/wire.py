"""Between confluent-kafka's messages and the core's plain records."""

import operator
from collections.abc import Iterable
from typing import Any, cast

from confluent_kafka import KafkaError, KafkaException, Message

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.records.envelope import Incoming, Position, Writable


def incoming(message: Any) -> Incoming:
    position = Position(message.topic(), message.partition(), message.offset())
    headers, defect = (), None
    try:
        # It can return with an exception set. Python stops checking a direct call for that once
        # the line has run often, and the exception would then surface somewhere else.
        headers = operator.call(message.headers) or ()
    except (UnicodeDecodeError, SystemError):
        defect = f"A header's name is not UTF-8, so the headers stay behind at {position}."
    seconds = message.timestamp()[1] / 1000
    return Incoming(message.value(), headers, message.key(), position, seconds, defect)


class Writer:
    """A producer that remembers the first record that Kafka did not take."""

    def __init__(self, cluster: Cluster, **properties: Any) -> None:
        self._names = cluster.names
        self.rejected: tuple[str, KafkaError] | None = None
        reports = {"on_delivery": self._report, "delivery.report.only.error": True}
        self.producer = cluster.producer(**reports, **properties)

    def write(self, records: Iterable[Writable]) -> None:
        """Each record gets a fresh timestamp, so that retention counts from now."""
        names, produce = self._names, cast(Any, self.producer.produce)
        for topic, value, headers, key, partition in records:
            while True:
                try:
                    produce(names[topic], value, key, partition, headers=[*headers])
                    break
                except BufferError:
                    self.producer.poll(0.05)
                except KafkaException as error:
                    self.rejected = self.rejected or (names[topic], error.args[0])
                    raise

    def flush(self) -> None:
        """Wait until all is written. Raises MendgateError if something was not."""
        self.producer.flush()
        if self.rejected:
            raise MendgateError(self.rejection)

    @property
    def rejection(self) -> str | None:
        if self.rejected is None:
            return None
        topic, error = self.rejected
        return f'Kafka did not take a record for topic "{topic}": {error.str().rstrip(".")}.'

    def _report(self, error: KafkaError | None, message: Message) -> None:
        purged = (KafkaError._PURGE_QUEUE, KafkaError._PURGE_INFLIGHT)
        if error and error.code() not in purged:
            self.rejected = self.rejected or (message.topic() or "", error)


def within(limit: int) -> dict[str, Any]:
    """A topic's limit applies to a whole batch, and librdkafka does not split a rejected one."""
    return {"batch.size": max(min(limit // 2, 500_000), 1)}
