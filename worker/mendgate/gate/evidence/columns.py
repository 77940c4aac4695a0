"""A table's heading as the label of the cells below it.

It says less than a label on a line does: the "Total" column of an invoice's lines does not hold
the invoice's total.
"""

from bisect import bisect_right
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.label_places import names_of
from mendgate.gate.evidence.passage import Passage, meaning
from mendgate.gate.evidence.tables import Span, Table
from mendgate.gate.evidence.tokens import folded, same_words
from mendgate.gate.lazy import lazy
from mendgate.reading.mentions import Mention
from mendgate.values.exact import Json

_MOST_PLACES = 50


class _Row(NamedTuple):
    span: Span
    own: Span
    """Its cell under the field's heading."""
    alike: list[Span]
    """Its cells under each heading that has the field's name in it, such as "Total with tax"."""
    table: Table


class Columns:
    """The columns that one field's name heads in one passage."""

    def __init__(self, passage: Passage, field: Field) -> None:
        self._passage, self._field = passage, field

    def tie(self, value: Json) -> Mention | None:
        """The value fills the one cell under the heading, and none of its kind is elsewhere."""
        if len(self._rows) != 1:
            return None
        row = self._rows[0]
        if len(row.alike) > 1 or not all(_is_in(m, row.span) for m in self._of_kind(value)):
            return None
        own = self._readings(row.own, value)
        if meaning(value, self._field) is None:
            own = own if own and same_words(str(own[0].value), str(value)) else []
        places = (m for m in self._places(value) if _is_in(m, row.own))
        return next(places, None) if len({m.start for m in own}) == 1 else None

    def rival(self, value: Json) -> Mention | None:
        """The cell under the heading, if the value stands only in other cells of such rows."""
        rival = None
        for count, place in enumerate(self._places(value) if self._rows else ()):
            row = self._rows[bisect_right(self._rows, place.start, key=lambda r: r.span[0]) - 1]
            elsewhere = not _is_in(place, row.span) or any(_is_in(place, c) for c in row.alike)
            # Two columns of text are as likely a form, with its labels in the first.
            is_a_form = len(row.table.headings) == 2 and meaning(value, self._field) is None
            if elsewhere or is_a_form or count == _MOST_PLACES:
                return None
            rival = rival or next(iter(self._readings(row.own, value)), None)
        return rival

    def _places(self, value: Json) -> Iterator[Mention]:
        return islice(self._passage.find(value, self._field), _MOST_PLACES + 1)

    def _of_kind(self, value: Json) -> list[Mention]:
        """Nothing for text."""
        meant = meaning(value, self._field)
        if meant is None:
            return []
        return self._passage.numbers if isinstance(meant, Decimal) else self._passage.dates

    def _readings(self, cell: Span, value: Json) -> list[Mention]:
        if meaning(value, self._field) is None:
            written = self._passage.text[slice(*cell)]
            return [Mention(*cell, written)] if folded(written) else []
        mentions = self._of_kind(value)
        first = bisect_right(mentions, cell[0] - 1, key=lambda mention: mention.start)
        return [m for m in mentions[first : first + 4] if _is_in(m, cell)]

    @lazy
    def _rows(self) -> list[_Row]:
        tokens = self._passage.tokens
        names = {folded(name) for name in names_of(self._field) if any(tokens.spans_of(name))}
        tables = self._passage.tables if names else {}
        rows: list[_Row] = []
        for table in {id(t): t for name in names for t in tables.get(name, ())}.values():
            own = next(n for n, heading in enumerate(table.headings) if heading in names)
            alike = [n for n, heading in enumerate(table.headings) if _has_a_name(heading, names)]
            rows += (
                _Row((row[0][0], row[-1][1]), row[own], [row[n] for n in alike], table)
                for row in table.rows
            )
        return sorted(rows, key=lambda row: row.span)


def _has_a_name(heading: str, names: set[str]) -> bool:
    return any(name in heading.replace(f"sub{name}", "") for name in names)


def _is_in(mention: Mention, span: Span) -> bool:
    return span[0] <= mention.start and mention.end <= span[1]
