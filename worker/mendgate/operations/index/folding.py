"""Fold each failure's audit entries into one row, and keep the running totals of those rows.

A row depends only on the entries that the index holds, not on their order or on repeats. So an
index that has followed the audit for months equals one that is built today.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from sqlite3 import Connection
from typing import Any, NamedTuple

import orjson

from mendgate.operations.index.fields import review_marks
from mendgate.operations.index.filters import LISTED
from mendgate.operations.index.hops import Cohort, Ending, Hop, Link

WIDTHS = (86_400_000, 600_000)
"""Totals are kept for each day and each ten minutes, so a question reads few failures' rows."""

WAS_HELD = "held:ever"

_BATCH = 2000
# A failure that was published twice has two endings. The one that did the most stands.
_WEIGHT: dict[str, int] = {
    Ending.PERSON: 4,
    Ending.MENDED: 3,
    Ending.REPAIRED: 3,
    Ending.PARTIAL: 2,
    Ending.FALLBACK: 2,
    Ending.REJECTED: 1,
}
_ADD = """
INSERT INTO totals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    failures = failures + excluded.failures, attempts = attempts + excluded.attempts,
    tokens = tokens + excluded.tokens, waited = waited + excluded.waited
"""


class Timed(NamedTuple):
    partition: int
    offset: int
    time: int
    hop: Hop


def fold_stale(connection: Connection) -> None:
    """Work out anew each failure that has gained or lost an entry."""
    query = f"DELETE FROM stale WHERE id IN (SELECT id FROM stale LIMIT {_BATCH}) RETURNING id"
    while ids := [failure_id for (failure_id,) in connection.execute(query)]:
        _refold(connection, orjson.dumps(ids).decode())


def _refold(connection: Connection, ids: str) -> None:
    @lru_cache(None)
    def number_of(cohort: Cohort) -> int:
        key = orjson.dumps(tuple(cohort))
        connection.execute(
            f"INSERT OR IGNORE INTO cohorts VALUES (NULL{', ?' * 8})", (key, *cohort)
        )
        return int(connection.execute("SELECT n FROM cohorts WHERE key = ?", [key]).fetchone()[0])

    old = [*connection.execute(f"DELETE FROM failures WHERE id {LISTED} RETURNING *", [ids])]
    steps = connection.execute(
        f"SELECT id, partition, offset, time, hop FROM steps WHERE id {LISTED} AND hop IS NOT NULL "
        "ORDER BY id",
        [ids],
    )
    new = []
    for failure_id, rows in groupby(steps, itemgetter(0)):
        timed = [Timed(row[1], row[2], row[3], _hop(row[4])) for row in rows]
        new += [_fold(failure_id, own, number_of) for own in _failures(timed)]
    connection.executemany(f"INSERT INTO failures VALUES (?{', ?' * 11})", sorted(new))
    _add_to_totals(connection, old, new)


def _hop(stored: bytes) -> Hop:
    link, *rest = orjson.loads(stored)
    return Hop(Link(*link), *rest)


def _failures(steps: list[Timed]) -> list[list[Timed]]:
    """The steps of each failure that has this id, in order. Copies are one failure."""
    # Clocks differ between workers, so the length of the history orders entries where it can.
    by_length = all(step.hop.link.length is not None for step in steps)
    steps.sort(key=lambda s: (s.hop.link.length if by_length else 0, s.time, s.partition, s.offset))
    alike = defaultdict(list)
    for step in steps:
        alike[step.hop.link.first_failure].append(step)
    failures: list[list[Timed]] = []
    for own in alike.values():
        # A person may have corrected the record, and then it is still the same failure.
        earlier = (one for one in failures if one[-1].hop.link.may_lead_to(own[0].hop.link))
        if continued := next(earlier, None):
            continued += own
        else:
            failures.append(own)
    return failures


def _fold(failure_id: str, steps: list[Timed], number_of: Callable[[Cohort], int]) -> Any:
    """A row of `failures`."""
    hops = [step.hop for step in steps]
    decided = [step for step in steps if not step.hop.link.action] or steps
    ended = max(steps, key=lambda step: _WEIGHT.get(step.hop.ending, 0))
    first, last = decided[0], ended if ended.hop.ending in _WEIGHT else steps[-1]
    held = [hop for hop in hops if hop.ending == Ending.HELD or hop.link.action]
    asked = [hop for hop in held if not hop.link.action] or held
    reason, recipient = (asked or [last.hop])[-1].cohort[5:]
    schema = next((hop for hop in hops if hop.found_schema), first.hop).cohort[0]
    cohort = Cohort(*first.hop.cohort)._replace(
        schema=schema, reason=reason, recipient=recipient if held else None
    )
    pace = "by_person" if any(hop.link.action for hop in hops) else "automatic"
    marks = [
        f"ending:{last.hop.ending}",
        f"route:{last.hop.link.route}",
        *[f"pace:{pace}"] * (last.hop.ending in _WEIGHT),
        *first.hop.faults,
        *([WAS_HELD, *_review(held)] if held else ()),
    ]
    tokens = {request: spent for step in steps for request, spent in step.hop.tokens.items()}
    return (
        first.time,
        failure_id,
        number_of(cohort),
        orjson.dumps(marks).decode(),
        max(step.hop.attempts for step in steps),
        sum(tokens.values()),
        max(last.time - first.time, 0),
        next((step.hop.label for step in steps if step.hop.label), None),
        *first[:2],
        *last[:2],
    )


def _review(held: Sequence[Hop]) -> list[str]:
    """What the last person who met the gate's values did with them."""
    offers = {hop.link.length: hop for hop in held if not hop.link.action}
    for hop in reversed(held):
        offer = offers.get(hop.link.length)
        if hop.link.action and offer and (offer.proposes or offer.standings):
            refused = hop.ending in (Ending.REJECTED, Ending.UNDER_WAY)
            fate = "kept" if hop.proposes else "refused" if refused else "changed"
            known = {} if hop.changes is None else offer.standings
            marks = set(review_marks(known, hop.link.route, hop.changes or ()))
            return [f"proposal:{fate}"] * offer.proposes + sorted(marks)
    return []


def _add_to_totals(connection: Connection, old: list[Any], new: list[Any]) -> None:
    totals: dict[tuple[int, str, int, int, str], list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for sign, rows in ((-1, old), (1, new)):
        for time, _, cohort, marks, attempts, tokens, waited, *_ in rows:
            for mark in orjson.loads(marks):
                family, _, name = mark.partition(":")
                for width in WIDTHS:
                    total = totals[width, family, time - time % width, cohort, name]
                    total[0] += sign
                    total[1] += sign * attempts
                    total[2] += sign * tokens
                    total[3] += sign * waited
    connection.executemany(_ADD, sorted((*key, *sums) for key, sums in totals.items() if any(sums)))
