"""Every metric of the worker. No label takes its values from a record."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache, partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from mendgate.records.result import Usage
from mendgate.worker.health import Pulse

_FEW = (0, 1, 2, 3, 5, 10)
_FAST = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.05, 0.25, 1, 5)
_SLOW = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 5, 15, 60, 300, 1800, 7200, 86_400)


class BatchHistogram(Histogram):
    def observe_all(self, values: Sequence[float]) -> None:
        """The library takes two locks and searches its buckets for each value."""
        ordered, counted = sorted(values), 0
        self._sum.inc(sum(ordered))
        for bound, bucket in zip(self._upper_bounds, self._buckets, strict=True):
            if (within := bisect_right(ordered, bound)) > counted:
                bucket.inc(within - counted)
                counted = within


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter = partial(Counter, namespace="mendgate", registry=self.registry)
        gauge = partial(Gauge, namespace="mendgate", registry=self.registry)
        histogram = partial(BatchHistogram, namespace="mendgate", registry=self.registry)
        self.decisions = counter("decisions", "Committed decisions.", ["route", "reason"])
        self.decided = cache(self.decisions.labels)
        self.returns = counter("returns", "Failures that came back with a new attempt.")
        self.attempts = histogram(
            "attempts", "Attempts that a failure had spent when it ended.", buckets=_FEW
        )
        self.decide = histogram("decide_seconds", "Time to decide one record.", buckets=_FAST)
        self.age = histogram(
            "record_age_seconds",
            "Time from a record's timestamp to its committed outcome.",
            buckets=_SLOW,
        )
        self.released = counter("released", "Repairs that a delay topic released.")
        self.set_aside = counter("set_aside", "Records moved out of others' way.", ["role"])
        self.repairs = counter("repairs", "Attempts sent back.", ["role", "outcome"])
        self.repair_seconds = histogram(
            "repair_seconds", "Time to make one attempt, waits included.", ["role"], buckets=_SLOW
        )
        self.requests = counter("model_requests", "Requests to the model.", ["outcome"])
        self.tokens = counter("model_tokens", "Tokens that the model counted.", ["type"])
        self.expired = counter("expired", "Offsets that expired unread.", ["role", "topic"])
        self.aborts = counter("aborts", "Batches that could not be committed.", ["role"])
        self.webhook_failures = counter("webhook_failures", "Posts not taken.", ["webhook"])
        self.paused = gauge("paused", "1 while a role is paused.", ["role"])
        self.ready = gauge("ready", "1 while a role is ready.", ["role"])
        self.lag = gauge(
            "lag", "Offsets left in the partitions that this worker holds.", ["role", "topic"]
        )

    def watch(self, role: str, pulse: Pulse) -> None:
        self.aborts.labels(role)
        for topic in pulse.topics:
            self.expired.labels(role, topic)
        self.paused.labels(role).set_function(lambda: bool(pulse.paused))
        self.ready.labels(role).set_function(lambda: not pulse.hindrance)

    def watch_child(self, pid: Callable[[], int]) -> None:
        ProcessCollector("mendgate_deciding", pid, registry=self.registry)

    def observe_model(self, outcome: str, usage: Usage | None) -> None:
        self.requests.labels(outcome).inc()
        if usage:
            self.tokens.labels("prompt").inc(usage["prompt_tokens"])
            self.tokens.labels("completion").inc(usage["completion_tokens"])
