"""The jobs that are read but not committed, in order within each partition."""

from collections import deque
from dataclasses import dataclass, field

from mendgate.kafka.reading import Partition
from mendgate.records.envelope import Incoming
from mendgate.worker.erased import ErasureCheck
from mendgate.worker.roles.base import Finished, Job, Role

_BYTES_PER_WEIGHT = 8192
_NO_RECORD = Incoming(None)
"""For offsets that gave none, and for one that is erased. Such a job starts with its outcome.

Committing past transaction markers is what lets a later gap be told from them.
"""


@dataclass(slots=True)
class Lane:
    jobs: deque[Job] = field(default_factory=deque)
    weight: int = 0
    read_to: int | None = None
    at_end: bool = False
    started: bool = False
    """Its first record, or its end, has been compared with the group's committed offset."""

    @property
    def next_offset(self) -> int | None:
        return max(self.jobs[0].offset, 0) if self.jobs else self.read_to


@dataclass(slots=True)
class Batch:
    outcomes: list[Finished] = field(default_factory=list)
    offsets: dict[Partition, int] = field(default_factory=dict)
    size: int = 0
    """The bytes of its records' values."""


class Backlog:
    """A record weighs 1, and 1 more for each 8 KiB, so a bound on weight also bounds memory."""

    def __init__(self, role: Role, check: ErasureCheck | None = None) -> None:
        self._role, self._check = role, check
        self.lanes: dict[Partition, Lane] = {}
        self.weight = 0

    def add(self, partition: Partition, offset: int, size: int, record: Incoming) -> int:
        lane, weight = self.lanes[partition], 1 + size // _BYTES_PER_WEIGHT
        if self._check and (ended := self._check.outcome(record)):
            lane.jobs.append(Job(_NO_RECORD, offset, weight, outcome=ended))
        else:
            self._role.start(job := Job(record, offset, weight))
            lane.jobs.append(job)
        lane.read_to, lane.at_end = offset + 1, False
        lane.weight += weight
        self.weight += weight
        return weight

    def skip(self, partition: Partition, end: int, outcome: Finished) -> None:
        lane = self.lanes[partition]
        lane.jobs.append(Job(_NO_RECORD, end - 1, 0, outcome=outcome))
        lane.read_to = end

    def drop_erased(self) -> None:
        """Take back from the role what has been erased since it was read."""
        if not (self._check and self._check.has_news()):
            return
        for lane in self.lanes.values():
            for place, job in enumerate([*lane.jobs]):
                if job.record is not _NO_RECORD and (ended := self._check.outcome(job.record)):
                    self._role.drop(job)
                    lane.jobs[place] = Job(_NO_RECORD, job.offset, job.weight, outcome=ended)

    def finished(self, most: int, most_bytes: int) -> Batch:
        """The finished jobs at the head of each lane. They stay until `settle`."""
        batch = Batch()
        for partition, lane in self.lanes.items():
            for job in lane.jobs:
                if most <= 0:
                    break
                if not (outcome := job.outcome or self._role.finish(job)):
                    break
                size = batch.size
                for _, value, _, _, _ in outcome.records:
                    size += len(value or b"")
                if size > most_bytes and batch.outcomes:
                    return batch
                batch.outcomes.append(outcome)
                batch.size = size
                batch.offsets[partition] = job.offset + 1
                most -= job.weight
        return batch

    def reconsider(self) -> None:
        for lane in self.lanes.values():
            for job in lane.jobs:
                self._role.reconsider(job)

    def settle(self, offsets: dict[Partition, int]) -> None:
        for partition, end in offsets.items():
            # It goes to the back, so that small batches starve no partition.
            lane = self.lanes[partition] = self.lanes.pop(partition)
            while lane.jobs and lane.jobs[0].offset < end:
                weight = lane.jobs.popleft().weight
                lane.weight -= weight
                self.weight -= weight

    def clear(self) -> None:
        for partition in list(self.lanes):
            self.drop(partition)

    def drop(self, partition: Partition) -> None:
        if lane := self.lanes.pop(partition, None):
            self.weight -= lane.weight
            for job in lane.jobs:
                self._role.drop(job)
