"""Health and readiness, as the poll loops show them, and the HTTP endpoints that serve them."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from mendgate.errors import MendgateError
from mendgate.kafka.reading import Partition
from mendgate.values.exact import dumps

HUNG_SECONDS = 90
STALLED_SECONDS = 10
BARREN_SECONDS = 30
"""How long a role may hold work and commit none, beyond what one job may take."""


class Pulse:
    """Written by one poll loop, and read by any thread."""

    def __init__(self, topics: list[str], longest_job: float = 0) -> None:
        self.topics, self._longest_job = topics, longest_job
        self._holding_since: float | None = None
        self._trying_since: float | None = None
        self.joined = False
        self.connected = True
        self.paused: str | None = None
        self.preparing: str | None = None
        """What the role has yet to do at its start, though it works."""
        self.positions: Mapping[Partition, int | None] = {}
        self._alive = self._turned = self._worked = time.monotonic()

    def beat(
        self,
        working: bool,
        paused: str | None,
        positions: Mapping[Partition, int | None],
        *,
        holds_work: bool,
    ) -> None:
        self._alive = self._turned = time.monotonic()
        self.paused, self.positions = paused, positions
        if working or not self.joined:
            self._worked = self._turned
        if not holds_work:
            self._trying_since = None
        waits = holds_work and not paused
        self._holding_since = (self._holding_since or self._turned) if waits else None

    def committing(self) -> None:
        self._alive = time.monotonic()
        self._trying_since = self._trying_since or self._alive

    def committed(self) -> None:
        self._holding_since = self._trying_since = None

    def waiting(self) -> None:
        self._alive = time.monotonic()

    @property
    def idle_seconds(self) -> float:
        return self._turned - self._worked

    @property
    def alive(self) -> bool:
        return time.monotonic() - self._alive < HUNG_SECONDS

    @property
    def standstill(self) -> str | None:
        """Why the role makes no progress, though it should."""
        now, trying, holding = time.monotonic(), self._trying_since, self._holding_since
        if trying and now - trying > BARREN_SECONDS:
            return f"work is waiting, and no commit has succeeded for {BARREN_SECONDS:g} s"
        if holding and now - holding > (longest := BARREN_SECONDS + self._longest_job):
            return f"work is waiting, and nothing has been committed for {longest:g} s"
        if self.joined and now - self._turned > STALLED_SECONDS:
            return "its poll loop has stalled"
        return None

    @property
    def hindrance(self) -> str | None:
        """Why the role is not ready, if it is not."""
        if not self.connected:
            return "Kafka does not answer"
        if not self.joined:
            return "joining its group"
        return self.standstill or (self.paused and f"paused: {self.paused}") or self.preparing


def status(pulses: Mapping[str, Pulse]) -> dict[str, Any]:
    return {
        "alive": all(pulse.alive for pulse in pulses.values()),
        "ready": not any(pulse.hindrance for pulse in pulses.values()),
        "roles": {role: pulse.hindrance or "ready" for role, pulse in pulses.items()},
    }


@contextmanager
def serve(
    host: str, port: int, registry: CollectorRegistry, pulses: Mapping[str, Pulse]
) -> Iterator[None]:
    """/metrics, /healthz and /readyz, for as long as the block lasts."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            verdict = {"/healthz": "alive", "/readyz": "ready"}.get(path)
            if verdict:
                report = status(pulses)
                self._send(200 if report[verdict] else 503, "application/json", dumps(report))
            elif path == "/metrics":
                self._send(200, CONTENT_TYPE_LATEST, generate_latest(registry))
            else:
                self._send(404, "text/plain", b"Try /metrics, /healthz or /readyz.\n")

        def _send(self, code: int, content_type: str, body: bytes) -> None:
            self.send_response(code)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Probes would drown the log."""

    try:
        server = ThreadingHTTPServer((host, port), Handler)
    except OSError as error:
        raise MendgateError(
            f"Cannot serve metrics on {host}:{port}: {error.strerror}. "
            "Choose another --metrics-port, or 0 for none."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
