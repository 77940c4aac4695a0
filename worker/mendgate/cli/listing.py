"""`stats` and `list`. They need only the index, and start quickly by importing little else."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import Annotated

import typer

from mendgate.cli.flags import AsJson, Deployment, add_command, flag
from mendgate.cli.session import Filters, Limit, progress
from mendgate.cli.terminal import console, print_json, print_table, say
from mendgate.kafka.cluster import Cluster
from mendgate.operations.held import DEAD_LETTER, HUMAN_REVIEW
from mendgate.operations.index.catch_up import LiveIndex
from mendgate.operations.index.queries import CauseCount, Index
from mendgate.operations.index.summary import Row
from mendgate.records.resolution import Queue
from mendgate.values.text import count, shorten
from mendgate.values.times import age, iso_time

_SCREENFUL = 50
_MOST_CAUSES = 30
Resolved = Annotated[bool, flag("--all", "Resolved records too.")]


def stats(queue: Queue, filters: Filters, place: Deployment, as_json: AsJson = False) -> None:
    """Count the open records by cause."""
    where = filters.filter()
    with _index(place) as index:
        causes = index.causes(queue, where)
    if as_json:
        for c in causes:
            print_json(asdict(c) | {"oldest": iso_time(c.oldest), "newest": iso_time(c.newest)})
    elif causes:
        print_causes(causes)
        total = count(sum(cause.count for cause in causes), "open record")
        say(f"\n{total} on {queue}, with {count(len(causes), 'cause')}.", "bold")
    else:
        say(f"No open records on {queue}{' match' * filters.given}.")


def list_(
    queue: Queue,
    filters: Filters,
    place: Deployment,
    limit: Limit = None,
    resolved: Resolved = False,
    newest: Annotated[bool, flag("--newest", "Newest first.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the open records, oldest first: 50 of them, or with --json all."""
    where, most = filters.filter("all" if resolved else "open"), None if as_json else _SCREENFUL
    with _index(place) as index:
        rows = index.rows(queue, where, limit or most, newest_first=newest)
        total = index.count(queue, where)
    if as_json:
        print_json(*(row.listed() for row in rows))
    elif rows:
        print_rows(rows, states=resolved)
        say(f"\n{len(rows):,} of {total:,}.{' See more with --limit.' * (total > len(rows))}")
    else:
        say(f"No {'open ' * (not resolved)}records on {queue}{' match' * filters.given}.")


def print_causes(causes: Sequence[CauseCount], *, stderr: bool = False) -> None:
    now, rows = time.time(), []
    for one in causes[:_MOST_CAUSES]:
        ages = age(now - one.oldest), age(now - one.newest)
        rows.append((f"{one.count:,}", one.reason, one.schema or one.tool or "", *ages, one.cause))
    columns = ("Records", "Reason", "Schema or tool", "Oldest", "Newest", "Cause")
    print_table(columns, rows, stderr=stderr)
    if rest := causes[_MOST_CAUSES:]:
        more = count(sum(cause.count for cause in rest), "record")
        say(f"And {more} in {count(len(rest), 'smaller cause')}.", stderr=stderr)


def print_rows(rows: Sequence[Row], *, states: bool) -> None:
    """As a table, or on a narrow terminal as two lines each."""
    now, table = time.time(), []
    for row in rows:
        one, note = row.summary, row.resolution and row.resolution.get("note")
        facts, state = [str(row.position), age(now - row.time), one.reason], [row.state] * states
        why = f"Note: {note}" if note else one.why
        if console().width < 120:
            say("  ".join([one.label, *facts, *state]), "bold")
            say(f"  {why}", "dim")
        else:
            subject = shorten(one.schema or one.tool or "", 30)
            table.append([shorten(one.label, 40), *facts, subject, *state, shorten(why, 120)])
    if table:
        columns = ("Failure", "Position", "Age", "Reason", "Schema or tool", *["State"] * states)
        print_table([*columns, "Why"], table)


@contextmanager
def _index(place: Deployment) -> Iterator[Index]:
    live = LiveIndex(Cluster(place.settings()), threading.Event())
    with closing(live.index.database), closing(live):
        with progress("Indexing") as advance:
            live.catch_up(advance)
        yield live.index


dlq, review = typer.Typer(), typer.Typer()
for app, queue in ((dlq, DEAD_LETTER), (review, HUMAN_REVIEW)):
    add_command(app, stats, queue)
    add_command(app, list_, queue, name="list")
