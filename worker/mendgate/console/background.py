"""What runs behind the pages: keeping the index caught up, and noticing that Kafka is silent."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import structlog
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from mendgate.console.access import SignOuts
from mendgate.errors import MendgateError, StoppedError, UnavailableError
from mendgate.gate.decide import describe_bug
from mendgate.kafka.offsets import offsets
from mendgate.operations.actions.state_lock import STATE_PARTITION
from mendgate.operations.held import QUEUES
from mendgate.operations.index.catch_up import Progress
from mendgate.operations.index.filters import Filter
from mendgate.operations.queues import Queues
from mendgate.records.topology import STATE
from mendgate.waiting import in_thread

T = TypeVar("T")

_REFRESH_SECONDS, _PROBE_SECONDS, _SILENT_SECONDS = 1, 0.5, 4


@dataclass
class Freshness:
    caught_up: float | None = None
    """When it last began a catch-up that it finished."""
    share: float = 0
    """How far the first catch-up has come."""
    trouble: str | None = None


class Refresher(Collector):
    """It also gives the index's counts as metrics."""

    def __init__(self, queues: Queues, sign_outs: SignOuts) -> None:
        self._queues, self._sign_outs = queues, sign_outs
        self.held, self.audit = Freshness(), Freshness()

    def start(self) -> list[Future[None]]:
        """The audit has a thread of its own, since it can be far longer than the queues."""
        parts = [(self.held, self._catch_up), (self.audit, self._queues.catch_up_audit)]
        return [in_thread(partial(self._refresh, *part)) for part in parts]

    def read_audit(self) -> None:
        """For a page that must show the latest entries. It does not wait for a first indexing."""
        if self.audit.caught_up:
            self._queues.catch_up_audit()

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """Nothing until the first catch-up, since a count of a part would look like good news."""
        if self.held.caught_up is None:
            return
        counts = GaugeMetricFamily("mendgate_open_records", "Open records.", labels=["queue"])
        ages = GaugeMetricFamily(
            "mendgate_oldest_open_record_age_seconds",
            "How long the oldest open record has waited.",
            labels=["queue"],
        )
        index, now = self._queues.index, time.time()
        for queue in QUEUES:
            counts.add_metric([queue], index.count(queue, Filter()))
            oldest = index.rows(queue, Filter(), 1)
            ages.add_metric([queue], max(now - oldest[0].time, 0) if oldest else 0)
        yield from (counts, ages)
        about = "The time since the open records were last counted from Kafka."
        yield GaugeMetricFamily("mendgate_index_age_seconds", about, now - self.held.caught_up)

    def _catch_up(self, progress: Progress) -> None:
        self._queues.catch_up(progress)
        self._sign_outs.refresh()

    def _refresh(self, freshness: Freshness, catch_up: Callable[[Progress], None]) -> None:
        def advance(done: int, total: int) -> None:
            freshness.share = done / total

        while not self._queues.stopping.is_set():
            started = time.time()
            try:
                catch_up(advance)
                freshness.caught_up, freshness.trouble = started, None
            except StoppedError:
                return
            except Exception as error:
                trouble = str(error) if isinstance(error, MendgateError) else describe_bug(error)
                if trouble != freshness.trouble:
                    structlog.get_logger().warning("cannot catch up", cause=trouble)
                freshness.trouble = trouble
            self._queues.stopping.wait(_REFRESH_SECONDS)


class KafkaWatch:
    """With it, no page waits out a client's long timeouts."""

    def __init__(self, queues: Queues) -> None:
        self._queues, self._unanswered_since = queues, float("inf")
        self.silence = f"Kafka at {queues.settings.bootstrap} does not answer."

    @property
    def silent(self) -> bool:
        return time.monotonic() - self._unanswered_since > _SILENT_SECONDS

    def wait_for(self, work: Future[Any], seconds: float = float("inf")) -> bool:
        """False if Kafka fell silent, or the time ran out, before the work ended."""
        deadline = time.monotonic() + seconds
        while not work.done() and not self.silent and time.monotonic() < deadline:
            wait([work], 0.1)
        return work.done()

    def ask(self, work: Callable[[], T]) -> T:
        """For work that changes no record. In an outage it is left to end by itself."""
        if not self.silent and self.wait_for(asked := in_thread(work)):
            return asked.result()
        raise UnavailableError(self.silence)

    def probe(self) -> None:
        cluster = self._queues.cluster
        while not self._queues.stopping.wait(_PROBE_SECONDS):
            self._unanswered_since = min(self._unanswered_since, time.monotonic())
            try:
                offsets(cluster, [(cluster.names[STATE], STATE_PARTITION)], "end")
            except MendgateError:
                continue
            self._unanswered_since = float("inf")
