"""The jobs that are read but not committed, in order within each partition."""

from collections import deque
from dataclasses import dataclass, field

from mendgate.kafka.reading import Partition
from mendgate.records.envelope import Incoming
from mendgate.worker.roles.base import Finished, Job, Role

_BYTES_PER_WEIGHT = 8192


@dataclass(slots=True)
class Lane:
    jobs: deque[Job] = field(default_factory=deque)
    weight: int = 0
    read_to: int | None = None
    at_end: bool = False
    started: bool = False
    """Its first record has been compared with the group's committed offset."""

    @property
    def next_offset(self) -> int | None:
        return self.jobs[0].offset if self.jobs else self.read_to


@dataclass(slots=True)
class Batch:
    outcomes: list[Finished] = field(default_factory=list)
    offsets: dict[Partition, int] = field(default_factory=dict)


class Backlog:
    """A record weighs 1, and 1 more for each 8 KiB, so a bound on weight also bounds memory."""

    def __init__(self, role: Role) -> None:
        self._role = role
        self.lanes: dict[Partition, Lane] = {}
        self.weight = 0

    def add(self, partition: Partition, offset: int, size: int, record: Incoming) -> int:
        lane, weight = self.lanes[partition], 1 + size // _BYTES_PER_WEIGHT
        self._role.start(job := Job(record, offset, weight))
        lane.jobs.append(job)
        lane.read_to, lane.at_end = offset + 1, False
        lane.weight += weight
        self.weight += weight
        return weight

    def finished(self, most: int) -> Batch:
        """The finished jobs at the head of each lane. They stay until `settle`."""
        batch = Batch()
        for partition, lane in self.lanes.items():
            for job in lane.jobs:
                if most <= 0 or (outcome := self._role.finish(job)) is None:
                    break
                batch.outcomes.append(outcome)
                batch.offsets[partition] = job.offset + 1
                most -= job.weight
        return batch

    def settle(self, batch: Batch) -> None:
        for partition, end in batch.offsets.items():
            lane = self.lanes[partition]
            while lane.jobs and lane.jobs[0].offset < end:
                weight = lane.jobs.popleft().weight
                lane.weight -= weight
                self.weight -= weight

    def drop(self, partition: Partition) -> None:
        if lane := self.lanes.pop(partition, None):
            self.weight -= lane.weight
            for job in lane.jobs:
                self._role.drop(job)
