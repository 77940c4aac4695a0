"""Whether words give a number another unit than its field has."""

import re
from functools import cache

from mendgate.mending.phrases import load, plain

_TOKEN = re.compile(r"°?[a-zµμà-ÿа-я]++|[$€£¥₹%]")
Unit = tuple[str, str]
"""What is measured, and the unit's first spelling."""


def units_in(text: str) -> set[Unit]:
    text = plain(text)
    found = set(_TOKEN.findall(text))
    if not text.isascii():
        found.update(_unspaced().findall(text))
    return {_spellings()[word] for word in found & _spellings().keys()}


def conflicts(said: set[Unit], own: set[Unit]) -> bool:
    """A scale, such as cents or thousands, conflicts unless the field has it too."""
    measured = {measure for measure, _ in own} | {"scale"}
    return any(measure in measured for measure, _ in said - own)


@cache
def _spellings() -> dict[str, Unit]:
    return {
        word: (measure, unit.split()[0])
        for measure, units in load("units").items()
        for unit in units
        for word in unit.split()
    }


@cache
def _unspaced() -> re.Pattern[str]:
    words = (word for word in _spellings() if word[-1] >= "\u3000")
    return re.compile("|".join(sorted(words, key=len, reverse=True)))
