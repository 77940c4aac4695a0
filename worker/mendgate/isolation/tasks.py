"""What a task is given to work with, in the child process or outside one."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from mendgate.errors import UnavailableError
from mendgate.gate.decide import Catalogue, Decided, decide
from mendgate.records.envelope import Incoming
from mendgate.settings import Settings

Item = TypeVar("Item")
Value = TypeVar("Value")

_BOX_SECONDS = 0.05


@dataclass(slots=True)
class Setup:
    """A task is a module's own function that takes this and a list, and returns a list.

    It gives a value for each of the list's first items, and for one at least. It has no effect but
    those values, since it may be ended anywhere, and run again.
    """

    settings: Settings
    catalogue: Catalogue
    place: Any = field(default_factory=lambda: [0])
    """Where the parent sees which item is in hand."""

    def decide(self, records: Sequence[Incoming]) -> list[Decided]:
        """As many of the records as fit the time box, or come before an outage."""
        policy, catalogue, decisions = self.settings.policy, self.catalogue, []
        first = began = time.monotonic()
        try:
            for record in self.each(records):
                decided = decide(record, policy=policy, catalogue=catalogue, now=time.time())
                decisions.append(decided)
                ended = time.monotonic()
                decided.seconds, began = ended - began, ended
                if ended - first > _BOX_SECONDS:
                    break
        except UnavailableError:
            if not decisions:
                raise
        return decisions

    def each(self, items: Sequence[Item]) -> Iterator[Item]:
        """For each stage of a task, with the items in the same order."""
        for self.place[0], item in enumerate(items):
            yield item
