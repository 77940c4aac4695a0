"""Threads for slow calls, shared so that one peer, a model or a tool, cannot take them all.

A call is late once it has taken far longer than its peer's answers do. It then stops counting
against the pool's size, and counts against its peer's share alone, for as long as its threads live.
"""

import concurrent.futures
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import lru_cache
from queue import SimpleQueue

from mendgate.errors import StoppedError, UnavailableError
from mendgate.waiting import unfinished_threads
from mendgate.worker.roles.base import Finished

LATE_SECONDS = 5.0
"""No call is late sooner."""
_CALLS_PER_THREAD = 4
_PROBE_SECONDS = 600
_OUTAGE_SECONDS = 1


@dataclass(eq=False)
class Peer:
    name: str
    queue: OrderedDict["Call", Callable[[], Finished]] = field(default_factory=OrderedDict)
    calls: list["Call"] = field(default_factory=list)
    """Those with a live thread, oldest first. One that is done has been given up on."""
    answer_seconds: float = 0
    """The longest of its recent answers."""
    stalled_since: float | None = None
    """When it first stalled, if it has not answered since."""
    warned_at: float = -math.inf


class Call(Future[Finished]):
    def __init__(self, peer: Peer) -> None:
        super().__init__()
        self.peer, self.began, self.late_at = peer, math.inf, math.inf


class Pool:
    """Unlike ThreadPoolExecutor's, its threads do not keep a stopping process alive."""

    def __init__(self, size: int) -> None:
        self.size, self.most_calls = size, size * _CALLS_PER_THREAD
        self._lock = threading.RLock()
        self._peers: dict[str, Peer] = {}
        """Those with a call that is queued or running."""
        self._remembered = lru_cache(1000)(Peer)
        self._calls: set[Call] = set()
        self._started = SimpleQueue[tuple[Call, Callable[[], Finished]]]()
        self._threads = 0
        self._stopping = threading.Event()
        self._outages: dict[Call, str] = {}

    def submit(self, peer_name: str, work: Callable[[], Finished]) -> Call:
        with self._lock:
            call = Call(self._peers.setdefault(peer_name, self._remembered(peer_name)))
            call.peer.queue[call] = work
            call.add_done_callback(lambda _: self._unqueue(call))
            self._start_calls()
        return call

    def stalled(self) -> set[Peer]:
        """The peers whose whole share is late calls. Ask often: it gives their places to others."""
        with self._lock:
            self._peers = {name: p for name, p in self._peers.items() if p.queue or p.calls}
            self._start_calls()
            now = time.monotonic()
            full = (peer for peer in self._peers.values() if not self._has_share(peer, now))
            stalled = {peer for peer in full if all(call.late_at <= now for call in peer.calls)}
            for peer in stalled:
                peer.stalled_since = peer.stalled_since or now
        return stalled

    @property
    def busy(self) -> bool:
        return any(not call.done() for call in self._calls.copy())

    @property
    def on_time(self) -> int:
        """How many calls are running and not late."""
        now = time.monotonic()
        return sum(now < call.late_at for call in self._calls.copy())

    @property
    def outage(self) -> str | None:
        return next(iter(self._outages.copy().values()), None)

    def stop(self) -> None:
        """Queued calls are never started."""
        self._stopping.set()

    def _unqueue(self, call: Call) -> None:
        with self._lock:
            call.peer.queue.pop(call, None)

    def _has_share(self, peer: Peer, now: float) -> bool:
        """No peer has more calls than there are places left, so some are left for the next."""
        # Calls may hang for good, and only a new one can show that their peer is back.
        probes = (now - peer.calls[0].began) // _PROBE_SECONDS if peer.calls else 0
        return len(peer.calls) < min(self.size + probes, self.most_calls - len(self._calls))

    def _start_calls(self) -> None:
        now, room = time.monotonic(), self.size - self.on_time
        while room > 0 and not self._stopping.is_set():
            ready = [p for p in self._peers.values() if p.queue and self._has_share(p, now)]
            if not ready:
                return
            peer = min(ready, key=lambda peer: len(peer.calls))
            call, work = peer.queue.popitem(last=False)
            if call.set_running_or_notify_cancel():
                call.began, call.late_at = now, now + max(LATE_SECONDS, 2 * peer.answer_seconds)
                peer.calls.append(call)
                self._calls.add(call)
                self._started.put((call, work))
                room -= 1
            if self._threads < len(self._calls):
                self._threads += 1
                threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while True:
            self._run(*self._started.get())

    def _run(self, call: Call, work: Callable[[], Finished]) -> None:
        left_behind = set[Future[object]]()
        unfinished_threads.set(left_behind)
        try:
            outcome = self._through_outages(call, work)
            self._learn(call, outcome.answered)
            call.set_result(outcome)
        except BaseException as error:
            call.set_exception(error)
        self._outages.pop(call, None)
        concurrent.futures.wait(left_behind.copy())
        with self._lock:
            call.peer.calls.remove(call)
            self._calls.remove(call)
            self._start_calls()

    def _learn(self, call: Call, answered: bool) -> None:
        if answered:
            # One that has waited out an outage says little about the next, so it counts for less.
            took = min(time.monotonic() - call.began, 2 * (call.late_at - call.began))
            call.peer.answer_seconds = max(took, 0.8 * call.peer.answer_seconds)
            call.peer.stalled_since = None

    def _through_outages(self, call: Call, work: Callable[[], Finished]) -> Finished:
        while True:
            try:
                return work()
            except UnavailableError as error:
                self._outages[call] = error.cause
            if self._stopping.wait(_OUTAGE_SECONDS):
                raise StoppedError
