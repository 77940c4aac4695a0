"""`mendgate insights` and `mendgate dataset`"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated, Any

from mendgate.cli.flags import AsJson, Deployment, Value, Values, flag, many
from mendgate.cli.session import Filters, Limit, Output, read_audit, write_whole
from mendgate.cli.terminal import print_json, print_table, say
from mendgate.errors import MendgateError
from mendgate.operations.index.filters import PROPOSALS, Dimension, dimension_named
from mendgate.operations.insights import figures, policy_lines, suggestions
from mendgate.operations.insights.dataset import examples
from mendgate.operations.insights.figures import ENDINGS, NOT_RATES, REVIEWS, TOP, Figures, Insights
from mendgate.operations.insights.selection import Selected
from mendgate.operations.queues import Queues
from mendgate.values.exact import dumps
from mendgate.values.text import count, printable
from mendgate.values.times import iso_time

_COMPARE = "Set two prompt versions or models side by side."
_MOST_GROUPS, _MOST_FAILURES = 20, 100


@dataclass
class FailureFilters(Filters):
    """With what only a whole failure can be filtered by."""

    prompt_version: Annotated[Values, many("--prompt-version NAME", "Only this version.")] = None
    model: Annotated[Values, many("--model NAME", "Only this model.")] = None
    ending: Annotated[Value, flag("--ending HOW", "Such as mended, by_person or held.")] = None
    field: Annotated[Value, flag("--field POINTER", "Only with a fault there: /total.")] = None
    fault: Annotated[Value, flag("--fault KIND", "Only with this kind of fault.")] = None
    proposal: Annotated[Value, flag("--proposal FATE", "Only kept, changed or refused.")] = None


def insights(
    filters: FailureFilters,
    place: Deployment,
    by: Annotated[
        Value, flag("--by WHAT", "schema (default), tool, prompt_version or model.")
    ] = None,
    compare: Annotated[tuple[str, str] | None, flag("--compare A B", _COMPARE)] = None,
    records: Annotated[bool, flag("--records", "List the failures that are counted.")] = False,
    suggest: Annotated[bool, flag("--suggest", "Print lines of policy, from reviews.")] = False,
    as_json: AsJson = False,
    as_csv: Annotated[bool, flag("--csv", "Print CSV, for a spreadsheet.")] = False,
) -> None:
    if (as_json and as_csv) or sum(map(bool, (compare, records, suggest))) > 1:
        raise MendgateError(
            "Give one of --json and --csv, and one of --compare, --records and --suggest."
        )
    if filters.text:
        raise MendgateError("insights cannot search text. Use --field, --fault or --id.")
    where, dimension = filters.filter(), by and dimension_named(by)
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
            print_failures(selected)
        else:
            print_report(report, side_by_side=bool(compare))


def dataset(
    filters: FailureFilters, place: Deployment, output: Output = None, limit: Limit = None
) -> None:
    where, left_out = filters.filter(), Counter[str]()
    with Queues(place.settings()) as queues:
        read_audit(queues)
        found = examples(queues, Selected(queues.index, where), left_out)
        written = write_whole((dumps(one) + b"\n" for one in islice(found, limit)), output)
    causes = "; ".join(f"{cause}: {number:,}" for cause, number in left_out.most_common())
    rest = f"Left out {left_out.total():,}{f' ({causes})' if causes else ''}."
    print(f"Wrote {count(written, 'failure')}. {rest}", file=sys.stderr)


def _dimension_of(pair: tuple[str, str] | None, cohorts: dict[int, Any]) -> Dimension:
    if pair is None:
        return "schema"
    return "model" if any(cohort.model in pair for cohort in cohorts.values()) else "prompt_version"


def print_report(report: Insights, *, side_by_side: bool) -> None:
    if not report.groups:
        say("The audit holds no such failures.")
    elif side_by_side:
        _print_pair(report)
    else:
        for group in report.groups[:_MOST_GROUPS]:
            _print_group(figures.group_label(report.by, group.name), group)
        if rest := report.groups[_MOST_GROUPS:]:
            say(f"And {count(len(rest), 'smaller group')}. --json and --csv have them all.\n")
        say(f"{count(report.whole.failures, 'failure')} in all.", "bold")
    say(NOT_RATES, "dim")
    say("--records lists the failures behind a count. --suggest offers lines of policy.", "dim")


def print_failures(selected: Selected) -> None:
    rows = []
    for one in selected.newest(_MOST_FAILURES):
        marks = (", ".join(one.marked(family)) for family in ("fault", "field"))
        rows.append([one.label, iso_time(one.time / 1000), one.ending, one.cohort.reason, *marks])
    if rows:
        print_table(("Id", "Time", "Ending", "Reason", "Faults", "Fields"), rows)
    total = selected.count()
    more = f" These are the newest {len(rows)}: --json and --csv have all." * (total > len(rows))
    say(f"{count(total, 'failure')}.{more} Open one with: mendgate trace ID", "bold")


def _print_group(label: str, group: Figures) -> None:
    say(f"{label}: {count(group.failures, 'failure')}", "bold")
    endings, proposals = group.counts["ending"], group.counts["proposal"]
    attempts, tokens, automatic, by_person = group.worded_means.values()
    lines = {
        "ended": [f"{endings[e]:,} {name.lower()}" for e, name in ENDINGS.items() if endings[e]],
        "each took": [f"{attempts} attempts", f"{tokens} tokens"],
        "mean time": [f"automatic {automatic}", f"by a person {by_person}"],
        "fields": [f"{name} ({number:,})" for name, number in group.top("field", 5)],
        "faults": [f"{name} ({number:,})" for name, number in group.top("fault", 5)],
        "proposals": [f"{proposals[fate]:,} {fate}" for fate in PROPOSALS if proposals.total()],
    }
    for name, parts in lines.items():
        if parts:
            say(f"  {name:<10} {', '.join(parts)}")
    for standing, title in REVIEWS.items():
        if rates := group.rates(standing):
            say(f"  {title}, as reviewers found them:")
        for field, rate in list(rates.items())[:TOP]:
            say(f"    {field}  {rate}")
    say()


def _print_pair(report: Insights) -> None:
    pair = report.groups

    def row(label: str, family: str, name: str) -> list[str]:
        counts = ((g.counts[family][name], g.among(family) or 1) for g in pair)
        return [label, *(f"{number:,} ({number / whole:.0%})" for number, whole in counts)]

    rows = [
        ["Failures", *(f"{group.failures:,}" for group in pair)],
        *(row(label, "ending", ending) for ending, label in ENDINGS.items()),
        *([name, *(group.worded_means[name] for group in pair)] for name in pair[0].worded_means),
        *(row(f"Proposals {fate}", "proposal", fate) for fate in PROPOSALS),
    ]
    for family in ("field", "fault"):
        names = dict.fromkeys(name for group in pair for name, _ in group.top(family, 5))
        rows += [row(f"{family.capitalize()} {name}", family, name) for name in names]
    for standing in REVIEWS:
        rates = [group.rates(standing) for group in pair]
        for field in dict.fromkeys(field for own in rates for field in list(own)[:5]):
            cells = (str(own.get(field, "–")) for own in rates)
            rows.append([f"{standing.capitalize()} {field}", *cells])
    print_table(["", *(printable(group.name or "") for group in pair)], rows)
    say("\nEach share is of that side's own failures, or proposals.", "dim")
