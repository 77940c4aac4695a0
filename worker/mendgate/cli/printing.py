"""Held records and their traces, as people read them."""

from rich.text import Text

from mendgate.cli.results import explain
from mendgate.cli.terminal import console, print_field, say, text
from mendgate.gate.evidence.tables import without_markup
from mendgate.operations.actions.approvals import approvable
from mendgate.operations.actions.restarts import sent_key
from mendgate.operations.copies import SettledCopy
from mendgate.operations.held import DEAD_LETTER, Held, advice
from mendgate.operations.index.summary import Row
from mendgate.operations.reports.export import exported
from mendgate.operations.reports.trace import Step, Trace, action_step, attempt_steps
from mendgate.records.prompt import links_in, turns_of
from mendgate.records.result import AuditEntry, evidence_lines, explanation, in_need_of_review
from mendgate.values.limits import MAX_OUTPUT_CHARS
from mendgate.values.text import count

_WITHHELD = "A mask withholds its values. --reveal shows them, and the audit records that."


def print_held(row: Row, held: Held, action: AuditEntry | None, copy: SettledCopy | None) -> None:
    shown = exported(row, held)
    failure, decision = shown["failure"] or {}, shown["decision"]
    console().print(Text.assemble(text(shown["id"], "bold"), " on ", text(row.queue)))
    print_field("position", f"{row.position}, held at {shown['held_at']}")
    print_field("state", row.state)
    for label, value in action_step(action).texts if action else ():
        print_field(label, value, "cyan")
    print_field("note", None if action else shown.get("resolution", {}).get("note"))
    print_field("reason", f"{decision['decision']} {decision['reason_code']}")
    print_field("why", explanation(held.shown))
    for step in [str(copy)] if copy else advice(held):
        print_field("next", step)
    for name in ("schema", "tool", "risk"):
        print_field(name, getattr(row.summary, name))
    print_field("for", shown["recommended_recipient"])
    print_field("key", sent_key(held))
    for turn in turns_of(failure.get("prompt")):
        print_field(
            turn.role, without_markup(turn.text).expandtabs() or None, most=MAX_OUTPUT_CHARS
        )
        print_field("attached", count(len(turn.attachments), "file") if turn.attachments else None)
    for address in links_in(failure.get("prompt")):
        print_field("link", address)
    for name in ("intent", "output", "arguments", "error_message"):
        print_field(name.removesuffix("_message"), failure.get(name))
    print_field("raw", shown.get("raw"))
    for attempt in attempt_steps(failure):
        _step(attempt)
    for entry in in_need_of_review(shown["supplied"]):
        facts = (f"{label}: {fact}" for label, fact in evidence_lines(entry))
        print_field("supplied", "\n".join([entry["path"] or "the whole value", *facts]))
    for error in shown["errors"]:
        print_field("error", f"{error['path'] or 'the whole value'}: {error['message']}", "red")
    for name in ("proposal", "salvage", "incomplete"):
        print_field(name, shown.get(name), "green")
    if held.mask.withholds:
        say(f"\n{_WITHHELD}", "dim")
    if not (row.resolution or copy):
        what = approvable(held)
        verbs = f"{f'approve (the {what}), ' if what else ''}edit, retry or reject"
        verbs = "dlq redrive or discard" if row.queue == DEAD_LETTER else f"review {verbs}"
        say(f"\nSettle it with: mendgate {verbs}", "dim")


def print_trace(trace: Trace, *, in_full: bool) -> None:
    say(trace.label, "bold")
    for step in trace.steps:
        entry = step.entry
        if entry is None or step.by_person:
            _step(step)
        else:
            decision = entry["decision"]
            ruled = f"  {decision['decision']} {decision['reason_code']} (rule {entry['rule']}) → "
            console().print(Text.assemble(text(entry["time"]), text(ruled), text(entry["route"])))
            if in_full:
                explain(entry, entry["rule"])
                continue
            print_field("why", explanation(entry))
            print_field("judge", entry["judge"]["model"] if "judge" in entry else None)
            print_field("value", entry.get("value"), "green")
        if entry and "revealed_by" not in entry:
            print_field("omitted", ", ".join(entry.get("omitted", ())) or None)
    if trace.withheld:
        say(_WITHHELD, "dim")
    if not trace.entries:
        say("The audit topic no longer holds its decisions.", "dim")
    for row in trace.held:
        say(f"{row.position}: {row.state}.", "dim" if row.resolution else "yellow")


def _step(step: Step) -> None:
    entry = step.entry
    sent_to = entry["resolution"]["sent_to"] if entry and "resolution" in entry else None
    line = f"{entry['time']}  {step.title}" if entry else f"  {step.title}"
    line += f"{f' → {sent_to}' if sent_to else ''}{f' ({step.facts})' if step.facts else ''}"
    say(line, "cyan" if step.by_person else "bold")
    for label, value in step.texts:
        print_field(label, value)
