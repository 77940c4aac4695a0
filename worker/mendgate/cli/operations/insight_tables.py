"""The figures of `mendgate insights`, as people read them."""

from mendgate.cli.terminal import print_table, say
from mendgate.operations.index.filters import PROPOSALS
from mendgate.operations.insights.figures import (
    ENDINGS,
    NOT_RATES,
    REVIEWS,
    TOP,
    Figures,
    Insights,
    group_label,
    listed,
)
from mendgate.operations.insights.selection import Selected
from mendgate.values.text import count, printable

_MOST_GROUPS, _MOST_FAILURES = 20, 100
_COLUMNS = ("id", "time", "ending", "reason", "faults", "fields")


def print_report(report: Insights, *, side_by_side: bool) -> None:
    if not report.groups:
        say("The audit holds no such failures.")
    elif side_by_side:
        _print_pair(report)
    else:
        for group in report.groups[:_MOST_GROUPS]:
            _print_group(group_label(report.by, group.name), group)
        if rest := report.groups[_MOST_GROUPS:]:
            say(f"And {count(len(rest), 'smaller group')}. --json and --csv have them all.\n")
        say(f"{count(report.whole.failures, 'failure')} in all.", "bold")
    say(NOT_RATES, "dim")
    say("--records lists the failures behind a count. --suggest offers lines of policy.", "dim")


def print_failures(selected: Selected) -> None:
    rows = [listed(failure) for failure in selected.newest(_MOST_FAILURES)]
    if rows:
        cells = [
            [r[c] if isinstance(r[c], str) else ", ".join(r[c]) for c in _COLUMNS] for r in rows
        ]
        print_table([column.capitalize() for column in _COLUMNS], cells)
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
