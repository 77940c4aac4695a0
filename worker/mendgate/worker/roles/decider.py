"""Decide a record and account for it: what the gate's role and the judge's share."""

import time
from collections.abc import Callable

import structlog

from mendgate.gate.decide import Catalogue, Verdict, decide, describe_bug
from mendgate.gate.publication import Publisher, labels
from mendgate.records.envelope import Incoming
from mendgate.records.names import Reason, Route
from mendgate.records.result import explanation
from mendgate.settings import Settings
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles.base import Finished
from mendgate.worker.tracing import Tracer


class Decider:
    def __init__(
        self,
        settings: Settings,
        catalogue: Catalogue,
        limits: dict[str, int],
        metrics: Metrics,
        tracer: Tracer,
    ) -> None:
        self._tracer = tracer
        self._policy, self._catalogue, self._metrics = settings.policy, catalogue, metrics
        self.publisher = Publisher(limits, settings.policy.version)
        self._log = structlog.get_logger()
        self._logs_each = settings.log_level == "debug"

    def decide(
        self, record: Incoming, review: Callable[[Verdict], Verdict] | None = None
    ) -> Verdict:
        """Raises UnavailableError. `review` may change the verdict, within the same span."""
        if review is None and self._tracer.provider is None:
            return self._timed(record)
        with self._tracer.hop("decide", record) as (record, span):
            verdict = review(self._timed(record)) if review else self._timed(record)
            span |= {name.replace("-", "."): text.decode() for name, text in labels(verdict.result)}
            span["mendgate.route"] = str(verdict.result["route"])
            span["mendgate.rule"] = verdict.finding.rule
            span["mendgate.attempts"] = verdict.result["attempts"]
        return verdict

    def _timed(self, record: Incoming) -> Verdict:
        started = time.perf_counter()
        verdict = decide(record, policy=self._policy, catalogue=self._catalogue, now=time.time())
        self._metrics.decide.observe(time.perf_counter() - started)
        return verdict

    def outcome(self, verdict: Verdict) -> tuple[Verdict, Finished]:
        """What to commit, and the verdict that it carries, which size can change."""
        try:
            verdict, records = self.publisher.records(verdict)
        except Exception as error:
            verdict.subject.document = verdict.subject.failure = None
            broken = verdict.unusable(Reason.INTERNAL_ERROR, describe_bug(error))
            verdict, records = self.publisher.records(broken)
        return verdict, Finished(records, self._account(verdict))

    def _account(self, verdict: Verdict) -> Callable[[], None]:
        """What to do once it is committed. It holds no payload, so the verdict can be freed."""
        metrics, result, subject = self._metrics, verdict.result, verdict.subject
        route, reason, name = result["route"], result["decision"]["reason_code"], result["id"]
        attempts = (
            None if route is Route.REPAIR_RETRY else min(result["attempts"], result["budget"])
        )
        returned = subject.failure is not None and bool(subject.failure.round[1])
        bug = explanation(result) if reason is Reason.INTERNAL_ERROR else None
        timestamp = subject.record.timestamp

        def committed() -> None:
            metrics.decided(route, reason).inc()
            metrics.age.observe(max(time.time() - timestamp, 0))
            if attempts is not None:
                metrics.attempts.observe(attempts)
            if returned:
                metrics.returns.inc()
            if bug:
                self._log.error("internal error", id=name, cause=bug)
            elif self._logs_each:
                self._log.debug("decided", id=name, route=route.value, reason=reason.value)

        return committed
