"""librdkafka's mock cluster: the real protocol on loopback, with nothing stored."""

from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka import Producer


@contextmanager
def embedded_broker() -> Iterator[str]:
    """A broker's address, for as long as the block lasts.

    It does not fence, hide aborted records or store transactional offsets, so it shows nothing
    about exactly-once. It drops a partition's oldest records past about 5 MiB.
    """
    host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    broker = next(iter(host.list_topics(timeout=10).brokers.values()))
    try:
        yield f"{broker.host}:{broker.port}"
    finally:
        host.close()
