"""One record's page and its actions, and one failure's trace."""

from dataclasses import replace

from markupsafe import escape
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from mendgate.console.context import Context, path_of, pretty
from mendgate.console.diff import compare
from mendgate.errors import MendgateError
from mendgate.operations.actions import restarts
from mendgate.operations.actions.approvals import approvable
from mendgate.operations.actions.drafts import Draft, RefusedError, for_editing, read_edit
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.held import DEAD_LETTER, Held
from mendgate.operations.index.summary import Row
from mendgate.operations.reports.export import exported
from mendgate.operations.reports.trace import latest_attempt, said, trace
from mendgate.operations.wording import advice
from mendgate.records.envelope import Position
from mendgate.records.result import evidence_lines, explanation, in_need_of_review
from mendgate.values.exact import Json
from mendgate.values.paths import ABSENT

_BUTTONS: dict[str, tuple[str, dict[str, bool]]] = {
    "salvage": ("approve", {"salvage": True}),
    "result": ("edit", {"as_result": True}),
    "correct": ("redrive", {}),
}
"""The buttons that are a variant of an action."""
_TYPED = {"edit": "edited", "correct": "edited", "result": "result"}
"""The field that each button sends as its value."""


def record(context: Context, status: int = 200, problem: str | None = None) -> Response:
    row, queues, where = _row(context), context.queues, replace(context.filter(), state="open")
    held = queues.read(row)
    shown = exported(row, held)
    failure = shown["failure"] or {}
    value, editable, unedited = _offer(context, held)
    first = failure.get("arguments" if held.is_call else "output", shown.get("raw"))
    text = "" if first is None else pretty(first)
    typed = context.form.get("edited", editable)
    return context.page(
        "record.html",
        status,
        queue=row.queue,
        row=row,
        held=held,
        shown=shown,
        failure=failure,
        why=explanation(held.shown),
        advice=advice(held),
        text=text,
        evidence=[(e["path"], evidence_lines(e)) for e in in_need_of_review(shown["supplied"])],
        sides=None if value is ABSENT else compare(text, value, shown["errors"]),
        # Escaped here, since the pages' own way of showing odd characters is not JSON's.
        editor=None if typed is None else escape(typed),
        changed=typed is not None and typed.replace("\r\n", "\n") != editable,
        unedited=unedited,
        approves=approvable(held),
        said=said,
        problem=problem,
        settled=queues.at(context.request.query_params.get("settled", "")),
        neighbours=[queues.index.next_open(row, where, back=back) for back in (True, False)],
    )


def act(context: Context) -> Response:
    """On success it goes to the next open record, so that a queue can be worked through."""
    row, queues, where = _row(context), context.queues, replace(context.filter(), state="open")
    try:
        (outcome,) = queues.act([row], _request(context))
    except MendgateError as error:
        return record(context, 422, str(error))
    if outcome.status != "done":
        taken = outcome.status == "taken"
        message = f"{outcome.message}{' Your action was not applied.' * taken}"
        return record(context, 409 if taken else 422, message)
    onward = queues.index.next_open(row, where) or queues.index.next_open(row, where, back=True)
    return context.go(
        context.link(path_of(onward) if onward else f"/{row.queue}", settled=row.position)
    )


def check(context: Context) -> Response:
    """What saving the editor's text would meet."""
    try:
        context.queues.plan(context.queues.read(_row(context)), _request(context))
    except RefusedError as error:
        return JSONResponse({"errors": error.errors or [{"path": "", "message": str(error)}]})
    return JSONResponse({"errors": []})


def trace_page(context: Context) -> Response:
    """Links name a position, since an id may hold what is masked."""
    queues, asked = context.queues, context.request.query_params.get("id", "").strip()
    row = queues.at(asked)
    if asked and context.site.refresher.audit.caught_up:
        queues.catch_up_audit()
    found = trace(queues, row.summary.id if row else asked) if asked else None
    return context.page(
        "trace.html",
        asked=asked,
        trace=found if found and (found.entries or found.held) else None,
        latest_attempt=latest_attempt,
        explanation=explanation,
        said=said,
    )


def _offer(context: Context, held: Held) -> tuple[Json, str | None, str | None]:
    """The value to show beside the text, the editor's text, and why there is none."""
    value, editable, unedited = held.shown.get("proposal", ABSENT), None, None
    try:
        if not held.intact:
            draft = Draft(held, context.queues.catalogue)
            value, editable = draft.shown, for_editing(draft.shown)
    except MendgateError as error:
        unedited = held.mask.text(str(error))
    if held.queue == DEAD_LETTER:
        found = restarts.editable(held)
        return value, for_editing(found) if isinstance(found, dict) else found or "", None
    return value, editable, unedited


def _request(context: Context) -> ActionRequest:
    button = context.form.get("action", "")
    action, manner = _BUTTONS.get(button, (button, {}))
    edited = read_edit(context.form.get(_TYPED[button], "")) if button in _TYPED else ABSENT
    return context.asked(action, edited=edited, **manner)


def _row(context: Context) -> Row:
    place = context.request.path_params
    written = str(Position(context.queue, place["partition"], place["offset"]))
    if row := context.queues.at(written):
        return row
    raise HTTPException(404, "There is no such record. It may have been purged.")
