"""A role that makes a slow call for each record, and sets aside those that would hold up others.

Offsets move in order. So a record that is stuck, and is in the way, is committed as a copy on a
delay topic, which releases it to the end of the same partition. No attempt is spent on that. If
its call is under way, the call goes on, and the copy takes it up again.
"""

import time
from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

import structlog

from mendgate.deciding.decider import Decider
from mendgate.errors import StoppedError
from mendgate.llm.client import LlmClient
from mendgate.records import headers, topology
from mendgate.records.envelope import Incoming, Outgoing
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles.base import Finished, Job, Role
from mendgate.worker.roles.pool import Call, Peer, Pool
from mendgate.worker.tracing import Tracer

ONLY_PEER = ""
"""For a role with one peer. While that is stalled, setting its records aside would help nobody."""
_WINDOW_PER_THREAD = 16
_SHORTEST_WAIT_FOR_A_PEER = 10
_WARNING_SECONDS = 60
_ROOM_FOR_A_HEADER = 300


class Shared(NamedTuple):
    """What the pooled roles of one worker all use."""

    decider: Decider
    limits: Mapping[str, int]
    metrics: Metrics
    tracer: Tracer


class PooledRole(Role):
    model: LlmClient | None = None
    """Where every call asks a model, the role pauses with it and stops it."""

    def __init__(self, shared: Shared) -> None:
        self.reads, self.writes = topology.read_by(self.name), topology.written_by(self.name)
        self.shared, self.settings = shared, shared.decider.settings
        self._pool = Pool(self.settings.concurrency)
        self._count_set_aside = shared.metrics.set_aside.labels(self.name).inc
        self._full = False
        self._stalled: set[Peer] = set()
        self._last_done: dict[int, int] = {}
        """For each partition, the highest offset whose call has ended."""
        self._kept: dict[Hashable, Call] = {}
        """The calls whose records are set aside, oldest first."""

    @abstractmethod
    def call_for(self, record: Incoming) -> tuple[str, Callable[[], Finished]] | None:
        """The peer's name and the work. None if the record is another role's."""

    def start(self, job: Job) -> None:
        record = job.record
        job.call = self._kept.pop((headers.last(record.headers, headers.ASIDE), record.value), None)
        if job.call is None and (wanted := self.call_for(record)):
            job.call = self._pool.submit(*wanted)
        if job.call:
            job.call.add_done_callback(partial(self._note_done, record.place.partition, job.offset))

    def work(self, seconds: float) -> bool:
        self._stalled = self._pool.stalled()
        for peer in self._stalled:
            self._warn(peer)
        return False

    def finish(self, job: Job) -> Finished | None:
        if job.outcome or not isinstance(call := job.call, Call):
            return job.outcome or Finished([])
        if call.done():
            is_left = call.cancelled() or isinstance(call.exception(), StoppedError)
            return None if is_left else call.result()
        if call.peer in self._stalled:
            is_stuck = call.peer.name != ONLY_PEER
        else:  # While its peer has a queue, work goes on, and a copy would wait behind all of it.
            is_stuck = call.late_at <= time.monotonic() and not call.peer.queue
        last_done = self._last_done.get(job.record.place.partition, -1)
        if is_stuck and (self._full or last_done > job.offset):
            job.outcome = self._set_aside(job.record, call)
        return job.outcome

    def has_room(self, in_partition: int, in_all: int) -> bool:
        """Reading stops at a full window and resumes at half, since each pause costs a refetch."""
        window = self._pool.size * _WINDOW_PER_THREAD
        self._full = in_all > window // 2 if self._full else in_all >= window
        return not self._full

    @property
    def paused(self) -> str | None:
        if self.model and (outage := self.model.paused):
            return outage
        hung = [peer for peer in self._stalled if any(map(Call.done, peer.calls.copy()))]
        names = ", ".join(sorted(peer.name or "the model" for peer in hung))
        return self._pool.outage or (names and f"calls to {names} do not return") or None

    @property
    def busy(self) -> bool:
        return self._pool.busy

    @property
    def goes_on(self) -> bool:
        return self._pool.on_time > 0

    def stop(self) -> None:
        self._pool.stop()
        if self.model:
            self.model.stop()

    def _set_aside(self, record: Incoming, call: Call) -> Finished | None:
        """None if the copy would be too large."""
        place, now = str(record.position), time.monotonic()
        first_written = headers.first_read(headers.as_first_read(record))[headers.TIMESTAMP]
        marks = {headers.ASIDE: place, headers.TIMESTAMP: first_written, headers.DUE: None}
        # The longer the trouble has lasted, the less often its records are copied.
        wait = (now - min(call.began, call.peer.stalled_since or now)) / 2
        topic = topology.delay_topic(max(wait, 0 if call.running() else _SHORTEST_WAIT_FOR_A_PEER))
        copy = Outgoing(topic, record.value, headers.replace(record.headers, marks), record.key)
        limit = min(self.shared.limits[name] for name in (topic, *self.reads))
        if copy.size + _ROOM_FOR_A_HEADER > limit:
            return None
        if not call.cancel():
            self._keep((place, record.value), call)
        self._warn(call.peer)
        return Finished([copy], self._count_set_aside)

    def _keep(self, key: Hashable, call: Call) -> None:
        """After a rebalance a copy goes to another worker, so some calls are never taken up."""
        self._kept[key] = call
        if len(self._kept) > 2 * self._pool.most_calls:
            del self._kept[next(key for key, kept in self._kept.items() if kept.done())]

    def _note_done(self, partition: int, offset: int, call: Future[Finished]) -> None:
        if not (call.cancelled() or call.exception()):
            self._last_done[partition] = max(offset, self._last_done.get(partition, -1))

    def _warn(self, peer: Peer) -> None:
        if time.monotonic() > peer.warned_at + _WARNING_SECONDS:
            peer.warned_at, name = time.monotonic(), peer.name or "the model"
            log = structlog.get_logger().bind(role=self.name, peer=name)
            log.warning("calls are not answered", in_flight=len(peer.calls))
