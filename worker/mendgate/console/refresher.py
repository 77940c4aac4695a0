"""Keep the index caught up behind the pages, and publish its counts as metrics."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import structlog
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from mendgate.console.sign_outs import SignOuts
from mendgate.errors import MendgateError, StoppedError
from mendgate.gate.decide import describe_bug
from mendgate.operations.held import QUEUES
from mendgate.operations.index.catch_up import Progress
from mendgate.operations.index.filters import Filter
from mendgate.operations.queues import Queues

_EVERY_SECONDS = 1


@dataclass
class Freshness:
    caught_up: float | None = None
    """When it last began a catch-up that it finished."""
    share: float = 0
    """How far the first catch-up has come."""
    trouble: str | None = None


class Refresher(Collector):
    """The audit has a thread of its own, since it can be far longer than the queues."""

    def __init__(self, queues: Queues, sign_outs: SignOuts) -> None:
        self._queues, self._sign_outs = queues, sign_outs
        self.held, self.audit = Freshness(), Freshness()
        work = [(self.held, self._catch_up), (self.audit, queues.catch_up_audit)]
        self._threads = [threading.Thread(target=self._refresh, args=a, daemon=True) for a in work]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._queues.stopping.set()
        for thread in self._threads:
            thread.join()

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
            self._queues.stopping.wait(_EVERY_SECONDS)
