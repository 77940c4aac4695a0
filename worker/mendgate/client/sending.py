"""Publish one failure, and return only once Kafka has it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.records.envelope import Outgoing
from mendgate.records.topology import REPAIR
from mendgate.values.exact import dumps, loads

_POLL_SECONDS = 0.002
"""Short, since another thread's poll may be the one that brings this thread's answer."""
_GRACE_SECONDS = 5
_UNSURE = (KafkaError._MSG_TIMED_OUT, KafkaError.REQUEST_TIMED_OUT)


class DeliveryError(MendgateError):
    """Kafka has not confirmed a failure. `line` is its record, as `mendgate submit` reads it."""

    def __init__(self, message: str, line: str = "") -> None:
        super().__init__(message)
        self.line = line


class Sender:
    """Connects on first use. Any number of threads may send at once."""

    def __init__(self, cluster: Cluster, timeout: float) -> None:
        self._cluster, self._timeout = cluster, timeout
        self._producer: Producer | None = None
        self._lock = threading.Lock()

    def send(self, record: Outgoing) -> None:
        with _as_delivery_error(record):
            error = self._deliver(self._connected(), record)
            if error is None:
                return
            if error.fatal() or error.code() == KafkaError._FATAL:
                self._producer = None
            topic, cause = self._cluster.names[REPAIR], error.str().rstrip(".")
            doubt = " It may have arrived all the same." if error.code() in _UNSURE else ""
            raise MendgateError(f'Kafka did not take it for topic "{topic}": {cause}.{doubt}')

    def close(self) -> None:
        """A send that is under way keeps its producer until it has its answer."""
        self._producer = None

    def _connected(self) -> Producer:
        # Not under the lock, or callers would wait out an outage in turn.
        if self._producer is None:
            self._cluster.require([REPAIR])
        with self._lock:
            if self._producer is None:
                patience = {"message.timeout.ms": max(int(self._timeout * 1000), 1), "linger.ms": 0}
                self._producer = self._cluster.producer(**patience)
            return self._producer

    def _deliver(self, producer: Producer, record: Outgoing) -> KafkaError | None:
        answers: list[KafkaError | None] = []
        headers: Any = list(record.headers)
        try:
            producer.produce(
                self._cluster.names[REPAIR],
                record.value,
                record.key,
                headers=headers,
                on_delivery=lambda error, _: answers.append(error),
            )
            # librdkafka keeps the time limit, unless a fork has left its threads behind.
            deadline = time.monotonic() + self._timeout + _GRACE_SECONDS
            while not answers and time.monotonic() < deadline:
                producer.poll(_POLL_SECONDS)
        except BufferError:
            return KafkaError(KafkaError._QUEUE_FULL)
        except KafkaException as failure:
            return KafkaError(failure.args[0].code(), failure.args[0].str())
        return answers[0] if answers else KafkaError(KafkaError._MSG_TIMED_OUT)


@contextmanager
def _as_delivery_error(record: Outgoing) -> Iterator[None]:
    try:
        yield
    except MendgateError as error:
        document = loads(record.value or b"")
        document["key"] = _readable(record.key)
        document["headers"] = {name: _readable(value) for name, value in record.headers}
        message = f'Failure "{document["id"]}" is not reported. {error}'
        raise DeliveryError(message, dumps(document).decode()) from None


def _readable(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="backslashreplace")
