"""`mendgate check`"""

import sys
from collections.abc import Callable, Iterator
from typing import Annotated, TypeVar

import typer

from mendgate.cli.options import AsJson, BatchSchema, Config, File, Requests, Schemas, settings_from

Shown = TypeVar("Shown")


def check(
    file: File,
    as_json: AsJson = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each edit, and the rule that decided.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 unless every record ends in a value.")
    ] = False,
    schema: BatchSchema = None,
    requests: Requests = None,
    config: Config = None,
    schemas: Schemas = None,
) -> None:
    """Decide a file of failures, without Kafka.

    Results come in input order. Without --strict the exit status is 0 whatever the routes. With a
    model or a repairer set, each failed output is followed through its repairs to the end. No tool
    is called. For a file from `mendgate dataset`, it also counts how many end in known values.
    """
    from mendgate.catalogue import open_catalogue
    from mendgate.cli import checking
    from mendgate.cli.comparison import KnownValues
    from mendgate.cli.source import failures_in
    from mendgate.deciding.child import ChildDecider
    from mendgate.gate.decide import Decided
    from mendgate.values.exact import loads
    from mendgate.values.text import count

    settings = settings_from(config, schemas=schemas)
    decider = ChildDecider(settings, open_catalogue(settings))
    streams_to_terminal = (as_json or explain) and sys.stdout.isatty()
    known = KnownValues(every=strict)
    given = failures_in(file, "Deciding", schema, requests, progress=not streams_to_terminal)
    records = known.blind(given)

    def each(show: Callable[[Decided], Shown]) -> Iterator[Shown]:
        if settings.model or settings.repairer:
            from mendgate.repairers.local_loop import follow

            return map(show, follow(records, decider))
        singly = streams_to_terminal and str(file) == "-"
        return checking.in_batches(decider, records, show, singly=singly)

    with decider:
        decider.start()  # Before any thread is, so that it can be a fork.
        if as_json:
            lines = each(checking.as_line_with_rule if explain else checking.as_line)
            sys.stdout.buffer.writelines(known.noting(lines, loads))
            sys.stdout.flush()
        else:
            from mendgate.cli import results

            ruled = known.noting(each(checking.with_rule), lambda pair: pair[0])
            if explain:
                for result, rule in ruled:
                    results.explain(result, rule)
            else:
                results.print_results(result for result, _ in ruled)
    known.report(stderr=as_json)
    if known.without_value:
        print(f"{count(known.without_value, 'record')} did not end in a value.", file=sys.stderr)
        raise typer.Exit(1)
