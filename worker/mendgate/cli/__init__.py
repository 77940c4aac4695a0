"""The `mendgate` command. A command's module is imported once it is named, so help is quick."""

import atexit
import gc
import inspect
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from mendgate.cli.flags import add_command, flag
from mendgate.errors import MendgateError
from mendgate.records.release import RELEASE

_COMMANDS = {
    "demo:demo": "Watch the whole flow on an embedded broker, with no set-up.",
    "check:check": "Decide a file of failures, without Kafka.",
    "run:run": "Run the worker.",
    "submit:submit": "Publish a file of failures to the repair topic.",
    "cancel:cancel": "Stop a failed tool call from being made again, and close it if it is held.",
    "erase:erase": "Erase the failures with a key or an id, and say when the last copy expires.",
    "cluster:doctor": "Check the set-up, and name each fix.",
    "cluster:topics": "Manage mendgate's topics.",
    "queues:dlq": "See what is on dead-letter, and put it back.",
    "queues:review": "Settle what waits on human-review.",
    "history:trace": "Show one failure's whole history: each attempt, decision and action.",
    "history:replay": "Show which past routes the policy in --config would change.",
    "insights:insights": "Show how many failures there were, how they ended, and what was wrong.",
    "insights:dataset": "Write settled failures and their final values, for `check` to read.",
    "console:console": "Serve the queues in a browser, and their counts to Prometheus.",
}
"""By module and name: a function, whose docstring continues the help, or a Typer of functions."""


class _Commands(TyperGroup):
    """It holds only names and summaries, until one is asked for."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for place, summary in _COMMANDS.items():
            self.add_command(TyperCommand(place.partition(":")[2], help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        for place, summary in _COMMANDS.items():
            module, _, name = place.partition(":")
            if name == args[0]:
                if module == "queues" and args[1:2] in (["list"], ["stats"]):
                    module = "listing"  # The part of it that is quick to import.
                found = getattr(import_module(f"mendgate.cli.{module}"), name)
                holder = typer.Typer(rich_markup_mode=None)
                if isinstance(found, typer.Typer):
                    holder.add_typer(found, name=name, help=summary, no_args_is_help=True)
                else:
                    add_command(holder, found, help=f"{summary}\n\n{inspect.getdoc(found) or ''}")
                self.add_command(typer.main.get_group(holder).commands[name])
        return super().resolve_command(ctx, args)


app = typer.Typer(
    cls=_Commands,
    help="Mend failed LLM outputs and tool calls on Kafka, and route what cannot be mended.",
    epilog="New here? Try: mendgate demo",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"mendgate {RELEASE}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, flag("--version", "Show the version.", callback=_show_version)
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
