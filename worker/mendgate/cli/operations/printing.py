"""Held records and their traces, as people read them."""

import time
from collections.abc import Sequence
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from mendgate.cli.results import explain
from mendgate.cli.terminal import console, print_table, say, text
from mendgate.operations.actions.approvals import approvable
from mendgate.operations.held import DEAD_LETTER, Held
from mendgate.operations.index.queries import CauseCount
from mendgate.operations.index.summary import DONE, Row
from mendgate.operations.reports.export import exported
from mendgate.operations.reports.trace import Trace, latest_attempt, said
from mendgate.operations.wording import advice, age
from mendgate.records.result import evidence_lines, explanation, in_need_of_review
from mendgate.values.exact import Json, as_text
from mendgate.values.text import count, shorten

_MOST_CAUSES = 30
_SHOWN = 4000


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
            say(f"  {s.why}", "dim")
        return
    columns = ("Failure", "Position", "Age", "Reason", "Schema or tool", *["State"] * states, "Why")
    lines = [
        [
            *(shorten(s.label, 40), row.position, age(now - row.time), s.reason),
            *(shorten(s.schema or s.tool or "", 30), *[row.state] * states, shorten(s.why, 120)),
        ]
        for row in rows
        for s in [row.summary]
    ]
    print_table(columns, lines)


def print_held(row: Row, held: Held) -> None:
    shown = exported(row, held)
    failure, decision = shown["failure"] or {}, shown["decision"]
    console().print(Text.assemble(text(shown["id"], "bold"), " on ", text(row.queue)))
    _field("position", f"{row.position}, held at {shown['held_at']}")
    _field("state", row.state)
    _field("note", shown.get("resolution", {}).get("note"))
    _field("reason", f"{decision['decision']} {decision['reason_code']}")
    _field("why", explanation(held.shown))
    for step in advice(held):
        _field("next", step)
    for name in ("schema", "tool", "risk"):
        _field(name, getattr(row.summary, name))
    _field("for", shown["recommended_recipient"])
    for name in ("intent", "prompt", "output", "arguments", "error_message"):
        _field(name.removesuffix("_message"), failure.get(name))
    _field("raw", shown.get("raw"))
    for number, attempt in enumerate(failure.get("history") or (), 1):
        restart = attempt.get("restart")
        _field(f"attempt {number}", f"restarted by {restart['by']}" if restart else said(attempt))
    for entry in in_need_of_review(shown["supplied"]):
        facts = (f"{label}: {fact}" for label, fact in evidence_lines(entry))
        _field("supplied", "\n".join([entry["path"] or "the whole value", *facts]))
    for error in shown["errors"]:
        _field("error", f"{error['path'] or 'the whole value'}: {error['message']}", "red")
    for name in ("proposal", "salvage", "incomplete"):
        _field(name, shown.get(name), "green")
    if not row.resolution:
        what = approvable(held)
        verbs = f"{f'approve (the {what}), ' if what else ''}edit, retry or reject"
        verbs = "dlq redrive or discard" if row.queue == DEAD_LETTER else f"review {verbs}"
        say(f"\nSettle it with: mendgate {verbs}", "dim")


def print_trace(trace: Trace, *, in_full: bool) -> None:
    say(trace.label, "bold")
    first: dict[str, Any] = next((e["failure"] for e in trace.entries if e["failure"]), {})
    for name in ("tool", "arguments", "error_message", "output"):
        _field(name.removesuffix("_message"), first.get(name))
    for entry in trace.entries:
        decision, resolution = entry["decision"], entry.get("resolution")
        if resolution:
            sent = f" → {resolution['sent_to']}" if resolution["sent_to"] else ""
            say(
                f"{entry['time']}  {DONE[resolution['action']]} by {resolution['by']}{sent}", "cyan"
            )
            _field("note", resolution["note"])
        else:
            ruled = f"  {decision['decision']} {decision['reason_code']} (rule {entry['rule']}) → "
            console().print(Text.assemble(text(entry["time"]), text(ruled), text(entry["route"])))
            if attempt := latest_attempt(entry):
                _field("attempt", said(attempt))
            if in_full:
                explain(entry, entry["rule"])
                continue
            _field("why", explanation(entry))
            _field("judge", entry["judge"]["model"] if "judge" in entry else None)
        _field("value", entry.get("value"), "green")
        _field("omitted", ", ".join(entry.get("omitted", ())) or None)
    if not trace.entries:
        say("The audit topic no longer holds its decisions.", "dim")
    for row in trace.held:
        say(f"{row.position}: {row.state}.", "dim" if row.resolution else "yellow")


def _field(label: str, value: Json, style: str = "none") -> None:
    if value is not None:
        lines = shorten(as_text(value), _SHOWN).replace("\n", "\n" + " " * 13)
        console().print(
            Text.assemble((f"  {label:<11}", "dim"), text(lines, style)), soft_wrap=True
        )
