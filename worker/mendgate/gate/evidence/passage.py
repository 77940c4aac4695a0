"""One text of the source, indexed on first use for the kind of value that is sought."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from itertools import accumulate

from mendgate.gate.evidence.fields import Field
from mendgate.gate.evidence.tokens import TokenIndex, in_plain_forms
from mendgate.gate.lazy import lazy
from mendgate.reading.dates import date_order_in, dates_in, tells_time, times_in
from mendgate.reading.locales import Conventions
from mendgate.reading.mentions import Mention
from mendgate.reading.numbers import CURRENCY, decimal_mark_in, each_number_in, numbers_in
from mendgate.reading.units import Unit, converted, units_in
from mendgate.values.exact import Json
from mendgate.values.patterns import deferred

_PLAIN_NUMBER = deferred(r"-?(?:0|[1-9][0-9]{0,60})(?:\.[0-9]{1,60})?")
_ISO_DATE = deferred(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?P<time>[Tt ][0-9]{2}:[0-9]{2}\S{0,20})?")
_TIME_OF_DAY = deferred(r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?\Z")
_LIST_NUMBER = deferred(r"^[ \t]*\d{1,2}[.)] \Z", re.MULTILINE)
_SHORT_SCALE = deferred(
    rf"""(?<![\d,.])[$€£'’(\ ]000s?\b(?![.,]?\d) | \([x×]\ ?1[,.\ ]?000 | \bmiles\ de\b
    | (?<![\d.,])(?<!\d\ ) (?: (?:{CURRENCY})\ ?(?:in\ )?(?:[kKmM]|MM|m[mn]|bn)\b(?![.'’-]\w)
    | \b[kKmMT][€$£] )""",
    re.VERBOSE,
)
"""A heading's scale that is no word of its own: $000s, (x1000), EURm or k€."""
_EDGES = (deferred(r"\n[ \t]*\n"), deferred(r"\n"), deferred(r"\n|[;.] "))
_PIECE = deferred(r"(?s).{1,100}[^ \t\n,;|。]*.?")
_QUOTE_MARGIN = 50
_LONGEST_QUOTED = 200


def meaning(value: Json, field: Field) -> Decimal | date | None:
    """The number, date or moment that a value is, also where JSON holds it as a string."""
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return Decimal(value)
    if not isinstance(value, str):
        return None
    if _PLAIN_NUMBER.fullmatch(value) and (field.takes_numbers or "." in value):
        return Decimal(value)
    if written := _ISO_DATE.fullmatch(value):
        with suppress(ValueError):
            return (datetime if written["time"] else date).fromisoformat(value.upper())
    return None


@dataclass
class Habits:
    """How a source writes numbers and dates, by its locale or else by its own example."""

    text: str
    locale: Conventions | None

    @lazy
    def decimal_mark(self) -> str | None:
        declared = self.locale.decimal_mark if self.locale else None
        return _unless_contradicted(declared, decimal_mark_in(self.text))

    @lazy
    def date_order(self) -> str | None:
        shown = date_order_in(self.text)
        # No country writes a decimal comma and puts the month first.
        implied = "dmy" if not shown and self.decimal_mark == "," else shown
        return _unless_contradicted(self.locale.date_order if self.locale else None, implied)


def _unless_contradicted(declared: str | None, shown: str | None) -> str | None:
    return None if declared and shown and declared != shown else declared or shown


class Passage:
    def __init__(self, text: str, habits: Habits) -> None:
        self._written, self.text, self._habits = text, in_plain_forms(text), habits

    @lazy
    def numbers(self) -> list[Mention]:
        return numbers_in(self.text, self._habits.decimal_mark)

    @lazy
    def states_a_number(self) -> bool:
        """One that does more than number a list."""
        mentions = each_number_in(self.text, self._habits.decimal_mark)
        return not all(
            _LIST_NUMBER.search(self.text, max(m.start - 8, 0), m.end + 2) for m in mentions
        )

    @lazy
    def dates(self) -> list[Mention]:
        locale = self._habits.locale
        return dates_in(self.text, self._habits.date_order, locale.name if locale else None)

    @lazy
    def units_apart(self) -> set[Unit]:
        """Those that it names apart from any figure, as a heading does with "in thousands"."""
        ends = [0, *(mention.end for mention in self.numbers)]
        starts = [*(mention.start for mention in self.numbers), len(self.text)]
        between = " ".join(self.text[end:start] for end, start in zip(ends, starts, strict=True))
        words = " ".join(set(between.split()))  # A long text repeats most of its words.
        return units_in(words + (" thousands" if _SHORT_SCALE.search(self.text) else ""))

    @lazy
    def edges(self) -> list[list[int]]:
        """Of its paragraphs, its lines and its clauses."""
        ends = ([edge.end() for edge in pattern.finditer(self.text)] for pattern in _EDGES)
        return [[0, *some, len(self.text) + 1] for some in ends]

    def find(self, value: Json, field: Field) -> Iterator[Mention]:
        """Each place that spells the value. Truth values and nothings are never spelt."""
        meant = meaning(value, field)
        if isinstance(meant, Decimal):
            found = self._by_number.get(meant, ())
            yield from (m for m in found if converted(meant, m.unit, field.unit) == meant)
        elif isinstance(meant, datetime):
            days = self._by_date.get(meant.date(), ())
            yield from (day for day in days if tells_time(self.text, day, meant))
            return  # As text, -05:30 would be found in "+05:30".
        elif meant:
            yield from self._by_date.get(meant, ())
        elif isinstance(value, str) and (clock := _TIME_OF_DAY.match(value)):
            yield from self._by_time.get(time.fromisoformat(clock[0]), ())
            return  # As text, 02:30 would be found in "02:30 pm".
        if isinstance(value, str) and not (isinstance(meant, Decimal) and field.takes_numbers):
            yield from self.tokens.find(value)

    def holds(self, value: Json, field: Field) -> bool:
        return any(self.find(value, field))

    def mentions_like(self, mention: Mention) -> bool:
        """It has the number or the date that another text mentions."""
        index = self._by_date if isinstance(mention.value, date) else self._by_number
        return mention.value in index

    def quote(self, mention: Mention) -> str:
        """The place, with what stands near it on its line."""
        start, end = mention.start, min(mention.end, mention.start + _LONGEST_QUOTED)
        before = self.text[max(start - _QUOTE_MARGIN, 0) : start]
        after = self.text[end : end + _QUOTE_MARGIN]
        # A value alone on its line has its label on the line above.
        lines = before.split("\n")
        before = lines[-1] if lines[-1].strip() or after[:1].strip() else "\n".join(lines[-2:])
        return " ".join((before + self.text[start:end] + after.partition("\n")[0]).split())

    def as_written(self, offset: int) -> int:
        """The same place in the text as it was given, whose characters may be fewer or more."""
        if not self._pieces:
            return offset
        number = bisect_right(self._pieces, offset, key=lambda piece: piece[0]) - 1
        plain, start, piece = self._pieces[number]
        ends = range(len(piece))
        return start + bisect_left(
            ends, offset - plain, key=lambda n: len(in_plain_forms(piece[:n]))
        )

    @lazy
    def _pieces(self) -> list[tuple[int, int, str]]:
        """Of the written text, if it is not plain: each with its plain and its own offset."""
        found = [] if self.text == self._written else list(_PIECE.finditer(self._written))
        offsets = accumulate((len(in_plain_forms(piece[0])) for piece in found), initial=0)
        return [(at, piece.start(), piece[0]) for at, piece in zip(offsets, found, strict=False)]

    @lazy
    def tokens(self) -> TokenIndex:
        return TokenIndex(self.text)

    @lazy
    def _by_number(self) -> dict[object, list[Mention]]:
        return _by_value(self.numbers)

    @lazy
    def _by_date(self) -> dict[object, list[Mention]]:
        return _by_value(self.dates)

    @lazy
    def _by_time(self) -> dict[object, list[Mention]]:
        return _by_value(times_in(self.text))


def starting_between(mentions: list[Mention], start: int, end: int) -> list[Mention]:
    first, last = (bisect_left(mentions, at, key=lambda m: m.start) for at in (start, end))
    return mentions[first:last]


def _by_value(mentions: Iterable[Mention]) -> dict[object, list[Mention]]:
    """Those with one reading come first."""
    index: dict[object, list[Mention]] = defaultdict(list)
    for mention in sorted(mentions, key=lambda mention: not mention.sure):
        index[mention.value].append(mention)
    return index
