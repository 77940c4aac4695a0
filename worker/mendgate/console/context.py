"""One request, with all that a page needs to answer it."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse

from mendgate.console.access import Access, Person
from mendgate.console.jobs import BulkJob
from mendgate.console.refresher import Refresher
from mendgate.operations.actions.request import VERBS, ActionRequest
from mendgate.operations.held import QUEUES
from mendgate.operations.index.filters import Filter, constant, moment
from mendgate.operations.index.summary import DONE
from mendgate.operations.queues import Queues
from mendgate.operations.wording import age
from mendgate.records.envelope import Position
from mendgate.records.resolution import Queue
from mendgate.values.exact import Json, dumps
from mendgate.values.text import count, printable, shorten
from mendgate.values.times import iso_time

FILTERS = ("q", "reason", "schema", "tool", "risk", "since", "cause", "state")
SHOWN_CHARS = 100_000
TITLES = {"dead-letter": "Dead letters", "human-review": "Reviews"}


@dataclass
class Site:
    queues: Queues
    refresher: Refresher
    access: Access
    jobs: dict[str, BulkJob] = field(default_factory=dict)


@dataclass
class Context:
    site: Site
    request: Request
    csrf: str
    person: Person | None = None
    form: dict[str, str] = field(default_factory=dict)

    @property
    def queues(self) -> Queues:
        return self.site.queues

    @property
    def queue(self) -> Queue:
        if (name := self.request.path_params["queue"]) not in QUEUES:
            raise HTTPException(404, "There is no such page.")
        return cast(Queue, name)

    @property
    def filters(self) -> dict[str, str]:
        """As they stand in the address, to be carried from page to page."""
        query = self.request.query_params
        return {name: query[name] for name in FILTERS if query.get(name, "").strip()}

    def filter(self) -> Filter:
        """Raises MendgateError."""
        given = self.filters
        one = {name: (text.strip(),) for name, text in given.items()}
        return Filter(
            reasons=tuple(map(constant, one.get("reason", ()))),
            risks=tuple(map(constant, one.get("risk", ()))),
            schemas=one.get("schema", ()),
            tools=one.get("tool", ()),
            cause=given.get("cause"),
            since=moment(given["since"], time.time()) if "since" in given else None,
            text=given.get("q"),
            state="resolved" if given.get("state") == "resolved" else "open",
        )

    def asked(self, action: str, **more: Any) -> ActionRequest:
        if action not in VERBS[self.queue] or self.person is None:
            raise HTTPException(400, f"That is no action for a record on {self.queue}.")
        note = self.form.get("note", "").strip() or None
        return ActionRequest(action, self.person.name, note, **more)

    def link(self, path: str, **changes: object) -> str:
        """With this page's filters."""
        return link(path, **(self.filters | changes))

    def go(self, address: str) -> RedirectResponse:
        return RedirectResponse(address, 303)

    def page(self, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        counts = {q: self.queues.index.count(q, Filter()) for q in QUEUES} if self.person else {}
        return self.plain_page(template, status, counts=counts, **values)

    def plain_page(self, template: str, status: int, **values: Any) -> HTMLResponse:
        """It asks nothing of the index, which may be what has failed."""
        shared = {
            "context": self,
            "refresher": self.site.refresher,
            "now": time.time(),
            "counts": {},
        }
        return HTMLResponse(_TEMPLATES.get_template(template).render(shared | values), status)


def link(path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{path}?{given}" if given else path


def path_of(position: Position) -> str:
    return f"/{position.topic}/{position.partition}/{position.offset}"


def pretty(value: Json) -> str:
    text = value if isinstance(value, str) else dumps(value, indent=True).decode()
    return shorten(text, SHOWN_CHARS)


def _visible(value: object) -> object:
    """Marks that hide or reorder text could make a reviewer approve what they did not see."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\t".join(map(printable, value.replace("\r\n", "\n").split("\t")))
    return "" if value is None else value


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_visible,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {"link": link, "path_of": path_of, "TITLES": TITLES, "DONE": DONE}
_TEMPLATES.filters |= {
    "age": age,
    "counted": count,
    "pretty": pretty,
    "iso": iso_time,
    "number": "{:,}".format,
    "clock": lambda text: f"{text[:10]} {text[11:19]} UTC",
    "words": lambda code: code.replace("_", " ").capitalize(),
}
