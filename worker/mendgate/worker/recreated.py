"""Notice that a topic was deleted and created again. A consumer would keep its old offsets."""

import time
from contextlib import suppress

from confluent_kafka import KafkaException, TopicCollection

from mendgate.kafka.cluster import Cluster

_ASK_SECONDS = 2


class TopicIds:
    def __init__(self, cluster: Cluster, topics: list[str]) -> None:
        self._cluster, self._topics = cluster, topics
        self._ids: dict[str, str] = {}
        self._asked = -float("inf")

    def recreated(self, unless_asked_within: float) -> list[str]:
        """The topics whose id has changed since Kafka last told it."""
        if time.monotonic() - self._asked < unless_asked_within:
            return []
        topics, before = TopicCollection(self._topics), dict(self._ids)
        asked = self._cluster.admin.describe_topics(topics, request_timeout=_ASK_SECONDS)
        for name, answer in asked.items():
            with suppress(KafkaException):  # It is gone, or Kafka is. Either shows elsewhere.
                self._ids[name] = str(answer.result().topic_id)
        self._asked = time.monotonic()
        return [name for name, known in before.items() if self._ids[name] != known]
