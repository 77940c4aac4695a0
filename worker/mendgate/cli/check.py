"""`mendgate check`"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated

import typer

from mendgate.catalogue import open_catalogue
from mendgate.cli.comparison import KnownValues
from mendgate.cli.flags import AsJson, Config, Schemas, flag
from mendgate.cli.source import Source
from mendgate.deciding.child import ChildDecider
from mendgate.deciding.decider import Decider
from mendgate.gate.decide import Decided
from mendgate.records.envelope import Incoming
from mendgate.records.files import in_batches
from mendgate.settings import load_settings
from mendgate.values.exact import dumps, loads
from mendgate.values.text import count

_BYTES_AT_ONCE = 200_000


def check(
    source: Source,
    as_json: AsJson = False,
    explain: Annotated[bool, flag("--explain", "Show each edit, and the deciding rule.")] = False,
    strict: Annotated[bool, flag("--strict", "Exit with 1 unless each ends in a value.")] = False,
    config: Config = None,
    schemas: Schemas = None,
) -> None:
    """Results come in input order. Without --strict the exit status is 0 whatever the routes.

    With a model or a repairer set, each failed output is followed through its repairs to the end.
    No tool is called. For a file from `mendgate dataset`, it counts how many end in known values.
    """
    settings = load_settings(config, schemas=schemas)
    decider = ChildDecider(settings, open_catalogue(settings))
    streams_to_terminal = (as_json or explain) and sys.stdout.isatty()
    known = KnownValues(every=strict)
    records = known.blind(source.failures("Deciding", progress=not streams_to_terminal))
    singly = streams_to_terminal and str(source.file) == "-"  # Then no record is read ahead.
    as_line = partial(_as_line, with_rule=explain)
    with decider:
        decider.start()  # Before any thread is, so that it can be a fork.
        lines = known.noting(_decided(records, decider, as_line, singly))
        if as_json:
            sys.stdout.buffer.writelines(lines)
            sys.stdout.flush()
        else:
            from mendgate.cli import results

            if explain:
                for result in map(loads, lines):
                    results.explain(result, result["rule"])
            else:
                results.print_results(map(loads, lines))
    known.report(stderr=as_json)
    if known.without_value:
        print(f"{count(known.without_value, 'record')} did not end in a value.", file=sys.stderr)
        raise typer.Exit(1)


def _decided(
    records: Iterator[Incoming], decider: Decider, as_line: Callable[[Decided], bytes], singly: bool
) -> Iterator[bytes]:
    if decider.settings.model or decider.settings.repairer:
        from mendgate.repairers.local_loop import follow

        yield from map(as_line, follow(records, decider))
        return
    for batch in in_batches(records, 0 if singly else _BYTES_AT_ONCE, 100):
        while batch:
            yield from (lines := decider.decide_some(batch, as_line))
            del batch[: len(lines)]


def _as_line(decided: Decided, with_rule: bool) -> bytes:
    result = {**decided.result, "rule": decided.ruling.rule} if with_rule else decided.result
    return dumps(result) + b"\n"
