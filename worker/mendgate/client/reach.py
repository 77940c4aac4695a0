"""Which partitions a client reads for its tickets, and from when.

Every hop keeps a failure's key, so its outcome lands in one known partition of each topic.
"""

from collections.abc import Collection

from confluent_kafka import OFFSET_BEGINNING, murmur2

from mendgate.client.outcomes import ENDS, WAITS
from mendgate.client.scan import TOPICS
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.offsets import offsets_since
from mendgate.kafka.reading import Partition, Tail
from mendgate.records.topology import STATE

CLOCK_SKEW = 120
"""Seconds that a worker's clock may be behind this one."""
_USUAL_SKEW = 1


class Reach:
    def __init__(self, cluster: Cluster, tail: Tail) -> None:
        self._cluster, self._tail = cluster, tail
        self.is_wide = False
        cluster.require(TOPICS)
        known = cluster.metadata().topics
        self._sizes = {t: len(known[cluster.names[t]].partitions) for t in TOPICS}

    def include(self, keys: Collection[bytes], began: float) -> None:
        """Resolutions have keys of their own, and are few, so all the recent ones are read."""
        names, sizes = self._cluster.names, self._sizes
        own = {(names[t], murmur2(key, sizes[t])) for t in (*ENDS, *WAITS) for key in keys}
        self._read(own - self._tail.positions.keys(), (*ENDS, *WAITS), began - _USUAL_SKEW)
        state = {(names[STATE], number) for number in range(sizes[STATE])}
        self._read(state - self._tail.positions.keys(), [STATE], began - CLOCK_SKEW)

    def widen(self, began: float) -> None:
        """For a worker whose clock is behind or whose partitioner differs, or new partitions."""
        self.is_wide = True
        known = self._cluster.metadata().topics
        names = [self._cluster.names[topic] for topic in TOPICS]
        every = {(name, number) for name in names for number in known[name].partitions}
        self._read(every, TOPICS, began - CLOCK_SKEW)

    def _read(self, partitions: set[Partition], topics: Collection[str], since: float) -> None:
        if partitions:
            start = offsets_since(self._cluster, topics, since)
            self._tail.read_from({p: start.get(p, OFFSET_BEGINNING) for p in partitions})
