"""A queue's list, and its export."""

import os

from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from mendgate.console.context import Context
from mendgate.errors import MendgateError
from mendgate.operations.actions.request import VERBS
from mendgate.operations.index.filters import Filter
from mendgate.operations.reports.export import collected, csv_lines, json_lines
from mendgate.records.names import Risk

PAGE = 50

_FORMATS = {"csv": (csv_lines, "text/csv"), "jsonl": (json_lines, "application/x-ndjson")}


def listing(context: Context) -> Response:
    queue, index, query = context.queue, context.queues.index, context.request.query_params
    try:
        where, problem = context.filter(), None
    except MendgateError as error:
        where, problem = Filter(), str(error)
    total = 0 if problem else index.count(queue, where)
    page, pages = page_number(context, total)
    resolved = where.state == "resolved"
    rows = index.rows(queue, where, PAGE, (page - 1) * PAGE, newest_first=resolved) if total else []
    return context.page(
        "queue.html",
        400 if problem else 200,
        queue=queue,
        rows=rows,
        total=total,
        page=page,
        pages=pages,
        first=(page - 1) * PAGE + 1,
        resolved=resolved,
        problem=problem,
        choices=index.choices(queue, where.state) | {"risk": list(map(str, Risk))},
        verbs=[verb for verb in VERBS[queue] if verb != "edit"],
        settled=context.queues.at(query.get("settled", "")),
    )


def page_number(context: Context, total: int) -> tuple[int, int]:
    """The page that the address asks for, and how many there are."""
    pages, wanted = max(-(-total // PAGE), 1), context.request.query_params.get("page", "")[:9]
    return min(max(int(wanted), 1), pages) if wanted.isdecimal() else 1, pages


def export(context: Context) -> Response:
    queue, kind = context.queue, context.request.path_params["format"]
    if kind not in _FORMATS:
        raise HTTPException(404, "An export is csv or jsonl.")
    lines, media_type = _FORMATS[kind]
    index = context.queues.index
    rows = context.ticked_rows() if context.ticked else index.rows(queue, context.filter())
    file = context.ask(lambda: collected(lines(context.queues, rows)))
    headers = {
        "Content-Disposition": f'attachment; filename="{queue}.{kind}"',
        "Content-Length": str(os.fstat(file.fileno()).st_size),
    }
    chunks = iter(lambda: file.read(1 << 16), b"")
    return StreamingResponse(chunks, 200, headers, media_type, BackgroundTask(file.close))
