"""An action on many records: what it will do, and then how far it has come."""

from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.responses import Response

from mendgate.console.context import Context
from mendgate.console.jobs import BulkJob
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.index.queries import causes_of
from mendgate.operations.index.summary import Row
from mendgate.operations.wording import Tally, warnings

_FORESEEN = 100
_JOBS_KEPT = 100
_MOST_RATE = 1_000_000


def preview(context: Context) -> Response:
    request, rows = _request(context), _rows(context)
    return context.page(
        "bulk.html",
        queue=context.queue,
        action=request.action,
        total=len(rows),
        newest=max((row.time for row in rows), default=0),
        causes=causes_of(rows),
        warnings=warnings(rows, request.action),
        foreseen=Tally().add(context.queues.dry_run(rows[:_FORESEEN], request)),
    )


def start(context: Context) -> Response:
    """It covers the records that the preview counted, and none that came since."""
    request, form = _request(context), context.form
    try:
        newest, shown = float(form["newest"]), int(form["total"])
        rate = float(form["rate"]) if form.get("rate", "").strip() else None
    except (KeyError, ValueError):
        raise HTTPException(400, "The rate must be a number of records a second.") from None
    if rate is not None and not 0.001 <= rate <= _MOST_RATE:
        raise HTTPException(400, f"The rate must be from 0.001 to {_MOST_RATE:,} a second.")
    rows = [row for row in _rows(context) if row.time <= newest]
    if len(rows) > shown:
        raise HTTPException(409, "More records match than you were shown. Look again, then act.")
    if not rows:
        raise HTTPException(409, "None of those records is open any more.")
    jobs, job = context.site.jobs, BulkJob(context.queues, rows, request, rate)
    for old in [old for old in list(jobs.values()) if not old.running][:-_JOBS_KEPT]:
        jobs.pop(old.id, None)
    jobs[job.id] = job
    return context.go(f"/jobs/{job.id}")


def progress(context: Context) -> Response:
    job = _job(context)
    return context.page("job.html", job=job, running=job.running, queue=job.queue)


def stop(context: Context) -> Response:
    job = _job(context)
    job.stop.set()
    return context.go(f"/jobs/{job.id}")


def _request(context: Context) -> ActionRequest:
    action = context.request.query_params.get("action", "")
    return context.asked("" if action == "edit" else action)


def _rows(context: Context) -> list[Row]:
    """The ticked records, or with none ticked all that match."""
    if ticked := dict.fromkeys(context.request.query_params.getlist("at")):
        found = filter(None, map(context.queues.at, ticked))
        return [row for row in found if row.queue == context.queue and not row.resolution]
    return context.queues.index.rows(context.queue, replace(context.filter(), state="open"))


def _job(context: Context) -> BulkJob:
    if job := context.site.jobs.get(context.request.path_params["job"]):
        return job
    raise HTTPException(404, "This console has no such job. What a job did stays done.")
