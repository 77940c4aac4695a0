"""Give one role its clients, and new ones when Kafka has fenced the old."""

import socket
import time
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from threading import Event

import structlog
from confluent_kafka import Consumer
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_fixed

from mendgate.errors import MendgateError, StoppedError, UnavailableError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.delivery import AtLeastOnce, Delivery, ExactlyOnce, FencedError, Transactions
from mendgate.kafka.wire import Writer, within
from mendgate.worker.health import Pulse
from mendgate.worker.loop import Loop
from mendgate.worker.metrics import Metrics
from mendgate.worker.resuming import resume
from mendgate.worker.roles.base import Role

_MOST_FENCINGS = 5
_FENCING_WINDOW = 120
_OUTAGE_SECONDS = 600


def group_of(role: str, group: str) -> str:
    return group if role == "gate" else f"{group}-{role}"


class Runner:
    def __init__(
        self, role: Role, cluster: Cluster, limits: dict[str, int], metrics: Metrics, stop: Event
    ) -> None:
        topics = [*(cluster.names[topic] for topic in role.reads), *role.reads_foreign]
        self.role, self.pulse = role, Pulse(topics)
        self._cluster, self._limits, self._metrics, self._stop = cluster, limits, metrics, stop
        settings = cluster.settings
        instance = settings.instance or f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
        self._transactional_id = f"{settings.group}-{role.name}-{instance}"
        self._has_worked = False

    def run(self) -> None:
        fencings: deque[float] = deque(maxlen=_MOST_FENCINGS)
        while not self._stop.is_set():
            try:
                self._session()
            except FencedError as error:
                self._metrics.aborts.labels(self.role.name).inc()
                structlog.get_logger().warning("fenced", role=self.role.name, cause=str(error))
                if error.overdue:
                    continue
                fencings.append(time.monotonic())
                if len(fencings) == _MOST_FENCINGS and fencings[-1] - fencings[0] < _FENCING_WINDOW:
                    raise MendgateError(
                        f'Kafka keeps fencing "{self._transactional_id}": {error}. '
                        "Give each live worker its own --instance."
                    ) from None

    def _session(self) -> None:
        cluster, role = self._cluster, self.role
        self.pulse.joined = False
        with ExitStack() as clients:
            consumer = cluster.consumer(group := group_of(role.name, cluster.settings.group))
            clients.callback(consumer.close)
            try:
                delivery = self._delivery(consumer, clients.callback)
                self._resume(group)
            except (MendgateError, StoppedError):
                if self._stop.is_set():
                    return  # The wait for Kafka was cut short, which is no error.
                raise
            self._has_worked = True
            loop = Loop(role, consumer, delivery, cluster.settings.batch, self.pulse, self._aborted)
            loop.run(self._stop)

    def _resume(self, group: str) -> None:
        def alive() -> None:
            if self._give_up():
                raise StoppedError

        Retrying(
            retry=retry_if_exception(
                lambda e: isinstance(e, UnavailableError) and not self._give_up()
            ),
            stop=stop_after_delay(_OUTAGE_SECONDS),
            wait=wait_fixed(1),
            reraise=True,
        )(resume, self._cluster, self.role, group, alive)

    def _delivery(self, consumer: Consumer, at_exit: Callable[..., object]) -> Delivery:
        sized = within(min(self._limits[topic] for topic in self.role.writes))
        if self._cluster.settings.delivery == "at-least-once":
            return AtLeastOnce(
                Writer(self._cluster, **sized, **{"message.timeout.ms": 30_000}), consumer
            )
        transactions = Transactions(
            self._cluster,
            self._transactional_id,
            self._give_up,
            has_worked=self._has_worked,
            **sized,
        )
        at_exit(transactions.close)
        return ExactlyOnce(transactions, consumer)

    def _give_up(self) -> bool:
        """Waiting for a broker is no hang, so it counts as a sign of life."""
        self.pulse.waiting()
        return self._stop.is_set()

    def _aborted(self) -> None:
        """A limit that was lowered since the start would otherwise abort the batch forever."""
        self._metrics.aborts.labels(self.role.name).inc()
        try:
            self._limits.update(self._cluster.limits(self.role.writes))
        except MendgateError as error:
            structlog.get_logger().warning("size limits not read", cause=str(error))
