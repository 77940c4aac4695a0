"""Notations other than JSON.

A reader raises nothing but TooLargeError. What it cannot read is a gap or a lost reading.
"""

from mendgate.mending.syntax.notations import fenced_yaml, headed, pythonic, tagged
from mendgate.mending.syntax.reader import Reading

NOTATIONS = (*headed.NOTATIONS, *tagged.NOTATIONS, fenced_yaml.NOTATION, pythonic.NOTATION)


class Openings:
    """Where each notation next opens in one text. No stretch of the text is searched twice."""

    def __init__(self, text: str) -> None:
        self._text = text
        likely = (n for n in NOTATIONS if n.needs in text and (not n.hint or n.hint.search(text)))
        self._next = [(n, opening) for n in likely if (opening := n.opening.search(text))]

    def read_first(self, start: int, limit: int) -> Reading | None:
        """Read the first that opens from `start` to `limit`, if any does."""
        if not self._next:
            return None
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
