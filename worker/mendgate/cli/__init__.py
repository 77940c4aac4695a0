"""The `mendgate` command. Each command imports what it needs when it runs, so help is quick."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from mendgate.cli import cancel, check, demo, doctor, operations, run, submit, topics
from mendgate.errors import MendgateError
from mendgate.records.release import RELEASE

app = typer.Typer(
    help="Mend failed LLM outputs and tool calls on Kafka, and route what cannot be mended.",
    epilog="New here? Try: mendgate demo",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(demo.demo)
app.command()(check.check)
app.command()(run.run)
app.command()(submit.submit)
app.command()(cancel.cancel)
app.command()(doctor.doctor)
app.add_typer(topics.app, name="topics")
operations.register(app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"mendgate {RELEASE}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Records make few cycles, so the collector's default pace mostly revisits live objects. So do
    # its passes at exit, which take a tenth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="mendgate")
    except MendgateError as error:
        from mendgate.values.text import printable

        sys.exit(printable(str(error)))
