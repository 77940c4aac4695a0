"""One record's page."""

import secrets
from dataclasses import dataclass, field, replace

from markupsafe import escape
from starlette.exceptions import HTTPException
from starlette.responses import Response

from mendgate.console.context import Context
from mendgate.console.diff import compare
from mendgate.console.rendering import pretty
from mendgate.errors import MendgateError
from mendgate.operations.actions import restarts
from mendgate.operations.actions.approvals import approvable
from mendgate.operations.actions.sending_back import outcome_unknown
from mendgate.operations.actions.typed import for_editing
from mendgate.operations.copies import SettledCopy
from mendgate.operations.held import DEAD_LETTER, Held
from mendgate.operations.index.summary import Row
from mendgate.operations.reports.export import exported
from mendgate.operations.reports.steps import action_step, attempt_steps, first_step
from mendgate.operations.reports.trace import action_on
from mendgate.operations.wording import advice
from mendgate.records.envelope import Position
from mendgate.records.result import AuditEntry, evidence_lines, explanation, in_need_of_review
from mendgate.values.exact import Json
from mendgate.values.paths import ABSENT


@dataclass
class Offer:
    """What the page gives a person to edit."""

    value: Json = ABSENT
    """To show beside the text."""
    texts: list[str] = field(default_factory=list)
    """For the editor, with this page's first. None of them is a change when it comes back."""
    obstacle: str | None = None
    unchecked: bool = False

    def changes(self, typed: str | None) -> bool:
        lines = [text.strip().splitlines() for text in self.texts]
        return typed is not None and typed.strip().splitlines() not in lines


def record(
    context: Context, status: int = 200, problem: str | None = None, *, reveal: bool = False
) -> Response:
    row, queues, where = row_of(context), context.queues, replace(context.filter(), state="open")
    held, action, copy = context.ask(lambda: _read(context, row, reveal))
    shown, offered = exported(row, held), offer(context, held)
    failure = shown["failure"] or {}
    first = failure.get("arguments" if held.is_call else "output", shown.get("raw"))
    text = "" if first is None else pretty(first)
    value, errors = offered.value, shown["errors"]
    if held.is_call and "proposal" in shown:
        value, errors = shown["proposal"], []
    if action and action["resolution"]["action"] == "edit":
        value, errors = action.get("value", action.get("arguments", ABSENT)), []
    elif row.resolution and row.resolution["action"] == "edit":
        value = ABSENT
    changed = offered.changes(context.form.get("edited"))
    editor = context.form["edited"] if changed else next(iter(offered.texts), None)
    calls = [replace(first_step(failure), title="First call")] * held.is_call
    return context.page(
        "record.html",
        status,
        queue=row.queue,
        row=row,
        held=held,
        shown=shown,
        failure=failure,
        why=explanation(held.shown),
        advice=[] if copy else advice(held),
        copy=copy,
        text=text,
        evidence=[(e["path"], evidence_lines(e)) for e in in_need_of_review(shown["supplied"])],
        sides=None if value is ABSENT else compare(text, value, errors),
        # Escaped here, since the pages' own way of showing odd characters is not JSON's.
        editor=None if editor is None else escape(editor),
        changed=changed,
        offer=offered,
        approves=approvable(held),
        unknown=outcome_unknown(held),
        attempts=[*calls, *attempt_steps(failure)],
        action=action and action_step(action),
        form_id=secrets.token_hex(16),
        problem=problem,
        settled=queues.at(context.request.query_params.get("settled", "")),
        neighbours=[queues.index.next_open(row, where, back=back) for back in (True, False)],
    )


def offer(context: Context, held: Held) -> Offer:
    offered = Offer(held.shown.get("proposal", ABSENT))
    # A draft is read from the raw text, which a viewer may not see under a mask.
    is_for_them = (context.person and context.person.may_act) or not held.mask
    try:
        if is_for_them and not held.intact:
            values, unchecked = context.queues.offers(held)
            offered = Offer(values[0], [*map(for_editing, values)], None, unchecked)
    except MendgateError as error:
        offered.obstacle = held.mask.text(str(error))
    if held.queue == DEAD_LETTER:
        found = map(restarts.editable, held.views)
        texts = [for_editing(one) if isinstance(one, dict) else one or "" for one in found]
        return Offer(offered.value, texts)
    return offered


def row_of(context: Context) -> Row:
    place = context.request.path_params
    written = str(Position(context.queue, place["partition"], place["offset"]))
    if row := context.queues.at(written):
        return row
    raise HTTPException(404, "There is no such record. It may have been purged.")


def _read(
    context: Context, row: Row, reveal: bool
) -> tuple[Held, AuditEntry | None, SettledCopy | None]:
    queues = context.queues
    held = queues.read(row)
    if reveal and context.person:
        held = queues.reveal(held, context.person.name)
    if context.site.refresher.audit.caught_up:
        queues.catch_up_audit()
    return held, action_on(queues, row, held), queues.settled_copy(row, held)
