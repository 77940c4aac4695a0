"""Which failures a figure is about. One filter gives both a count and its list."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from mendgate.operations.index.filters import LISTED, Filter, milliseconds
from mendgate.operations.index.folding import WIDTHS
from mendgate.operations.index.hops import Cohort, Ending
from mendgate.operations.index.queries import Index
from mendgate.records.envelope import Position
from mendgate.records.topology import AUDIT
from mendgate.values.exact import dumps, loads

Total: TypeAlias = tuple[int, int, str, int, int, int, int]
"""A start, a cohort and a mark's name; then failures, attempts, tokens and milliseconds."""

_END_OF_TIME = 10**7 * WIDTHS[0]
_PAGE = 500
_KEY = "time, id, first_partition, first_offset"


class Counted(NamedTuple):
    """One failure, however many hops it took. Times are in milliseconds."""

    time: int
    id: str
    cohort: Cohort
    marks: list[str]
    """All that it counts towards, such as `ending:held` and `field:/total`."""
    attempts: int
    tokens: int
    waited: int
    label: str
    first: Position
    last: Position
    """Of the entry that tells its ending."""

    @property
    def ending(self) -> Ending:
        return Ending(self.marked("ending")[0])

    @property
    def has_ended(self) -> bool:
        return self.ending not in (Ending.HELD, Ending.UNDER_WAY)

    def marked(self, family: str) -> list[str]:
        return [mark.partition(":")[2] for mark in self.marks if mark.startswith(f"{family}:")]


class Selected:
    """The failures that a filter takes from the index, each at the time of its first decision.

    The filter's `text` is not heeded, since the index has the words of held records only.
    """

    def __init__(self, index: Index, where: Filter) -> None:
        self._index, self._database, self.where = index, index.database, where
        clause, values = index.conditions(where, Cohort._fields)
        found = self._database.rows(f"SELECT * FROM cohorts WHERE {clause}", values)
        self.cohorts = {row[0]: Cohort(*row[2:]) for row in found}
        self._numbers = dumps(list(self.cohorts)).decode()
        start = max(milliseconds(where.since or 0), 0)
        self.span = start, _END_OF_TIME if where.until is None else milliseconds(where.until) + 1
        """In milliseconds, without its end."""

    def count(self) -> int:
        (family, _, name), *more = [m.partition(":") for m in self.where.marks or ["ending:"]]
        if not more:
            found = Selected(self._index, replace(self.where, marks=())).totals(family)
            return sum(total[3] for total in found if total[2] == name or not self.where.marks)
        clause, values = self._clause(*self.span)
        return int(self._database.rows(f"SELECT count(*) FROM failures {clause}", values)[0][0])

    def newest(self, limit: int, skip: int = 0) -> list[Counted]:
        clause, values = self._clause(*self.span)
        order = "ORDER BY time DESC, id DESC LIMIT ? OFFSET ?"
        return list(self._failures(f"{clause} {order}", [*values, limit, skip]))

    def batches(self) -> Iterator[list[Counted]]:
        """All of them, oldest first."""
        (start, end), after = self.span, ("", 0, 0)
        while True:
            clause, values = self._clause(start, end)
            onwards = f"AND ({_KEY}) > (?, ?, ?, ?) ORDER BY {_KEY} LIMIT {_PAGE}"
            if not (found := [*self._failures(f"{clause} {onwards}", [*values, start, *after])]):
                return
            yield found
            last = found[-1]
            start, after = last.time, (last.id, last.first.partition, last.first.offset)

    def totals(self, family: str, step: int | None = None) -> list[Total]:
        """The sums for each mark of a family: by cohort, or else by stretch of `step` ms."""
        where, found = self.where, []
        widths = [width for width in WIDTHS if (step or width) % width == 0]
        keys = f"{{0}} / {step} * {step}, 0" if step else "0, cohort"
        one_by_one = where.ids or where.keys or where.marks
        for width, start, end in _pieces(*self.span, [] if one_by_one else widths):
            if width:
                query = (
                    f"SELECT {keys.format('start')}, name, sum(failures), sum(attempts), "
                    "sum(tokens), sum(waited) FROM totals WHERE width = ? AND family = ? "
                    f"AND start >= ? AND start < ? AND +cohort {LISTED}"
                )
                values = [width, family, start, end, self._numbers]
            else:
                clause, values = self._clause(start, end)
                query = (
                    f"SELECT {keys.format('time')}, substr(mark.value, {len(family) + 2}), "
                    "count(*), sum(attempts), sum(tokens), sum(waited) FROM (SELECT * FROM "
                    f"failures {clause}), json_each(marks) AS mark WHERE mark.value GLOB ?"
                )
                values.append(f"{family}:*")
            found += self._database.rows(f"{query} GROUP BY 1, 2, 3", values)
        return [total for total in found if total[3]]

    def _clause(self, start: int, end: int) -> tuple[str, list[object]]:
        clause, values = self._index.conditions(self.where, ("id", "marks", "steps"))
        within = f"WHERE time >= ? AND time < ? AND cohort {LISTED}"
        return f"{within} AND {clause}", [start, end, self._numbers, *values]

    def _failures(self, clause: str, values: Sequence[object]) -> Iterator[Counted]:
        for row in self._database.rows(f"SELECT * FROM failures {clause}", values):
            time, name, cohort, marks, attempts, tokens, waited, label, *places = row
            first, last = Position(AUDIT, *places[:2]), Position(AUDIT, *places[2:])
            known = self.cohorts[cohort], loads(marks.encode())
            yield Counted(time, name, *known, attempts, tokens, waited, label or name, first, last)


def _pieces(start: int, end: int, widths: Sequence[int]) -> list[tuple[int, int, int]]:
    """A span in the widest whole stretches that fit, and what is left at its ends as width 0."""
    if start >= end or not widths:
        return [(0, start, end)] if start < end else []
    width, *narrower = widths
    low, high = start + -start % width, end - end % width
    if low >= high:
        return _pieces(start, end, narrower)
    return [(width, low, high), *_pieces(start, low, narrower), *_pieces(high, end, narrower)]
