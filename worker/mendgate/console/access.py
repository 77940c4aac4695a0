"""Who is asking, and whether the request is their own."""

import hmac
import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.requests import Request

from mendgate.settings.operations import Console

SESSION_COOKIE = "mendgate_session"
CSRF_COOKIE = "mendgate_csrf"
SESSION_SECONDS = 12 * 3600


@dataclass(frozen=True, slots=True)
class Person:
    name: str
    may_act: bool
    signed_in: bool = False
    """By a token, so they can sign out."""


class Access:
    def __init__(self, settings: Console, local_user: str) -> None:
        self._settings, self._local = settings, Person(local_user or "operator", True)
        self._tokens = [
            (token.get_secret_value().strip().encode(), Person(name, may_act, True))
            for table, may_act in ((settings.tokens, True), (settings.viewer_tokens, False))
            for name, token in table.items()
        ]
        self._hosts = {host_name(host) for host in (*settings.allowed_hosts, settings.host)}

    @property
    def takes_tokens(self) -> bool:
        return bool(self._tokens)

    def knows_host(self, request: Request) -> bool:
        """Another site's name can be made to point here, and its pages could then read ours."""
        name = host_name(request.headers.get("host", ""))
        return bool(name) and (is_loopback(name) or name in self._hosts)

    def person(self, request: Request, now: float) -> Person | None:
        if not self._settings.authenticates:
            return self._local
        return self._from_proxy(request) or self._from_session(request, now)

    def session(self, token: str, now: float) -> str | None:
        """A cookie signed with the token itself: any replica can check it, and it ends with it."""
        given = token.strip().encode()
        known = [secret for secret, _ in self._tokens if hmac.compare_digest(secret, given)]
        return _signed(known[0], str(int(now) + SESSION_SECONDS)) if known else None

    def _from_session(self, request: Request, now: float) -> Person | None:
        cookie = request.cookies.get(SESSION_COOKIE, "")
        ends = cookie.partition(".")[0][:12]
        for secret, person in self._tokens:
            if hmac.compare_digest(_signed(secret, ends).encode(), cookie.encode()):
                return person if int(ends) > now else None
        return None

    def _from_proxy(self, request: Request) -> Person | None:
        settings = self._settings
        if not (settings.user_header and request.client):
            return None
        peer = ipaddress.ip_address(request.client.host)
        peer = getattr(peer, "ipv4_mapped", None) or peer
        # A proxy that adds its header to the browser's own would send two.
        names = request.headers.getlist(settings.user_header)
        if len(names) != 1 or not any(peer in network for network in settings.trusted_proxies):
            return None
        name = names[0].encode("latin-1").decode(errors="replace").strip()
        operators = {operator.casefold() for operator in settings.operators}
        return Person(name, bool(operators & {name.casefold(), "*"})) if name else None


def is_own_form(request: Request, token: str) -> bool:
    """The browser says that our page sent it, and it carries the token that only our pages have."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        same = site == "same-origin"
    else:
        same = origin is None or origin.partition("://")[2] == request.headers.get("host")
    cookie = request.cookies.get(CSRF_COOKIE, "")
    return same and bool(cookie) and hmac.compare_digest(cookie.encode(), token.encode())


def host_name(host: str) -> str:
    """Without its port and brackets. Empty if it is no host."""
    if host.count(":") > 1 and "[" not in host:
        return host.lower()
    try:
        return urlsplit(f"//{host.rpartition('://')[2]}").hostname or ""
    except ValueError:
        return ""


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _signed(secret: bytes, ends: str) -> str:
    return f"{ends}.{hmac.new(secret, f'session {ends}'.encode(), 'sha256').hexdigest()}"
