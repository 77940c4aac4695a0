"""What Kafka says of its topics now: which they are, and where their partitions begin and end."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from confluent_kafka import (
    OFFSET_INVALID,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicPartition,
)
from confluent_kafka.admin import AclOperation, OffsetSpec

from mendgate.errors import UnavailableError
from mendgate.kafka.cluster import REQUEST_SECONDS, Cluster, is_embedded
from mendgate.kafka.patience import patiently
from mendgate.kafka.reading import Partition

_BETWEEN_LEADERS = (
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.UNKNOWN_LEADER_EPOCH,
    KafkaError.FENCED_LEADER_EPOCH,
    KafkaError.OFFSET_NOT_AVAILABLE,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
)
_UNSEEN = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.UNKNOWN_TOPIC_OR_PART)


def offsets(
    cluster: Cluster, partitions: Iterable[Partition], which: Literal["first", "stable", "end"]
) -> dict[Partition, int]:
    """`stable` is the end as far as transactions have finished. `end` counts open ones too."""
    spec = OffsetSpec.earliest() if which == "first" else OffsetSpec.latest()
    level = IsolationLevel.READ_COMMITTED if which == "stable" else IsolationLevel.READ_UNCOMMITTED
    return _ask(cluster, list(partitions), spec, level)


def offsets_since(cluster: Cluster, topics: Iterable[str], moment: float) -> dict[Partition, int]:
    """Where a Tail starts so as to miss nothing that is written from this moment on."""
    topics = list(topics)
    cluster.require(topics)
    if is_embedded(cluster.metadata()):  # It has no offsets by time.
        return {}
    partitions = partitions_of(cluster, [cluster.names[topic] for topic in topics])
    # The ends come first, or a record that arrives between the two questions would be missed.
    ends = offsets(cluster, partitions, "stable")
    spec = OffsetSpec.for_timestamp(max(int(moment * 1000), 0))
    firsts = _ask(cluster, partitions, spec, IsolationLevel.READ_COMMITTED)
    return ends | {partition: offset for partition, offset in firsts.items() if offset >= 0}


def partitions_of(cluster: Cluster, names: Iterable[str]) -> list[Partition]:
    """The topics go by their names on the cluster. Raises UnavailableError."""
    known = cluster.metadata().topics
    try:
        return [(name, number) for name in names for number in known[name].partitions]
    except KeyError as gone:
        raise UnavailableError(
            f'Topic "{gone.args[0]}" is gone. Check the set-up with: mendgate doctor'
        ) from None


def has_records(cluster: Cluster, name: str) -> bool:
    partitions = partitions_of(cluster, [name])
    return offsets(cluster, partitions, "first") != offsets(cluster, partitions, "stable")


def may_read(cluster: Cluster, topic: str) -> bool:
    name = cluster.names[topic]
    asked = cluster.describe([name], include_authorized_operations=True)
    with answered(cluster):
        if (error := asked[name].exception()) and error.args[0].code() in _UNSEEN:
            return False
        allowed = asked[name].result().authorized_operations
    return allowed is None or AclOperation.READ in allowed


def incarnations(cluster: Cluster, topics: Iterable[str]) -> dict[str, tuple[str, int]]:
    """Each topic's id, which is new when the topic is made anew, and its number of partitions."""
    with answered(cluster):
        asked = cluster.describe(cluster.names[topic] for topic in topics)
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


def _ask(
    cluster: Cluster, partitions: list[Partition], spec: OffsetSpec, level: IsolationLevel
) -> dict[Partition, int]:
    """A partition has no leader for a moment when it is new, or its broker has just gone."""

    def once() -> dict[Partition, int]:
        asked = cluster.admin.list_offsets(
            {TopicPartition(*partition): spec for partition in partitions},
            isolation_level=level,
            request_timeout=REQUEST_SECONDS,
        )
        found = {(p.topic, p.partition): future.result().offset for p, future in asked.items()}
        if OFFSET_INVALID in found.values():  # librdkafka gives this, and no error, on a timeout.
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
        return found

    with answered(cluster):
        return patiently(once, REQUEST_SECONDS, lambda e: e.args[0].code() in _BETWEEN_LEADERS)
