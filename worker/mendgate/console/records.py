"""One record's page and its actions, and one failure's story."""

from dataclasses import replace

from markupsafe import escape
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from mendgate.console.context import Visit, path_of, pretty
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
from mendgate.records.result import explanation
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


def record(visit: Visit, status: int = 200, problem: str | None = None) -> Response:
    row, desk, where = _row(visit), visit.desk, replace(visit.filter(), state="open")
    held = desk.read(row)
    shown = exported(row, held)
    failure = shown["failure"] or {}
    value, editable, unedited = _offer(visit, held)
    first = failure.get("arguments" if held.is_call else "output", shown.get("raw"))
    text = "" if first is None else pretty(first)
    typed = visit.form.get("edited", editable)
    return visit.page(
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
        sides=None if value is ABSENT else compare(text, value, shown["errors"]),
        # Escaped here, since the pages' own way of showing odd characters is not JSON's.
        editor=None if typed is None else escape(typed),
        changed=typed is not None and typed.replace("\r\n", "\n") != editable,
        unedited=unedited,
        approves=approvable(held),
        said=said,
        problem=problem,
        settled=desk.at(visit.request.query_params.get("settled", "")),
        neighbours=[desk.index.next_open(row, where, back=back) for back in (True, False)],
    )


def act(visit: Visit) -> Response:
    """On success it goes to the next open record, so that a queue can be worked through."""
    row, desk, where = _row(visit), visit.desk, replace(visit.filter(), state="open")
    try:
        (outcome,) = desk.act([row], _request(visit))
    except MendgateError as error:
        return record(visit, 422, str(error))
    if outcome.status != "done":
        taken = outcome.status == "taken"
        message = f"{outcome.message}{' Your action was not applied.' * taken}"
        return record(visit, 409 if taken else 422, message)
    onward = desk.index.next_open(row, where) or desk.index.next_open(row, where, back=True)
    return visit.go(
        visit.link(path_of(onward) if onward else f"/{row.queue}", settled=row.position)
    )


def check(visit: Visit) -> Response:
    """What saving the editor's text would meet."""
    try:
        visit.desk.plan(visit.desk.read(_row(visit)), _request(visit))
    except RefusedError as error:
        return JSONResponse({"errors": error.errors or [{"path": "", "message": str(error)}]})
    return JSONResponse({"errors": []})


def story(visit: Visit) -> Response:
    """Links name a position, since an id may hold what is masked."""
    desk, asked = visit.desk, visit.request.query_params.get("id", "").strip()
    row = desk.at(asked)
    if asked and visit.site.keeper.audit.caught_up:
        desk.catch_up_audit()
    found = trace(desk, row.summary.id if row else asked) if asked else None
    return visit.page(
        "trace.html",
        asked=asked,
        story=found if found and (found.entries or found.held) else None,
        latest_attempt=latest_attempt,
        explanation=explanation,
        said=said,
    )


def _offer(visit: Visit, held: Held) -> tuple[Json, str | None, str | None]:
    """The value to show beside the text, the editor's text, and why there is none."""
    value, editable, unedited = held.shown.get("proposal", ABSENT), None, None
    try:
        if not held.intact:
            draft = Draft(held, visit.desk.catalogue)
            value, editable = draft.shown, for_editing(draft.shown)
    except MendgateError as error:
        unedited = held.mask.text(str(error))
    if held.queue == DEAD_LETTER:
        found = restarts.editable(held)
        return value, for_editing(found) if isinstance(found, dict) else found or "", None
    return value, editable, unedited


def _request(visit: Visit) -> ActionRequest:
    button = visit.form.get("action", "")
    action, manner = _BUTTONS.get(button, (button, {}))
    edited = read_edit(visit.form.get(_TYPED[button], "")) if button in _TYPED else ABSENT
    return visit.asked(action, edited=edited, **manner)


def _row(visit: Visit) -> Row:
    place = visit.request.path_params
    written = str(Position(visit.queue, place["partition"], place["offset"]))
    if row := visit.desk.at(written):
        return row
    raise HTTPException(404, "There is no such record. It may have been purged.")
