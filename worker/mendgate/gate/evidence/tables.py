"""The tables of a text: a line of headings, and the lines below it that have as many cells."""

import re
from collections import defaultdict
from typing import NamedTuple

from mendgate.gate.evidence.tokens import folded
from mendgate.values.patterns import deferred

Span = tuple[int, int]

_LINE = deferred(r"<tr\b[^<>]{0,200}>(?:[^<]++|<(?!/?tr\b))*+|(?:[^\n<]++|<(?!tr\b))++")
# What parts the cells, and a pattern whose group 1 is a cell. The first in the headings applies.
_CELLS = {
    "<t": deferred(r"<t[dh]\b[^<>]{0,200}>\s*+((?:[^<]++|<(?!/?t[dh]\b))*+)"),
    "|": deferred(r"(?:\||^(?! *\|)) *+(?!$)([^|]*+)"),
    "\t": deferred(r"(?:\t|^)([^\t]*+)"),
    ";": deferred(r"(?:;(?! )|^)((?:[^;]|; )*+)"),  # With a space after it, it is punctuation.
    ",": deferred(r'(?:,(?! )|^)("[^"]*+"|(?:[^,]|, )*+)'),
    "  ": deferred(r"(\S++(?: \S++)*+)"),
}
_WORDS = deferred(r"(\S++)")
_ONLY_FIGURES = deferred(r"(?: *+[^\s\d]*+\d\S*+){2,}+ *+")
_RULE = deferred(r"(?:[-=:|+\s]|</?t(?:r|head|body)>)++")
_FIGURE = deferred(r"\W*+\d")
_NOT_THE_NAME = deferred(r"\([^()]{1,4}\)|</?\w++>")
"""As in "<b>Total (EUR)</b>"."""
_LONGEST_HEADINGS = 1000


class Table(NamedTuple):
    headings: list[str]
    """Folded."""
    rows: list[list[Span]]


def tables_by_heading(text: str) -> dict[str, list[Table]]:
    lines = [line for line in _LINE.finditer(text) if not _RULE.fullmatch(line[0])]
    tables = defaultdict(list)
    at = 0
    while at < len(lines) - 1:
        table = _table(lines, at)
        at += 1 + (len(table.rows) if table else 0)
        if table:
            for heading in set(table.headings) - {""}:
                tables[heading].append(table)
    return tables


def _table(lines: list[re.Match[str]], at: int) -> Table | None:
    head = lines[at][0]
    if len(head) > _LONGEST_HEADINGS:
        return None
    parted = (cell for mark, cell in _CELLS.items() if mark in head and len(cell.findall(head)) > 1)
    pattern = next(parted, _WORDS)
    # Prose has spaces too, so cells that one space parts must all be figures.
    fits = _ONLY_FIGURES.fullmatch if pattern is _WORDS else bool
    headings = pattern.findall(head.rstrip(" ")) if fits(lines[at + 1][0]) else []
    if len(headings) < 2 or any(map(_FIGURE.match, headings)):
        return None
    rows = []
    for index in range(at + 1, len(lines)):
        row = _cells(pattern, lines[index])
        if len(row) != len(headings) or not fits(lines[index][0]):
            break
        rows.append(row)
    return Table([folded(_NOT_THE_NAME.sub("", h)) for h in headings], rows) if rows else None


def _cells(pattern: re.Pattern[str], line: re.Match[str]) -> list[Span]:
    cells = pattern.finditer(line[0].rstrip(" "))
    return [(line.start() + cell.start(1), line.start() + cell.end(1)) for cell in cells]
