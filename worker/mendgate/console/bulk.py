"""An action on many records: what it will do, and then how far it has come."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from mendgate.console.context import Context
from mendgate.console.jobs import ActionJob
from mendgate.errors import UnavailableError
from mendgate.operations.actions.progress import Tally, warnings
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.index.filters import Filter
from mendgate.operations.index.summary import Row

_MOST_TRIED = 1_000
_MOST_NAMED = 50
_MOST_RATE = 1_000_000


def preview(context: Context) -> Response:
    request, rows, ticked = _request(context), _rows(context), context.ticked
    covered = Filter.of(rows)
    tried = context.ask(lambda: Tally().add(context.queues.dry_run(_sample(rows), request)))
    return context.page(
        "bulk.html",
        queue=context.queue,
        action=request.action,
        dry_run=context.site.jobs.offer(_purpose(context, request), covered),
        total=len(rows),
        named=rows if ticked else rows[:_MOST_NAMED],
        gone=len(ticked) - len(rows) if ticked else 0,
        causes=context.queues.index.causes(context.queue, covered),
        warnings=warnings(rows, request.action),
        tried=tried,
    )


def start(context: Context) -> Response:
    """It covers the very records of the dry run. One that was resolved since is left alone."""
    request, rate, site = _request(context), _rate(context), context.site
    job_id = context.form.get("dry_run", "")

    def job(covered: Filter) -> ActionJob:
        if site.watch.silent:
            raise UnavailableError(f"{site.watch.silence} Nothing was applied.")
        if not (rows := context.queues.index.rows(context.queue, covered)):
            raise HTTPException(409, "None of those records is there any more.")
        return ActionJob(context.queues, rows, request, job_id, rate)

    if not site.jobs.confirm(job_id, _purpose(context, request), job):
        raise HTTPException(409, "That dry run is too old. Nothing was applied. Look again.")
    return context.go(context.link(f"/jobs/{job_id}"))


def progress(context: Context, job: ActionJob | None = None, status: int = 200) -> Response:
    job = job or _job(context)
    running = job.running
    waiting = running and bool(job.error or job.run.stop.is_set() or context.site.watch.silent)
    unconfirmed = len(job.run.unconfirmed) if waiting or not running else 0
    values = {"running": running, "unconfirmed": unconfirmed, "queue": job.first.queue}
    return context.page("job.html", status, job=job, **values)


def stop(context: Context) -> Response:
    job = _job(context)
    job.run.stop.set()
    return context.go(context.link(f"/jobs/{job.id}"))


def _request(context: Context) -> ActionRequest:
    action = context.request.query_params.get("action", "")
    return context.asked("" if action == "edit" else action)


def _purpose(context: Context, request: ActionRequest) -> str:
    return f"{request.action} on {context.queue} by {request.by}"


def _rows(context: Context) -> list[Row]:
    """The ticked records, or with none ticked all that match."""
    if context.ticked:
        return [row for row in context.ticked_rows() if not row.resolution]
    return context.queues.index.rows(context.queue, context.filter("open"))


def _sample(rows: list[Row]) -> list[Row]:
    """All of them if they are few. Else one of each cause, and others spread evenly."""
    if len(rows) <= _MOST_TRIED:
        return rows
    kinds = list({row.summary.cause_id: row for row in rows}.values())[: _MOST_TRIED // 2]
    room = _MOST_TRIED - len(kinds)
    return [*kinds, *(rows[number * len(rows) // room] for number in range(room))]


def _rate(context: Context) -> float | None:
    try:
        rate = float(given) if (given := context.form.get("rate", "").strip()) else None
    except ValueError:
        rate = 0
    if rate is not None and not 0.001 <= rate <= _MOST_RATE:
        raise HTTPException(400, f"The rate must be from 0.001 to {_MOST_RATE:,} records a second.")
    return rate


def _job(context: Context) -> ActionJob:
    if job := context.site.jobs.within(context.queues).get(context.request.path_params["job"]):
        return job
    raise HTTPException(404, "This console has no such job. What a job did stays done.")
