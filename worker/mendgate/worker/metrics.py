"""Every metric of the worker. No label takes its values from a record."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from mendgate.records.result import Usage
from mendgate.worker.health import Pulse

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
        self.decisions = self._counter("decisions", "Committed decisions.", "route", "reason")
        self.decided = cache(self.decisions.labels)
        self.returns = self._counter("returns", "Failures that came back with a new attempt.")
        self.attempts = self._histogram(
            "attempts", "Attempts that a failure had spent when it ended.", (0, 1, 2, 3, 5, 10)
        )
        self.decide = self._histogram("decide_seconds", "Time to decide one record.", _FAST)
        self.age = self._histogram(
            "record_age_seconds", "Time from a record's timestamp to its committed outcome.", _SLOW
        )
        self.released = self._counter("released", "Repairs that a delay topic released.")
        self.set_aside = self._counter("set_aside", "Records moved out of others' way.", "role")
        self.repairs = self._counter("repairs", "Attempts sent back.", "role", "outcome")
        self.repair_seconds = self._histogram(
            "repair_seconds", "Time to make one attempt, waits included.", _SLOW, "role"
        )
        self.requests = self._counter("model_requests", "Requests to the model.", "outcome")
        self.tokens = self._counter("model_tokens", "Tokens that the model counted.", "type")
        self.expired = self._counter("expired", "Offsets that expired unread.", "role", "topic")
        self.aborts = self._counter("aborts", "Batches that could not be committed.", "role")
        self.webhook_failures = self._counter("webhook_failures", "Posts not taken.", "webhook")
        self.paused = self._gauge("paused", "1 while a role is paused.", "role")
        self.ready = self._gauge("ready", "1 while a role is ready.", "role")
        self.lag = self._gauge(
            "lag", "Offsets left in the partitions that this worker holds.", "role", "topic"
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

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"mendgate_{name}_total", text, labels, registry=self.registry)

    def _gauge(self, name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"mendgate_{name}", text, labels, registry=self.registry)

    def _histogram(
        self, name: str, text: str, buckets: tuple[float, ...], *labels: str
    ) -> BatchHistogram:
        name = f"mendgate_{name}"
        return BatchHistogram(name, text, labels, buckets=buckets, registry=self.registry)
