"""`mendgate dlq` and `mendgate review`"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from mendgate.cli import looking
from mendgate.cli.acting import Acting, Batch, Yes, act_on, carry_out
from mendgate.cli.flags import AsJson, Deployment, Value, Values, add_command, flag, many
from mendgate.cli.listing import dlq, review
from mendgate.cli.session import Filters, Record, confirm, opened
from mendgate.cli.terminal import print_json, say
from mendgate.errors import MendgateError
from mendgate.operations.actions.approvals import undecided
from mendgate.operations.actions.drafts import RefusedError
from mendgate.operations.actions.typed import for_editing, read_edit, with_setting
from mendgate.operations.held import DEAD_LETTER, HUMAN_REVIEW
from mendgate.operations.index.filters import moment
from mendgate.operations.purge import purge, purgeable
from mendgate.records.resolution import Queue, Verb
from mendgate.values.paths import ABSENT
from mendgate.values.text import count, printable

Checked = Annotated[
    bool, flag("--checked", "I checked that the calls of unknown outcome did not take effect.")
]
NewFields = Annotated[bool, flag("--new-fields", "The fields that I add are meant, and no typo.")]
_EDITED = flag("--edited FILE", "One record, corrected: see show --editable.", allow_dash=True)
_FILE = flag("--file -f FILE", "The whole value, as JSON.", allow_dash=True)


def redrive(
    batch: Batch,
    filters: Filters,
    place: Deployment,
    edited: Annotated[Path | None, _EDITED] = None,
    new_fields: NewFields = False,
    checked: Checked = False,
) -> None:
    """Send records back to the gate with a fresh budget.

    It covers what is open when it begins. If it is stopped or killed, run it again: nothing is
    sent twice.
    """
    if edited and len(batch.records or ()) != 1:
        raise MendgateError("--edited corrects one record. Name it by its id or position.")
    manner = {"checked": checked, "new_fields": new_fields}
    corrected = read_edit(_text_of(edited)) if edited else ABSENT
    act_on(DEAD_LETTER, "redrive", batch, filters, place, edited=corrected, **manner)


def approve(
    batch: Batch,
    filters: Filters,
    place: Deployment,
    salvage: Annotated[bool, flag("--salvage", "The salvage, and not the proposal.")] = False,
) -> None:
    """Publish the proposal, or after asking the salvage. Release a tool call's held decision."""
    alone = len(batch.records or ()) == 1
    act_on(HUMAN_REVIEW, "approve", batch, filters, place, salvage=salvage, chosen=alone)


def plain_action(
    queue: Queue,
    verb: Verb,
    batch: Batch,
    filters: Filters,
    place: Deployment,
    checked: Checked = False,
) -> None:
    act_on(queue, verb, batch, filters, place, checked=checked)


def edit(
    record: Record,
    acting: Acting,
    place: Deployment,
    assignments: Annotated[Values, many("--set PATH=VALUE", "Such as /total=12.50.")] = None,
    file: Annotated[Path | None, _FILE] = None,
    as_result: Annotated[bool, flag("--result", "The file is what the call returned.")] = False,
    new_fields: NewFields = False,
    checked: Checked = False,
) -> None:
    """Publish your own value, which must pass the schema.

    With neither --set nor --file, it opens in $EDITOR. For a tool call you edit the arguments,
    and the call is made again.
    """
    if as_result and not file:
        raise MendgateError("--result needs the call's result in --file.")
    with opened(place) as queues:
        row, value = queues.find(HUMAN_REVIEW, record), None
        if file:
            value = read_edit(_text_of(file), "result" if as_result else "edit")
        manner = {"as_result": as_result, "checked": checked, "new_fields": new_fields}
        request = acting.request("edit", queues.settings, edited=value, **manner)
        if not (row.resolution or as_result):
            offer = queues.offer(held := queues.read(row))
            if offer.unchecked:
                say("There is no schema to check the edit against.", "yellow", stderr=True)

            def check(edited: Any) -> None:
                queues.plan(held, replace(request, edited=edited, checked=True))

            if not file:
                value = undecided(held, offer.value)
                value = value if assignments else _from_editor(value, check)
        for assignment in () if row.resolution else assignments or ():
            value = with_setting(value, assignment)
        request = replace(request, edited=value)
        carry_out(queues, [row], request, Batch(**vars(acting), records=[record]))


def purge_resolved(
    queue: Queue,
    place: Deployment,
    until: Annotated[Value, flag("--until TIME", "Keep what was held after: 30d, a date.")] = None,
    dry_run: Annotated[bool, flag("--dry-run", "Only count.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Delete resolved records from the topic. If it is killed, run it again."""
    newest = None if until is None else moment(until, time.time())
    with opened(place) as queues:
        (rows, kept), name = purgeable(queues, queue, newest), queues.cluster.names[queue]
        records = count(purged := len(rows), "resolved record")
        if purged and not (yes or dry_run):
            confirm(f'Delete {records} from "{name}" for good?')
        if purged and not dry_run:
            purge(queues, rows)
    if as_json:
        print_json({"topic": name, "purged": purged, "kept": kept, "dry_run": dry_run})
        return
    say(f'{"Would delete" if dry_run else "Deleted"} {records} from "{name}".')
    if kept:
        say(f"Kept {count(kept, 'resolved record')}: too recent.", "dim")


def _from_editor(shown: Any, check: Callable[[Any], None]) -> Any:
    """The editor opens again on what was typed, until it passes or the person gives up."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or (sys.stdin.isatty() and "vi")
    if not editor:
        raise MendgateError("There is no editor to open. Give --set or --file, or set EDITOR.")
    with tempfile.TemporaryDirectory() as folder:
        file, offered = Path(folder, "value.json"), for_editing(shown) + "\n"
        file.write_bytes(offered.encode())
        while True:
            ended = subprocess.run(f"{editor} {shlex.quote(str(file))}", shell=True)
            if ended.returncode or (typed := _text_of(file)) == offered:
                raise MendgateError("The editor saved no change, so the record stays open.")
            try:
                check(value := read_edit(typed))
            except RefusedError as error:
                print(printable(str(error)), file=sys.stderr)
                confirm("Edit it again?")
            else:
                return value


def _text_of(file: Path) -> str:
    try:
        data = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
        return data.decode("utf-8-sig")
    except OSError as error:
        raise MendgateError(f'Cannot read "{file}": {error.strerror}.') from None
    except UnicodeDecodeError:
        raise MendgateError(f'"{file}" is not UTF-8. Save it as UTF-8.') from None


for app, queue in ((dlq, DEAD_LETTER), (review, HUMAN_REVIEW)):
    add_command(app, looking.show, queue)
    add_command(app, looking.export, queue)
add_command(dlq, redrive)
add_command(review, approve)
add_command(review, edit)
for app, queue, verb, about in (
    (dlq, DEAD_LETTER, "discard", "Close records that nobody needs. Nothing is sent."),
    (review, HUMAN_REVIEW, "retry", "Ask for another attempt, with a fresh budget."),
    (review, HUMAN_REVIEW, "reject", "Close records with no value. Nothing is sent."),
):
    add_command(app, plain_action, queue, verb, name=verb, help=about)
add_command(dlq, purge_resolved, DEAD_LETTER, name="purge")
add_command(review, purge_resolved, HUMAN_REVIEW, name="purge")
