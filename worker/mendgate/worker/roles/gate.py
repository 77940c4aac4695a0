"""The role that reads `repair` and decides.

A thread of its own hands the records to the deciding process, in the order in which they were read.
So the loop polls and commits meanwhile, however long a record takes.
"""

import threading
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from mendgate.deciding.decider import Decider
from mendgate.deciding.tasks import Packed
from mendgate.errors import StoppedError, UnavailableError
from mendgate.gate.publication import Publisher
from mendgate.records import topology
from mendgate.records.bare import enveloped
from mendgate.records.envelope import Incoming
from mendgate.waiting import in_thread
from mendgate.worker.roles.base import Finished, Job, Role
from mendgate.worker.roles.outcomes import DecisionFacts, gate_outcome
from mendgate.worker.tracing import Tracer

_RECHECK_SECONDS = 1
_STRAGGLER_SECONDS = 0.02
_WEIGHT_AT_ONCE = 128


class _Brake:
    """Stops before a fault in the worker's own set-up empties `repair` into `dead-letter`."""

    def __init__(self, share: float, window: int) -> None:
        self._most, self._bad = int(share * window), 0
        self._recent = deque([False] * window, maxlen=window)

    def admits(self, bad: bool) -> bool:
        """Count one record, unless it would take the bad ones past their share of the window."""
        if (count := self._bad - self._recent[0] + bad) > self._most:
            return False
        self._bad = count
        self._recent.append(bad)
        return True


class GateRole(Role):
    name = "gate"
    reads = topology.read_by(name)

    def __init__(self, decider: Decider, limits: dict[str, int], tracer: Tracer) -> None:
        settings = self._settings = decider.settings
        used = {topology.JUDGE: settings.judge, topology.LOOKUP: bool(settings.policy.lookups)}
        self.writes = [topic for topic in topology.written_by(self.name) if used.get(topic, True)]
        self._decider, self._limits, self._tracer = decider, limits, tracer
        self._bare = settings.policy.bare
        self.reads_foreign = list(self._bare)
        self.longest_job = 2 * settings.decision_timeout
        share = settings.brake.share
        self._brake = None if share is None else _Brake(share, settings.brake.window)
        self._waiting: deque[Job] = deque()
        """The loop appends, and the thread takes a job off only once it is done with it."""
        self._held: str | None = None
        """Why the brake or an outage has stopped the first waiting job."""
        self._has_finished = False
        """A job has been finished since the loop last called `work`."""
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._feeding: Future[None] | None = None

    def start(self, job: Job) -> None:
        if self._bare and (bare := self._bare.get(topic := job.record.place.topic)):
            job.record = enveloped(job.record, topic, bare.schema_ref, bare.header)
        self._waiting.append(job)

    def work(self, seconds: float) -> bool:
        """Of many jobs, some are left for the child to do during the commit.

        A few are waited for, since they would otherwise wait for this commit and then the next.
        """
        self._feeding = self._feeding or in_thread(self._feed)
        count = len(self._waiting)
        left = count // 3 if count > _WEIGHT_AT_ONCE else 0
        if self._has_finished and not left:  # A slow record must not hold up a commit that is due.
            seconds = min(seconds, _STRAGGLER_SECONDS)
        if count:
            with self._changed:
                self._changed.notify_all()
                self._changed.wait_for(lambda: len(self._waiting) <= left or self._held, seconds)
        self._has_finished = False
        if self._feeding.done():
            self._feeding.result()
        return left < count

    def finish(self, job: Job) -> Finished | None:
        return job.outcome

    def reconsider(self, job: Job) -> None:
        if job.outcome and job.outcome.limits not in (None, self._limits):
            job.outcome = None
            self._waiting.append(job)

    def has_room(self, in_partition: int, in_all: int) -> bool:
        return self._held is None and in_all < self._settings.batch

    @property
    def paused(self) -> str | None:
        return self._held

    @property
    def busy(self) -> bool:
        return bool(self._waiting) and not self._stopping.is_set()

    def stop(self) -> None:
        self._stopping.set()
        with self._changed:
            self._changed.notify_all()

    def _feed(self) -> None:
        with suppress(StoppedError):
            while True:
                with self._changed:
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self._waiting or self._stopping.is_set())
                if self._stopping.wait(_RECHECK_SECONDS if self._held else 0):
                    return
                try:
                    self._held = self._decide(self._first_jobs())
                except UnavailableError as error:
                    self._held = error.cause

    def _first_jobs(self) -> list[Job]:
        """A record goes alone if it is held, or if it needs a span."""
        waiting, jobs = self._waiting, list[Job]()
        while waiting and waiting[0].dropped:
            waiting.popleft()
        room = 1 if self._held or self._tracer.provider else _WEIGHT_AT_ONCE
        for job in waiting.copy():
            if room <= 0 or job.dropped:
                break
            jobs.append(job)
            room -= job.weight
        return jobs

    def _decide(self, jobs: list[Job]) -> str | None:
        """Finish as many as the child gets to, and say why if the brake stops one."""
        limits = dict(self._limits)
        outcomes = self._outcomes([job.record for job in jobs], limits) if jobs else []
        for job, (records, tally, _) in zip(jobs, outcomes, strict=False):
            if self._brake and not self._brake.admits(bool(tally and tally[-1])):
                said = DecisionFacts(*tally)
                return (
                    f"the brake is on, for {said.reason} at {job.record.position}: {said.trouble}"
                )
            job.outcome = Finished(records, None, tally, limits)
            self._has_finished = True
            self._waiting.popleft()
        return None

    def _outcomes(self, records: list[Incoming], limits: dict[str, int]) -> list[Packed]:
        publisher, traced = Publisher(limits, self._settings.policy.version), self._tracer.provider
        show = partial(gate_outcome, publisher, self._settings.judge, bool(traced))
        if not traced:
            return self._decider.decide_some(records, show)
        with self._tracer.hop("decide", records[0]) as (record, span):
            outcomes = self._decider.decide_some([record], show)
            span |= outcomes[0][-1]
        return outcomes
