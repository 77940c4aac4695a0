"""One record's page, and one failure's trace."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.responses import Response

from mendgate.console import answers
from mendgate.console.context import Context
from mendgate.console.document import content_of, document_of, files_in
from mendgate.errors import MendgateError
from mendgate.operations.actions.approvals import approvable
from mendgate.operations.actions.fields import Offer
from mendgate.operations.actions.restarts import editable_text, outcome_unknown, sent_key
from mendgate.operations.copies import SettledCopy
from mendgate.operations.held import DEAD_LETTER, Held, advice
from mendgate.operations.index.summary import Row
from mendgate.operations.reports.export import exported
from mendgate.operations.reports.trace import (
    Trace,
    action_on,
    action_step,
    attempt_steps,
    first_step,
    trace_of,
)
from mendgate.records.envelope import Position
from mendgate.records.result import AuditEntry, ErrorEntry, explanation

_FILE_POLICY = "script-src 'none'; frame-ancestors 'self'"
"""The pages' own policy would keep a PDF out of its frame."""


def record(
    context: Context,
    status: int = 200,
    problem: str | None = None,
    errors: Sequence[ErrorEntry] = (),
) -> Response:
    row, queues, where = row_of(context), context.queues, context.filter("open")
    held, action, copy = context.ask(lambda: _read(context, row))
    shown, offered = exported(row, held), editable(context, held)
    failure = shown["failure"] or {}
    places = (c.place for one in offered.fields for c in one.candidates if c.place)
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
        document=document_of(failure.get("prompt"), places),
        offer=offered,
        answers=answers,
        titles={one.pointer: one.title for one in offered.fields},
        approves=approvable(held),
        unknown=outcome_unknown(held),
        key=sent_key(held),
        attempts=[*calls, *attempt_steps(failure)],
        action=action and action_step(action),
        form_id=secrets.token_hex(16),
        problem=problem,
        errors={error["path"]: error["message"] for error in errors},
        settled=queues.at(context.request.query_params.get("settled", "")),
        neighbours=[queues.index.next_open(row, where, back=back) for back in (True, False)],
    )


def file(context: Context) -> Response:
    """An image or a PDF of its prompt. A mask cannot hide a part of one, so it hides all."""
    held = context.ask(lambda: context.queues.read(row_of(context)))
    files = [] if held.mask else files_in(held.document.get("prompt"))
    with suppress(IndexError):
        found = files[context.request.path_params["number"]]
        return Response(content_of(found), 200, {"Content-Security-Policy": _FILE_POLICY}, found[1])
    raise HTTPException(404, "The record has no such file.")


def trace(context: Context) -> Response:
    """Links name a position, since an id may hold what is masked. A POST reveals free text."""
    queues, asked = context.queues, context.request.query_params.get("id", "").strip()
    person = context.person if context.request.method == "POST" else None

    def read() -> Trace | None:
        context.site.refresher.read_audit()
        return trace_of(queues, asked, person.name if person else None)

    found = context.ask(read) if asked else None
    status = 404 if asked and not found else 200
    return context.page("trace.html", status, asked=asked, trace=found, explanation=explanation)


def editable(context: Context, held: Held) -> Offer:
    try:
        offer = Offer() if held.intact or held.mask.withholds else context.queues.offer(held)
    except MendgateError as error:
        offer = Offer(obstacle=held.mask.text(str(error)))
    if held.queue == DEAD_LETTER:
        return Offer(texts=[*map(editable_text, held.views)], fields=offer.fields)
    return offer


def row_of(context: Context) -> Row:
    place = context.request.path_params
    written = str(Position(context.queue, place["partition"], place["offset"]))
    if row := context.queues.at(written):
        return row
    why = "purged" if context.queues.recipients is None else "purged, or held for another team"
    raise HTTPException(404, f"There is no such record. It may have been {why}.")


def _read(context: Context, row: Row) -> tuple[Held, AuditEntry | None, SettledCopy | None]:
    queues, form, person = context.queues, context.form, context.person
    asks = form.get("action") == "reveal" or "revealed" in form
    held = queues.read(row, person.name if person and asks else None)
    context.site.refresher.read_audit()
    return held, action_on(queues, row, held), queues.settled_copy(row, held)
