"""Whatever runs a user's schema does so in the child process, under `decision_timeout`."""

from collections.abc import Callable
from typing import TypeAlias

from mendgate.deciding.child import Child
from mendgate.deciding.tasks import Setup, Value
from mendgate.gate.decide import Catalogue, Interruption
from mendgate.operations.actions.drafts import RefusedError

Work: TypeAlias = Callable[[Catalogue], Value]
"""A module's function, or a partial of one, so that it can be sent to the child."""


def _run(setup: Setup, works: list[Work[Value]]) -> list[Value]:
    return [work(setup.catalogue) for work in setup.each(works)]


def in_time(child: Child, works: list[Work[Value]], refusal: str) -> list[Value]:
    """Raises RefusedError, which begins with `refusal`, at the first that does not end."""
    values: list[Value] = []
    while rest := works[len(values) :]:
        for value in child.some(_run, rest):
            if isinstance(value, Interruption):
                raise RefusedError(f"{refusal} {value.why}")
            values.append(value)
    return values
