"""`mendgate trace` and `mendgate replay`"""

import tomllib
from collections import Counter
from pathlib import Path
from typing import Annotated

from rich.text import Text

from mendgate.catalogue import open_catalogue
from mendgate.cli import results
from mendgate.cli.flags import AsJson, Deployment, flag
from mendgate.cli.session import Filters, Record, Reveal, opened, read_audit
from mendgate.cli.terminal import console, print_field, print_json, print_table, say, text
from mendgate.deciding.child import ChildDecider
from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.operations.reports.replay import replayed
from mendgate.operations.reports.trace import Step, Trace, trace_of
from mendgate.records.result import explanation
from mendgate.settings import Settings
from mendgate.values.text import count, quote

HOW_TO_REVEAL = "A mask withholds its values. --reveal shows them, and the audit records that."


def trace(
    record: Record,
    reveal: Reveal,
    place: Deployment,
    explain: Annotated[bool, flag("--explain", "Show each edit and error.")] = False,
    as_json: AsJson = False,
) -> None:
    with opened(place) as queues:
        read_audit(queues)
        found = trace_of(queues, record, reveal.to(queues.settings))
    if found is None:
        raise MendgateError(
            f"No decision on {quote(record)} is in the audit. It may still wait on repair, "
            "be older than the audit's retention, or have been erased."
        )
    if as_json:
        print_json(*found.entries)
    else:
        _print_trace(found, in_full=explain)


def _print_trace(trace: Trace, *, in_full: bool) -> None:
    say(trace.label, "bold")
    for step in trace.steps:
        entry = step.entry
        if entry is None or step.by_person:
            print_step(step)
        else:
            decision = entry["decision"]
            ruled = f"  {decision['decision']} {decision['reason_code']} (rule {entry['rule']}) → "
            console().print(Text.assemble(text(entry["time"]), text(ruled), text(entry["route"])))
            if in_full:
                results.explain(entry, entry["rule"])
                continue
            print_field("why", explanation(entry))
            print_field("judge", entry["judge"]["model"] if "judge" in entry else None)
            print_field("value", entry.get("value"), "green")
        if entry and "revealed_by" not in entry:
            print_field("omitted", ", ".join(entry.get("omitted", ())) or None)
    if trace.withheld:
        say(HOW_TO_REVEAL, "dim")
    if not trace.entries:
        say("The audit topic no longer holds its decisions.", "dim")
    for row in trace.held:
        say(f"{row.position}: {row.state}.", "dim" if row.resolution else "yellow")


def print_step(step: Step) -> None:
    entry = step.entry
    sent_to = entry["resolution"]["sent_to"] if entry and "resolution" in entry else None
    line = f"{entry['time']}  {step.title}" if entry else f"  {step.title}"
    line += f"{f' → {sent_to}' if sent_to else ''}{f' ({step.facts})' if step.facts else ''}"
    say(line, "cyan" if step.by_person else "bold")
    for label, value in step.texts:
        print_field(label, value)


def replay(filters: Filters, place: Deployment, as_json: AsJson = False) -> None:
    """It publishes nothing. All else that the file does not set comes from your usual settings."""
    where, (usual, new) = filters.filter(), _both_settings(place)
    changes, examples = Counter[tuple[str, ...]](), dict[tuple[str, ...], str]()
    policy = new.policy.signed_with(usual.signing_key)
    seen = skipped = 0
    settings = usual.model_copy(update={"policy": policy})
    with ChildDecider(settings, open_catalogue(usual)) as decider:
        for one in replayed(Cluster(usual), where, decider):
            seen, skipped = seen + 1, skipped + (one["now"] is None)
            if as_json:
                print_json(one)
            elif one["changed"]:
                change = (*one["was"].values(), *one["now"].values())
                changes[change] += 1
                examples.setdefault(change, one["id"])
    if as_json:
        return
    if changes:
        rows = [(f"{n:,}", *change, examples[change]) for change, n in changes.most_common()]
        print_table(("Decisions", "Was", "For", "Would be", "For", "Example"), rows)
        say()
    say(f"{changes.total():,} of {count(seen - skipped, 'decision')} would change route.", "bold")
    if skipped:
        say(f"{skipped:,} more cannot be decided again: the audit does not hold enough.", "dim")


def _both_settings(place: Deployment) -> tuple[Settings, Settings]:
    """The usual settings with all but the policy of the new file over them, and the new file's."""
    new, usual = place.settings(), place.settings(config=None)
    own = tomllib.loads(Path(place.config).read_text("utf-8-sig")) if place.config else {}
    return usual.model_copy(update={k: getattr(new, k) for k in own.keys() - {"policy"}}), new
