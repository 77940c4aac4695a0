"""Read records by their positions. The index holds no record whole, so each comes from Kafka."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from mendgate.kafka.cluster import Cluster
from mendgate.kafka.offsets import answered
from mendgate.kafka.reading import Partition, Tail
from mendgate.operations.held import part_of
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Position
from mendgate.waiting import PerProcess

_WORTH_A_JUMP = 2000
_QUICK: dict[str, Any] = {"fetch.wait.max.ms": 10, "max.partition.fetch.bytes": 128 << 10}


class Fetcher:
    """Positions name topics by their default names."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._lock = cluster, threading.Lock()
        self._tail = PerProcess(lambda: Tail(cluster, [], **_QUICK))

    def fetch(self, positions: Iterable[Position]) -> dict[Position, Incoming]:
        """Those that are still there, each with its parts joined, and as it was first written."""
        wanted: dict[Partition, list[int]] = defaultdict(list)
        for position in sorted(set(positions), key=lambda position: -position.offset):
            wanted[self._cluster.names[position.topic], position.partition].append(position.offset)
        with self._lock, answered(self._cluster):
            tail, found = self._tail(), list[Incoming]()
            try:
                while wanted := {p: offsets for p, offsets in wanted.items() if offsets}:
                    found += _near(tail, wanted)
                whole = (_joined(tail, record) for record in found)
                return {self._cluster.default_place(r): headers.before_moving(r) for r in whole}
            finally:
                tail.leave(*tail.positions)

    def close(self) -> None:
        with self._lock:
            if tail := self._tail.drop():
                tail.close()


def _near(tail: Tail, wanted: dict[Partition, list[int]]) -> Iterator[Incoming]:
    """Read each partition as long as what is wanted is near. Takes that from `wanted`."""
    tail.read_from({partition: offsets[-1] for partition, offsets in wanted.items()})
    for record in tail.to_end():
        at = record.place
        offsets = wanted[at.topic, at.partition]
        while offsets and offsets[-1] <= at.offset:
            if offsets.pop() == at.offset:
                yield record
        if not offsets or offsets[-1] - at.offset > _WORTH_A_JUMP:
            tail.leave((at.topic, at.partition))
    for ended in [*tail.positions]:
        wanted[ended].clear()
        tail.leave(ended)


def _joined(tail: Tail, record: Incoming) -> Incoming:
    """A record with a part missing keeps its `mendgate-part` header, which tells so."""
    total, source = part_of(record)[1], headers.last(record.headers, headers.SOURCE)
    if total == 1:
        return record
    parts, at = [record.value or b""], record.place
    tail.leave(*tail.positions)
    tail.read_from({(at.topic, at.partition): at.offset + 1})
    for later in tail.to_end():
        same = headers.last(later.headers, headers.SOURCE) == source
        if same and part_of(later) == (len(parts) + 1, total):
            parts.append(later.value or b"")
        if len(parts) == total:
            whole = headers.replace(record.headers, {headers.PART: None})
            return replace(record, value=b"".join(parts), headers=whole)
    return record
