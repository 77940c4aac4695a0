"""The cells below a table's heading, which is their label."""

import re
from collections.abc import Iterator
from itertools import takewhile

from mendgate.values.patterns import deferred

Span = tuple[int, int]

# What parts the cells, and a pattern whose group 1 is a cell. The first in the headings applies.
_CELLS = {
    "|": deferred(r"(?:\||^(?! *\|)) *+(?!$)([^|]*+)"),
    "\t": deferred(r"(?:\t|^)([^\t]*+)"),
    ";": deferred(r"(?:;(?! )|^)((?:[^;]|; )*+)"),  # With a space after it, it is punctuation.
    ",": deferred(r'(?:,(?! )|^)("[^"]*+"|(?:[^,]|, )*+)'),
    "  ": deferred(r"(\S++(?: \S++)*+)"),
}
_WORDS = deferred(r"(\S++)")
_ONLY_FIGURES = deferred(r"(?: *+[^\s\d]*+\d\S*+){2,}+ *+")
_LINE = deferred(r"[^\n]*+")
_RULE = deferred(r"\n[-=:|+ ]++(?=\n)")
_NO_HEADING = deferred(r"\W*+\d|.*:")
_CSV = deferred(r'(?m)^"?[^\W\d][\w "-]*+(?:,"?[^\W\d][\w "()%-]*+)++\r?(?:\n[^,:\n]*+,(?! ).*+)++')
_CSV_CELL = deferred(r'("[^"]*+"(?=,)|[^,]*+),')
_HTML_ROW = deferred(r"<tr\b(?:[^<]++|<(?!/?tr\b))*+")
_TAG = deferred(r"\n?<(/?(?:t[rdh]|table|thead|tbody|p|li|div|br|b|strong|span))\b[^<>]{0,200}+>")
_SHOWN_AS = {"td": "|", "th": "|"} | dict.fromkeys(("tr", "/table", "p", "li", "div", "br"), "\n")
_ELEMENT = deferred(r"<(?!(?:t[dh]|p|b|li|div|span)>)(\w++)>([^<>\n]{0,200}+)</\1>")
_LONGEST_HEADINGS = 1000


def without_markup(text: str) -> str:
    """CSV, HTML and XML as the lines and cells that they show. Each character keeps its place."""
    text = _CSV.sub(_with_tabs, text)
    if "</" not in text:
        return text
    text = _ELEMENT.sub(lambda e: f"\n{e[1]}:{e[2]}".ljust(len(e[0]), "\n"), text)
    return _TAG.sub(_shown, _HTML_ROW.sub(lambda row: row[0].replace("\n", " "), text))


def _with_tabs(table: re.Match[str]) -> str:
    """In the rows that are as wide as the headings, a comma is no part of a number or a code."""
    if not re.search(r"\d,\d", table[0]):
        return table[0]
    lines = table[0].split("\n")
    cells = [_CSV_CELL.findall(f"{line},") for line in lines]
    rows = [*takewhile(lambda row: len(row) == len(cells[0]), cells)]
    return "\n".join([*map("\t".join, rows), *lines[len(rows) :]]) if rows[1:] else table[0]


def _shown(tag: re.Match[str]) -> str:
    return _SHOWN_AS.get(tag[1], "").ljust(len(tag[0]))


def column_under(text: str, at: int, *, forms: bool = True) -> tuple[Span, list[Span]] | None:
    """The heading that holds this offset, and the cells below it, if its line heads a table."""
    head = _line_at(text, text.rfind("\n", max(at - _LONGEST_HEADINGS, 0), at) + 1)
    if not (head.start() <= at < head.end() <= head.start() + _LONGEST_HEADINGS):
        return None
    pattern = _parting(head[0])
    headings = _cells(pattern, head)
    own = next((n for n, (start, end) in enumerate(headings) if start <= at < end), None)
    if own is None or len(headings) < 2 or any(_NO_HEADING.match(text, *h) for h in headings):
        return None
    rule = _RULE.match(text, head.end())
    cells = (row[own] for row in _rows(text, (rule or head).end(), pattern, len(headings)))
    if not (first := next(cells, None)):
        return None
    # Two columns of text are as likely a form, with its labels in the first.
    is_a_form = len(headings) == 2 and not (own or rule or text[slice(*first)][:1].isdigit())
    return None if forms and is_a_form else (headings[own], [first, *cells])


def heading_of_column(text: str, at: int) -> tuple[str, bool]:
    """The top cell above this offset, and whether a later column could be meant instead."""
    *above, line = text[max(at - 4 * _LONGEST_HEADINGS, 0) : at + 1].split("\n")
    pattern = _parting(line)
    rows = [*takewhile(lambda row: pattern is _parting(row) is not _WORDS, reversed(above))]
    cells, own = pattern.findall(rows[-1]) if rows else [], len(pattern.findall(line)) - 1
    if not cells[own:] or any(map(_NO_HEADING.match, cells)):
        return "", False
    return cells[own], 0 < own < len(cells) - 1


def _parting(line: str) -> re.Pattern[str]:
    parted = (c for mark, c in _CELLS.items() if mark in line and len(c.findall(line)) > 1)
    return next(parted, _WORDS)


def _rows(text: str, end: int, pattern: re.Pattern[str], width: int) -> Iterator[list[Span]]:
    while end < len(text):
        line = _line_at(text, end + 1)
        end, cells = line.end(), _cells(pattern, line)
        # Prose has spaces too, so cells that one space parts must all be figures.
        if len(cells) != width or (pattern is _WORDS and not _ONLY_FIGURES.fullmatch(line[0])):
            return
        yield cells


def _line_at(text: str, start: int) -> re.Match[str]:
    line = _LINE.match(text, start, start + 4 * _LONGEST_HEADINGS)
    assert line  # It matches the empty string.
    return line


def _cells(pattern: re.Pattern[str], line: re.Match[str]) -> list[Span]:
    cells = pattern.finditer(line[0].rstrip(" "))
    return [(line.start() + cell.start(1), line.start() + cell.end(1)) for cell in cells]
