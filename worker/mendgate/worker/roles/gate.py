"""The role that reads `repair` and decides."""

import time

from mendgate.errors import UnavailableError
from mendgate.gate.opinion import may_be_judged
from mendgate.records import topology
from mendgate.records.bare import enveloped
from mendgate.records.envelope import Incoming, Position
from mendgate.records.result import explanation
from mendgate.repairers.lookup import wants_lookup
from mendgate.settings import Settings
from mendgate.worker.roles.base import Finished, Job, Role
from mendgate.worker.roles.brake import Brake, blames_set_up
from mendgate.worker.roles.decider import Decider

_RECHECK_SECONDS = 1


class GateRole(Role):
    name = "gate"
    reads = topology.read_by(name)

    def __init__(self, settings: Settings, decider: Decider) -> None:
        used = {topology.JUDGE: settings.judge, topology.LOOKUP: bool(settings.policy.lookups)}
        self.writes = [topic for topic in topology.written_by(self.name) if used.get(topic, True)]
        self._decider, self._batch, self._has_judge = decider, settings.batch, settings.judge
        self._bare = settings.policy.bare
        self.reads_foreign = list(self._bare)
        self._brake = Brake(settings.brake.share, settings.brake.window)
        self._held: tuple[Incoming, str] | None = None
        """The record that the brake or an outage stopped, and why."""
        self._recheck = 0.0

    def start(self, job: Job) -> None:
        assert isinstance(job.record.position, Position)
        if bare := self._bare.get(topic := job.record.position.topic):
            job.record = enveloped(job.record, topic, bare.schema_ref, bare.header)

    def has_room(self, in_partition: int, in_all: int) -> bool:
        return self._held is None and in_all < self._batch

    @property
    def paused(self) -> str | None:
        return self._held and self._held[1]

    def finish(self, job: Job) -> Finished | None:
        """It decides only now, so that a batch that is tried again meets today's size limits."""
        record = job.record
        if self._held and self._must_wait(record, self._held[0]):
            return None
        try:
            decided, outcome = self._decider.outcome(self._decider.decide(record))
        except UnavailableError as error:
            self._hold(record, error.cause)
            return None
        if self._brake.is_set and not self._brake.admits(blames_set_up(decided)):
            reason, why = decided.result["decision"]["reason_code"], explanation(decided.result)
            self._hold(record, f"the brake is on, for {reason} at {record.position}: {why}")
            return None
        self.drop(job)
        referral = None
        if wants_lookup(decided):
            referral = self._decider.publisher.referral(record, topology.LOOKUP)
        elif self._has_judge and may_be_judged(decided):
            referral = self._decider.publisher.referral(record)
        return Finished([referral]) if referral else outcome

    def drop(self, job: Job) -> None:
        if self._held and self._held[0] is job.record:
            self._held = None

    def _must_wait(self, record: Incoming, held: Incoming) -> bool:
        """The held record is tried now and then. An abort brings back those ahead of it."""
        if record is held:
            return time.monotonic() < self._recheck
        at, stop = record.position, held.position
        assert isinstance(at, Position) and isinstance(stop, Position)
        return (at.topic, at.partition) != (stop.topic, stop.partition) or at.offset > stop.offset

    def _hold(self, record: Incoming, why: str) -> None:
        self._held = (record, why)
        self._recheck = time.monotonic() + _RECHECK_SECONDS
