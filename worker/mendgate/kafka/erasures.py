"""Follow the erasures on `repair-state`."""

import threading
from contextlib import closing, suppress

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.reading import Tail
from mendgate.records.erasure import Erased
from mendgate.records.topology import STATE


class Erasures:
    """It needs no thread, as librdkafka fetches in the background. Any thread may ask."""

    def __init__(self, cluster: Cluster) -> None:
        """Reads all that there are. Raises MendgateError."""
        self._tail, self._lock, self.erased = Tail(cluster, [STATE]), threading.Lock(), Erased()
        try:
            for record in self._tail.to_end():
                self.erased.take(record)
        except BaseException:
            self.close()
            raise

    def latest(self) -> Erased:
        """It never waits. An outage only delays what it learns."""
        with self._lock, suppress(MendgateError):
            for record in self._tail.in_hand():
                self.erased.take(record)
        return self.erased

    def close(self) -> None:
        with self._lock:
            self._tail.close()


def erased_now(cluster: Cluster) -> Erased:
    with closing(Erasures(cluster)) as erasures:
        return erasures.erased
