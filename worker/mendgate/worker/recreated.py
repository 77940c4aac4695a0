"""Notice that a topic was deleted and created again. A consumer would keep its old offsets."""

import math
import time

from mendgate.errors import UnavailableError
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
        try:
            asked = self._cluster.describe(self._topics, seconds=0)
            # A topic that is gone shows elsewhere, and so does an outage.
            self._ids |= {
                n: str(a.result().topic_id) for n, a in asked.items() if not a.exception()
            }
        except UnavailableError:
            rest = _REST_SECONDS  # A wait before each commit would slow the role.
        self._asked = time.monotonic() + rest
        return [name for name, known in before.items() if self._ids[name] != known]
