"""Notations other than JSON. Each module here is one, and defines a `NOTATION`.

A reader raises nothing but TooLargeError. What it cannot read is a gap or a lost reading.
"""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

from mendgate.mending.syntax.reader import Reading


class Notation(NamedTuple):
    hint: str
    """Every opening holds this, so a text without it need not be searched."""
    opening: re.Pattern[str]
    """Where it starts. In a call, the group `tool` is the tool's name."""
    read: Callable[[str, re.Match[str]], Reading]
    before: tuple[str, ...] = ()
    """Tokens that may stand before it and mean nothing."""
    after: tuple[str, ...] = ()


@cache
def notations() -> list[Notation]:
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return [module.NOTATION for module in modules]


class Openings:
    """Where each notation next opens in one text. No stretch of the text is searched twice."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._next = {n: n.opening.search(text) for n in notations() if n.hint in text}

    def read_first(self, start: int, limit: int) -> Reading | None:
        """Read the first that opens from `start` to `limit`, if any does."""
        first = None
        for notation, opening in self._next.items():
            if opening and opening.start() < start:
                opening = self._next[notation] = notation.opening.search(self._text, start)
            if opening and opening.start() <= limit:
                first, limit = (notation, opening), opening.start() - 1
        if first is None:
            return None
        notation, opening = first
        return notation.read(self._text, opening)
