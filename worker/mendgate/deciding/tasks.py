"""What a task is given to work with, in the child process or outside one."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import sub
from typing import Any, TypeVar

from mendgate.errors import UnavailableError
from mendgate.gate.decide import Catalogue, Decided, prepare, run_gate
from mendgate.records.envelope import Incoming
from mendgate.settings import Settings

Item = TypeVar("Item")
Value = TypeVar("Value")

_GATE_SECONDS = 0.1
_READING_SECONDS = _GATE_SECONDS / 10
"""Reading is about a tenth of the work. What is read and then misses the gate is read again."""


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
        """As many of the records as fit the time box, or come before an outage.

        Stage by stage, since each stage's code then stays in the processor's caches.
        """
        policy, catalogue = self.settings.policy, self.catalogue
        prepared, reading = self._boxed(
            lambda record: prepare(record, policy, catalogue, time.time()),
            records,
            _READING_SECONDS,
        )
        decisions, ruling = self._boxed(run_gate, prepared, _GATE_SECONDS)
        for decided, first, second in zip(decisions, reading, ruling, strict=False):
            decided.seconds = first + second
        return decisions

    def each(self, items: Sequence[Item]) -> Iterator[Item]:
        """For each stage of a task, with the items in the same order."""
        for self.place[0], item in enumerate(items):
            yield item

    def _boxed(
        self, stage: Callable[[Item], Value], items: Sequence[Item], seconds: float
    ) -> tuple[list[Value], list[float]]:
        """The first items' values, and the seconds that each took."""
        values: list[Value] = []
        times = [now := time.monotonic()]
        end = now + seconds
        try:
            for item in self.each(items):
                values.append(stage(item))
                times.append(now := time.monotonic())
                if now > end:
                    break
        except UnavailableError:
            if not values:
                raise
        return values, [*map(sub, times[1:], times)]
