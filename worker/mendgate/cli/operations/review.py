"""`mendgate review`"""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from mendgate.cli.operations import flags
from mendgate.cli.operations.queues import add_action, add_purge, add_reading
from mendgate.cli.options import AsJson
from mendgate.errors import MendgateError

app = typer.Typer(help="Settle what waits on human-review.", no_args_is_help=True)
add_reading(app, "human-review")


@app.command()
@flags.grouped
def approve(
    signature: flags.Signature,
    filters: flags.Filters,
    place: flags.Connection,
    batch: flags.Batch,
    salvage: Annotated[
        bool, typer.Option("--salvage", help="The salvage, even where there is a proposal.")
    ] = False,
) -> None:
    """Publish the proposal, or after asking the salvage. Release a tool call's held decision."""
    from mendgate.cli.operations.session import act_on

    settings = place.settings()
    request = signature.request("approve", settings, salvage=salvage)
    act_on(settings, "human-review", filters, batch, request)


@app.command()
@flags.grouped
def edit(
    record: flags.Record,
    signature: flags.Signature,
    place: flags.Connection,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="PATH=VALUE", help="Such as /total=12.50. Repeatable."),
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option(
            "--file", "-f", metavar="FILE", allow_dash=True, help="The whole value, as JSON."
        ),
    ] = None,
    as_result: Annotated[
        bool, typer.Option("--result", help="The file is what the tool call returned.")
    ] = False,
    new_fields: flags.NewFields = False,
    checked: flags.Checked = False,
    dry_run: flags.DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Publish your own value, which must pass the schema.

    With neither --set nor --file, it opens in $EDITOR. For a tool call you edit the arguments,
    and the call is made again.
    """
    from mendgate.cli.operations.session import carry_out, opened
    from mendgate.cli.terminal import console
    from mendgate.operations.actions.typed import read_edit, with_setting

    if as_result and not file:
        raise MendgateError("--result needs the call's result in --file.")
    settings = place.settings()
    with opened(settings) as queues:
        row, value = queues.find("human-review", record), None
        if file:
            value = read_edit(flags.text_of(file), "result" if as_result else "edit")
        manner = {"as_result": as_result, "checked": checked, "new_fields": new_fields}
        request = signature.request("edit", settings, edited=value, **manner)
        if not (row.resolution or as_result):
            offer = queues.offer(held := queues.read(row))
            if offer.unchecked:
                console(True).print("There is no schema to check the edit against.", style="yellow")

            def check(edited: Any) -> None:
                queues.plan(held, replace(request, edited=edited, checked=True))

            if not file:
                value = offer.value if assignments else _from_editor(offer.value, check)
        for assignment in () if row.resolution else assignments or ():
            value = with_setting(value, assignment)
        request = replace(request, edited=value)
        carry_out(queues, [row], request, flags.Batch([record], dry_run, as_json=as_json))


def _from_editor(shown: Any, check: Callable[[Any], None]) -> Any:
    """The editor opens again on what was typed, until it passes or the person gives up."""
    import os
    import shlex
    import subprocess
    import tempfile

    from mendgate.cli.operations.session import confirm
    from mendgate.operations.actions.drafts import RefusedError
    from mendgate.operations.actions.typed import for_editing, read_edit
    from mendgate.values.text import printable

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or (sys.stdin.isatty() and "vi")
    if not editor:
        raise MendgateError("There is no editor to open. Give --set or --file, or set EDITOR.")
    with tempfile.TemporaryDirectory() as folder:
        file, offered = Path(folder, "value.json"), for_editing(shown) + "\n"
        file.write_bytes(offered.encode())
        while True:
            ended = subprocess.run(f"{editor} {shlex.quote(str(file))}", shell=True)
            if ended.returncode or (typed := flags.text_of(file)) == offered:
                raise MendgateError("The editor saved no change, so the record stays open.")
            try:
                check(value := read_edit(typed))
            except RefusedError as error:
                print(printable(str(error)), file=sys.stderr)
                confirm("Edit it again?")
            else:
                return value


add_action(app, "human-review", "retry", "Ask for another attempt, with a fresh budget.")
add_action(app, "human-review", "reject", "Close records with no value. Nothing is sent.")
add_purge(app, "human-review")
