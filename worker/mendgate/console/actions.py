"""Carry out what a record's form asks for, and say truthfully what came of it."""

import secrets
from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from mendgate.console import bulk
from mendgate.console.context import Context
from mendgate.console.jobs import ActionJob
from mendgate.console.records import offer, record, row_of
from mendgate.console.rendering import path_of
from mendgate.errors import MendgateError, UnavailableError
from mendgate.operations.actions.drafts import RefusedError
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.actions.typed import read_edit
from mendgate.operations.held import Held
from mendgate.operations.index.summary import Row
from mendgate.values.exact import digest
from mendgate.values.paths import ABSENT

_BUTTONS: dict[str, tuple[str, dict[str, bool]]] = {
    "salvage": ("approve", {"salvage": True}),
    "result": ("edit", {"as_result": True}),
    "correct": ("redrive", {}),
}
"""The buttons that are a variant of an action."""
_TYPED = {"edit": "edited", "correct": "edited", "result": "result"}
"""The field that each button sends as its value."""
_WAIT_SECONDS = 40
"""Less than a proxy's usual minute."""


def act(context: Context) -> Response:
    """On success it goes to the next open record, so that a queue can be worked through."""
    row, queues, watch = row_of(context), context.queues, context.site.watch
    if context.form.get("held_at", str(row.time)) != str(row.time):
        raise HTTPException(409, "Another record now has this address. Nothing was applied.")
    if context.form.get("action") == "reveal":
        return record(context, reveal=True)
    try:
        held, request = context.ask(lambda: queues.read(row)), _request(context)
        _require_nothing_dropped(context, held)
    except UnavailableError as error:
        raise UnavailableError(f"{error} Your action was not applied.") from None
    except MendgateError as error:
        return record(context, 422, str(error))
    job = ActionJob(queues, [row], request, _receipt(context, request))
    if not watch.wait_for(job.work, _WAIT_SECONDS):
        job.run.stop.set()
    if job.run.unconfirmed:
        context.site.jobs.add(job)
        return bulk.progress(context, job, 504)
    if (outcome := job.latest) is None:
        if job.error and not isinstance(job.error, UnavailableError):
            return record(context, 422, f"{job.error} Your action was not applied.")
        raise UnavailableError(f"{job.error or watch.silence} Your action was not applied.")
    if outcome.status == "taken":
        return record(context, 409, f"{outcome.message} Your action was not applied.")
    if outcome.status == "refused":
        return record(context, 422, outcome.message)
    return context.go(context.link(_onward(context, row), settled=row.position))


def check(context: Context) -> Response:
    """What sending the editor's text would meet."""
    row, queues = row_of(context), context.queues
    try:
        request = replace(_request(context), checked=True)
        context.ask(lambda: queues.plan(queues.read(row), request))
    except RefusedError as error:
        return JSONResponse({"errors": error.errors or [{"path": "", "message": str(error)}]})
    return JSONResponse({"errors": []})


def _request(context: Context) -> ActionRequest:
    form, button = context.form, context.form.get("action", "")
    action, manner = _BUTTONS.get(button, (button, {}))
    noun = "result" if button == "result" else "edit"
    edited = read_edit(form.get(_TYPED[button], ""), noun) if button in _TYPED else ABSENT
    ticks = {name: form.get(name) in ("yes", "on") for name in ("checked", "new_fields")}
    return context.asked(action, edited=edited, **manner, **ticks)


def _require_nothing_dropped(context: Context, held: Held) -> None:
    """Text that the pressed button would ignore shows that another button was meant."""
    form, button = context.form, context.form.get("action")
    if button != "result" and form.get("result", "").strip():
        raise RefusedError(
            "You typed a result, which says that the call took effect. Publish the result, or "
            "clear it if you mean something else. Nothing was applied."
        )
    goes_on = button in ("approve", "salvage", "retry", "redrive")
    if goes_on and offer(context, held).changes(form.get("edited")):
        raise RefusedError(
            "That button would ignore your edit. Send the edit, or undo it. Nothing was applied."
        )


def _receipt(context: Context, request: ActionRequest) -> str:
    """The same form sent twice is one action, so the second is told that it is done."""
    form_id = context.form.get("form_id") or secrets.token_hex(16)
    return digest([form_id, request.by, context.request.url.path, context.form], 32)


def _onward(context: Context, row: Row) -> str:
    index, where = context.queues.index, replace(context.filter(), state="open")
    onward = index.next_open(row, where) or index.next_open(row, where, back=True)
    return path_of(onward) if onward else f"/{row.queue}"
