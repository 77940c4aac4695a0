"""Write one record, and return only once Kafka has it."""

from typing import Any

from confluent_kafka import KafkaError, KafkaException

from mendgate.errors import UnavailableError
from mendgate.kafka.cluster import Cluster
from mendgate.records.envelope import Outgoing
from mendgate.waiting import PerProcess

_POLL_SECONDS = 0.002
"""Short, since another thread's poll may be the one that brings this thread's answer."""
_UNSURE = (KafkaError._MSG_TIMED_OUT, KafkaError.REQUEST_TIMED_OUT)


class NotConfirmedError(UnavailableError):
    def __init__(self, topic: str, error: KafkaError) -> None:
        cause, self.error = error.str().rstrip("."), error
        doubt = " It may have arrived all the same." if error.code() in _UNSURE else ""
        super().__init__(f'Kafka did not take it for topic "{topic}": {cause}.{doubt}')


class ConfirmedWriter:
    """Any number of threads may write at once, and their records then share a batch."""

    def __init__(self, cluster: Cluster, seconds: float) -> None:
        patience = {"message.timeout.ms": max(int(seconds * 1000), 1), "linger.ms": 0}
        self._names = cluster.names
        self.producer = PerProcess(lambda: cluster.producer(**patience))

    def write(self, record: Outgoing) -> None:
        """Raises NotConfirmedError."""
        producer, topic = self.producer(), self._names[record.topic]
        reports: list[KafkaError | None] = []
        headers: Any = list(record.headers)
        try:
            producer.produce(
                topic,
                record.value,
                record.key,
                record.partition,
                headers=headers,
                on_delivery=lambda error, _: reports.append(error),
            )
            while not reports:
                producer.poll(_POLL_SECONDS)
        except BufferError:
            reports.append(KafkaError(KafkaError._QUEUE_FULL))
        except KafkaException as failure:
            reports.append(failure.args[0])
        if error := reports[-1]:
            if error.fatal() or error.code() == KafkaError._FATAL:
                self.producer.drop()
            raise NotConfirmedError(topic, error)
