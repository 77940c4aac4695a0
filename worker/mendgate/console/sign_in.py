"""Signing in and out with a token."""

import re
import time

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from mendgate.console.access import csrf_cookie
from mendgate.console.context import Context

_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


def form(context: Context) -> Response:
    if context.site.access.link_token and (token := context.request.query_params.get("token")):
        return sign_in(context, token)
    if context.person or not context.site.access.takes_tokens:
        return context.go("/")
    return context.plain_page("sign-in.html", 200, refused=False)


def sign_in(context: Context, token: str = "") -> Response:
    session = context.site.access.cookie_for(context.form.get("token", token), time.time())
    if session is None:
        return context.plain_page("sign-in.html", 401, refused=True)
    wanted = context.request.query_params.get("next", "")
    response = context.go(wanted if _OWN_PAGE.fullmatch(wanted) else "/")
    set_cookie(context.request, response, context.site.access.session_cookie, session)
    # Only now may it be known to be Secure.
    set_cookie(context.request, response, csrf_cookie(context.csrf), context.csrf)
    return response


def sign_out(context: Context) -> Response:
    access, request, kept = context.site.access, context.request, True
    if context.person and context.person.signed_in:
        publishing = access.sign_outs.add(request.cookies[access.session_cookie])
        kept = context.site.watch.wait_for(publishing, 15)
    response = context.go("/sign-in" if kept else "/sign-in?unconfirmed=1")
    response.delete_cookie(access.session_cookie, secure=_over_tls(request), httponly=True)
    return response


def nowhere(_: Context) -> Response:
    raise HTTPException(404, "There is no such page.")


def set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    """Lax, so that a link in an alert opens its page. No GET changes a record."""
    response.set_cookie(name, value, httponly=True, samesite="lax", secure=_over_tls(request))


def _over_tls(request: Request) -> bool:
    """Anyone's word will do, since a false one only costs them their own cookie."""
    said = (request.headers.get(name, "") for name in ("origin", "x-forwarded-proto"))
    return any(text.lower().startswith("https") for text in said)
