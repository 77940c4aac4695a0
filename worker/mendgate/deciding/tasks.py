"""The tasks of a decider, and what they work with, in the child process or outside one."""

import time
from collections import deque
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, TypeAlias, TypeVar

from mendgate.errors import UnavailableError
from mendgate.gate.decide import Catalogue, Decided, Interruption, decide_in_stages
from mendgate.records.envelope import Incoming, Position
from mendgate.records.names import UnusableError
from mendgate.settings import Settings
from mendgate.values.staged import Staged

Item = TypeVar("Item")
Value = TypeVar("Value")

Work: TypeAlias = Callable[[Catalogue], Value]
Task: TypeAlias = Callable[["Setup", list[Item]], list[Value]]
"""It gives a value for each of the first items, and for one at least."""
Instead: TypeAlias = Callable[[Item, Interruption], Value]
"""The value of an item on which the work was ended."""
Packed: TypeAlias = tuple[Any, ...]
"""Plain tuples pickle several times faster than objects do."""

_STAGED_SECONDS = 0.05
_BOX_SECONDS = 0.1
_MOST_AT_ONCE = 128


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
    at_once: int = _MOST_AT_ONCE
    """How many records are begun together. It shrinks while they do not all fit the time box."""

    def decide(
        self, records: list[Packed], show: Callable[[Decided], Value], now: float | None
    ) -> list[Value]:
        """As many of the records as fit the time box, or come before an outage."""
        works = [self._deciding(record, now) for record in records[: self.at_once]]
        done: dict[int, Decided] = {}
        seconds, place, clock = [0.0] * len(works), self.place, time.monotonic
        for index in _turns(len(works), done):
            place[0], began = index, clock()
            try:
                next(works[index])
                seconds[index] += clock() - began
            except StopIteration as end:
                done[index] = end.value
                done[index].seconds = seconds[index] + clock() - began
            except UnavailableError:
                if index == 0:
                    raise
                return self.decide(records[:index], show, now)
        first = [done[index] for index in takewhile(done.__contains__, range(len(works)))]
        all_fitted = len(first) == len(works)
        self.at_once = min(2 * self.at_once, _MOST_AT_ONCE) if all_fitted else len(first)
        return [*map(show, self._each(first))]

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

    def _deciding(self, record: Packed, now: float | None) -> Staged[Decided]:
        policy, at = self.settings.policy, now or time.time()
        return (yield from decide_in_stages(unpack(record), policy, self.catalogue, at))


def _turns(count: int, done: Container[int]) -> Iterator[int]:
    """Whose next stage is run: everyone's in turn, and if that takes long, one record at a time."""
    waiting, index, began = deque(range(count)), 0, time.monotonic()
    while waiting and time.monotonic() < began + _STAGED_SECONDS:
        yield (index := waiting.popleft())
        if index not in done:
            waiting.append(index)
    # The parent's clock runs only while a record is in hand, and this one may be the slow one.
    while waiting and index not in done:
        yield index
    # What is begun and not reached is done again, so the rest gets at least as much time.
    now = time.monotonic()
    end = now + max(_BOX_SECONDS, now - began)
    for index in range(count):
        while index not in done:
            yield index
        if time.monotonic() > end:
            return
