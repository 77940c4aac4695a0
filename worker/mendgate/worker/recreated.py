"""Notice that a topic was deleted and created again. A consumer would keep its old offsets."""

import math
import time

from confluent_kafka import KafkaError, KafkaException

from mendgate.kafka.cluster import Cluster, is_embedded

_REST_SECONDS = 10


class TopicIds:
    def __init__(self, cluster: Cluster, topics: list[str]) -> None:
        self._cluster, self._topics = cluster, topics
        self._ids: dict[str, str] = {}
        # The embedded broker deletes no topic, and never answers the question.
        self._asked = math.inf if is_embedded(cluster.metadata()) else -math.inf

    def recreated(self, unless_asked_within: float) -> list[str]:
        """The topics whose id has changed since Kafka last told it."""
        if time.monotonic() - self._asked < unless_asked_within:
            return []
        before, rest = dict(self._ids), 0
        for name, answer in self._cluster.describe(self._topics, seconds=0).items():
            try:
                self._ids[name] = str(answer.result().topic_id)
            except KafkaException as error:  # It is gone, or Kafka is. Either shows elsewhere.
                if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                    rest = _REST_SECONDS  # A wait before each commit would slow the role.
        self._asked = time.monotonic() + rest
        return [name for name, known in before.items() if self._ids[name] != known]
