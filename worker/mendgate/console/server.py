"""Listen, and serve until told to stop."""

import signal
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from mendgate.console.access import is_loopback
from mendgate.console.app import create_app
from mendgate.console.context import Site
from mendgate.errors import MendgateError
from mendgate.operations.queues import Queues
from mendgate.settings import Settings
from mendgate.settings.operations import Console
from mendgate.waiting import in_thread


def serve(settings: Settings, announce: Callable[[str], None]) -> None:
    """`announce` is given the link to open, once it listens."""
    with _listen(settings.console) as listener, Queues(settings) as queues:
        decider = queues.decider  # A catalogue that cannot be opened stops the console here.
        host, port = listener.getsockname()[:2]
        site = Site(queues, port)
        config = uvicorn.Config(
            create_app(site),
            log_level="error",
            # Addresses hold what people searched for.
            access_log=False,
            # The peer's own address decides whether its user header is believed.
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=10,
        )
        # uvicorn raises the signal again once it has stopped, and there is more to close.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        background = [*site.refresher.start(), in_thread(site.watch.probe)]
        decider.start()
        with suppress(KeyboardInterrupt):
            way_in = f"/sign-in?token={token}" if (token := site.access.link_token) else ""
            announce(f"http://{f'[{host}]' if ':' in host else host}:{port}{way_in}")
            uvicorn.Server(config).run([listener])
        queues.stopping.set()
        site.jobs.stop()
        for work in background:
            work.result()


def _listen(settings: Console) -> socket.socket:
    host, port = settings.host.strip("[]"), settings.port
    if not (is_loopback(host) or settings.authenticates):
        raise MendgateError(
            f"The console will not listen on {host} without authentication, since anyone who "
            "reached it could read and settle records. Set console.tokens, or "
            "console.user_header behind a proxy."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise MendgateError(
            f"The console cannot listen on {host}:{port}: {cause}. Choose another with --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
