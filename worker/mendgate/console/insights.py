"""The insights pages. Every count links to a list that is made by the same selection."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response

from mendgate.console.context import Context
from mendgate.console.overview import Chart, stacked
from mendgate.console.queues import PAGE, page_number
from mendgate.console.rendering import link
from mendgate.operations.index.filters import Filter, constant, moment
from mendgate.operations.insights import figures
from mendgate.operations.insights.selection import DIMENSIONS, Selected, Selection, dimension_named
from mendgate.operations.insights.suggestions import NOTHING, as_toml, suggest
from mendgate.values.exact import dumps
from mendgate.values.times import iso_time

_MINUTE, _DAY = 60_000, 86_400_000
_STEPS = (
    10 * _MINUTE,
    60 * _MINUTE,
    360 * _MINUTE,
    _DAY,
    7 * _DAY,
    30 * _DAY,
    365 * _DAY,
    36_500 * _DAY,
)
_MOST_BARS, _MOST_GROUPS = 60, 50
_NONE = "-"
"""In an address, an exact name is written after "=", so this can stand for having none."""
_EXACT = tuple(f"is_{dimension}" for dimension in DIMENSIONS)
_NAMES = (*DIMENSIONS, *_EXACT, "recipient", "reason", "risk", "since", "until")


@dataclass(frozen=True, slots=True)
class Asked:
    given: dict[str, str]
    selection: Selection

    def link(self, path: str = "/insights", **changes: object) -> str:
        return link(path, **(self.given | changes))

    def records(self, by: str | None = None, name: str | None = None, **marks: object) -> str:
        """Its span is fixed, so that the list does not move away from the count."""
        start, end = self.selection.span
        span = {"since": _exactly(start), "until": _exactly(end - 1)}
        group = {f"is_{by}": self.written(name)} if by else {}
        return self.link("/insights/failures", **(span | group | marks))

    def within(self, start: int, step: int) -> dict[str, str]:
        first, end = self.selection.span
        return {"since": _exactly(max(start, first)), "until": _exactly(min(start + step, end) - 1)}

    @staticmethod
    def written(name: str | None) -> str:
        return _NONE if name is None else f"={name}"


def page(context: Context) -> Response:
    asked, query = _asked(context), context.request.query_params
    selected = Selected(context.queues.index.database, asked.selection)
    report = figures.report(selected, dimension_named(query.get("by") or "schema"))
    sides = [query[side] for side in "ab" if query.get(side)]
    chart, starts, step = _chart(selected)
    return _render(
        context,
        "insights.html",
        asked,
        report=report,
        groups=report.groups[:_MOST_GROUPS],
        pair=[report.group(name) for name in sides] if len(sides) == 2 else None,
        chart=chart,
        starts=starts,
        step=step,
        dimensions=DIMENSIONS,
    )


def failures(context: Context) -> Response:
    asked = _asked(context, *figures.FAMILIES)
    selected = Selected(context.queues.index.database, asked.selection)
    total = selected.count()
    number, pages = page_number(context, total)
    skipped = (number - 1) * PAGE
    rows = selected.newest(min(PAGE, total - skipped), skipped)
    return _render(
        context, "failures.html", asked, rows=rows, total=total, page=number, pages=pages
    )


def suggestions(context: Context) -> Response:
    asked, queues = _asked(context), context.queues
    found = context.ask(lambda: suggest(queues, asked.selection))
    tables = dict.fromkeys(one.lesson.table for one in found)
    blocks = [[one for one in found if one.lesson.table == table] for table in tables]
    shown = [(block[0].lesson, as_toml(block, queues.settings.policy)) for block in blocks]
    return _render(context, "suggestions.html", asked, blocks=shown, nothing=NOTHING)


def export(context: Context) -> Response:
    if (kind := context.request.path_params["format"]) not in ("csv", "jsonl"):
        raise HTTPException(404, "An export is csv or jsonl.")
    by = dimension_named(context.request.query_params.get("by") or "schema")
    report = figures.report(Selected(context.queues.index.database, _asked(context).selection), by)
    rows = (group.as_json(by) for group in report.groups)
    lines = figures.as_csv(rows) if kind == "csv" else (dumps(row) + b"\n" for row in rows)
    headers = {"Content-Disposition": f'attachment; filename="insights.{kind}"'}
    media_type = "text/csv" if kind == "csv" else "application/x-ndjson"
    return Response(b"".join(lines), 200, headers, media_type)


def _asked(context: Context, *families: str) -> Asked:
    """Raises MendgateError. Only a list is narrowed by marks: totals are not kept for pairs."""
    query, now = context.request.query_params, time.time()
    given = {"since": "30d"} | {
        name: query[name] for name in (*_NAMES, *families) if query.get(name, "").strip()
    }
    one = {name: (text.strip(),) for name, text in given.items()}
    where = Filter(
        schemas=one.get("schema", ()),
        tools=one.get("tool", ()),
        recipients=one.get("recipient", ()),
        reasons=tuple(map(constant, one.get("reason", ()))),
        risks=tuple(map(constant, one.get("risk", ()))),
        since=max(moment(given["since"], now), 0),
        until=moment(given.get("until", "0s"), now),
    )
    selection = Selection(where, marks=figures.marks_from(given))
    for dimension in DIMENSIONS:
        if written := given.get(f"is_{dimension}"):
            selection = selection.within(dimension, None if written == _NONE else written[1:])
        elif dimension in given and dimension in ("prompt_version", "model"):
            selection = selection.within(dimension, given[dimension])
    return Asked(given, selection)


def _render(context: Context, template: str, asked: Asked, **values: Any) -> Response:
    return context.page(template, asked=asked, figures=figures, **values)


def _chart(selected: Selected) -> tuple[Chart, range, int]:
    start, end = selected.selection.span
    step = next((s for s in _STEPS if (end - start) / s <= _MOST_BARS), _STEPS[-1])
    counts = Counter[tuple[int, str]]()
    for at, _, ending, number, *_ in selected.totals("ending", step):
        counts[at // 1000, ending] += number
    starts = range(start - start % step, end, step)
    style = "%b %d" if step >= _DAY else "%H:%M" if end - start <= _DAY + 1 else "%b %d %H:%M"
    seconds = [at // 1000 for at in starts]
    marked = seconds[:: max(len(starts) // 7, 1)]
    return stacked(counts, seconds, figures.ENDINGS, style, marked), starts, step


def _exactly(milliseconds: int) -> str:
    return iso_time(max(milliseconds, 0) / 1000)
