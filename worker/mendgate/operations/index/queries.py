"""Questions to the index. It answers from what it has, and never waits for Kafka."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import cast

from mendgate.operations.held import QUEUES
from mendgate.operations.index.database import Database
from mendgate.operations.index.filters import LISTED, Filter, State, milliseconds
from mendgate.operations.index.summary import Row, Summary
from mendgate.records.envelope import Position
from mendgate.records.erasure import erasure_names
from mendgate.records.resolution import Queue, Resolution
from mendgate.records.topology import AUDIT
from mendgate.values.exact import dumps, loads

_ROW = """
SELECT queue, partition, offset, time, held.id, label, reason, schema, tool, risk, cause, why,
    value, stored, key
FROM held LEFT JOIN resolutions USING (queue, partition, offset, time)
WHERE n IN (SELECT n FROM held WHERE {})
"""
_ORDER = "ORDER BY time {0}, partition {0}, offset {0}"
_ALL = Filter(state="all")
_FILTERED = (
    *("open", "time", "id", "reason", "schema", "tool", "risk", "recipient"),
    *("cause_id", "words", "key", "offset"),
)


@dataclass(frozen=True, slots=True)
class CauseCount:
    """Records that are one problem."""

    queue: Queue
    reason: str
    schema: str | None
    tool: str | None
    cause: str
    count: int
    oldest: float
    newest: float
    cause_id: str


class Index:
    """With `recipients`, it answers as if nothing had been held for anyone else."""

    def __init__(self, database: Database, recipients: frozenset[str] | None = None) -> None:
        self.database, self._recipients = database, recipients

    def conditions(
        self, where: Filter, columns: Collection[str] = _FILTERED
    ) -> tuple[str, list[object]]:
        """Every question about held records or failures gets its WHERE clause here.

        A failure's row has no recipient, so it must be asked for by its cohort, which has one.
        """
        clause, values = where.sql(columns)
        if self._recipients is None or "recipient" not in columns:
            return clause, values
        limit = dumps(list(self._recipients)).decode()
        return f"{clause} AND recipient COLLATE NOCASE {LISTED}", [*values, limit]

    def covers(self, recipient: str | None) -> bool:
        """Whether it would give a record that was held for them."""
        clause, values = self.conditions(_ALL, ["recipient"])
        query = f"SELECT 1 FROM (SELECT ? AS recipient) WHERE {clause}"
        return bool(self.database.rows(query, [recipient, *values]))

    def rows(
        self,
        queue: Queue,
        where: Filter,
        limit: int | None = None,
        skip: int = 0,
        *,
        newest_first: bool = False,
    ) -> list[Row]:
        order = _ORDER.format("DESC" if newest_first else "")
        if where.state == "resolved":
            order = order.replace("BY", f"BY held.settled{' DESC' * newest_first},")
        return self._rows(where, "queue = ?", [queue], order, limit, skip)

    def next_open(self, row: Row, where: Filter, *, back: bool = False) -> Position | None:
        beyond = f"queue = ? AND (time, partition, offset) {'<' if back else '>'} (?, ?, ?)"
        place = (row.queue, milliseconds(row.time), row.position.partition, row.position.offset)
        found = self._rows(where, beyond, place, _ORDER.format("DESC" if back else ""), 1)
        return found[0].position if found else None

    def at(self, position: Position) -> Row | None:
        place = (position.topic, position.partition, position.offset)
        return next(iter(self._rows(_ALL, "(queue, partition, offset) = (?, ?, ?)", place)), None)

    def resolution(self, row: Row) -> Resolution | None:
        """As it is now, which may be later than the row."""
        at = row.position
        found = self.database.rows(
            "SELECT value FROM resolutions WHERE (queue, partition, offset, time) = (?, ?, ?, ?)",
            (at.topic, at.partition, at.offset, milliseconds(row.time)),
        )
        return loads(found[0][0]) if found else None

    def resolutions_of(self, failure_id: str, name: str) -> list[Resolution]:
        """Those with this id, or with this last of their identity's names. The latest first."""
        query = "SELECT value FROM resolutions WHERE id = ? OR name = ? ORDER BY settled DESC"
        return [loads(value) for (value,) in self.database.rows(query, [failure_id, name])]

    def with_id(self, failure_id: str) -> list[Row]:
        return self._rows(_ALL, "id = ?", [failure_id])

    def count(self, queue: Queue, where: Filter) -> int:
        clause, values = self._on(queue, where)
        return int(self.database.rows(f"SELECT count(*) FROM held WHERE {clause}", values)[0][0])

    def causes(self, queue: Queue, where: Filter) -> list[CauseCount]:
        """The largest first."""
        clause, values = self._on(queue, where)
        found = self.database.rows(
            "SELECT reason, schema, tool, cause, count(*), min(time) / 1e3, max(time) / 1e3, "
            f"cause_id FROM held WHERE {clause} GROUP BY cause_id ORDER BY 5 DESC, 1, 2, 3, 4",
            values,
        )
        return [CauseCount(queue, *row) for row in found]

    def choices(self, queue: Queue, state: State) -> dict[str, list[str]]:
        """Every reason, schema, tool and recipient that a filter could name."""
        clause, values = self._on(queue, Filter(state=state))
        query = f"SELECT DISTINCT reason, schema, tool, recipient FROM held WHERE {clause}"
        found = self.database.rows(query, values)
        names = enumerate(("reason", "schema", "tool", "recipient"))
        return {name: sorted({row[n] for row in found} - {None}) for n, name in names}

    def recipients(self) -> list[tuple[str, Queue, int, float]]:
        """Each recipient and queue with open records, how many, and when the oldest was held."""
        clause, values = self.conditions(Filter())
        return self.database.rows(
            "SELECT recipient, queue, count(*), min(time) / 1e3 FROM held WHERE queue IN (?, ?) "
            f"AND {clause} AND recipient IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2 DESC",
            [*QUEUES, *values],
        )

    def sign_outs(self, now: float) -> set[str]:
        found = self.database.rows("SELECT session FROM sign_outs WHERE until > ?", [now])
        return {session for (session,) in found}

    def steps(self, failure_id: str, routes: Sequence[str] = ()) -> list[Position]:
        """Where its audit entries are: all, or those with these routes."""
        query = "SELECT partition, offset, route FROM steps WHERE id = ?"
        found = self.database.rows(query, [failure_id])
        return [Position(AUDIT, *at) for *at, route in found if not routes or route in routes]

    def erased_at(self, names: Sequence[str]) -> str | None:
        query = f"SELECT max(time) FROM erased WHERE name {LISTED}"
        return cast(str | None, self.database.rows(query, [dumps(names).decode()])[0][0])

    def is_erased(self, failure_id: str, owner: str) -> bool:
        return bool(self.erased_at(erasure_names(failure_id, owner)))

    def has_read(self, at: Position) -> bool:
        query = "SELECT first, next FROM progress WHERE (topic, partition) = (?, ?)"
        found = self.database.rows(query, [at.topic, at.partition])
        return any(first <= at.offset < end for first, end in found)

    def _on(self, queue: Queue, where: Filter) -> tuple[str, list[object]]:
        clause, values = self.conditions(where)
        return f"queue = ? AND {clause}", [queue, *values]

    def _rows(
        self,
        where: Filter,
        test: str,
        tested: Sequence[object],
        order: str = _ORDER.format(""),
        limit: int | None = None,
        skip: int = 0,
    ) -> list[Row]:
        clause, values = self.conditions(where)
        query = _ROW.format(f"{test} AND {clause} {order} LIMIT ? OFFSET ?") + order
        most = -1 if limit is None else limit
        return [
            Row(Position(*row[:3]), row[3] / 1000, Summary(*row[4:]), done and loads(done), at, key)
            for *row, done, at, key in self.database.rows(query, [*tested, *values, most, skip])
        ]
