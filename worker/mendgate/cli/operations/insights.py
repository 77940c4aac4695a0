"""`mendgate insights` and `mendgate dataset`"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mendgate.cli.operations.flags import Connection, Filters, Limit, Output, grouped, many
from mendgate.cli.options import AsJson
from mendgate.errors import MendgateError

if TYPE_CHECKING:
    from mendgate.operations.index.filters import Dimension


@dataclass
class Narrowing:
    """What only a whole failure can be filtered by."""

    prompt_version: Annotated[
        list[str] | None, many("--prompt-version", "NAME", "Only this prompt version.")
    ] = None
    model: Annotated[list[str] | None, many("--model", "NAME", "Only this model.")] = None
    ending: Annotated[
        str | None, typer.Option(metavar="HOW", help="Such as mended, repaired, by_person or held.")
    ] = None
    field: Annotated[
        str | None, typer.Option(metavar="POINTER", help="Only with a fault there: /total.")
    ] = None
    fault: Annotated[
        str | None, typer.Option(metavar="KIND", help="Only with this kind of fault.")
    ] = None
    proposal: Annotated[
        str | None, typer.Option(metavar="FATE", help="Only those kept, changed or refused.")
    ] = None


@grouped
def insights(
    filters: Filters,
    narrowing: Narrowing,
    place: Connection,
    by: Annotated[
        str | None,
        typer.Option(metavar="WHAT", help="schema (default), tool, prompt_version or model."),
    ] = None,
    compare: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="Set two prompt versions or models side by side."),
    ] = None,
    records: Annotated[
        bool, typer.Option("--records", help="List the failures that are counted.")
    ] = False,
    suggest: Annotated[
        bool, typer.Option("--suggest", help="Print lines of policy that the reviews suggest.")
    ] = False,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
) -> None:
    """Show how many failures there were, how they ended, and what was wrong with them."""
    from mendgate.cli.operations import insight_tables as tables
    from mendgate.cli.operations.session import read_audit
    from mendgate.cli.terminal import print_json
    from mendgate.operations.insights import figures, policy_lines, suggestions
    from mendgate.operations.insights.selection import Selected, dimension_named
    from mendgate.operations.queues import Queues

    if (as_json and as_csv) or sum(map(bool, (compare, records, suggest))) > 1:
        raise MendgateError(
            "Give one of --json and --csv, and one of --compare, --records and --suggest."
        )
    if filters.text:
        raise MendgateError("insights cannot search text. Use --field, --fault or --id.")
    where, dimension = filters.filter(**vars(narrowing)), by and dimension_named(by)
    with Queues(place.settings()) as queues:
        read_audit(queues)
        selected, policy = Selected(queues.index, where), queues.settings.policy
        rows: Iterator[dict[str, Any]]
        if suggest:
            found = suggestions.suggest(queues, where)
            rows = (one.as_json(policy) for one in found)
        elif records:
            rows = (figures.listed(one) for batch in selected.batches() for one in batch)
        else:
            report = figures.report(selected, dimension or _dimension_of(compare, selected.cohorts))
            if compare:
                report = replace(report, groups=[report.existing(name) for name in compare])
            rows = (group.as_json(report.by) for group in report.groups)
        if as_json:
            for row in rows:
                print_json(row)
        elif as_csv:
            sys.stdout.buffer.writelines(figures.as_csv(rows))
        elif suggest:
            print(policy_lines.as_toml(found, policy) or f"# {suggestions.NOTHING}")
        elif records:
            tables.print_failures(selected)
        else:
            tables.print_report(report, side_by_side=bool(compare))


@grouped
def dataset(
    filters: Filters,
    narrowing: Narrowing,
    place: Connection,
    output: Output = None,
    limit: Limit = None,
) -> None:
    """Write settled failures and their final values as JSON Lines, which `check` reads."""
    from itertools import islice

    from mendgate.cli.operations.session import read_audit, write_whole
    from mendgate.operations.insights.dataset import examples
    from mendgate.operations.insights.selection import Selected
    from mendgate.operations.queues import Queues
    from mendgate.values.exact import dumps
    from mendgate.values.text import count

    where, left_out = filters.filter(**vars(narrowing)), Counter[str]()
    with Queues(place.settings()) as queues:
        read_audit(queues)
        found = examples(queues, Selected(queues.index, where), left_out)
        written = write_whole((dumps(one) + b"\n" for one in islice(found, limit)), output)
    causes = "; ".join(f"{cause}: {number:,}" for cause, number in left_out.most_common())
    rest = f"Left out {left_out.total():,}{f' ({causes})' if causes else ''}."
    print(f"Wrote {count(written, 'failure')}. {rest}", file=sys.stderr)


def _dimension_of(pair: tuple[str, str] | None, cohorts: dict[int, Any]) -> "Dimension":
    if pair is None:
        return "schema"
    return "model" if any(cohort.model in pair for cohort in cohorts.values()) else "prompt_version"
