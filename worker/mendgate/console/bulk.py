"""An action on many records: what it will do, and then how far it has come."""

from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.responses import Response

from mendgate.console.context import Visit
from mendgate.console.jobs import BulkJob
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.index.queries import causes_of
from mendgate.operations.index.summary import Row
from mendgate.operations.wording import Tally, warnings

_FORESEEN = 100
_JOBS_KEPT = 100
_MOST_RATE = 1_000_000


def preview(visit: Visit) -> Response:
    request, rows = _request(visit), _rows(visit)
    return visit.page(
        "bulk.html",
        queue=visit.queue,
        action=request.action,
        total=len(rows),
        newest=max((row.time for row in rows), default=0),
        causes=causes_of(rows),
        warnings=warnings(rows, request.action),
        foreseen=Tally().add(visit.desk.foresee(rows[:_FORESEEN], request)),
    )


def start(visit: Visit) -> Response:
    """It covers the records that the preview counted, and none that came since."""
    request, form = _request(visit), visit.form
    try:
        newest, shown = float(form["newest"]), int(form["total"])
        rate = float(form["rate"]) if form.get("rate", "").strip() else None
    except (KeyError, ValueError):
        raise HTTPException(400, "The rate must be a number of records a second.") from None
    if rate is not None and not 0.001 <= rate <= _MOST_RATE:
        raise HTTPException(400, f"The rate must be from 0.001 to {_MOST_RATE:,} a second.")
    rows = [row for row in _rows(visit) if row.time <= newest]
    if len(rows) > shown:
        raise HTTPException(409, "More records match than you were shown. Look again, then act.")
    if not rows:
        raise HTTPException(409, "None of those records is open any more.")
    jobs, job = visit.site.jobs, BulkJob(visit.desk, rows, request, rate)
    for old in [old for old in list(jobs.values()) if not old.running][:-_JOBS_KEPT]:
        jobs.pop(old.id, None)
    jobs[job.id] = job
    return visit.go(f"/jobs/{job.id}")


def progress(visit: Visit) -> Response:
    job = _job(visit)
    return visit.page("job.html", job=job, running=job.running, queue=job.queue)


def stop(visit: Visit) -> Response:
    job = _job(visit)
    job.stop.set()
    return visit.go(f"/jobs/{job.id}")


def _request(visit: Visit) -> ActionRequest:
    action = visit.request.query_params.get("action", "")
    return visit.asked("" if action == "edit" else action)


def _rows(visit: Visit) -> list[Row]:
    """The ticked records, or with none ticked all that match."""
    if ticked := dict.fromkeys(visit.request.query_params.getlist("at")):
        found = filter(None, map(visit.desk.at, ticked))
        return [row for row in found if row.queue == visit.queue and not row.resolution]
    return visit.desk.index.rows(visit.queue, replace(visit.filter(), state="open"))


def _job(visit: Visit) -> BulkJob:
    if job := visit.site.jobs.get(visit.request.path_params["job"]):
        return job
    raise HTTPException(404, "This console has no such job. What a job did stays done.")
