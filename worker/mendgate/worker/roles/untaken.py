"""The delay role of a worker that lacks a repairer: it also watches `repair-retry`.

That topic is then one more delay, a little shorter than its retention. A repair that another group
has committed past is passed. Any other goes back to the gate, which hands it to a person.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.groups import UNSEEN_GROUPS, furthest, list_groups, offsets_of, sees_all_groups
from mendgate.kafka.reading import Partition
from mendgate.records import topology
from mendgate.records.envelope import Incoming, Position
from mendgate.records.failure import UNTAKEN
from mendgate.records.names import Category, Kind, Route
from mendgate.records.topology import group_of
from mendgate.repairers.due import read_due, returned
from mendgate.waiting import in_thread
from mendgate.worker.roles.base import Finished, Job
from mendgate.worker.roles.delay import DelayRole
from mendgate.worker.roles.repairer import NAMES, kind_of

_DAY = 86_400
_ASK_SECONDS = 10
_FRESH_SECONDS = 30


def longest_wait(cluster: Cluster) -> float:
    """The seconds that a repair may wait to be taken. What is left outlasts a weekend."""
    config = cluster.configs([Route.REPAIR_RETRY])[Route.REPAIR_RETRY]
    kept = int(config.get("retention.ms", topology.OUTCOME_DAYS * _DAY * 1000)) / 1000
    return math.inf if kept < 0 else max(kept - 2 * _DAY, kept / 2)


@dataclass(frozen=True, slots=True)
class _Takers:
    """The other groups that read `repair-retry`, as Kafka showed them at one time."""

    time: float
    offsets: dict[Kind, dict[Partition, int]]
    served: set[Kind]
    """A built-in repairer runs elsewhere, and would still make the attempt."""


class WatchingDelayRole(DelayRole):
    reads = (*DelayRole.reads, Route.REPAIR_RETRY)
    writes = (*DelayRole.writes, topology.REPAIR)
    longest_job = math.inf

    def __init__(
        self,
        cluster: Cluster,
        kinds: list[Kind],
        limits: dict[str, int],
        on_release: Callable[[], None],
    ) -> None:
        super().__init__(cluster.settings.topics.default, on_release)
        self._cluster, self._kinds, self._limits = cluster, kinds, limits
        self._topic, self._wait = cluster.names[Route.REPAIR_RETRY], 0.0
        self._takers, self._oldest = _Takers(0, {}, set()), math.inf
        self._asking: Future[None] | None = None
        self._next_ask, self._is_due, self._trouble = 0.0, False, ""

    def passes_over(self, record: Incoming) -> bool:
        return self._is_watched(record) and kind_of(record) not in self._kinds

    def taken_by_others(self, partition: Partition) -> int:
        if partition[0] != self._topic:
            return 0
        return min(each.get(partition, 0) for each in self._find_takers().offsets.values())

    def work(self, seconds: float) -> bool:
        """Kafka is asked from another thread, so that no delayed repair waits for the answer."""
        if self._asking and self._asking.done():
            self._asking = self._asking.result()
            self._next_ask = time.monotonic() + min(max(self._wait / 10, 1), _ASK_SECONDS)
        oldest, self._oldest = self._oldest, math.inf
        self._is_due = oldest + self._wait <= time.time()
        if not self._asking and oldest < math.inf and time.monotonic() > self._next_ask:
            self._asking = in_thread(lambda: self._ask(oldest))
        return False

    def finish(self, job: Job) -> Finished | None:
        record, takers, at = job.record, self._takers, job.record.place
        if not self._is_watched(record):
            return super().finish(job)
        taken = takers.offsets.get(kind := kind_of(record), {})
        if kind not in self._kinds or at.offset < taken.get((at.topic, at.partition), 0):
            return Finished(())
        if takers.time < max(record.timestamp + self._wait, time.time() - _FRESH_SECONDS):
            self._oldest = min(self._oldest, record.timestamp)
            return None
        if kind in takers.served:
            return Finished(())
        entry = {
            "error_type": UNTAKEN,
            "error_message": "Not tried: no repairer took it before it was about to expire.",
            "category": Category.TRANSIENT,
            "effect": "unknown" if taken else "none",  # A reader may have died before its commit.
        }
        limit = self._limits[topology.REPAIR]
        return Finished([returned(record, read_due(record.value), entry, limit)])

    @property
    def paused(self) -> str | None:
        return (self._is_due and self._trouble) or None

    @property
    def busy(self) -> bool:
        return self._is_due and not self._trouble

    def _is_watched(self, record: Incoming) -> bool:
        return isinstance(record.position, Position) and record.position.topic == self._topic

    def _ask(self, oldest: float) -> None:
        """It looks early too, since Kafka forgets an idle group's offsets before a wait is over."""
        try:
            self._wait, now = longest_wait(self._cluster), time.time()
            is_due = oldest + self._wait <= now
            if is_due and not sees_all_groups(self._cluster):
                raise MendgateError(UNSEEN_GROUPS)
            if is_due or max(oldest, self._takers.time) + min(self._wait / 4, _DAY) < now:
                self._takers = self._find_takers()
            self._trouble = ""
        except MendgateError as error:
            self._trouble = str(error)

    def _find_takers(self) -> _Takers:
        cluster, now = self._cluster, time.time()
        groups = list_groups(cluster)
        groups.pop(group_of(self.name, cluster.settings.group), None)
        found = offsets_of(cluster, groups, [self._topic])
        built_in = {g: k for g in found for k in Kind if g.endswith(group_of(NAMES[k], ""))}
        offsets = {
            kind: furthest(at for g, at in found.items() if built_in.get(g, kind) == kind)
            for kind in self._kinds
        }
        return _Takers(now, offsets, {kind for g, kind in built_in.items() if groups[g]})
