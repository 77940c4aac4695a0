"""The row of the source that each item of a list was read from."""

from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import islice

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.passage import Passage, meaning
from mendgate.gate.evidence.tables import Span
from mendgate.reading.mentions import Mention
from mendgate.values.exact import Json, as_text
from mendgate.values.paths import Path, leaves, value_at
from mendgate.values.patterns import deferred

_LABEL = deferred(r"\w+: *\Z")
_LINE_LABEL = deferred(r"(?m)^[^\w\n]*+([^\W\d][\w ]{0,30}+):")
_ENDS_IN_A_LABEL = deferred(r"[^\W\d][ :=]{1,3}\W?\Z")
_ANOTHER_NAME = deferred(
    r"\A[^\n,;(:]*? (?:and|or|plus|und|et|y|[&+/]) "
    r"|[\n,;(][^\n,;():\d]{0,40}?\b[A-Z][^\W\d]+ ?[\n,;(]"
)
"""One that is joined to the item's own, or that stands apart with no label and no figure."""


class ItemRows:
    """An item is known by the first of its texts that the source has just once.

    Its row is the widest stretch around that text which holds no other item's.
    """

    def __init__(self, passage: Passage, items: list[Json]) -> None:
        self._text, self._items = passage.text, items
        self._uses = Counter((path, as_text(value)) for i in items for path, value in leaves(i))
        self._anchors = {n: at for n, item in enumerate(items) if (at := _anchor(passage, item))}
        self._offsets = offsets = sorted(offset for _, offset in self._anchors.values())
        paragraphs, lines, clauses = passage.edges
        edges = [lines, clauses]
        # An item that was not found may stand anywhere in a paragraph.
        if len(offsets) == len(items) > 1:
            edges = [paragraphs, self._blocks(paragraphs, lines), *edges]
        self._rows: dict[int, Span] = {}
        for number, (_, offset) in self._anchors.items():
            for start, end in (_around(offset, some) for some in edges):
                if bisect_left(offsets, end) - bisect_left(offsets, start) == 1:
                    self._rows.setdefault(number, (start, end))
        self._in_order = sorted((row, number) for number, row in self._rows.items())
        last_line = _around(max(offsets, default=0), lines)
        self._among = range(min(offsets, default=last_line[1]), last_line[1])

    def _blocks(self, paragraphs: list[int], lines: list[int]) -> list[int]:
        """The edges of records that open with their item, and go on with labels that recur.

        Such a label above the first item shows that the records open otherwise.
        """
        labels = {found.start(): found[1] for found in _LINE_LABEL.finditer(self._text)}
        uses = Counter(labels.values())
        inner = {start for start, label in labels.items() if uses[label] > 1}
        own = [_around(offset, lines)[0] for offset in self._offsets]
        if any(_around(own[0], paragraphs)[0] <= start < own[0] for start in inner):
            return paragraphs
        return sorted({*lines} - inner | {*own})

    def row_of(self, number: int, inner: Path) -> Span | None:
        """None for the text that the item is known by, which cannot vouch for itself."""
        is_anchor = number in self._anchors and self._anchors[number][0] == inner
        return None if is_anchor else self._rows.get(number)

    def are_anothers(self, number: int, inner: Path, places: list[Mention]) -> bool:
        """Each lies in another item's row, or among the items: past another, or too few for all."""
        (first, _), *_ = leaves(item := self._items[number])
        owners = {self._owner(place.start) for place in places}
        if number in owners or first == inner:
            return False
        if number in self._rows and None not in owners:
            return True
        is_shared = self._uses[inner, as_text(value_at(item, inner))] > len(places)
        lie_beyond = number in self._anchors and all(self._lies_beyond(number, m) for m in places)
        return (is_shared or lie_beyond) and all(place.start in self._among for place in places)

    def _lies_beyond(self, number: int, place: Mention) -> bool:
        """Another item stands between it and its own."""
        low, high = sorted((self._anchors[number][1], place.start))
        return bisect_right(self._offsets, low) < bisect_left(self._offsets, high)

    def is_shared(self, row: Span, place: Mention) -> bool:
        """Its row names a thing that the answer left out, to which this place may belong."""
        _, number = self._in_order[bisect_left(self._in_order, (row,))]
        _, anchor = self._anchors[number]
        label = _LABEL.search(self._text, row[0], anchor)
        if label and self._text.count(label[0], *row) > 1:
            return True
        between = self._text[anchor : place.start]
        for _, value in leaves(self._items[number]):
            if isinstance(value, str) and len(value) > 2:
                between = between.replace(value, "0")
        # In a table the place has no label before it, and the row is plainly the item's.
        return bool(_ENDS_IN_A_LABEL.search(between) and _ANOTHER_NAME.search(between))

    def _owner(self, offset: int) -> int | None:
        before = bisect_right(self._in_order, offset, key=lambda each: each[0][0])
        return next((n for row, n in self._in_order[before - 1 : before] if offset < row[1]), None)


def _anchor(passage: Passage, item: Json) -> tuple[Path, int] | None:
    """A name is preferred to a date or an amount. Those are found as a figure and as text."""
    texts = [(path, value) for path, value in leaves(item) if isinstance(value, str)]
    for path, value in sorted(texts, key=lambda text: meaning(text[1], Field()) is not None):
        places = list(islice(passage.find(value, Field()), 3))
        if places and max(place.start for place in places) < min(place.end for place in places):
            return path, places[0].start
    return None


def _around(offset: int, edges: list[int]) -> Span:
    after = bisect_right(edges, offset)
    return edges[after - 1], edges[after]
