"""The commands that `dlq` and `review` have in common."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from mendgate.cli.operations.flags import (
    Batch,
    Checked,
    Connection,
    Filters,
    Limit,
    Output,
    Record,
    Resolved,
    Reveal,
    Signature,
    Yes,
    grouped,
)
from mendgate.cli.options import AsJson
from mendgate.errors import MendgateError

if TYPE_CHECKING:
    from mendgate.records.resolution import Queue, Verb

_SCREENFUL = 50


def add_reading(app: typer.Typer, queue: "Queue") -> None:
    @app.command()
    @grouped
    def stats(filters: Filters, place: Connection, as_json: AsJson = False) -> None:
        """Count the open records by cause."""
        from dataclasses import asdict

        from mendgate.cli.operations.printing import print_causes
        from mendgate.cli.operations.session import opened
        from mendgate.cli.terminal import print_json, say
        from mendgate.values.text import count
        from mendgate.values.times import iso_time

        where = filters.filter()
        with opened(place.settings()) as queues:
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

    @app.command("list")
    @grouped
    def list_(
        filters: Filters,
        place: Connection,
        limit: Limit = None,
        resolved: Resolved = False,
        newest: Annotated[bool, typer.Option("--newest", help="Newest first.")] = False,
        as_json: AsJson = False,
    ) -> None:
        """List the open records, oldest first: 50 of them, or with --json all."""
        from mendgate.cli.operations.printing import print_rows
        from mendgate.cli.operations.session import opened
        from mendgate.cli.terminal import print_json, say

        where, most = filters.filter("all" if resolved else "open"), None if as_json else _SCREENFUL
        with opened(place.settings()) as queues:
            rows = queues.index.rows(queue, where, limit or most, newest_first=newest)
            total = queues.index.count(queue, where)
        if as_json:
            for row in rows:
                print_json(row.listed())
        elif rows:
            print_rows(rows, states=resolved)
            say(f"\n{len(rows):,} of {total:,}.{' See more with --limit.' * (total > len(rows))}")
        else:
            say(f"No {'open ' * (not resolved)}records on {queue}{' match' * filters.given}.")

    @app.command()
    @grouped
    def show(
        record: Record,
        reveal: Reveal,
        place: Connection,
        editable: Annotated[
            bool, typer.Option("--editable", help="Print only the JSON to correct and give back.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        """Show one record in full."""
        from mendgate.cli.operations.printing import print_held
        from mendgate.cli.operations.session import opened, read_audit
        from mendgate.cli.terminal import print_json, say
        from mendgate.operations.actions import restarts
        from mendgate.operations.actions.typed import for_editing
        from mendgate.operations.reports.export import exported
        from mendgate.operations.reports.trace import action_on

        with opened(place.settings()) as queues:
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
                print(queues.offer(held).texts[0])
            elif editable:
                found = restarts.editable(held)
                say(for_editing(found) if isinstance(found, dict) else found or "")
            elif as_json:
                print_json(exported(row, held) | ({"settled_copy": str(copy)} if copy else {}))
            else:
                print_held(row, held, action, copy)

    @app.command()
    @grouped
    def export(
        filters: Filters,
        place: Connection,
        output: Output = None,
        as_csv: Annotated[
            bool, typer.Option("--csv", help="CSV, as for an --output that ends in .csv.")
        ] = False,
        limit: Limit = None,
        resolved: Resolved = False,
        as_json: AsJson = False,
    ) -> None:
        """Write the open records in full, as JSON Lines or CSV, with masked fields hidden."""
        from mendgate.cli.operations.session import opened, write_whole
        from mendgate.cli.terminal import say
        from mendgate.operations.reports.export import csv_lines, json_lines
        from mendgate.values.text import count

        if as_csv and as_json:
            raise MendgateError("Give --csv or --json, not both.")
        as_csv = as_csv or bool(output and output.suffix.lower() == ".csv" and not as_json)
        where = filters.filter("all" if resolved else "open")
        with opened(place.settings()) as queues:
            rows = queues.index.rows(queue, where, limit)
            lines = write_whole((csv_lines if as_csv else json_lines)(queues, rows), output)
        if output and str(output) != "-":
            say(f'Wrote {count(lines - as_csv, "record")} to "{output}".')


def add_action(app: typer.Typer, queue: "Queue", verb: "Verb", about: str) -> None:
    @app.command(verb, help=about)
    @grouped
    def act(
        signature: Signature,
        filters: Filters,
        place: Connection,
        batch: Batch,
        checked: Checked = False,
    ) -> None:
        from mendgate.cli.operations.session import act_on

        settings = place.settings()
        act_on(settings, queue, filters, batch, signature.request(verb, settings, checked=checked))


def add_purge(app: typer.Typer, queue: "Queue") -> None:
    @app.command()
    @grouped
    def purge(
        place: Connection,
        until: Annotated[
            str | None, typer.Option(metavar="TIME", help="Keep what was held after: 30d, a date.")
        ] = None,
        dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count.")] = False,
        yes: Yes = False,
        as_json: AsJson = False,
    ) -> None:
        """Delete resolved records from the topic, up to each partition's first open one."""
        from mendgate.cli.operations.session import confirm, opened
        from mendgate.cli.terminal import print_json, say
        from mendgate.operations import purge
        from mendgate.operations.index.filters import moment
        from mendgate.values.text import count

        newest = None if until is None else moment(until, time.time())
        with opened(place.settings()) as queues:
            cuts, name = purge.plan_purge(queues, queue, newest), queues.cluster.names[queue]
            purged, kept = sum(cut.purged for cut in cuts), sum(cut.kept for cut in cuts)
            records = count(purged, "resolved record")
            if purged and not (yes or dry_run):
                confirm(f'Delete {records} from "{name}" for good?')
            if not dry_run:
                purge.purge(queues, queue, cuts)
        if as_json:
            print_json({"topic": name, "purged": purged, "kept": kept, "dry_run": dry_run})
            return
        say(f'{"Would delete" if dry_run else "Deleted"} {records} from "{name}".')
        if kept:
            say(f"Kept {count(kept, 'resolved record')}: too recent, or behind an open one.", "dim")
