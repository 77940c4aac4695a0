"""What the poll loop asks of a role.

The loop wraps each record that it polls in a `Job` and calls the role's `start`. It then calls
`finish` on each partition's jobs in order, and commits what that returns. A role never touches
Kafka.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from mendgate.records.envelope import Incoming, Writable


@dataclass(slots=True)
class Finished:
    records: Sequence[Writable]
    committed: Callable[[], None] | None = None
    tally: tuple[Any, ...] | None = None
    """What to count, if the records carry a decision."""
    limits: Mapping[str, int] | None = None
    """The topics' size limits when the records were made to fit them."""
    answered: bool = True
    """False if the model or tool that was called gave no answer."""


@dataclass(slots=True)
class Job:
    """A record that is read and not yet committed."""

    record: Incoming
    offset: int
    weight: int
    call: Future[Finished] | None = None
    """The slow work that `start` handed to a pool, if it did."""
    outcome: Finished | None = None
    """What to commit, once that is settled. `finish` is then asked no more."""
    dropped: bool = False
    aborted: bool = False
    """A commit has failed while it waited."""


class Role(ABC):
    name: str
    reads: Sequence[str]
    writes: Sequence[str]
    reads_foreign: Sequence[str] = ()
    """Other systems' topics, by their names on the cluster."""
    longest_job: float = 0
    """The seconds that one job may rightly take, during which nothing need be committed."""

    def passes_over(self, record: Incoming) -> bool:
        """The record is another role's, which reads the same topic."""
        return False

    def taken_by_others(self, partition: tuple[str, int]) -> int:
        """The offset up to which records that it never read are no loss."""
        return 0

    def missed(self, partition: tuple[str, int], offsets: range) -> None:  # noqa: B027
        """These were deleted before its group had read them."""

    def start(self, job: Job) -> None:  # noqa: B027
        """Begin whatever need not wait for the job's turn."""

    def work(self, seconds: float) -> bool:
        """Wait, for so long at most, for jobs that will be finished in a moment. True if it did."""
        return False

    @abstractmethod
    def finish(self, job: Job) -> Finished | None:
        """What to commit, or None if it is too soon. Asked again if the commit fails."""

    def reconsider(self, job: Job) -> None:
        """A commit has failed, and the topics' size limits have been read again."""
        job.aborted = True

    def drop(self, job: Job) -> None:
        """The record has gone to another worker."""
        job.dropped = True
        if job.call:
            job.call.cancel()

    @abstractmethod
    def has_room(self, in_partition: int, in_all: int) -> bool:
        """Whether to read on in a partition, given the weight of the uncommitted jobs."""

    @property
    def paused(self) -> str | None:
        """Why the role has stopped working, if it has."""
        return None

    @property
    def busy(self) -> bool:
        """Work is under way outside the loop."""
        return False

    @property
    def goes_on(self) -> bool:
        """Work is under way that a pause does not hold up."""
        return False

    def stop(self) -> None:  # noqa: B027
        """Start nothing new."""
