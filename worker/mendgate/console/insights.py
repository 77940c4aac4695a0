"""The insights pages. Every count links to a list that is made by the same filter."""

import time
from dataclasses import dataclass

from starlette.responses import Response

from mendgate.console.context import Context
from mendgate.console.overview import DAY, stacked
from mendgate.console.queues import PAGE, download, page_number
from mendgate.console.rendering import link
from mendgate.operations.index.filters import (
    DIMENSIONS,
    FAMILIES,
    PROPOSALS,
    Filter,
    dimension_named,
)
from mendgate.operations.insights import figures
from mendgate.operations.insights.policy_lines import as_toml
from mendgate.operations.insights.selection import Selected
from mendgate.operations.insights.suggestions import NOTHING, suggest
from mendgate.values.exact import dumps
from mendgate.values.times import iso_time

_HOUR = DAY // 24
_STEPS = (_HOUR // 6, _HOUR, 6 * _HOUR, *(days * DAY for days in (1, 7, 30, 365, 36_500)))
_MOST_BARS, _MOST_GROUPS = 60, 50
_NONE = "-"
"""In an address, an exact name is written after "=", so this can stand for having none."""
_EXACT = tuple(f"is_{dimension}" for dimension in DIMENSIONS)
_NAMES = (*DIMENSIONS, *_EXACT, "recipient", "key", "reason", "risk", "since", "until")


@dataclass(frozen=True, slots=True)
class Asked:
    given: dict[str, str]
    selected: Selected

    def link(self, path: str = "/insights", **changes: object) -> str:
        return link(path, **(self.given | changes))

    def records(self, by: str | None = None, name: str | None = None, **marks: object) -> str:
        """Its span is fixed, so that the list does not move away from the count."""
        start, end = self.selected.span
        span = {"since": _exactly(start), "until": _exactly(end - 1)}
        group = {f"is_{by}": self.written(name)} if by else {}
        return self.link("/insights/failures", **(span | group | marks))

    def within(self, start: int, step: int) -> dict[str, str]:
        first, end = self.selected.span
        return {"since": _exactly(max(start, first)), "until": _exactly(min(start + step, end) - 1)}

    @staticmethod
    def written(name: str | None) -> str:
        return _NONE if name is None else f"={name}"


def page(context: Context) -> Response:
    asked, query = _asked(context), context.request.query_params
    report = figures.report(asked.selected, dimension_named(query.get("by") or "schema"))
    sides = {side: query[side] for side in "ab" if query.get(side)}
    starts = _starts(*asked.selected.span)
    return context.page(
        "insights.html",
        asked=asked,
        report=report,
        view={"by": report.by} | sides,
        groups=report.groups[:_MOST_GROUPS],
        pair=[report.group(name) for name in sides.values()] if len(sides) == 2 else None,
        chart=stacked(asked.selected, "ending", figures.ENDINGS, starts),
        starts=starts,
        dimensions=DIMENSIONS,
        proposals=PROPOSALS,
    )


def failures(context: Context) -> Response:
    asked = _asked(context, *FAMILIES)
    total = asked.selected.count()
    number, pages = page_number(context, total)
    skipped = (number - 1) * PAGE
    rows = asked.selected.newest(min(PAGE, total - skipped), skipped)
    return context.page(
        "failures.html", asked=asked, rows=rows, total=total, page=number, pages=pages
    )


def suggestions(context: Context) -> Response:
    asked, queues = _asked(context), context.queues
    found = context.ask(lambda: suggest(queues, asked.selected.where))
    tables = dict.fromkeys(one.table for one in found)
    blocks = [[one for one in found if one.table == table] for table in tables]
    shown = [(block[0].schema, as_toml(block, queues.settings.policy)) for block in blocks]
    return context.page("suggestions.html", asked=asked, blocks=shown, nothing=NOTHING)


def export(context: Context) -> Response:
    by = dimension_named(context.request.query_params.get("by") or "schema")
    rows = [group.as_json(by) for group in figures.report(_asked(context).selected, by).groups]
    return download(context, "insights", figures.as_csv(rows), (dumps(row) + b"\n" for row in rows))


def _asked(context: Context, *families: str) -> Asked:
    """Raises MendgateError. Only a list is narrowed by marks: totals are not kept for pairs."""
    query = context.request.query_params
    given = {"since": "30d"} | {
        name: query[name] for name in (*_NAMES, *families) if query.get(name, "").strip()
    }
    where = Filter.read({"until": "0s"} | given, time.time())
    for dimension in DIMENSIONS:
        if written := given.get(f"is_{dimension}"):
            where.exactly[dimension] = (None if written == _NONE else written[1:],)
    return Asked(given, Selected(context.queues.index, where))


def _starts(start: int, end: int) -> range:
    step = next((s for s in _STEPS if (end - start) / s <= _MOST_BARS), _STEPS[-1])
    return range(start - start % step, end, step)


def _exactly(milliseconds: int) -> str:
    return iso_time(max(milliseconds, 0) / 1000)
