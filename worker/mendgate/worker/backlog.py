"""The jobs that are read but not committed, in order within each partition."""

from collections import deque
from dataclasses import dataclass, field

from mendgate.kafka.reading import Partition
from mendgate.worker.roles.base import Finished, Job

_BYTES_PER_WEIGHT = 8192


@dataclass(slots=True)
class Lane:
    jobs: deque[tuple[int, int, Job]] = field(default_factory=deque)
    """Offset, weight and job."""
    weight: int = 0
    read_to: int | None = None
    at_end: bool = False
    started: bool = False
    """Its first record has been held against the group's offset."""

    @property
    def next_offset(self) -> int | None:
        return self.jobs[0][0] if self.jobs else self.read_to


@dataclass(slots=True)
class Batch:
    outcomes: list[Finished] = field(default_factory=list)
    offsets: dict[Partition, int] = field(default_factory=dict)


class Backlog:
    """A record weighs 1, and 1 more for each 8 KiB, so a bound on weight also bounds memory."""

    def __init__(self) -> None:
        self.lanes: dict[Partition, Lane] = {}
        self.weight = 0

    def add(self, partition: Partition, offset: int, size: int, job: Job) -> int:
        lane, weight = self.lanes[partition], 1 + size // _BYTES_PER_WEIGHT
        lane.jobs.append((offset, weight, job))
        lane.read_to, lane.at_end = offset + 1, False
        lane.weight += weight
        self.weight += weight
        return weight

    def finished(self, most: int) -> Batch:
        """The finished jobs at the head of each lane. They stay until `settle`."""
        batch = Batch()
        for partition, lane in self.lanes.items():
            for offset, weight, job in lane.jobs:
                if most <= 0 or (outcome := job.outcome()) is None:
                    break
                batch.outcomes.append(outcome)
                batch.offsets[partition] = offset + 1
                most -= weight
        return batch

    def settle(self, batch: Batch) -> None:
        for partition, end in batch.offsets.items():
            lane = self.lanes[partition]
            while lane.jobs and lane.jobs[0][0] < end:
                weight = lane.jobs.popleft()[1]
                lane.weight -= weight
                self.weight -= weight

    def drop(self, partition: Partition) -> None:
        if lane := self.lanes.pop(partition, None):
            self.weight -= lane.weight
            for _, _, job in lane.jobs:
                job.cancel()
