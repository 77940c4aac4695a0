"""Decide a record and account for it: what the gate's role and the judge's share."""

import time
from collections.abc import Callable

import structlog

from mendgate.gate.decide import Catalogue, Decided, decide, describe_bug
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
        self, record: Incoming, review: Callable[[Decided], Decided] | None = None
    ) -> Decided:
        """Raises UnavailableError. `review` may change the decision, within the same span."""
        if review is None and self._tracer.provider is None:
            return self._timed(record)
        with self._tracer.hop("decide", record) as (record, span):
            decided = review(self._timed(record)) if review else self._timed(record)
            span |= {name.replace("-", "."): text.decode() for name, text in labels(decided.result)}
            span["mendgate.route"] = str(decided.result["route"])
            span["mendgate.rule"] = decided.ruling.rule
            span["mendgate.attempts"] = decided.result["attempts"]
        return decided

    def _timed(self, record: Incoming) -> Decided:
        started = time.perf_counter()
        decided = decide(record, policy=self._policy, catalogue=self._catalogue, now=time.time())
        self._metrics.decide.observe(time.perf_counter() - started)
        return decided

    def outcome(self, decided: Decided) -> tuple[Decided, Finished]:
        """What to commit, and the decision that it carries, which size can change."""
        try:
            decided, records = self.publisher.records(decided)
        except Exception as error:
            decided.subject.document = decided.subject.failure = None
            broken = decided.unusable(Reason.INTERNAL_ERROR, describe_bug(error))
            decided, records = self.publisher.records(broken)
        return decided, Finished(records, self._account(decided))

    def _account(self, decided: Decided) -> Callable[[], None]:
        """What to do once it is committed. It holds no payload, so the record can be freed."""
        metrics, result, subject = self._metrics, decided.result, decided.subject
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
