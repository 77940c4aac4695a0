"""Whether a value is the only figure of its kind in a text, with nothing that speaks against it."""

from bisect import bisect_right
from collections import defaultdict
from itertools import islice

from mendgate.gate.evidence.clauses import stands_free
from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.kinds import Kind, kind_of
from mendgate.gate.evidence.passage import Passage, starting_between
from mendgate.gate.evidence.surroundings import is_unchanged
from mendgate.gate.evidence.tables import Span
from mendgate.gate.lazy import lazy
from mendgate.reading.mentions import Mention
from mendgate.reading.units import measure_of
from mendgate.values.exact import Json
from mendgate.values.patterns import deferred

_MOST_PLACES = 20
_CODE_TOKEN = deferred(r"(?<!\S)(?=\S{0,100}[\d@])\S++")
_MORE_OF_A_CODE = deferred(r" \S{0,18}\d")
_SHAPES = tuple(map(deferred, ("@", "://", r"(?:\d\W?){7}", r"[^\W\d]\S*\d|\d\S*[^\W\d]", "")))
"""Of an identifier: an address, a link, a long number, a code with letters, or any other."""


class Figures:
    def __init__(self, passage: Passage) -> None:
        self._passage = passage

    def only(self, value: Json, field: Field) -> Mention | None:
        """Its place, if it is the only one."""
        passage, kind = self._passage, kind_of(value, field)
        places = list(islice(passage.find(value, field), _MOST_PLACES))
        own = [m for m in places if kind is Kind.DATE or not self._is_in_a_date(m.start)]
        is_alone = own and all(
            any(start < m.end and m.start < end for m in own)
            for start, end in self._like(places[0], value, field, kind)
        )
        is_plain = is_alone and all(
            is_unchanged(passage, m, field)
            and (kind is not Kind.CODE or not _MORE_OF_A_CODE.match(passage.text, m.end))
            for m in places
        )
        return places[0] if is_plain and stands_free(passage.text, places, field, kind) else None

    def _like(self, own: Mention, value: Json, field: Field, kind: Kind) -> list[Span]:
        """A weight is of one kind with other weights, and a long number with other long ones."""
        if kind is Kind.DATE:
            return self._dates
        if kind is Kind.NUMBER:
            measure = _measure(field.unit)
            return self._numbers[measure if measure == _measure(own.unit) else None]
        number, *more = starting_between(self._passage.numbers, own.start - 1, own.end) or [own]
        unit = self._passage.text[number.end : own.end].strip()
        if unit and unit == number.unit and not more:  # Such as "20 min", with its unit.
            return self._numbers[_measure(unit) or unit]
        return self._codes[next(n for n, shape in enumerate(_SHAPES) if shape.search(value))]

    @lazy
    def _dates(self) -> list[Span]:
        return [mention[:2] for mention in self._passage.dates]

    @lazy
    def _numbers(self) -> dict[str | None, list[Span]]:
        """By what they measure, or else by their unit. All are under None."""
        found: dict[str | None, list[Span]] = defaultdict(list)
        for mention in self._passage.numbers:
            if not self._is_in_a_date(mention.start):
                found[None].append(mention[:2])
                found[_measure(mention.unit) or mention.unit].append(mention[:2])
        return found

    @lazy
    def _codes(self) -> list[list[Span]]:
        """For each shape."""
        tokens = _CODE_TOKEN.finditer(self._passage.text)
        codes = [token for token in tokens if not self._is_in_a_date(token.start())]
        return [[code.span() for code in codes if shape.search(code[0])] for shape in _SHAPES]

    def _is_in_a_date(self, at: int) -> bool:
        after = bisect_right(self._dates, at, key=lambda span: span[0])
        return after > 0 and at < self._dates[after - 1][1]


def _measure(unit: str) -> str | None:
    """Amounts of money often leave their currency out, so it sets none apart."""
    measure = measure_of(unit)
    return None if measure in ("", "money", "scale") else measure
