"""Signing in and out with a token."""

import re
import time

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from mendgate.console.access import SESSION_COOKIE
from mendgate.console.context import Visit

_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


def form(visit: Visit) -> Response:
    if visit.person or not visit.site.access.takes_tokens:
        return visit.go("/")
    return visit.plain_page("sign-in.html", 200, refused=False)


def sign_in(visit: Visit) -> Response:
    session = visit.site.access.session(visit.form.get("token", ""), time.time())
    if session is None:
        return visit.plain_page("sign-in.html", 401, refused=True)
    wanted = visit.request.query_params.get("next", "")
    response = visit.go(wanted if _OWN_PAGE.fullmatch(wanted) else "/")
    set_cookie(visit.request, response, SESSION_COOKIE, session)
    return response


def sign_out(visit: Visit) -> Response:
    response = visit.go("/sign-in")
    response.delete_cookie(SESSION_COOKIE)
    return response


def nowhere(_: Visit) -> Response:
    raise HTTPException(404, "There is no such page.")


def set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    """Lax, so that a link in an alert opens its page. No GET changes anything."""
    secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(name, value, httponly=True, samesite="lax", secure=secure)
