"""The templates, and how users' text is put in them so that it stays text and reads as written."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from mendgate.console.diff import Piece
from mendgate.operations.index.summary import DONE
from mendgate.operations.wording import age
from mendgate.records.envelope import Position
from mendgate.values.exact import Json, dumps
from mendgate.values.text import count, printable, shorten
from mendgate.values.times import iso_time, read_time

SHOWN_CHARS = 100_000
TITLES = {"dead-letter": "Dead letters", "human-review": "Reviews"}

_QUOTED = re.compile(r'"((?:[^"\\\n]|\\.)*+)"')
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def link(path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{path}?{given}" if given else path


def path_of(position: Position) -> str:
    return f"/{position.topic}/{position.partition}/{position.offset}"


def pretty(value: Json) -> str:
    text = value if isinstance(value, str) else dumps(value, indent=True).decode()
    return shorten(text, SHOWN_CHARS)


def direction(text: str) -> str:
    """JSON runs left to right whatever its strings do. Prose goes by its own letters."""
    return "ltr" if text.lstrip().startswith(("{", "[", "`", '"')) else "auto"


def marked(pieces: str | Sequence[Piece], tag: str = "") -> Markup:
    """With `tag` around what differs. A quoted right-to-left text cannot reorder its neighbours."""
    text, marks = "", list[tuple[int, int, str]]()
    for piece, differs in [(pieces, False)] if isinstance(pieces, str) else pieces:
        if differs:
            marks += [(len(text), 3, f"<{tag}>"), (len(text) + len(piece), 0, f"</{tag}>")]
        text += piece
    for quoted in _QUOTED.finditer(text) if _RIGHT_TO_LEFT.search(text) else ():
        if _RIGHT_TO_LEFT.search(quoted[1]):
            marks += [(quoted.start(1), 2, "<bdi>"), (quoted.end(1), 1, "</bdi>")]
    html, at = [], 0
    for end, _, mark in [*sorted(marks), (len(text), 0, "")]:
        html += [escape(_visible(text[at:end])), Markup(mark)]
        at = end
    return Markup().join(html)


def _visible(value: object) -> object:
    """Marks that hide or reorder text could make a reviewer approve what they did not see."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\t".join(map(printable, value.replace("\r\n", "\n").split("\t")))
    return "" if value is None else value


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_visible,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals |= {"link": link, "path_of": path_of, "TITLES": TITLES, "DONE": DONE}
TEMPLATES.filters |= {
    "age": age,
    "counted": count,
    "pretty": pretty,
    "marked": marked,
    "direction": direction,
    "iso": iso_time,
    "moment": read_time,
    "number": "{:,}".format,
    "clock": lambda text: f"{text[:10]} {text[11:19]} UTC",
    "words": lambda code: code.replace("_", " ").capitalize(),
}
