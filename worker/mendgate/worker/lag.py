"""Measure lag from outside the poll loops, since a paused consumer learns no new end offsets."""

from collections import Counter
from collections.abc import Mapping

from confluent_kafka import IsolationLevel, TopicPartition
from confluent_kafka.admin import OffsetSpec

from mendgate.kafka.cluster import Cluster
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
