"""A text beside a value, with what differs and what is wrong picked out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import islice
from typing import TypeAlias

from mendgate.operations.masking import WITHHELD
from mendgate.records.result import ErrorEntry
from mendgate.values.exact import Json, dumps
from mendgate.values.paths import Path, pointer

Piece: TypeAlias = tuple[str, bool]
"""A stretch of text, and whether the other side lacks it."""

MOST_LINES = 2_000

_MOST_ALIGNED = 1_500
_TOKEN = re.compile(r"\[(?:masked|withheld)[^\]]*\]|<fill in>|-?\w+(?:[.,:/+-]\w+)*")


@dataclass
class Line:
    pieces: list[Piece]
    errors: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Comparison:
    text: list[Piece]
    lines: list[Line]
    elsewhere: list[ErrorEntry]
    """The errors that belong to no line."""
    whole: bool
    """False if the value has more lines than are shown."""


def compare(text: str, value: Json, errors: Sequence[ErrorEntry]) -> Comparison:
    """Words and numbers are compared. Layout and punctuation are not."""
    laid = list(islice(_lines(value, (), "", ""), MOST_LINES + 1))
    shown = laid[:MOST_LINES]
    ours = [[token[0] for token in _TOKEN.finditer(line)] for _, line in shown]
    gone, new = _differences(_TOKEN.findall(text), [token for line in ours for token in line])
    if text == WITHHELD:
        new = [False] * len(new)
    by_path = defaultdict(list)
    for error in errors:
        by_path[error["path"]].append(error["message"])
    flags = iter(new)
    lines = [Line(_pieces(line, flags), by_path.pop(at, []) if at else []) for at, line in shown]
    elsewhere = [error for error in errors if error["path"] in by_path]
    return Comparison(_pieces(text, iter(gone)), lines, elsewhere, len(laid) == len(shown))


def _differences(before: list[str], after: list[str]) -> tuple[list[bool], list[bool]]:
    if max(len(before), len(after)) > _MOST_ALIGNED:
        # Aligning is quadratic. This misses a word that only moved, and invents no difference.
        old, new = set(before), set(after)
        return [token not in new for token in before], [token not in old for token in after]
    gone, added = [True] * len(before), [True] * len(after)
    for a, b, size in SequenceMatcher(None, before, after).get_matching_blocks():
        gone[a : a + size] = added[b : b + size] = [False] * size
    return gone, added


def _pieces(text: str, differs: Iterator[bool]) -> list[Piece]:
    spans: list[list[int]] = []
    for token in _TOKEN.finditer(text):
        if not next(differs) or token[0].startswith("["):
            continue
        if spans and text[spans[-1][1] : token.start()] == " ":
            spans[-1][1] = token.end()
        else:
            spans.append([*token.span()])
    pieces, at = [], 0
    for start, end in spans:
        pieces += [(text[at:start], False), (text[start:end], True)]
        at = end
    return [*pieces, (text[at:], False)]


def _lines(value: Json, path: Path, label: str, comma: str) -> Iterator[tuple[str, str]]:
    """Each line of the indented value, with the pointer of what begins on it."""
    indent = "  " * len(path)
    if not (value and isinstance(value, dict | list)):
        yield pointer(path), f"{indent}{label}{dumps(value).decode()}{comma}"
        return
    opening, closing = ("{", "}") if isinstance(value, dict) else ("[", "]")
    yield pointer(path), f"{indent}{label}{opening}"
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for number, (step, item) in enumerate(members, 1):
        name = f"{dumps(step).decode()}: " if isinstance(value, dict) else ""
        yield from _lines(item, (*path, step), name, "," * (number < len(value)))
    yield "", f"{indent}{closing}{comma}"
