"""`mendgate demo`"""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from mendgate.cli.operations.console import Port
from mendgate.cli.options import AsJson, Config, Schemas, settings_from

_SCRIPTED = (
    "Retries are answered by a scripted repairer, not by a model. "
    "To use a model, set MENDGATE_MODEL_URL and MENDGATE_MODEL.\n"
)
_SERVING = (
    "The console is at {}\nTo try @client.tool, connect with mendgate.Client({!r}).\n"
    "The worker is still running. Ctrl-C ends the demo."
)


def demo(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", allow_dash=True, help="Your own failures to use instead."),
    ] = None,
    with_console: Annotated[
        bool, typer.Option("--console", help="Then serve the console on the demo's records.")
    ] = False,
    port: Port = None,
    as_json: AsJson = False,
    config: Config = None,
    schemas: Schemas = None,
) -> None:
    """Watch the whole flow on an embedded broker, with no set-up."""
    from mendgate.cli.results import print_story, print_totals
    from mendgate.cli.source import failures_in
    from mendgate.cli.terminal import console, print_json, say
    from mendgate.demo.flow import FAILURES, demo_settings, playing
    from mendgate.demo.script import LABEL
    from mendgate.worker.logs import configure_logs

    own = settings_from(config, schemas=schemas, console=None if port is None else {"port": port})
    failures = list(failures_in(file or FAILURES, "Reading"))
    configure_logs("critical", "text")
    console(stderr=as_json).print(
        "The real worker, on an embedded broker. This broker keeps nothing: "
        "its records end with the demo.\n"
    )
    if own.model:
        console(stderr=as_json).print(f"Outputs are repaired by {own.model}.\n")
    elif not file:
        console(stderr=as_json).print(_SCRIPTED)
    with (
        demo_settings(own, scripted=file is None) as settings,
        playing(settings, failures) as stories,
    ):
        for story in stories:
            if as_json:
                print_json(story[-1])
            else:
                print_story(story, LABEL)
        if not as_json:
            print_totals(Counter(story[-1]["route"] for story in stories))
        if with_console:
            from mendgate.demo.console import serve_demo

            sys.stdout.flush()
            serve_demo(
                settings,
                lambda at: console(as_json).print(
                    f"\n{_SERVING.format(at, settings.bootstrap)}", soft_wrap=True
                ),
                history=file is None,
            )
        elif not as_json:
            say("Settle what is left in a browser with: mendgate demo --console", "dim")
            say("Next, decide your own failures with: mendgate check FILE --explain", "dim")
