"""Measure lag from outside the poll loops, since a paused consumer learns no new end offsets."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from confluent_kafka import IsolationLevel, TopicPartition
from confluent_kafka.admin import OffsetSpec

from mendgate.errors import UnavailableError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.groups import next_offsets
from mendgate.kafka.reading import Partition
from mendgate.records.topology import group_of
from mendgate.worker.health import Pulse
from mendgate.worker.metrics import Metrics


def measure_lag(cluster: Cluster, pulses: Mapping[str, Pulse], metrics: Metrics) -> None:
    """This also shows whether Kafka answers, which an idle consumer does not."""
    for role, pulse in pulses.items():
        positions = pulse.positions
        ends = _ends(cluster, positions) if positions else {}
        pulse.connected = bool(ends) if positions else cluster.answers()
        if not pulse.connected:
            continue
        # A partition that was paused as soon as it was assigned has given no offset yet.
        if unread := [partition for partition in ends if positions[partition] is None]:
            with suppress(UnavailableError):
                group = group_of(role, cluster.settings.group)
                positions = {**positions, **next_offsets(cluster, group, unread)}
        left = {p: max(end - at, 0) for p, end in ends.items() if (at := positions[p]) is not None}
        for topic in pulse.topics:
            metrics.lag.labels(role, topic).set(sum(n for p, n in left.items() if p[0] == topic))


def _ends(cluster: Cluster, partitions: Iterable[Partition]) -> dict[Partition, int]:
    """Of those whose leaders answer. A timeout shows only as a negative offset."""
    wanted = {TopicPartition(*partition): OffsetSpec.latest() for partition in partitions}
    level = IsolationLevel.READ_COMMITTED
    asked = cluster.admin.list_offsets(wanted, isolation_level=level, request_timeout=3)
    ends = {p: answer.result().offset for p, answer in asked.items() if not answer.exception()}
    return {(p.topic, p.partition): end for p, end in ends.items() if end >= 0}
