"""Which failures a figure is about. One selection gives both a count and its list."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias, get_args

from mendgate.errors import MendgateError
from mendgate.operations.index.database import Database
from mendgate.operations.index.filters import Filter
from mendgate.operations.index.folding import WIDTHS, Folded
from mendgate.operations.index.hops import Cohort, Ending
from mendgate.operations.index.queries import milliseconds
from mendgate.records.envelope import Position
from mendgate.records.topology import AUDIT
from mendgate.values.exact import dumps, loads
from mendgate.values.text import quote

Dimension: TypeAlias = Literal["schema", "tool", "prompt_version", "model"]
DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)

Total: TypeAlias = tuple[int, int, str, int, int, int, int]
"""A start, a cohort and a mark's name; then failures, attempts, tokens and milliseconds."""

_END_OF_TIME = 10**7 * WIDTHS[0]
_LISTED = "IN (SELECT value FROM json_each(?))"
_PAGE = 500


@dataclass(frozen=True, slots=True)
class Selection:
    """A failure's time is that of its first decision."""

    where: Filter = field(default_factory=Filter)
    """Its `text` is not heeded, since the index has the words of held records only."""
    exactly: Mapping[Dimension, Sequence[str | None]] = field(default_factory=dict)
    """None is a failure that names no such thing."""
    marks: tuple[str, ...] = ()

    def within(self, dimension: Dimension, name: str | None) -> Self:
        return replace(self, exactly={**self.exactly, dimension: [name]})

    def admits(self, cohort: Cohort) -> bool:
        where, schema = self.where, cohort.schema or ""
        tests: list[tuple[Sequence[str], list[str | None]]] = [
            (where.schemas, [schema, schema.partition("@")[0]]),
            (where.tools, [cohort.tool]),
            (where.risks, [cohort.risk]),
            (where.reasons, [cohort.reason]),
            (where.recipients, [cohort.recipient]),
        ]
        return all(
            not wanted or {name.lower() for name in wanted} & {n.lower() for n in own if n}
            for wanted, own in tests
        ) and all(getattr(cohort, name) in wanted for name, wanted in self.exactly.items())

    @property
    def span(self) -> tuple[int, int]:
        """In milliseconds, without its end."""
        since, until = self.where.since, self.where.until
        start = 0 if since is None else max(milliseconds(since), 0)
        return start, _END_OF_TIME if until is None else milliseconds(until) + 1


@dataclass(frozen=True, slots=True)
class Counted:
    """One failure, however many hops it took."""

    row: Folded
    cohort: Cohort

    @property
    def label(self) -> str:
        return self.row.label or self.row.id

    @property
    def ending(self) -> Ending:
        return Ending(self.marked("ending")[0])

    @property
    def first(self) -> Position:
        return Position(AUDIT, self.row.first_partition, self.row.first_offset)

    @property
    def last(self) -> Position:
        """Of the entry that tells its ending."""
        return Position(AUDIT, self.row.last_partition, self.row.last_offset)

    def marked(self, family: str) -> list[str]:
        marks = (mark.partition(":") for mark in loads(self.row.marks.encode()))
        return [name for own, _, name in marks if own == family]


class Selected:
    """The failures that a selection takes from the index."""

    def __init__(self, database: Database, selection: Selection) -> None:
        self._database, self.selection = database, selection
        found = ((row[0], Cohort(*row[2:])) for row in database.rows("SELECT * FROM cohorts"))
        self.cohorts = {n: cohort for n, cohort in found if selection.admits(cohort)}

    def count(self) -> int:
        (family, _, name), *more = [m.partition(":") for m in self.selection.marks or ["ending:"]]
        if not more:
            totals = replace(self.selection, marks=())
            found = Selected(self._database, totals).totals(family)
            return sum(total[3] for total in found if total[2] == name or not self.selection.marks)
        clause, values = self._clause(*self.selection.span)
        return int(self._database.rows(f"SELECT count(*) FROM failures {clause}", values)[0][0])

    def newest(self, limit: int, skip: int = 0) -> list[Counted]:
        clause, values = self._clause(*self.selection.span)
        order = "ORDER BY time DESC, id DESC LIMIT ? OFFSET ?"
        return self._failures(f"{clause} {order}", [*values, limit, skip])

    def batches(self) -> Iterator[list[Counted]]:
        """All of them, oldest first."""
        (start, end), after = self.selection.span, ""
        while True:
            clause, values = self._clause(start, end)
            onwards = "AND (time, id) > (?, ?) ORDER BY time, id LIMIT ?"
            if not (found := self._failures(f"{clause} {onwards}", [*values, start, after, _PAGE])):
                return
            yield found
            start, after = found[-1].row.time, found[-1].row.id

    def totals(self, family: str, step: int | None = None) -> list[Total]:
        """The sums for each mark of a family: by cohort, or else by stretch of `step` ms."""
        selection, found = self.selection, []
        widths = [width for width in WIDTHS if (step or width) % width == 0]
        keys = f"{{0}} / {step} * {step}, 0" if step else "0, cohort"
        for width, start, end in _pieces(
            *selection.span, [] if selection.where.ids or selection.marks else widths
        ):
            if width:
                query = (
                    f"SELECT {keys.format('start')}, name, sum(failures), sum(attempts), "
                    "sum(tokens), sum(waited) FROM totals WHERE width = ? AND family = ? "
                    f"AND start >= ? AND start < ? AND +cohort {_LISTED}"
                )
                values = [width, family, start, end, _json(self.cohorts)]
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
        ids, marks = self.selection.where.ids, self.selection.marks
        tests = [f"WHERE time >= ? AND time < ? AND cohort {_LISTED}"]
        tests += [f"id {_LISTED}"] * bool(ids) + ["instr(marks, ?)"] * len(marks)
        named = [_json(ids)] * bool(ids) + [dumps(mark).decode() for mark in marks]
        return " AND ".join(tests), [start, end, _json(self.cohorts), *named]

    def _failures(self, clause: str, values: Sequence[object]) -> list[Counted]:
        rows = map(Folded._make, self._database.rows(f"SELECT * FROM failures {clause}", values))
        return [Counted(row, self.cohorts[row.cohort]) for row in rows]


def dimension_named(written: str) -> Dimension:
    for dimension in DIMENSIONS:
        if dimension == written.lower().replace("-", "_"):
            return dimension
    raise MendgateError(f"Cannot group by {quote(written)}. There are {', '.join(DIMENSIONS)}.")


def _pieces(start: int, end: int, widths: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """A span in the widest whole stretches that fit, and what is left at its ends as width 0."""
    if start >= end:
        return
    if not widths:
        yield 0, start, end
        return
    width, *narrower = widths
    low, high = start + -start % width, end - end % width
    if low >= high:
        yield from _pieces(start, end, narrower)
        return
    yield width, low, high
    yield from _pieces(start, low, narrower)
    yield from _pieces(high, end, narrower)


def _json(items: Mapping[int, object] | Sequence[str]) -> str:
    return dumps(list(items)).decode()
