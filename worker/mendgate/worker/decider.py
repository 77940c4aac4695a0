"""Decide a record and account for it: what the gate's role and the judge's share."""

import time
from collections.abc import Callable
from functools import partial

import structlog

from mendgate.gate.decide import Catalogue, Verdict, decide, describe_bug
from mendgate.gate.publication import Publisher, labels
from mendgate.records.envelope import Incoming
from mendgate.records.names import Reason, Route
from mendgate.records.result import explanation
from mendgate.settings import Settings
from mendgate.tracing import Tracer
from mendgate.worker.metrics import Metrics
from mendgate.worker.role import Outcome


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
            span |= {name.replace("-", "."): str(v) for name, v in labels(verdict).items()}
            span["mendgate.route"] = str(verdict.result["route"])
            span["mendgate.rule"] = verdict.finding.rule
            span["mendgate.attempts"] = verdict.result["attempts"]
        return verdict

    def _timed(self, record: Incoming) -> Verdict:
        started = time.perf_counter()
        verdict = decide(record, policy=self._policy, catalogue=self._catalogue, now=time.time())
        self._metrics.decide.observe(time.perf_counter() - started)
        return verdict

    def outcome(self, verdict: Verdict) -> tuple[Verdict, Outcome]:
        """What to commit, and the verdict that it carries, which size can change."""
        try:
            verdict, records = self.publisher.records(verdict)
        except Exception as error:
            verdict.subject.document = verdict.subject.failure = None
            broken = verdict.unusable(Reason.INTERNAL_ERROR, describe_bug(error))
            verdict, records = self.publisher.records(broken)
        return verdict, Outcome(records, partial(self._count, verdict))

    def _count(self, verdict: Verdict) -> None:
        metrics, result, subject = self._metrics, verdict.result, verdict.subject
        route, reason = result["route"], result["decision"]["reason_code"]
        metrics.decisions.labels(route, reason).inc()
        metrics.age.observe(max(time.time() - subject.record.timestamp, 0))
        if route is not Route.REPAIR_RETRY:
            metrics.attempts.observe(min(result["attempts"], result["budget"]))
        if subject.failure and subject.failure.round[1]:
            metrics.returns.inc()
        if reason is Reason.INTERNAL_ERROR:
            self._log.error("internal error", id=result["id"], cause=explanation(result))
        elif self._logs_each:
            self._log.debug("decided", id=result["id"], route=route.value, reason=reason.value)
