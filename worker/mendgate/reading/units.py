"""Units of measure and currencies, so that "1 g" is never taken for 1 in a field of milligrams."""

import re
import unicodedata
from decimal import Decimal
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from mendgate.values.patterns import deferred

PER_BODY = "/kg"
"""Stands for any amount per weight or surface, such as mg/kg. It is no number of mg."""
_TOKEN = deferred(r"°?[a-zµμà-ÿа-я]++|[$€£¥₹%]")
_OF_MONEY = ("money", "scale")


class Unit(NamedTuple):
    kind: str
    """What it measures, as in units.toml. Cents and thousands are of the kind `scale`."""
    name: str
    size: Decimal | None
    symbols: tuple[str, ...] = ()
    """Currencies may share one, as dollars do."""


def units_in(text: str) -> set[Unit]:
    """The units that a text names, in any language. A symbol such as "s" names none."""
    text = unicodedata.normalize("NFKC", text).lower()
    found = set(_TOKEN.findall(text))
    if not text.isascii():
        found.update(_unspaced().findall(text))
    names = _spellings("names")
    return {names[word] for word in found & names.keys()}


@lru_cache(maxsize=4096)
def unit_named(word: str) -> Unit | None:
    """Of the word that follows a figure or ends a field's name, so a symbol counts too."""
    symbols, word = _spellings("symbols"), word.casefold().replace(" ", "")
    found = [_spellings("names").get(word), symbols.get(word), symbols.get(word.removesuffix("s"))]
    found += sorted(units_in(word))
    if len(word) == 1 and unicodedata.category(word) == "Sc":  # The sign of any other currency.
        found.append(Unit("money", word, Decimal(1), (word,)))
    return next((unit for unit in found if unit and unit.size), None)


def measure_of(word: str) -> str:
    """The kind of the unit that a word names, if any."""
    return unit.kind if (unit := unit_named(word)) else ""


def converted(number: Decimal, written: str, wanted: str) -> Decimal | None:
    """The number in the wanted unit: itself if either is unknown, and None across kinds."""
    if written == PER_BODY:
        return None if wanted else number
    have, want = unit_named(written) if wanted else None, unit_named(wanted)
    if not (have and have.size and want and want.size) or have == want:
        return number
    if have.kind == want.kind and have.kind in ("money", "temperature"):
        return number if written.casefold() in want.symbols else None
    alike = have.kind == want.kind or (have.kind in _OF_MONEY and want.kind in _OF_MONEY)
    return number * have.size / want.size if alike else None


@cache
def _spellings(sort: str) -> dict[str, Unit]:
    import tomllib  # Most outputs need no units.

    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    found: dict[str, Unit] = {}
    for kind, lines in table.items():
        for line in lines:
            size, names, symbols, *_ = map(str.split, f"{line}|".split("|"))
            unit = Unit(
                kind, [*names, *symbols][0], Decimal(size[0]) if size else None, tuple(symbols)
            )
            found |= dict.fromkeys(names if sort == "names" else symbols, unit)
    return found


@cache
def _unspaced() -> re.Pattern[str]:
    words = (word for word in _spellings("names") if word[-1] >= "\u3000")
    return re.compile("|".join(sorted(words, key=len, reverse=True)))
