"""A place in a text, and one value that it can be read as."""

import re
from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from typing import NamedTuple

_MARGIN = 40


class Mention(NamedTuple):
    start: int
    end: int
    value: Decimal | date | time | str | bool
    sure: bool = True
    """False if the spelling has another reading too, and nothing settles which is meant."""
    unit: str = ""
    """The currency of a number, or the word or sign that follows it."""
    part: bool = False
    """It reads only a part of a numeral, as 400 does of `2 400`."""
    bound: bool = False
    """It is an end of a range, or a limit such as <100."""


def stretches_around(sign: re.Pattern[str], text: str) -> list[tuple[int, int]]:
    """Where a costly pattern is worth trying, since a cheap sign of it is near."""
    found: list[tuple[int, int]] = []
    for match in sign.finditer(text):
        start = max(match.start() - _MARGIN, 0)
        if found and start <= found[-1][1]:
            start = found.pop()[0]
        found.append((start, match.end() + _MARGIN))
    return found


def matches_in(
    pattern: re.Pattern[str], text: str, stretches: list[tuple[int, int]]
) -> Iterator[re.Match[str]]:
    """None that reaches a stretch's end, where it could not see what follows."""
    return (m for span in stretches for m in pattern.finditer(text, *span) if m.end() < span[1])
