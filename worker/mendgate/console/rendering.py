"""The templates, and how users' text is put in them so that it stays text and reads as written."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from mendgate.operations.actions.drafts import HOLE
from mendgate.operations.actions.fields import MOST_FIELDS, title_of
from mendgate.operations.actions.typed import for_editing
from mendgate.operations.index.summary import DONE
from mendgate.operations.insights import figures
from mendgate.records.envelope import Position
from mendgate.values.exact import Json, digest, dumps
from mendgate.values.paths import ABSENT, leaves, pointer
from mendgate.values.text import count, printable, shorten
from mendgate.values.times import age, iso_time, read_time

SHOWN_CHARS = 100_000
TITLES = {"dead-letter": "Dead letters", "human-review": "Reviews"}

_BASE64 = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]+|[A-Za-z0-9+/]{200,}=*")
_QUOTED = re.compile(r'("(?:[^"\\\n]|\\.)*+")')
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def link(path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{path}?{given}" if given else path


def path_of(position: Position) -> str:
    return f"/{position.topic}/{position.partition}/{position.offset}"


def pretty(value: Json) -> str:
    text = value if isinstance(value, str) else dumps(value, indent=True).decode()
    return shorten(_BASE64.sub("[base64]", text), SHOWN_CHARS)


def direction(text: str) -> str:
    """JSON runs left to right whatever its strings do. Prose goes by its own letters."""
    return "ltr" if text.lstrip().startswith(("{", "[", "`", '"')) else "auto"


def marked(text: str) -> Markup:
    """A quoted right-to-left text cannot reorder its neighbours."""
    return Markup(_isolated(str(visible(text)), "<bdi>", "</bdi>", escape))


def for_editor(text: str) -> Markup:
    """As `marked`, where no tag can stand. JSON has its own escapes for what does not show."""
    return escape(_isolated(text, "\u2068", "\u2069", str))


def without_isolates(text: str) -> str:
    return re.sub("[\u2068\u2069]", "", text)


def _isolated(text: str, opening: str, closing: str, write: Callable[[str], str]) -> str:
    written = []
    for n, piece in enumerate(_QUOTED.split(text)):
        is_apart = n % 2 and _RIGHT_TO_LEFT.search(piece)
        written.append(f"{opening}{write(piece)}{closing}" if is_apart else write(piece))
    return "".join(written)


def visible(value: object) -> object:
    """Marks that hide or reorder text could make a reviewer approve what they did not see."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\t".join(map(printable, value.replace("\r\n", "\n").split("\t")))
    return "" if value is None else value


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=visible,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals |= {"link": link, "path_of": path_of, "TITLES": TITLES, "DONE": DONE}
TEMPLATES.globals |= {
    "HOLE": HOLE,
    "ABSENT": ABSENT,
    "MOST_FIELDS": MOST_FIELDS,
    "figures": figures,
}
TEMPLATES.filters |= {
    "age": age,
    "counted": count,
    "pretty": pretty,
    "marked": marked,
    "for_editor": for_editor,
    "for_editing": for_editing,
    "digest": digest,
    "leaves": leaves,
    "pointer": pointer,
    "title_of": title_of,
    "direction": direction,
    "iso": iso_time,
    "moment": read_time,
    "number": "{:,}".format,
    "clock": lambda text: f"{text[:10]} {text[11:19]} UTC",
    "words": lambda code: code.replace("_", " ").capitalize(),
}
