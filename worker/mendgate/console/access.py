"""Who is asking, and whether the request is their own."""

import hmac
import ipaddress
import secrets
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from starlette.requests import Request

from mendgate.errors import MendgateError, UnavailableError
from mendgate.operations.actions.request import own_name
from mendgate.operations.actions.state_lock import STATE_PARTITION
from mendgate.operations.queues import Queues
from mendgate.records.envelope import Outgoing
from mendgate.records.topology import STATE
from mendgate.values.exact import digest, dumps
from mendgate.values.times import iso_time
from mendgate.waiting import in_thread

CSRF_COOKIES = "mendgate_csrf_"
SESSION_SECONDS = 12 * 3600
_STARTING_SECONDS = 3


@dataclass(frozen=True, slots=True)
class Person:
    name: str
    may_act: bool
    recipients: frozenset[str] | None = None
    """Whose records they see and act on. None is everyone's."""
    signed_in: bool = False
    """By a token, so they can sign out."""


class SignOuts:
    """Kafka keeps the sessions that were signed out, for other consoles and for a restart.

    A session goes by a digest of its cookie, from which the cookie cannot be made.
    """

    def __init__(self, queues: Queues) -> None:
        self._queues, self._sessions = queues, set[str]()
        self.read = threading.Event()
        """Until it is set, a session from before this process may have been signed out."""

    def __contains__(self, cookie: str) -> bool:
        return digest(cookie, 32) in self._sessions

    def refresh(self) -> None:
        """Call this when the index has caught up."""
        self._sessions.update(self._queues.index.sign_outs(time.time()))
        self.read.set()

    def add(self, cookie: str) -> Future[None]:
        """It counts here at once. The work ends when Kafka has it."""
        session, until = digest(cookie, 32), _end_of(cookie)
        self._sessions.add(session)
        value = dumps({"signed_out": session, "until": iso_time(until)})
        record = Outgoing(STATE, value, (), f"signed-out-{session}".encode(), STATE_PARTITION)
        publishing = in_thread(lambda: self._publish(record))
        with self._queues.index.database.writing() as connection:
            connection.execute("INSERT OR IGNORE INTO sign_outs VALUES (?, ?)", (session, until))
        return publishing

    def _publish(self, record: Outgoing) -> None:
        while not self._queues.stopping.is_set():
            try:
                self._queues.publish(record)
                return
            except MendgateError:
                self._queues.stopping.wait(1)


class Access:
    def __init__(self, queues: Queues, port: int) -> None:
        self._settings = settings = queues.settings.console
        self._local = Person(own_name(queues.settings) or "operator", True)
        self.sign_outs, self._issued = SignOuts(queues), set[str]()
        limits = {name: _limit(named) for name, named in settings.token_recipients.items()}
        self._tokens = [
            (token.get_secret_value().strip().encode(), Person(name, may_act, limits.get(name)))
            for table, may_act in ((settings.tokens, True), (settings.viewer_tokens, False))
            for name, token in table.items()
        ]
        self.session_cookie = "mendgate_session"
        self.link_token: str | None = None
        """Made for one run, if no other way in is set: a machine's other users reach loopback."""
        if settings.sign_in and not settings.authenticates:
            self.link_token = secrets.token_hex(24)
            self._tokens.append((self.link_token.encode(), self._local))
            self.session_cookie += f"_{port}"  # A browser shares cookies among a host's ports.
        self._hosts = {host_name(host) for host in (*settings.allowed_hosts, settings.host)}

    @property
    def takes_tokens(self) -> bool:
        return bool(self._tokens)

    def knows_host(self, request: Request) -> bool:
        """Another site's name can be made to point here, and its pages could then read ours."""
        name = host_name(request.headers.get("host", ""))
        return bool(name) and (is_loopback(name) or name in self._hosts)

    def person(self, request: Request, now: float) -> Person | None:
        if not (self._settings.authenticates or self.link_token):
            return self._local
        return self._from_proxy(request) or self._from_session(request, now)

    def cookie_for(self, token: str, now: float) -> str | None:
        """It is signed with the token itself: any replica can check it, and it ends with it."""
        given = token.strip().encode()
        known = [secret for secret, _ in self._tokens if hmac.compare_digest(secret, given)]
        if not known:
            return None
        cookie = _signed(known[0], f"{int(now) + SESSION_SECONDS}.{secrets.token_hex(8)}")
        if not self.sign_outs.read.is_set():
            self._issued.add(cookie)
        return cookie

    def _from_session(self, request: Request, now: float) -> Person | None:
        """Raises UnavailableError while it cannot tell whether the session was signed out."""
        cookie = request.cookies.get(self.session_cookie, "")
        claim = cookie.rpartition(".")[0]
        for secret, person in self._tokens:
            if hmac.compare_digest(_signed(secret, claim).encode(), cookie.encode()):
                if not (cookie in self._issued or self.sign_outs.read.wait(_STARTING_SECONDS)):
                    raise UnavailableError(
                        "The console has just started, and has not yet read from Kafka who has "
                        "signed out. Try again soon."
                    )
                ended = _end_of(cookie) <= now or cookie in self.sign_outs
                return None if ended else replace(person, signed_in=True)
        return None

    def _from_proxy(self, request: Request) -> Person | None:
        settings = self._settings
        if not (settings.user_header and request.client):
            return None
        peer = ipaddress.ip_address(request.client.host)
        peer = getattr(peer, "ipv4_mapped", None) or peer
        if not any(peer in network for network in settings.trusted_proxies):
            return None
        name = _sole_header(request, settings.user_header)
        operators = {operator.casefold() for operator in settings.operators}
        may_act = bool(operators & {name.casefold(), "*"})
        return Person(name, may_act, self._limit_by_proxy(request, name)) if name else None

    def _limit_by_proxy(self, request: Request, name: str) -> frozenset[str] | None:
        """A user whom no table names sees nothing, so a header that is lost opens nothing."""
        users, groups = self._settings.user_recipients, self._settings.group_recipients
        if not (users or groups):
            return None
        theirs = _sole_header(request, self._settings.group_header).split(",")
        granted: list[str] = []
        for table, names in ((users, [name]), (groups, theirs)):
            own = {one.strip().casefold() for one in names}
            granted += [r for who in table if who.casefold() in own for r in table[who]]
        return _limit(granted)


def _sole_header(request: Request, header: str | None) -> str:
    """Empty if there are two, as from a proxy that adds its header to the browser's own."""
    values = request.headers.getlist(header) if header else []
    return values[0].encode("latin-1").decode(errors="replace").strip() if len(values) == 1 else ""


def _limit(recipients: Sequence[str]) -> frozenset[str] | None:
    return None if "*" in recipients else frozenset(recipients)


def is_own_form(request: Request, token: str) -> bool:
    """The browser says that our page sent it, and it carries the token that only our pages have."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        same = site == "same-origin"
    else:
        same = origin is None or origin.partition("://")[2] == request.headers.get("host")
    cookie = request.cookies.get(csrf_cookie(token), "")
    return same and bool(cookie) and hmac.compare_digest(cookie.encode(), token.encode())


def csrf_cookie(token: str) -> str:
    """Tabs that open at once each get a token, and one cookie would keep only the last."""
    return CSRF_COOKIES + digest(token, 8)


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


def _end_of(cookie: str) -> int:
    return int(cookie.partition(".")[0])


def _signed(secret: bytes, claim: str) -> str:
    return f"{claim}.{hmac.new(secret, f'session {claim}'.encode(), 'sha256').hexdigest()}"
