"""`mendgate demo`"""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from mendgate.cli.flags import AsJson, Config, Deployment, Port, Schemas, flag
from mendgate.cli.results import print_story, print_totals
from mendgate.cli.source import Source
from mendgate.cli.terminal import console, print_json, say
from mendgate.demo.flow import FAILURES, LABEL, demo_settings, playing
from mendgate.worker.logs import configure_logs

_SCRIPTED = (
    "Retries are answered by a scripted repairer, not by a model. "
    "To use a model, set MENDGATE_MODEL_URL and MENDGATE_MODEL.\n"
)
_SERVING = (
    "\nThe console is at {}\nTo try @client.tool, connect with mendgate.Client({!r}).\n"
    "The worker is still running. Ctrl-C ends the demo."
)
_FILE = typer.Argument(metavar="[FILE]", allow_dash=True, help="Your own failures to use instead.")


def demo(
    file: Annotated[Path | None, _FILE] = None,
    with_console: Annotated[bool, flag("--console", "Then serve the console on it.")] = False,
    port: Port = None,
    as_json: AsJson = False,
    config: Config = None,
    schemas: Schemas = None,
) -> None:
    own = Deployment(config=config, schemas=schemas).settings(console={"port": port})
    failures = list(Source(file or FAILURES).failures("Reading"))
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
        if as_json:
            print_json(*(story[-1] for story in stories))
        else:
            for story in stories:
                print_story(story, LABEL)
            print_totals(Counter(story[-1]["route"] for story in stories))
        if with_console:
            from mendgate.console.server import serve
            from mendgate.demo.history import write_history

            sys.stdout.flush()
            if file is None:
                write_history(settings)
            serve(settings, lambda at: say(_SERVING.format(at, settings.bootstrap), stderr=as_json))
        elif not as_json:
            say("Settle what is left in a browser with: mendgate demo --console", "dim")
            say("Next, decide your own failures with: mendgate check FILE --explain", "dim")
