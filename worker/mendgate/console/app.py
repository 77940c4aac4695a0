"""The console's routes, and the checks that every request passes first."""

import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

import structlog
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from mendgate.console import actions, bulk, insights, overview, queues, records, sign_in
from mendgate.console.access import CSRF_COOKIES, csrf_cookie, is_own_form
from mendgate.console.context import Context, Site
from mendgate.console.rendering import link, without_isolates
from mendgate.errors import MendgateError, UnavailableError
from mendgate.gate.decide import describe_bug

Page: TypeAlias = Callable[[Context], Response]
Audience: TypeAlias = Literal["anyone", "viewers", "operators"]

MAX_FORM_BYTES = 16 << 20
_MAX_SIGN_IN_BYTES = 8 << 10
_MAX_FIELDS = 100_000

_RECORD = "/{queue}/{partition:int}/{offset:int}"
_PAGES: list[tuple[str, str, Page, Audience]] = [
    ("GET", "/", overview.overview, "viewers"),
    ("GET", "/sign-in", sign_in.form, "anyone"),
    ("POST", "/sign-in", sign_in.sign_in, "anyone"),
    ("POST", "/sign-out", sign_in.sign_out, "viewers"),
    ("GET", "/trace", records.trace, "viewers"),
    ("POST", "/trace", records.trace, "operators"),
    ("GET", "/insights", insights.page, "viewers"),
    ("GET", "/insights/failures", insights.failures, "viewers"),
    ("GET", "/insights/suggestions", insights.suggestions, "viewers"),
    ("GET", "/insights/export.{format}", insights.export, "viewers"),
    ("GET", "/jobs/{job}", bulk.progress, "viewers"),
    ("POST", "/jobs/{job}", bulk.stop, "operators"),
    ("GET", "/{queue}", queues.listing, "viewers"),
    ("GET", "/{queue}/ticked", queues.ticked, "viewers"),
    ("GET", "/{queue}/export.{format}", queues.export, "viewers"),
    ("GET", "/{queue}/bulk", bulk.preview, "operators"),
    ("POST", "/{queue}/bulk", bulk.start, "operators"),
    ("GET", _RECORD, records.record, "viewers"),
    ("GET", _RECORD + "/files/{number:int}", records.file, "viewers"),
    ("POST", _RECORD, actions.act, "operators"),
    ("POST", _RECORD + "/check", actions.check, "operators"),
    ("GET", "/{rest:path}", sign_in.nowhere, "viewers"),
]
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; frame-src 'self'; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_UNKNOWN_HOST = "This console does not go by that name. Add it to console.allowed_hosts.\n"


def create_app(site: Site) -> Starlette:
    registry = CollectorRegistry(auto_describe=False)
    registry.register(site.refresher)

    async def healthz(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    async def readyz(_: Request) -> Response:
        ready = site.refresher.held.caught_up is not None
        return PlainTextResponse("ok\n" if ready else "indexing\n", 200 if ready else 503)

    def metrics(_: Request) -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return Starlette(
        routes=[
            Route("/healthz", healthz),
            Route("/readyz", readyz),
            Route("/metrics", metrics),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
            *(
                Route(path, _guarded(site, page, who), methods=[verb])
                for verb, path, page, who in _PAGES
            ),
        ]
    )


def _guarded(site: Site, page: Page, audience: Audience) -> Callable[..., Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        if not site.access.knows_host(request):
            return PlainTextResponse(_UNKNOWN_HOST, 421, _HEADERS)
        csrf = next((t for name, t in request.cookies.items() if name.startswith(CSRF_COOKIES)), "")
        context = Context(site, request, csrf or secrets.token_hex(16))
        try:
            with suppress(*[UnavailableError] * (audience == "anyone")):
                context.person = await run_in_threadpool(site.access.person, request, time.time())
            if context.person is None and audience != "anyone" and site.access.takes_tokens:
                back = None if page in (sign_in.sign_out, actions.check) else context.address
                unapplied = 1 if back and request.method == "POST" else None
                return context.go(link("/sign-in", next=back, unapplied=unapplied))
            await _admit(context, audience)
            response = await run_in_threadpool(page, context)
        except Exception as error:
            response = _problem(context, error)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        if not csrf and request.method == "GET":  # Another site's POST comes without cookies.
            sign_in.set_cookie(request, response, csrf_cookie(context.csrf), context.csrf)
        return response

    return endpoint


async def _admit(context: Context, audience: Audience) -> None:
    request, person = context.request, context.person
    if person is None and audience != "anyone":
        raise HTTPException(401, "No trusted proxy has named you. Come by the proxy's address.")
    shows_records = audience != "anyone" and request.url.path != "/sign-out"
    if person and shows_records and person.recipients == frozenset():
        raise HTTPException(403, f"The settings give {person.name} no recipient's records to see.")
    if person and audience == "operators" and not person.may_act:
        raise HTTPException(403, f"{person.name} may look, but not act.")
    if request.method != "POST":
        return
    length, most = request.headers.get("content-length", ""), MAX_FORM_BYTES
    if not length.isdecimal() or int(length) > (most if person else _MAX_SIGN_IN_BYTES):
        raise HTTPException(413, "The form is too large, or does not state its length.")
    form = await request.form(max_files=0, max_fields=_MAX_FIELDS, max_part_size=most)
    fields = {name: value for name, value in form.items() if isinstance(value, str)}
    if not is_own_form(request, fields.get("csrf", "")):
        raise HTTPException(403, "That did not come from this console's page. Load the page again.")
    context.form = fields | {n: without_isolates(t) for n, t in fields.items() if n == "edited"}


def _problem(context: Context, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, MendgateError):
        status, message = 503 if isinstance(error, UnavailableError) else 400, str(error)
    else:
        status, message = 500, describe_bug(error)
        structlog.get_logger().error("internal error", cause=message)
    return context.plain_page("problem.html", status, message=message, code=status)
