"""Carry out what a record's form asks for, and say truthfully what came of it."""

import secrets
from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from mendgate.console import bulk
from mendgate.console.answers import answered, any_changed
from mendgate.console.context import Context
from mendgate.console.jobs import ActionJob
from mendgate.console.records import editable, record, row_of
from mendgate.console.rendering import path_of
from mendgate.errors import MendgateError, UnavailableError
from mendgate.operations.actions.drafts import RefusedError
from mendgate.operations.actions.fields import Offer
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.actions.typed import read_edit, read_result
from mendgate.operations.held import Held
from mendgate.operations.index.summary import Row
from mendgate.values.exact import digest, dumps

_BUTTONS: dict[str, tuple[str, dict[str, bool]]] = {
    "salvage": ("approve", {"salvage": True}),
    "result": ("edit", {"as_result": True}),
    "correct": ("redrive", {}),
}
"""The buttons that are a variant of an action."""
_WAIT_SECONDS = 40
"""Less than a proxy's usual minute."""


def act(context: Context) -> Response:
    """On success it goes to the next open record, so that a queue can be worked through."""
    row, queues, watch = row_of(context), context.queues, context.site.watch
    if context.form.get("held_at", str(row.time)) != str(row.time):
        raise HTTPException(409, "Another record now has this address. Nothing was applied.")
    if context.form.get("action") == "reveal":
        return record(context)
    try:
        held, offered = _read(context, row)
        _require_nothing_dropped(context, held, offered)
        request = _request(context, held, offered)
    except UnavailableError as error:
        raise UnavailableError(f"{error} Your action was not applied.") from None
    except MendgateError as error:
        return record(context, 422, str(error), getattr(error, "errors", ()))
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
        return record(context, 422, outcome.message, outcome.errors or ())
    return context.go(context.link(_onward(context, row), settled=row.position))


def check(context: Context) -> Response:
    """What sending the form would meet, and how each typed text is read."""
    held, offered = _read(context, row_of(context))
    errors, understood = [], {}
    try:
        if context.form.get("action") == "edit":
            understood = answered(offered, context.form).understood
        request = replace(_request(context, held, offered), checked=True)
        context.ask(lambda: context.queues.plan(held, request))
    except RefusedError as error:
        errors = error.errors or [{"path": "", "message": str(error)}]
    hidden = [{**error, "path": held.mask.path(error["path"])} for error in errors]
    return JSONResponse({"errors": hidden, "understood": understood})


def _read(context: Context, row: Row) -> tuple[Held, Offer]:
    """A form is read by the fields that its page had. The audit is told only of what is shown."""
    held = context.ask(lambda: context.queues.read(row))
    has_inputs = any(name.partition(":")[0] in ("edited", "typed", "pick") for name in context.form)
    seen = replace(held, revealed="revealed" in context.form)
    return held, editable(context, seen) if has_inputs else Offer()


def _request(context: Context, held: Held, offered: Offer) -> ActionRequest:
    form, button = context.form, context.form.get("action", "")
    action, manner = _BUTTONS.get(button, (button, {}))
    ticks = {name: form.get(name) in ("yes", "on") for name in ("checked", "new_fields")}
    request = context.asked(action, **manner, **ticks)
    if button == "result":
        return replace(request, edited=read_result(form.get("result", "")))
    if button == "correct":
        return replace(request, edited=read_edit(form.get("edited", "")))
    if button != "edit":
        return request
    if (answers := answered(offered, context.form)).errors:
        raise RefusedError("Some fields need another look.", answers.errors)
    is_proposal = "proposal" in held.result and not held.is_call and bool(offered.texts)
    if is_proposal and dumps(answers.value) == dumps(offered.value):
        return replace(request, action="approve", chosen=True)  # Insights count it as kept.
    return replace(request, edited=answers.value)


def _require_nothing_dropped(context: Context, held: Held, offered: Offer) -> None:
    """What the pressed button would ignore shows that another button was meant."""
    form, button = context.form, context.form.get("action")
    if button != "result" and form.get("result", "").strip():
        raise RefusedError(
            "You typed a result, which says that the call took effect. Send the result, or "
            "clear it if you mean something else. Nothing was applied."
        )
    is_giving_up = button in ("reject", "discard") and not held.is_call
    if button not in ("edit", "correct") and not is_giving_up and any_changed(offered, form):
        raise RefusedError(
            "That button would ignore your changes. Send them, or undo them. Nothing was applied."
        )


def _receipt(context: Context, request: ActionRequest) -> str:
    """The same form sent twice is one action, so the second is told that it is done."""
    form_id = context.form.get("form_id") or secrets.token_hex(16)
    return digest([form_id, request.by, context.request.url.path, context.form], 32)


def _onward(context: Context, row: Row) -> str:
    index, where = context.queues.index, context.filter("open")
    onward = index.next_open(row, where) or index.next_open(row, where, back=True)
    return path_of(onward) if onward else f"/{row.queue}"
