"""The role that reads `repair` and decides."""

import time
from functools import partial

import structlog

from mendgate import topology
from mendgate.gate.decide import Catalogue, Verdict, decide, describe_bug
from mendgate.gate.publication import Publisher
from mendgate.records.envelope import Incoming, Outgoing
from mendgate.records.names import Reason, Route
from mendgate.records.result import explanation
from mendgate.settings import Settings
from mendgate.worker.brake import Brake, blames_set_up
from mendgate.worker.metrics import Metrics
from mendgate.worker.role import Job, Outcome, Role

_RECHECK_SECONDS = 1


class GateRole(Role):
    name = "gate"
    reads = topology.read_by(name)
    writes = tuple(topic for topic in topology.written_by(name) if topic != topology.JUDGE)

    def __init__(
        self, settings: Settings, catalogue: Catalogue, limits: dict[str, int], metrics: Metrics
    ) -> None:
        self._policy, self._catalogue, self._metrics = settings.policy, catalogue, metrics
        self._publisher = Publisher(limits, settings.policy.version)
        self._batch = settings.batch
        self._brake = Brake(settings.brake.share, settings.brake.window)
        self._held: tuple[Incoming, str] | None = None
        """The record that the brake stopped, and why."""
        self._recheck = 0.0
        self._log = structlog.get_logger().bind(role=self.name)
        self._logs_each = settings.log_level == "debug"

    def begin(self, record: Incoming) -> Job:
        return _Decision(self, record)

    def has_room(self, in_partition: int, in_all: int) -> bool:
        return self._held is None and in_all < self._batch

    @property
    def paused(self) -> str | None:
        return self._held and self._held[1]

    def handle(self, record: Incoming) -> Outcome | None:
        """While the brake is on, only the record that it stopped is tried, now and then."""
        if self._held and (record is not self._held[0] or time.monotonic() < self._recheck):
            return None
        started = time.perf_counter()
        verdict = decide(record, policy=self._policy, catalogue=self._catalogue, now=time.time())
        verdict, records = self._publish(verdict)
        if not self._brake.admits(blames_set_up(verdict)):
            self._hold(record, verdict)
            return None
        self.release(record)
        return Outcome(records, partial(self._count, verdict, time.perf_counter() - started))

    def release(self, record: Incoming) -> None:
        if self._held and self._held[0] is record:
            self._held = None
            self._log.info("brake released")

    def _publish(self, verdict: Verdict) -> tuple[Verdict, list[Outgoing]]:
        try:
            return self._publisher.records(verdict)
        except Exception as error:
            verdict.subject.document = verdict.subject.failure = None
            broken = verdict.unusable(Reason.INTERNAL_ERROR, describe_bug(error))
            return self._publisher.records(broken)

    def _hold(self, record: Incoming, verdict: Verdict) -> None:
        reason = verdict.result["decision"]["reason_code"]
        why = f"the brake is on, for {reason} at {record.position}: {explanation(verdict.result)}"
        if self._held is None:
            self._log.error("brake on", cause=why)
        self._held = (record, why)
        self._recheck = time.monotonic() + _RECHECK_SECONDS

    def _count(self, verdict: Verdict, seconds: float) -> None:
        metrics, result, subject = self._metrics, verdict.result, verdict.subject
        route, reason = result["route"], result["decision"]["reason_code"]
        metrics.decisions.labels(route, reason).inc()
        metrics.decide.observe(seconds)
        metrics.age.observe(max(time.time() - subject.record.timestamp, 0))
        if route is not Route.REPAIR_RETRY:
            metrics.attempts.observe(min(result["attempts"], result["budget"]))
        if subject.failure and subject.failure.round[1]:
            metrics.returns.inc()
        if reason is Reason.INTERNAL_ERROR:
            self._log.error("internal error", id=result["id"], cause=explanation(result))
        elif self._logs_each:
            self._log.debug("decided", id=result["id"], route=route.value, reason=reason.value)


class _Decision(Job):
    """Decided at commit time, so a batch that is tried again meets today's size limits."""

    __slots__ = ("_record", "_role")

    def __init__(self, role: GateRole, record: Incoming) -> None:
        self._role, self._record = role, record

    def outcome(self) -> Outcome | None:
        return self._role.handle(self._record)

    def cancel(self) -> None:
        self._role.release(self._record)
