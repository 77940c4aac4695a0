"""One request, with all that a page needs to answer it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse

from mendgate.console.access import Access, Person
from mendgate.console.background import KafkaWatch, Refresher
from mendgate.console.jobs import Jobs
from mendgate.console.rendering import TEMPLATES, link
from mendgate.operations.actions.request import VERBS, ActionRequest
from mendgate.operations.held import QUEUES
from mendgate.operations.index.filters import Filter, State
from mendgate.operations.index.summary import Row
from mendgate.operations.queues import Queues
from mendgate.records.resolution import Queue

T = TypeVar("T")

FILTERS = (
    "q",
    "key",
    "reason",
    "schema",
    "tool",
    "recipient",
    "risk",
    "since",
    "cause_id",
    "state",
)


class Site:
    """What all requests share."""

    def __init__(self, queues: Queues, port: int) -> None:
        self.queues, self.access, self.jobs = queues, Access(queues, port), Jobs()
        self.refresher, self.watch = Refresher(queues, self.access.sign_outs), KafkaWatch(queues)


@dataclass
class Context:
    site: Site
    request: Request
    csrf: str
    person: Person | None = None
    form: dict[str, str] = field(default_factory=dict)

    @property
    def queues(self) -> Queues:
        """All that a page knows of records comes through this."""
        return self.site.queues.limited_to(self.person.recipients if self.person else frozenset())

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

    @property
    def ticked(self) -> list[str]:
        return list(dict.fromkeys(self.request.query_params.getlist("at")))

    @property
    def address(self) -> str:
        """Each form is posted to the page that it is on, so this is also the way back to it."""
        return f"{self.request.url.path}?{self.request.url.query}".rstrip("?")

    def ticked_rows(self) -> list[Row]:
        found = filter(None, map(self.queues.at, self.ticked))
        rows = (row for row in found if row.queue == self.queue)
        return sorted(rows, key=lambda row: (row.time, row.position.offset))

    def ask(self, work: Callable[[], T]) -> T:
        """Whatever reads from Kafka goes through here. Raises UnavailableError soon."""
        return self.site.watch.ask(work)

    def filter(self, state: State | None = None) -> Filter:
        """Raises MendgateError."""
        given = self.filters
        state = state or ("resolved" if given.get("state") == "resolved" else "open")
        return Filter.read(given | {"text": given.get("q")}, time.time(), state)

    def asked(self, action: str, **more: Any) -> ActionRequest:
        if action not in VERBS[self.queue] or self.person is None:
            raise HTTPException(400, f"That is no action for a record on {self.queue}.")
        note = self.form.get("note", "").strip() or None
        return ActionRequest(action, self.person.name, note, via="console", **more)

    def link(self, path: str, **changes: object) -> str:
        """With the filters and the page of the list that the person came from."""
        page = {"page": self.request.query_params.get("page")}
        return link(path, **(self.filters | page | changes))

    def go(self, address: str) -> RedirectResponse:
        return RedirectResponse(address, 303)

    def page(self, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        counts = {q: self.queues.index.count(q, Filter()) for q in QUEUES} if self.person else {}
        return self.plain_page(template, status, counts=counts, **values)

    def plain_page(self, template: str, status: int, **values: Any) -> HTMLResponse:
        """It asks nothing of the index, which may be what has failed."""
        shared = {"context": self, "refresher": self.site.refresher, "now": time.time()}
        html = TEMPLATES.get_template(template).render(shared | {"counts": {}} | values)
        return HTMLResponse(html, status)
