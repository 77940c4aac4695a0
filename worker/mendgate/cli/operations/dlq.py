"""`mendgate dlq`"""

from pathlib import Path
from typing import Annotated

import typer

from mendgate.cli.operations import flags
from mendgate.cli.operations.queues import add_action, add_purge, add_reading
from mendgate.errors import MendgateError

app = typer.Typer(help="See what is on dead-letter, and put it back.", no_args_is_help=True)
add_reading(app, "dead-letter")


@app.command()
@flags.grouped
def redrive(
    signature: flags.Signature,
    filters: flags.Filters,
    place: flags.Connection,
    batch: flags.Batch,
    edited: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", allow_dash=True, help="One record, corrected: see show --editable."
        ),
    ] = None,
    new_fields: flags.NewFields = False,
    checked: flags.Checked = False,
) -> None:
    """Send records back to the gate with a fresh budget.

    It covers what is open when it begins. If it is stopped or killed, run it again: nothing is
    sent twice.
    """
    from mendgate.cli.operations.session import act_on
    from mendgate.operations.actions.typed import read_edit

    if edited and len(batch.records or ()) != 1:
        raise MendgateError("--edited corrects one record. Name it by its id or position.")
    settings = place.settings()
    correction = {"edited": read_edit(flags.text_of(edited))} if edited else {}
    request = signature.request(
        "redrive", settings, checked=checked, new_fields=new_fields, **correction
    )
    act_on(settings, "dead-letter", filters, batch, request)


add_action(app, "dead-letter", "discard", "Close records that nobody needs. Nothing is sent.")
add_purge(app, "dead-letter")
