"""Notations other than JSON. Each module here is one, and defines a `NOTATION`.

A reader raises nothing but TooLargeError. What it cannot read is a gap or a lost reading.
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from mendgate.mending.syntax.calls import Notation
from mendgate.mending.syntax.reader import Reading


@cache
def notations() -> list[Notation]:
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return [module.NOTATION for module in modules]


class Openings:
    """Where each notation next opens in one text. No stretch of the text is searched twice."""

    def __init__(self, text: str) -> None:
        self._text = text
        likely = (n for n in notations() if n.hint is None or n.hint.search(text))
        self._next = [(n, opening) for n in likely if (opening := n.opening.search(text))]

    def read_first(self, start: int, limit: int) -> Reading | None:
        """Read the first that opens from `start` to `limit`, if any does."""
        found = (
            (notation, old if old.start() >= start else notation.opening.search(self._text, start))
            for notation, old in self._next
        )
        self._next = [(notation, opening) for notation, opening in found if opening]
        first = min(self._next, key=lambda pair: pair[1].start(), default=None)
        if first is None or first[1].start() > limit:
            return None
        notation, opening = first
        return notation.read(self._text, opening)
