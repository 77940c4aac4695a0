"""`mendgate check`"""

import sys
import time
from collections.abc import Iterator
from typing import Annotated

import typer

from mendgate.cli.options import AsJson, Config, File, Schemas, settings_from


def check(
    file: File,
    as_json: AsJson = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each edit, and the rule that decided.")
    ] = False,
    config: Config = None,
    schemas: Schemas = None,
) -> None:
    """Decide a file of failures, without Kafka.

    Results come in input order. The exit status is 0 whatever the routes. With a model or a
    repairer set, each failed output is followed through its repairs to the end. No tool is called.
    """
    from mendgate.catalogue import open_catalogue
    from mendgate.cli.source import failures_in
    from mendgate.cli.terminal import print_json
    from mendgate.gate.decide import Decided, decide

    settings = settings_from(config, schemas=schemas)
    catalogue = open_catalogue(settings)
    streams_to_terminal = (as_json or explain) and sys.stdout.isatty()
    records = failures_in(file, "Deciding", progress=not streams_to_terminal)
    decisions: Iterator[Decided]
    if settings.model or settings.repairer:
        from mendgate.repairers.local_loop import follow

        decisions = follow(records, settings, catalogue)
    else:
        policy = settings.policy
        decisions = (
            decide(r, policy=policy, catalogue=catalogue, now=time.time()) for r in records
        )
    if as_json:
        for decided in decisions:
            print_json(
                {**decided.result, "rule": decided.ruling.rule} if explain else decided.result
            )
        return

    from mendgate.cli import results

    if explain:
        for decided in decisions:
            results.explain(decided.result, decided.ruling.rule)
    else:
        results.print_results(decided.result for decided in decisions)
