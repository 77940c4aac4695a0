"""A queue's list, and its export."""

import os
from collections.abc import Iterator

from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response, StreamingResponse

from mendgate.console.context import Context
from mendgate.errors import MendgateError
from mendgate.operations.actions.request import VERBS
from mendgate.operations.index.filters import Filter
from mendgate.operations.reports.export import collected, csv_lines, json_lines
from mendgate.records.names import Risk

PAGE = 50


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


def ticked(context: Context) -> Response:
    """Those of a list's ticked records that have not been closed since."""
    resolved = context.filter().state == "resolved"
    rows = (row for row in context.ticked_rows() if resolved or not row.resolution)
    return JSONResponse([str(row.position) for row in rows])


def page_number(context: Context, total: int) -> tuple[int, int]:
    """The page that the address asks for, and how many there are."""
    pages, wanted = max(-(-total // PAGE), 1), context.request.query_params.get("page", "")[:9]
    return min(max(int(wanted), 1), pages) if wanted.isdecimal() else 1, pages


def export(context: Context) -> Response:
    queues, queue = context.queues, context.queue
    rows = context.ticked_rows() if context.ticked else queues.index.rows(queue, context.filter())
    return download(context, queue, csv_lines(queues, rows), json_lines(queues, rows))


def download(
    context: Context, name: str, as_csv: Iterator[bytes], as_json: Iterator[bytes]
) -> Response:
    """A file in the format that the address asks for."""
    formats = {"csv": (as_csv, "text/csv"), "jsonl": (as_json, "application/x-ndjson")}
    if (kind := context.request.path_params["format"]) not in formats:
        raise HTTPException(404, "An export is csv or jsonl.")
    lines, media_type = formats[kind]
    file = context.ask(lambda: collected(lines))
    headers = {
        "Content-Disposition": f'attachment; filename="{name}.{kind}"',
        "Content-Length": str(os.fstat(file.fileno()).st_size),
    }
    chunks = iter(lambda: file.read(1 << 16), b"")
    return StreamingResponse(chunks, 200, headers, media_type, BackgroundTask(file.close))
