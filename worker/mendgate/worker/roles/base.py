"""What the poll loop asks of a role.

The loop begins a job for each record, and commits the jobs of a partition in order as they finish.
A role never touches Kafka.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mendgate.records.envelope import Incoming, Outgoing


@dataclass(slots=True)
class Finished:
    records: Sequence[Outgoing]
    committed: Callable[[], None] | None = None


class Job(ABC):
    __slots__ = ()

    @abstractmethod
    def outcome(self) -> Finished | None:
        """None until it is finished. Asked again if its commit fails."""

    def cancel(self) -> None:  # noqa: B027
        """The record has gone to another worker."""


class Role(ABC):
    name: str
    reads: Sequence[str]
    writes: Sequence[str]
    reads_foreign: Sequence[str] = ()
    """Other systems' topics, by their names on the cluster."""

    @abstractmethod
    def begin(self, record: Incoming) -> Job: ...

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

    def stop(self) -> None:  # noqa: B027
        """Start nothing new."""
