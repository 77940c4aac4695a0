"""Compare what `check` makes of a dataset's failures with the values that they ended in."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator

from mendgate.cli.terminal import say
from mendgate.records.envelope import Incoming
from mendgate.records.expected import lift_expected
from mendgate.records.names import Route
from mendgate.records.result import Result
from mendgate.values.exact import Json, loads, same
from mendgate.values.paths import ABSENT, differences, place
from mendgate.values.text import count, quote, shorten

_MOST_NAMED = 20
_KNOWN, _OTHER, _HELD = "in the known value", "in another value", "held"
_UNTRIED = "in need of a model, and none is set"
_WITHOUT_VALUE: dict[str, str] = {
    Route.HUMAN_REVIEW: _HELD,
    Route.DEAD_LETTER: _HELD,
    Route.REPAIR_RETRY: _UNTRIED,
}


class KnownValues:
    """`noting` takes the results of the records that `blind` has passed on, in their order."""

    def __init__(self, *, every: bool = False) -> None:
        """With `every`, it also counts the results of any record that are `without_value`."""
        self._every, self.without_value = every, 0
        self._waiting: deque[Json] = deque()
        self._ends = Counter({_KNOWN: 0, _OTHER: 0, _HELD: 0})
        self._others: list[str] = []

    def blind(self, records: Iterable[Incoming]) -> Iterator[Incoming]:
        for given in records:
            record, expected = lift_expected(given)
            self._waiting.append(expected)
            yield record

    def noting(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        for line in lines:
            if (expected := self._waiting.popleft()) is not ABSENT:
                self._note(loads(line), expected)
            self.without_value += self._every and "value" not in loads(line)
            yield line

    def _note(self, result: Result, expected: Json) -> None:
        if "value" not in result:
            self._ends[_WITHOUT_VALUE.get(result["route"], "in a part of a value")] += 1
        elif same(result["value"], expected):
            self._ends[_KNOWN] += 1
        else:
            self._ends[_OTHER] += 1
            if len(self._others) < _MOST_NAMED:
                self._others.append(_difference(result, expected))

    def report(self, *, stderr: bool) -> None:
        if not self._ends.total():
            return
        ends = ", ".join(f"{number:,} {end}" for end, number in self._ends.items())
        for line in self._others:
            say(line, "red", stderr=stderr)
        summary = f"Of {count(self._ends.total(), 'failure')} with a known value: {ends}."
        say(summary, "bold", stderr=stderr)


def _difference(result: Result, expected: Json) -> str:
    path, *sides = next(differences(expected, result["value"], in_lists=True))
    known, found = ("nothing" if side is ABSENT else quote(side) for side in sides)
    return f"{shorten(result['id'], 60)} has {found} at {place(path)}. The known value is {known}."
