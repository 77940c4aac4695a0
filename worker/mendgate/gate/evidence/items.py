"""The row of the source that each item of a list was read from."""

from bisect import bisect_left, bisect_right
from itertools import islice

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.passage import Passage
from mendgate.gate.evidence.tables import Span
from mendgate.values.exact import Json
from mendgate.values.paths import Path, leaves


class ItemRows:
    """An item is known by the first of its texts that the source has just once.

    Its row is the widest stretch around that text which holds no other item's.
    """

    def __init__(self, passage: Passage, items: list[Json]) -> None:
        self._anchors = {n: at for n, item in enumerate(items) if (at := _anchor(passage, item))}
        offsets = sorted(offset for _, offset in self._anchors.values())
        # An item that was not found may stand anywhere in a paragraph.
        edges = passage.edges if len(offsets) == len(items) > 1 else passage.edges[1:]
        self._rows: dict[int, Span] = {}
        for number, (_, offset) in self._anchors.items():
            for start, end in (_around(offset, some) for some in edges):
                if bisect_left(offsets, end) - bisect_left(offsets, start) == 1:
                    self._rows.setdefault(number, (start, end))
        self._in_order = sorted(self._rows.values())

    def row_of(self, number: int, inner: Path) -> Span | None:
        """None for the text that the item is known by, which cannot vouch for itself."""
        is_anchor = number in self._anchors and self._anchors[number][0] == inner
        return None if is_anchor else self._rows.get(number)

    def row_at(self, offset: int) -> Span | None:
        before = bisect_right(self._in_order, offset, key=lambda row: row[0])
        return next((row for row in self._in_order[before - 1 : before] if offset < row[1]), None)


def _anchor(passage: Passage, item: Json) -> tuple[Path, int] | None:
    for path, value in leaves(item):
        places = list(islice(passage.find(value, Field()), 2)) if isinstance(value, str) else []
        if len(places) == 1:
            return path, places[0].start
    return None


def _around(offset: int, edges: list[int]) -> Span:
    after = bisect_right(edges, offset)
    return edges[after - 1], edges[after]
