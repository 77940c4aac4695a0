"""Notice soon that Kafka is silent, so that no page waits out a client's long timeouts."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from mendgate.errors import MendgateError, UnavailableError
from mendgate.kafka.offsets import offsets
from mendgate.operations.actions.state_lock import STATE_PARTITION
from mendgate.operations.queues import Queues
from mendgate.records.topology import STATE
from mendgate.waiting import in_thread

T = TypeVar("T")

_EVERY_SECONDS = 0.5
_SILENT_SECONDS = 4


class KafkaWatch:
    def __init__(self, queues: Queues) -> None:
        self._queues, self._unanswered_since = queues, float("inf")
        self.thread = threading.Thread(target=self._probe, daemon=True)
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

    def _probe(self) -> None:
        cluster = self._queues.cluster
        while not self._queues.stopping.wait(_EVERY_SECONDS):
            self._unanswered_since = min(self._unanswered_since, time.monotonic())
            try:
                offsets(cluster, [(cluster.names[STATE], STATE_PARTITION)], "end")
            except MendgateError:
                continue
            self._unanswered_since = float("inf")
