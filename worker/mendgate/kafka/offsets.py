"""What Kafka says of its topics now: which they are, and where their partitions begin and end."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from confluent_kafka import IsolationLevel, KafkaException, TopicCollection, TopicPartition
from confluent_kafka.admin import OffsetSpec

from mendgate.errors import UnavailableError
from mendgate.kafka.cluster import REQUEST_SECONDS, Cluster
from mendgate.kafka.reading import Partition


def offsets(
    cluster: Cluster, partitions: Iterable[Partition], which: Literal["first", "stable", "end"]
) -> dict[Partition, int]:
    """`stable` is the end as far as transactions have finished. `end` counts open ones too."""
    spec = OffsetSpec.earliest() if which == "first" else OffsetSpec.latest()
    level = IsolationLevel.READ_COMMITTED if which == "stable" else IsolationLevel.READ_UNCOMMITTED
    with answered(cluster):
        asked = cluster.admin.list_offsets(
            {TopicPartition(*partition): spec for partition in partitions},
            isolation_level=level,
            request_timeout=REQUEST_SECONDS,
        )
        return {(p.topic, p.partition): future.result().offset for p, future in asked.items()}


def incarnations(cluster: Cluster, topics: Iterable[str]) -> dict[str, tuple[str, int]]:
    """Each topic's id, which is new when the topic is made anew, and its number of partitions."""
    names = TopicCollection([cluster.names[topic] for topic in topics])
    with answered(cluster):
        asked = cluster.admin.describe_topics(names, request_timeout=REQUEST_SECONDS)
        found = {name: future.result() for name, future in asked.items()}
    return {name: (str(topic.topic_id), len(topic.partitions)) for name, topic in found.items()}


@contextmanager
def answered(cluster: Cluster) -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        cause = error.args[0].str().rstrip(".")
        raise UnavailableError(
            f"Kafka at {cluster.settings.bootstrap} did not answer as it should: {cause}. "
            "Check the set-up with: mendgate doctor"
        ) from None
