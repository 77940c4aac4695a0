"""Measure lag from outside the poll loops, since a paused consumer learns no new end offsets."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from confluent_kafka import IsolationLevel, TopicPartition
from confluent_kafka.admin import OffsetSpec

from mendgate.errors import UnavailableError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.groups import next_offsets
from mendgate.records.topology import group_of
from mendgate.worker.health import Pulse
from mendgate.worker.metrics import Metrics


def measure_lag(cluster: Cluster, pulses: Mapping[str, Pulse], metrics: Metrics) -> None:
    """This also shows whether Kafka answers, which an idle consumer does not."""
    for role, pulse in pulses.items():
        positions = pulse.positions
        wanted = {TopicPartition(*partition): OffsetSpec.latest() for partition in positions}
        level = IsolationLevel.READ_COMMITTED
        ends = wanted and cluster.admin.list_offsets(
            wanted, isolation_level=level, request_timeout=3
        )
        # A partition that was paused as soon as it was assigned has given no offset yet.
        unread = [partition for partition, position in positions.items() if position is None]
        if unread and pulse.connected:
            with suppress(UnavailableError):
                group = group_of(role, cluster.settings.group)
                positions = {**positions, **next_offsets(cluster, group, unread)}
        lag: Counter[str] = Counter(dict.fromkeys(pulse.topics, 0))
        answers = 0
        for partition, future in ends.items():
            if future.exception() is None:
                answers += 1
                position = positions[partition.topic, partition.partition]
                if position is not None:
                    lag[partition.topic] += max(future.result().offset - position, 0)
        pulse.connected = answers > 0 if positions else cluster.answers()
        for topic, offsets in lag.items() if pulse.connected else ():
            metrics.lag.labels(role, topic).set(offsets)
