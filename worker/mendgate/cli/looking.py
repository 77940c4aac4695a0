"""The commands that `dlq` and `review` have for looking at their records."""

from dataclasses import asdict
from typing import Annotated

from mendgate.cli.flags import AsJson, Deployment, flag
from mendgate.cli.printing import print_causes, print_held, print_rows
from mendgate.cli.session import (
    Filters,
    Limit,
    Output,
    Record,
    Reveal,
    opened,
    read_audit,
    write_whole,
)
from mendgate.cli.terminal import print_json, say
from mendgate.errors import MendgateError
from mendgate.operations.actions import restarts
from mendgate.operations.actions.approvals import undecided
from mendgate.operations.actions.typed import for_editing
from mendgate.operations.reports.export import csv_lines, exported, json_lines
from mendgate.operations.reports.trace import action_on
from mendgate.records.resolution import Queue
from mendgate.values.text import count
from mendgate.values.times import iso_time

_SCREENFUL = 50
Resolved = Annotated[bool, flag("--all", "Resolved records too.")]


def stats(queue: Queue, filters: Filters, place: Deployment, as_json: AsJson = False) -> None:
    """Count the open records by cause."""
    where = filters.filter()
    with opened(place) as queues:
        causes = queues.index.causes(queue, where)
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
    with opened(place) as queues:
        rows = queues.index.rows(queue, where, limit or most, newest_first=newest)
        total = queues.index.count(queue, where)
    if as_json:
        print_json(*(row.listed() for row in rows))
    elif rows:
        print_rows(rows, states=resolved)
        say(f"\n{len(rows):,} of {total:,}.{' See more with --limit.' * (total > len(rows))}")
    else:
        say(f"No {'open ' * (not resolved)}records on {queue}{' match' * filters.given}.")


def show(
    queue: Queue,
    record: Record,
    reveal: Reveal,
    place: Deployment,
    editable: Annotated[bool, flag("--editable", "Print only the JSON to correct.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show one record in full."""
    with opened(place) as queues:
        row = queues.find(queue, record)
        held, action = queues.read(row), None
        if (name := reveal.to(queues.settings)) is not None:
            held = queues.reveal(held, name)
        done = row.resolution
        if not done or held.revealed or done["action"] in ("edit", "redrive"):
            read_audit(queues)
            action = action_on(queues, row, held)
        copy = queues.settled_copy(row, held)
        if editable and queue == "human-review":
            print(for_editing(undecided(held, queues.offer(held).value)))
        elif editable:
            found = restarts.editable(held)
            say(for_editing(found) if isinstance(found, dict) else found or "")
        elif as_json:
            print_json(exported(row, held) | ({"settled_copy": str(copy)} if copy else {}))
        else:
            print_held(row, held, action, copy)


def export(
    queue: Queue,
    filters: Filters,
    place: Deployment,
    output: Output = None,
    as_csv: Annotated[bool, flag("--csv", "CSV, as for an --output that ends in .csv.")] = False,
    limit: Limit = None,
    resolved: Resolved = False,
    as_json: AsJson = False,
) -> None:
    """Write the open records in full, as JSON Lines or CSV, with masked fields hidden."""
    if as_csv and as_json:
        raise MendgateError("Give --csv or --json, not both.")
    as_csv = as_csv or bool(output and output.suffix.lower() == ".csv" and not as_json)
    where = filters.filter("all" if resolved else "open")
    with opened(place) as queues:
        rows = queues.index.rows(queue, where, limit)
        lines = write_whole((csv_lines if as_csv else json_lines)(queues, rows), output)
    if output and str(output) != "-":
        say(f'Wrote {count(lines - as_csv, "record")} to "{output}".')
