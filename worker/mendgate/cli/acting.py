"""Carry out an action, with its preview, progress and report."""

import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from mendgate.cli.flags import AsJson, Deployment, Value, Values, flag
from mendgate.cli.listing import print_causes
from mendgate.cli.session import Filters, Limit, Person, confirm, opened, progress, read_audit
from mendgate.cli.terminal import print_json, say
from mendgate.errors import MendgateError
from mendgate.operations.actions.approvals import approvable
from mendgate.operations.actions.progress import ActionRun, Handled, Tally, warnings
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.index.catch_up import Progress
from mendgate.operations.index.filters import Filter
from mendgate.operations.index.summary import DONE, Row
from mendgate.operations.queues import Queues
from mendgate.records.resolution import Queue, Verb
from mendgate.records.topology import REPAIR
from mendgate.settings import Settings
from mendgate.values.text import count

_MOST_LINES = 20
Yes = Annotated[bool, flag("--yes -y", "Do not ask first.")]
_RECORDS = typer.Argument(metavar="[RECORD]", help="Ids or positions. Default: all that match.")


@dataclass
class Acting(Person):
    """What every action takes."""

    note: Annotated[Value, flag("--note -m TEXT", "Why, for the record.")] = None
    dry_run: Annotated[bool, flag("--dry-run", "Only show where each would go today.")] = False
    as_json: AsJson = False

    def request(self, action: Verb, settings: Settings, **manner: Any) -> ActionRequest:
        return ActionRequest(action, self.name(settings), self.note, **manner)


@dataclass
class Batch(Acting):
    """Which records an action is on, and how it goes."""

    records: Annotated[Values, _RECORDS] = None
    limit: Limit = None
    rate: Annotated[float | None, flag("--rate N", "Records a second, at most.", min=0.001)] = None
    yes: Yes = False


def act_on(
    queue: Queue, verb: Verb, batch: Batch, filters: Filters, place: Deployment, **manner: Any
) -> None:
    """On the records as they are now. What arrives later is no part of this command."""
    if batch.records and filters.given:
        raise MendgateError("Name records or give filters, not both. To filter by id, use --id.")
    with opened(place) as queues:
        if batch.records:
            named = (queues.find(queue, reference) for reference in batch.records)
            rows = list({row.position: row for row in named}.values())[: batch.limit]
        else:
            rows = queues.index.rows(queue, filters.filter(), batch.limit)
        carry_out(queues, rows, batch.request(verb, queues.settings, **manner), batch)


def carry_out(queues: Queues, rows: Sequence[Row], request: ActionRequest, batch: Batch) -> None:
    """The exit status is 1 if a record was refused, or a named one was someone else's."""
    named, dry_run, as_json, rate = batch.records, batch.dry_run, batch.as_json, batch.rate
    if not rows:
        say("No open records match.", stderr=as_json)
        return
    parts = [] if batch.yes or dry_run else _only_parts(queues, rows, request)
    if parts or not (batch.yes or dry_run or (named and len(rows) == 1)):
        print_causes(queues.index.causes(rows[0].queue, Filter.of(rows)), stderr=True)
        for warning in [*warnings(rows, request.action), *parts]:
            say(warning, "yellow", stderr=True)
        confirm(f"{request.action.capitalize()} {count(len(rows), 'record')} as {request.by}?")
    read_audit(queues)  # It tells which copies the worker has settled.
    run = ActionRun(stop=queues.stopping)
    outcomes = queues.dry_run(rows, request) if dry_run else queues.act(rows, request, rate, run)
    tally = Tally()
    try:
        with progress("Deciding" if dry_run else "Done") as advance, _between_batches(queues):
            tally.add(_watched(outcomes, len(rows), advance, as_json, dry_run))
    except MendgateError as error:
        if not run.unconfirmed:
            raise
        more = f"Up to {len(run.unconfirmed):,} more may be done"
        raise MendgateError(
            f"{'This may have been applied' if len(rows) == 1 else more}: Kafka has not confirmed "
            f"it. Once Kafka is back, run this again. Nothing is sent twice. {error}"
        ) from None
    finally:
        if not as_json:
            _report(queues, tally, request, dry_run)
    if rest := len(rows) - tally.statuses.total():
        raise MendgateError(f"Stopped with {count(rest, 'record')} to go. Run it again to go on.")
    if not dry_run and (tally.statuses["refused"] or (named and tally.statuses["taken"])):
        raise typer.Exit(1)


def _only_parts(queues: Queues, rows: Sequence[Row], request: ActionRequest) -> list[str]:
    """A warning, if approving would send a salvage where the person may expect a whole value."""
    if request.action != "approve" or request.salvage:
        return []
    found = queues.read_all([row for row in rows if not row.resolution])
    number = sum(held is not None and approvable(held) == "salvage" for _, held in found)
    said = "With no whole value, so that only the salvage would go, to partial-salvage"
    return [f"{said}: {count(number, 'record')}."] if number else []


@contextmanager
def _between_batches(queues: Queues) -> Iterator[None]:
    """A first Ctrl-C or SIGTERM ends the batch in hand first, so no transaction stays open."""

    def stop(*_: object) -> None:
        queues.stopping.set()
        restoring.close()

    with ExitStack() as restoring:
        for number in (signal.SIGINT, signal.SIGTERM):
            restoring.callback(signal.signal, number, signal.signal(number, stop))
        yield


def _watched(
    outcomes: Iterable[Handled], total: int, advance: Progress, as_json: bool, dry_run: bool
) -> Iterator[Handled]:
    for done, outcome in enumerate(outcomes, 1):
        row, foreseen = outcome.row, dry_run and outcome.status == "done"
        if as_json:
            print_json(
                {
                    "position": str(row.position),
                    "id": row.summary.label,
                    "status": "foreseen" if foreseen else outcome.status,
                    "sent_to": outcome.sent_to,
                    "reason" if foreseen else "message": outcome.message,
                }
            )
            sys.stdout.flush()
        elif foreseen and total <= _MOST_LINES:
            say(f"{row.summary.label} → {outcome.sent_to or 'nowhere'} {outcome.message or ''}")
        advance(done, total)
        yield outcome


def _report(queues: Queues, tally: Tally, request: ActionRequest, dry_run: bool) -> None:
    for (topic, reason), number in tally.sent.most_common():
        records = count(number, "record")
        if dry_run:
            fate = f"go to {topic}" if topic else f"be {DONE[request.action]}"
            say(f"{records} would {fate}{f' ({reason})' if reason else ''}.", "bold")
        else:
            where = f': sent to "{queues.cluster.names[topic]}"' if topic else ""
            after = ", for a worker to decide again" if topic == REPAIR else ""
            say(f"{DONE[request.action].capitalize()} {records}{where}{after}.", "green")
    for why, (number, first) in list(tally.left.items())[:_MOST_LINES]:
        which = first if number == 1 else f"{first} and {number - 1:,} more"
        say(f"Not changed: {which}. {why}", "yellow", stderr=True)
    if rest := sum(number for number, _ in list(tally.left.values())[_MOST_LINES:]):
        say(f"Not changed: {rest:,} more. --json lists each.", stderr=True)
    if dry_run:
        say("Nothing was changed.", "dim")
