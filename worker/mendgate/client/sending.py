"""Publish one failure, and return only once Kafka has it."""

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.confirmed import ConfirmedWriter
from mendgate.records.envelope import Outgoing
from mendgate.records.topology import REPAIR
from mendgate.values.exact import dumps, loads


class DeliveryError(MendgateError):
    """Kafka has not confirmed a failure. `line` is its record, as `mendgate submit` reads it."""

    def __init__(self, message: str, line: str = "") -> None:
        super().__init__(message)
        self.line = line


class Sender:
    """Connects on first use. Any number of threads may send at once."""

    def __init__(self, cluster: Cluster, timeout: float = 30) -> None:
        self.cluster, self._writer = cluster, ConfirmedWriter(cluster, timeout)

    def send(self, record: Outgoing) -> None:
        try:
            if self._writer.producer.current is None:
                self.cluster.require([REPAIR])
            self._writer.write(record)
        except MendgateError as error:
            raise _undelivered(record, error) from None

    def close(self) -> None:
        """A send that is under way keeps its producer until it has its answer."""
        self._writer.producer.close()
        self.cluster.close()


def _undelivered(record: Outgoing, error: MendgateError) -> DeliveryError:
    document = loads(record.value or b"")
    document["key"] = _readable(record.key)
    document["headers"] = {name: _readable(value) for name, value in record.headers}
    message = f'Failure "{document["id"]}" is not reported. {error}'
    return DeliveryError(message, dumps(document).decode())


def _readable(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="backslashreplace")
