"""Signing in and out with a token."""

import re
import time

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from mendgate.console.access import SESSION_COOKIE
from mendgate.console.context import Context

_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


def form(context: Context) -> Response:
    if context.person or not context.site.access.takes_tokens:
        return context.go("/")
    return context.plain_page("sign-in.html", 200, refused=False)


def sign_in(context: Context) -> Response:
    session = context.site.access.session(context.form.get("token", ""), time.time())
    if session is None:
        return context.plain_page("sign-in.html", 401, refused=True)
    wanted = context.request.query_params.get("next", "")
    response = context.go(wanted if _OWN_PAGE.fullmatch(wanted) else "/")
    set_cookie(context.request, response, SESSION_COOKIE, session)
    return response


def sign_out(context: Context) -> Response:
    response = context.go("/sign-in")
    response.delete_cookie(SESSION_COOKIE)
    return response


def nowhere(_: Context) -> Response:
    raise HTTPException(404, "There is no such page.")


def set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    """Lax, so that a link in an alert opens its page. No GET changes anything."""
    secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(name, value, httponly=True, samesite="lax", secure=secure)
