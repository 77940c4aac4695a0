"""Follow `repair-state` for what people have ended: by an erasure, or by settling it."""

import threading
from collections.abc import Iterable
from contextlib import closing, suppress

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.reading import Tail
from mendgate.records.envelope import Incoming
from mendgate.records.erasure import Erased
from mendgate.records.resolution import names_settled
from mendgate.records.topology import STATE


class Erasures:
    """It needs no thread, as librdkafka fetches in the background. Any thread may ask."""

    def __init__(self, cluster: Cluster) -> None:
        """Reads all that there are. Raises MendgateError."""
        self._tail, self._lock, self.erased = Tail(cluster, [STATE]), threading.Lock(), Erased()
        self._settled = set[str]()
        try:
            self._take(self._tail.to_end())
        except BaseException:
            self.close()
            raise

    def latest(self) -> Erased:
        """It never waits. An outage only delays what it learns."""
        with self._lock, suppress(MendgateError):
            self._take(self._tail.in_hand())
        return self.erased

    def is_settled(self, names: list[str]) -> bool:
        """Whether a person has ended a copy of the failure with these names, as of `latest`."""
        return not self._settled.isdisjoint(names)

    def _take(self, records: Iterable[Incoming]) -> None:
        for record in records:
            if not self.erased.take(record):
                self._settled.update(names_settled(record.value))

    def close(self) -> None:
        with self._lock:
            self._tail.close()


def erased_now(cluster: Cluster) -> Erased:
    with closing(Erasures(cluster)) as erasures:
        return erasures.erased
