"""A failure's prompt as a person reads it: lines, tables, images and PDFs.

Only the tags written here reach the page. The source's own markup is dropped or shown as text.
"""

import base64
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from markupsafe import Markup, escape

from mendgate.console.rendering import visible
from mendgate.gate.evidence.tables import without_markup
from mendgate.records.prompt import links_in, turns_of
from mendgate.values.exact import Json
from mendgate.values.paths import leaves

_BLOCK_LINES = 60
"""A browser lays out only the blocks that are in sight."""
_FILE = re.compile(r"data:(image/(?:png|jpeg|gif|webp)|application/pdf);base64,([A-Za-z0-9+/]+)=*")
_RULE = re.compile(r"[:|+ ]*+--[-:|+ ]*+")
_COLUMNS = re.compile(r"\S {2,}\S")
_WIDEST_COLUMNS = 160


def document_of(prompt: Json, places: Iterable[list[int]]) -> dict[str, Any]:
    """What document.html shows. `files` are media types, in the order of `files_in`."""
    marks = sorted({place[0]: place[1] for place in places}.items())
    turns, parts, start = turns_of(prompt), [], 0
    for turn in turns:
        if text := without_markup(turn.text).replace("\f", "\n"):
            own = [(a - start, b - start, a) for a, b in marks if 0 <= a - start < len(text)]
            html = Markup("".join(_blocks(_marked(text, own))))
            parts.append({"role": turn.role, "html": html, "is_marked": bool(own)})
            start += len(text) + 1
    files = [file[1] for file in files_in(prompt)]
    links = links_in(prompt)
    unshown = sum(len(turn.attachments) for turn in turns) - len(files) - len(links)
    return {"parts": parts, "files": files, "links": links, "unshown": max(unshown, 0)}


def files_in(prompt: Json) -> list[re.Match[str]]:
    """Only of the types in which a browser runs no script."""
    attached = (leaf for turn in turns_of(prompt) for _, leaf in leaves(turn.attachments))
    return [file for leaf in attached if isinstance(leaf, str) and (file := _FILE.fullmatch(leaf))]


def content_of(file: re.Match[str]) -> bytes:
    return base64.b64decode(file[2] + "AA==" * (len(file[2]) % 4 == 1) + "==")


def _marked(text: str, marks: list[tuple[int, int, int]]) -> str:
    """A mark is closed at the end of each line and cell that it covers."""
    html, at = list[str](), 0
    for start, end, name in marks:
        start, end = max(start, at), max(end, at)
        inner = re.sub(r"[\n\t|]", r"</mark>\g<0><mark>", escape(visible(text[start:end])))
        html += [
            escape(visible(text[at:start])),
            f'<mark id="at-{name}" tabindex="-1">{inner}</mark>',
        ]
        at = end
    return "".join([*html, escape(visible(text[at:]))])


def _blocks(html: str) -> Iterator[str]:
    lines = re.sub(r"\n(?: *\n)+", "\n\n", html).strip("\n").split("\n")
    for start in range(0, len(lines), _BLOCK_LINES):
        runs = groupby(lines[start : start + _BLOCK_LINES], _layout)
        yield f"<div>{''.join(_run(layout, list(rows)) for layout, rows in runs)}</div>"


def _layout(line: str) -> str:
    """What parts the line's cells, or else whether it may be wrapped."""
    if "|" in line or "\t" in line.strip():
        return "|" if "|" in line else "\t"
    return "columns" if _COLUMNS.search(line) and len(line) <= _WIDEST_COLUMNS else "prose"


def _run(layout: str, lines: list[str]) -> str:
    if layout not in "|\t" or len(lines) == 1:
        return f'<pre class="{layout}">\n' + "\n".join(lines) + "\n</pre>"
    rows = (line.strip(" ").removeprefix("|").removesuffix("|") for line in lines)
    cells = (f"<tr><td>{row.replace(layout, '<td>')}" for row in rows if not _RULE.fullmatch(row))
    return f'<div><table dir="auto">{"".join(cells)}</table></div>'
