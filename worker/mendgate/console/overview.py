"""The first page: what is open, why, and how failures have been routed."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from starlette.responses import Response

from mendgate.console.context import Context
from mendgate.operations.held import QUEUES
from mendgate.operations.index.filters import Filter
from mendgate.operations.index.queries import Index
from mendgate.records.names import Route

SPANS = {"1h": (1, 60), "24h": (30, 48), "7d": (180, 56), "30d": (720, 60)}
"""The minutes in a bar, and the number of bars."""

_TOP_CAUSES = 8
_BARS_TO_A_LABEL = 8


@dataclass(frozen=True, slots=True)
class Bar:
    number: int
    label: str
    marked: bool
    """Its label stands under the axis."""
    parts: list[tuple[str, int, int]]
    """Each route or ending, its count, and the count below it."""


@dataclass(frozen=True, slots=True)
class Chart:
    bars: list[Bar]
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
        chart=chart(index, *SPANS[span], time.time()),
        recipients=index.recipients(),
        span=span,
        spans=SPANS,
        routes=list(map(str, Route)),
        jobs=context.site.jobs.running,
    )


def chart(index: Index, minutes: int, bars: int, now: float) -> Chart:
    width = minutes * 60
    starts = [(int(now // width) - back) * width for back in reversed(range(bars))]
    counts = {(start, route): n for start, route, n in index.flow(starts[0], minutes)}
    style = "%H:%M" if minutes * bars <= 1440 else "%b %d %H:%M"
    marked = [start for start in starts if start // width % _BARS_TO_A_LABEL == 0]
    return stacked(counts, starts, Route, style, marked)


def stacked(
    counts: Mapping[tuple[int, str], int],
    starts: Sequence[int],
    names: Iterable[str],
    style: str,
    marked: Sequence[int],
) -> Chart:
    """A bar for each start, in seconds. `style` is its label's, for strftime."""
    bars, totals, highest = list[Bar](), Counter[str](), 0
    for start in starts:
        parts, below = [], 0
        for name in map(str, names):
            if number := counts.get((start, name)):
                parts.append((name, number, below))
                below += number
                totals[name] += number
        label, highest = datetime.fromtimestamp(start, UTC).strftime(style), max(highest, below)
        bars.append(Bar(len(bars), label, start in marked, parts))
    return Chart(bars, round_top(highest), totals)


def round_top(highest: int) -> int:
    """A top whose quarters are round numbers."""
    quarter = max(highest / 4, 1)
    unit: int = 10 ** math.floor(math.log10(quarter))
    return 4 * unit * next(step for step in (1, 2, 3, 4, 5, 6, 8, 10) if step * unit >= quarter)
