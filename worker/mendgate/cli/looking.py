"""The commands that `dlq` and `review` have for reading their records in full."""

from typing import Annotated

from mendgate.cli.flags import AsJson, Deployment, flag
from mendgate.cli.listing import Resolved
from mendgate.cli.printing import print_held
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
