"""The one way to decide. Its callers get a decision even if the work on it was ended."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

from mendgate.deciding.tasks import Instead, Item, Packed, Setup, Task, Value, Work, pack, unpack
from mendgate.gate.decide import Catalogue, Decided, Interruption, interrupted
from mendgate.records.envelope import Incoming
from mendgate.records.names import UnusableError
from mendgate.settings import Settings


class Decider:
    """In this process, where only the limits on size bound the work. ChildDecider has a deadline.

    A function that is passed in may run in another process, and more than once. So it is a
    module's own or a partial of one, and has no effect but its value. Each method raises
    UnavailableError or StoppedError where it is no record's fault that there is no answer.
    """

    def __init__(self, settings: Settings, catalogue: Catalogue) -> None:
        self.settings, self.catalogue = settings, catalogue

    def decide(self, record: Incoming) -> Decided:
        return self.decide_some([record], _whole)[0]

    def decide_some(
        self,
        records: Sequence[Incoming],
        show: Callable[[Decided], Value],
        now: float | None = None,
    ) -> list[Value]:
        """What `show` makes of the first records' decisions: those of one time box, and one at
        least. Only that leaves a child, and it is much quicker to send than a decision."""

        def instead(packed: Packed, interruption: Interruption) -> Value:
            policy, at = self.settings.policy, now or time.time()
            return show(interrupted(unpack(packed), interruption, policy=policy, now=at))

        return self._some(partial(Setup.decide, show=show, now=now), [*map(pack, records)], instead)

    def revise(self, decided: Decided, change: Callable[[Decided], Decided]) -> Decided:
        task = partial(Setup.revise, change=change)
        return self._some(task, [decided], Decided.interrupted)[0]

    def run(self, works: Sequence[Work[Value]]) -> list[Value]:
        """Each one's value. Raises UnusableError at the first that raises it, or does not end."""
        values: list[Value] = []
        while rest := [*works[len(values) :]]:
            for value in self._some(Setup.run, rest, _unusable):
                if isinstance(value, UnusableError):
                    raise value
                values.append(value)
        return values

    def close(self) -> None:
        """Nothing is open."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _some(
        self, task: Task[Item, Value], items: list[Item], instead: Instead[Item, Value]
    ) -> list[Value]:
        return task(Setup(self.settings, self.catalogue), items)


def _whole(decided: Decided) -> Decided:
    return decided


def _unusable(_: object, interruption: Interruption) -> UnusableError:
    return UnusableError(interruption.reason, interruption.why)
