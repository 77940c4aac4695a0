"""The tasks of a decider, and what they work with, in the child process or outside one."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import sub
from typing import Any, TypeAlias, TypeVar

from mendgate.errors import UnavailableError
from mendgate.gate.decide import Catalogue, Decided, Interruption, prepare, run_gate
from mendgate.records.envelope import Incoming, Position
from mendgate.records.names import UnusableError
from mendgate.settings import Settings

Item = TypeVar("Item")
Value = TypeVar("Value")

Work: TypeAlias = Callable[[Catalogue], Value]
Task: TypeAlias = Callable[["Setup", list[Item]], list[Value]]
"""It gives a value for each of the first items, and for one at least."""
Instead: TypeAlias = Callable[[Item, Interruption], Value]
"""The value of an item on which the work was ended."""
Packed: TypeAlias = tuple[Any, ...]
"""Plain tuples pickle several times faster than objects do."""

_GATE_SECONDS = 0.1
_READING_SECONDS = _GATE_SECONDS / 10
"""Reading is about a tenth of the work. What is read and then misses the gate is read again."""


def pack(record: Incoming) -> Packed:
    at = record.position
    place = at if isinstance(at, str) else (at.topic, at.partition, at.offset)
    return record.value, record.headers, record.key, place, record.timestamp, record.defect


def unpack(packed: Packed) -> Incoming:
    value, headers, key, place, timestamp, defect = packed
    position = place if isinstance(place, str) else Position(*place)
    return Incoming(value, headers, key, position, timestamp, defect)


@dataclass(slots=True)
class Setup:
    settings: Settings
    catalogue: Catalogue
    place: Any = field(default_factory=lambda: [0])
    """Where the parent sees which item is in hand."""

    def decide(
        self, records: list[Packed], show: Callable[[Decided], Value], now: float | None
    ) -> list[Value]:
        """As many of the records as fit the time box, or come before an outage.

        Stage by stage, since each stage's code then stays in the processor's caches.
        """
        policy, catalogue = self.settings.policy, self.catalogue
        prepared, reading = self._boxed(
            lambda record: prepare(unpack(record), policy, catalogue, now or time.time()),
            records,
            _READING_SECONDS,
        )
        decisions, ruling = self._boxed(run_gate, prepared, _GATE_SECONDS)
        for decided, first, second in zip(decisions, reading, ruling, strict=False):
            decided.seconds = first + second
        return [*map(show, self._each(decisions))]

    def revise(
        self, decisions: list[Decided], change: Callable[[Decided], Decided]
    ) -> list[Decided]:
        return [*map(change, self._each(decisions))]

    def run(self, works: list[Work[Value]]) -> list[Value | UnusableError]:
        values: list[Value | UnusableError] = []
        try:
            values.extend(work(self.catalogue) for work in self._each(works))
        except UnusableError as error:
            values.append(error)
        return values

    def _each(self, items: Sequence[Item]) -> Iterator[Item]:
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
            for item in self._each(items):
                values.append(stage(item))
                times.append(now := time.monotonic())
                if now > end:
                    break
        except UnavailableError:
            if not values:
                raise
        return values, [*map(sub, times[1:], times)]
