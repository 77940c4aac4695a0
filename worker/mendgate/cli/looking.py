"""The commands that `dlq` and `review` have for reading their records in full."""

from typing import Annotated

from rich.text import Text

from mendgate.cli.flags import AsJson, Deployment, flag
from mendgate.cli.history import HOW_TO_REVEAL, print_step
from mendgate.cli.listing import Resolved
from mendgate.cli.session import (
    Filters,
    Limit,
    Output,
    Record,
    Reveal,
    opened,
    read_audit,
    write_whole,
)
from mendgate.cli.terminal import console, print_field, print_json, say, text
from mendgate.errors import MendgateError
from mendgate.gate.evidence.tables import without_markup
from mendgate.operations.actions.approvals import approvable, undecided
from mendgate.operations.actions.restarts import editable_text, sent_key
from mendgate.operations.actions.typed import for_editing
from mendgate.operations.copies import SettledCopy
from mendgate.operations.held import DEAD_LETTER, Held, advice
from mendgate.operations.index.summary import Row
from mendgate.operations.reports.export import csv_lines, exported, json_lines
from mendgate.operations.reports.trace import action_on, action_step, attempt_steps
from mendgate.records.prompt import links_in, turns_of
from mendgate.records.resolution import Queue
from mendgate.records.result import AuditEntry, evidence_lines, explanation, in_need_of_review
from mendgate.values.limits import MAX_OUTPUT_CHARS
from mendgate.values.text import count


def show(
    queue: Queue,
    record: Record,
    reveal: Reveal,
    place: Deployment,
    editable: Annotated[bool, flag("--editable", "Print only the JSON to correct.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show one record in full."""
    with opened(place) as queues:
        row = queues.find(queue, record)
        held, action = queues.read(row, reveal.to(queues.settings)), None
        done = row.resolution
        if not done or held.revealed or done["action"] in ("edit", "redrive"):
            read_audit(queues)
            action = action_on(queues, row, held)
        copy = queues.settled_copy(row, held)
        if editable and queue == "human-review":
            print(for_editing(undecided(held, queues.offer(held).value)))
        elif editable:
            say(editable_text(held))
        elif as_json:
            print_json(exported(row, held) | ({"settled_copy": str(copy)} if copy else {}))
        else:
            _print_held(row, held, action, copy)


def _print_held(row: Row, held: Held, action: AuditEntry | None, copy: SettledCopy | None) -> None:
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
        print_step(attempt)
    for entry in in_need_of_review(shown["supplied"]):
        facts = (f"{label}: {fact}" for label, fact in evidence_lines(entry))
        print_field("supplied", "\n".join([entry["path"] or "the whole value", *facts]))
    for error in shown["errors"]:
        print_field("error", f"{error['path'] or 'the whole value'}: {error['message']}", "red")
    for name in ("proposal", "salvage", "incomplete"):
        print_field(name, shown.get(name), "green")
    if held.mask.withholds:
        say(f"\n{HOW_TO_REVEAL}", "dim")
    if not (row.resolution or copy):
        what = approvable(held)
        verbs = f"{f'approve (the {what}), ' if what else ''}edit, retry or reject"
        verbs = "dlq redrive or discard" if row.queue == DEAD_LETTER else f"review {verbs}"
        say(f"\nSettle it with: mendgate {verbs}", "dim")


def export(
    queue: Queue,
    filters: Filters,
    place: Deployment,
    output: Output = None,
    as_csv: Annotated[bool, flag("--csv", "CSV, as for an --output that ends in .csv.")] = False,
    limit: Limit = None,
    resolved: Resolved = False,
    as_json: AsJson = False,
) -> None:
    """Write the open records in full, as JSON Lines or CSV, with masked fields hidden."""
    if as_csv and as_json:
        raise MendgateError("Give --csv or --json, not both.")
    as_csv = as_csv or bool(output and output.suffix.lower() == ".csv" and not as_json)
    where = filters.filter("all" if resolved else "open")
    with opened(place) as queues:
        rows = queues.index.rows(queue, where, limit)
        lines = write_whole((csv_lines if as_csv else json_lines)(queues, rows), output)
    if output and str(output) != "-":
        say(f'Wrote {count(lines - as_csv, "record")} to "{output}".')
