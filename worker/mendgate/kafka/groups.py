"""A consumer group's offsets, from outside the group."""

from collections.abc import Mapping

from confluent_kafka import (
    ConsumerGroupState,
    ConsumerGroupTopicPartitions,
    KafkaError,
    KafkaException,
    TopicPartition,
)

from mendgate.kafka.cluster import REQUEST_SECONDS, Cluster
from mendgate.kafka.offsets import answered, has_records, offsets
from mendgate.kafka.reading import Partition

_NOT_OURS = (KafkaError.GROUP_AUTHORIZATION_FAILED,)
"""The consumer will meet the same refusal, and says so."""


def topics_without_offsets(cluster: Cluster, group: str, topics: list[str]) -> list[str]:
    """Those that hold records, of which the group has no offset in any partition."""
    with answered(cluster):
        request = [ConsumerGroupTopicPartitions(group)]
        asked = cluster.admin.list_consumer_group_offsets(request, request_timeout=REQUEST_SECONDS)
        if (error := asked[group].exception()) and error.args[0].code() in _NOT_OURS:
            return []
        known = {p.topic for p in asked[group].result().topic_partitions if p.offset >= 0}
    return [topic for topic in topics if topic not in known and has_records(cluster, topic)]


def next_offsets(cluster: Cluster, group: str, partitions: list[Partition]) -> dict[Partition, int]:
    """Where the group will go on in each. Raises UnavailableError."""
    places = [TopicPartition(*partition) for partition in partitions]
    with answered(cluster):
        request = [ConsumerGroupTopicPartitions(group, places)]
        asked = cluster.admin.list_consumer_group_offsets(request, request_timeout=REQUEST_SECONDS)
        known = {(p.topic, p.partition): p.offset for p in asked[group].result().topic_partitions}
    return {p: max(first, known[p]) for p, first in offsets(cluster, partitions, "first").items()}


def count_members(cluster: Cluster, group: str) -> int | None:
    """None if Kafka knows no such group."""
    asked = cluster.admin.describe_consumer_groups([group], request_timeout=REQUEST_SECONDS)
    with answered(cluster):
        error = asked[group].exception()
        if error and error.args[0].code() == KafkaError.GROUP_ID_NOT_FOUND:
            return None
        described = asked[group].result()
    return None if described.state == ConsumerGroupState.DEAD else len(described.members)


def set_offsets(cluster: Cluster, group: str, wanted: Mapping[Partition, int]) -> bool:
    """False if Kafka refuses, as it does while the group has members."""
    places = [TopicPartition(*partition, offset) for partition, offset in wanted.items()]
    request = [ConsumerGroupTopicPartitions(group, places)]
    asked = cluster.admin.alter_consumer_group_offsets(request, request_timeout=REQUEST_SECONDS)
    try:
        return not any(place.error for place in asked[group].result().topic_partitions)
    except KafkaException:
        return False
