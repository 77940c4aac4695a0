"""Held records and their traces, as people read them."""

import time
from collections.abc import Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from mendgate.cli.results import explain
from mendgate.cli.terminal import console, print_table, say, text
from mendgate.gate.evidence.tables import without_markup
from mendgate.operations.actions.approvals import approvable
from mendgate.operations.actions.sending_back import sent_key
from mendgate.operations.copies import SettledCopy
from mendgate.operations.held import DEAD_LETTER, Held
from mendgate.operations.index.queries import CauseCount
from mendgate.operations.index.summary import Row
from mendgate.operations.reports.export import exported
from mendgate.operations.reports.steps import Step, action_step, attempt_steps
from mendgate.operations.reports.trace import Trace
from mendgate.operations.wording import advice, age
from mendgate.records.prompt import links_in, turns_of
from mendgate.records.result import AuditEntry, evidence_lines, explanation, in_need_of_review
from mendgate.values.exact import Json, as_text
from mendgate.values.limits import MAX_OUTPUT_CHARS
from mendgate.values.text import count, shorten

_MOST_CAUSES = 30
_SHOWN = 4000
_WITHHELD = "A mask withholds its values. --reveal shows them, and the audit records that."


def print_causes(causes: Sequence[CauseCount], *, stderr: bool = False) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("Records", justify="right")
    for column in ("Reason", "Schema or tool", "Oldest", "Newest", "Cause"):
        table.add_column(column, overflow="fold", no_wrap=column in ("Reason", "Oldest", "Newest"))
    now = time.time()
    for c in causes[:_MOST_CAUSES]:
        ages = age(now - c.oldest), age(now - c.newest)
        table.add_row(
            *map(text, (f"{c.count:,}", c.reason, c.schema or c.tool or "", *ages, c.cause))
        )
    console(stderr).print(table)
    if rest := causes[_MOST_CAUSES:]:
        more = count(sum(cause.count for cause in rest), "record")
        console(stderr).print(f"And {more} in {count(len(rest), 'smaller cause')}.")


def print_rows(rows: Sequence[Row], *, states: bool) -> None:
    now = time.time()
    if console().width < 120:
        for row in rows:
            s = row.summary
            facts = [row.position, s.reason, age(now - row.time), *[row.state] * states]
            say(f"{s.label}  {'  '.join(map(str, facts))}", "bold")
            say(f"  {_note(row) or s.why}", "dim")
        return
    columns = ("Failure", "Position", "Age", "Reason", "Schema or tool", *["State"] * states, "Why")
    lines = [
        [
            *(shorten(s.label, 40), row.position, age(now - row.time), s.reason),
            *(
                shorten(s.schema or s.tool or "", 30),
                *[row.state] * states,
                shorten(_note(row) or s.why, 120),
            ),
        ]
        for row in rows
        for s in [row.summary]
    ]
    print_table(columns, lines)


def _note(row: Row) -> str | None:
    note = row.resolution and row.resolution.get("note")
    return f"Note: {note}" if note else None


def print_held(row: Row, held: Held, action: AuditEntry | None, copy: SettledCopy | None) -> None:
    shown = exported(row, held)
    failure, decision = shown["failure"] or {}, shown["decision"]
    console().print(Text.assemble(text(shown["id"], "bold"), " on ", text(row.queue)))
    _field("position", f"{row.position}, held at {shown['held_at']}")
    _field("state", row.state)
    for label, value in action_step(action).texts if action else ():
        _field(label, value, "cyan")
    _field("note", None if action else shown.get("resolution", {}).get("note"))
    _field("reason", f"{decision['decision']} {decision['reason_code']}")
    _field("why", explanation(held.shown))
    for step in [str(copy)] if copy else advice(held):
        _field("next", step)
    for name in ("schema", "tool", "risk"):
        _field(name, getattr(row.summary, name))
    _field("for", shown["recommended_recipient"])
    _field("key", sent_key(held))
    for turn in turns_of(failure.get("prompt")):
        _field(turn.role, without_markup(turn.text).expandtabs() or None, most=MAX_OUTPUT_CHARS)
        _field("attached", count(len(turn.attachments), "file") if turn.attachments else None)
    for address in links_in(failure.get("prompt")):
        _field("link", address)
    for name in ("intent", "output", "arguments", "error_message"):
        _field(name.removesuffix("_message"), failure.get(name))
    _field("raw", shown.get("raw"))
    for attempt in attempt_steps(failure):
        _step(attempt)
    for entry in in_need_of_review(shown["supplied"]):
        facts = (f"{label}: {fact}" for label, fact in evidence_lines(entry))
        _field("supplied", "\n".join([entry["path"] or "the whole value", *facts]))
    for error in shown["errors"]:
        _field("error", f"{error['path'] or 'the whole value'}: {error['message']}", "red")
    for name in ("proposal", "salvage", "incomplete"):
        _field(name, shown.get(name), "green")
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
            _field("why", explanation(entry))
            _field("judge", entry["judge"]["model"] if "judge" in entry else None)
            _field("value", entry.get("value"), "green")
        if entry and "revealed_by" not in entry:
            _field("omitted", ", ".join(entry.get("omitted", ())) or None)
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
        _field(label, value)


def _field(label: str, value: Json, style: str = "none", most: int = _SHOWN) -> None:
    if value is not None:
        lines = shorten(as_text(value), most).replace("\n", "\n" + " " * 13)
        console().print(
            Text.assemble((f"  {label:<10} ", "dim"), text(lines, style)), soft_wrap=True
        )
