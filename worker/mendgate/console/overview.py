"""The first page: what is open, why, and how failures have been routed."""

import math
import time
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import product
from typing import NamedTuple

from starlette.responses import Response

from mendgate.console.context import Context
from mendgate.operations.held import QUEUES
from mendgate.operations.index.filters import Filter
from mendgate.operations.index.queries import Index
from mendgate.operations.insights.selection import Selected
from mendgate.records.names import Route

SPANS = {"1h": (1, 60), "24h": (30, 48), "7d": (180, 56), "30d": (720, 60)}
"""The minutes in a bar, and the number of bars."""
DAY = 86_400_000

_TOP_CAUSES = 8


class Chart(NamedTuple):
    labels: list[str]
    parts: list[tuple[int, str, int, int]]
    """Each with its bar's number, its route or ending, its count, and the count below it."""
    top: int
    totals: Counter[str]


def overview(context: Context) -> Response:
    index, span = context.queues.index, context.request.query_params.get("span", "")
    span = span if span in SPANS else "24h"
    causes = [cause for queue in QUEUES for cause in index.causes(queue, Filter())]
    return context.page(
        "overview.html",
        causes=sorted(causes, key=lambda cause: -cause.count)[:_TOP_CAUSES],
        oldest={queue: next(iter(index.rows(queue, Filter(), 1)), None) for queue in QUEUES},
        chart=by_route(index, *SPANS[span], time.time()),
        recipients=index.recipients(),
        span=span,
        spans=SPANS,
        routes=list(map(str, Route)),
        jobs=[job for job in context.site.jobs.within(context.queues).values() if job.running],
    )


def by_route(index: Index, minutes: int, bars: int, now: float) -> Chart:
    """Each failure once, at its first decision, by its latest route."""
    width = minutes * 60
    selected = Selected(index, Filter(since=(int(now // width) - bars + 1) * width))
    starts = range(selected.span[0], selected.span[0] + bars * width * 1000, width * 1000)
    return stacked(selected, "route", Route, starts)


def stacked(selected: Selected, family: str, names: Iterable[str], starts: range) -> Chart:
    """A bar for each start, in milliseconds, with a part for each of the family's marks."""
    counts, step = Counter[tuple[int, str]](), starts.step
    for at, _, name, number, *_ in selected.totals(family, step):
        counts[at, name] += number
    is_a_day = len(starts) * step <= DAY + step
    style = "%b %d" if step >= DAY else "%H:%M" if is_a_day else "%b %d %H:%M"
    labels = [datetime.fromtimestamp(start / 1000, UTC).strftime(style) for start in starts]
    parts, heights, totals = [], [0] * len(starts), Counter[str]()
    for (bar, start), name in product(enumerate(starts), map(str, names)):
        if number := counts[start, name]:
            parts.append((bar, name, number, heights[bar]))
            heights[bar] += number
            totals[name] += number
    return Chart(labels, parts, _round_top(max(heights, default=0)), totals)


def _round_top(highest: int) -> int:
    """A top whose quarters are round numbers."""
    quarter = max(highest / 4, 1)
    unit: int = 10 ** math.floor(math.log10(quarter))
    return 4 * unit * next(step for step in (1, 2, 3, 4, 5, 6, 8, 10) if step * unit >= quarter)
