"""Give one role its clients, and new ones when Kafka has fenced the old."""

import socket
import time
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from threading import Event

import structlog
from confluent_kafka import Consumer

from mendgate.errors import MendgateError, StoppedError, UnavailableError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.delivery import Delivery, FencedError, Transactions, at_least_once
from mendgate.kafka.erasures import Erasures
from mendgate.kafka.patience import patiently
from mendgate.kafka.wire import Writer, within
from mendgate.records.topology import group_of
from mendgate.worker.erased import ErasureCheck
from mendgate.worker.health import Pulse
from mendgate.worker.intake import AdriftError, Intake
from mendgate.worker.loop import Loop
from mendgate.worker.losses import report_loss
from mendgate.worker.metrics import Metrics
from mendgate.worker.pace import Pace
from mendgate.worker.recreated import TopicIds
from mendgate.worker.resuming import resume
from mendgate.worker.rivals import rivalry
from mendgate.worker.roles.base import Role
from mendgate.worker.tallies import account

_MOST_FENCINGS = 5
_FENCING_WINDOW = 120
_OUTAGE_SECONDS = 600
# librdkafka unpacks a whole fetch at once, so only a small one bounds memory. A fetch always holds
# one batch, whatever its size.
_FETCHING = {
    "fetch.max.bytes": 4 << 10,
    "max.partition.fetch.bytes": 4 << 10,
    "topic.metadata.refresh.interval.ms": 10_000,  # So that new partitions are seen.
}


class Runner:
    def __init__(
        self,
        role: Role,
        cluster: Cluster,
        limits: dict[str, int],
        metrics: Metrics,
        stop: Event,
        erasures: Erasures | None = None,
    ) -> None:
        topics = [*(cluster.names[topic] for topic in role.reads), *role.reads_foreign]
        self.role, self.pulse = role, Pulse(topics, role.longest_job)
        self._cluster, self._limits, self._metrics, self._stop = cluster, limits, metrics, stop
        settings = cluster.settings
        self._check = ErasureCheck(erasures, role, settings) if erasures and role.writes else None
        instance = settings.instance or f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
        self._transactional_id = f"{settings.group}-{role.name}-{instance}"
        self._has_worked, self._pace, self._ids = False, Pace(), TopicIds(cluster, topics)
        self._fencings: deque[float] = deque(maxlen=_MOST_FENCINGS)

    def run(self) -> None:
        try:
            while not self._stop.is_set():
                try:
                    self._session()
                except AdriftError as error:
                    self._fenced(error)
        except StoppedError:  # A wait for Kafka was cut short, which is no error during a stop.
            if not self._stop.is_set():
                raise
        finally:
            self.role.stop()

    def _session(self) -> None:
        """One consumer's life. Its jobs, and so the answers paid for, outlive each producer."""
        cluster, role, settings = self._cluster, self.role, self._cluster.settings
        self.pulse.joined = False
        group = group_of(role.name, settings.group)
        with ExitStack() as clients:
            consumer = cluster.consumer(group, **_FETCHING)
            clients.callback(consumer.close)
            producers = clients.enter_context(ExitStack())
            delivery = self._connect(consumer, producers, partial(self._resume, group))
            on_loss = partial(report_loss, role, group, self._metrics)
            intake = Intake(
                role, consumer, self._ids, self.pulse, on_loss, self._give_way, self._check
            )
            clients.callback(intake.backlog.clear)
            count = partial(account, self._metrics, logs_each=settings.log_level == "debug")
            loop = Loop(role, intake, settings.batch, self.pulse, self._pace, self._aborted, count)
            while True:
                try:
                    loop.run(delivery, self._stop)
                except FencedError as error:
                    self._fenced(error)
                if self._stop.is_set():
                    return
                producers.close()
                delivery = self._connect(consumer, producers, intake.forget_committed)

    def _connect(
        self, consumer: Consumer, producers: ExitStack, then: Callable[[], None]
    ) -> Delivery:
        """A new producer settles its id's open transaction. Only `then` can offsets be read."""
        try:
            delivery = self._delivery(consumer, producers.callback)
            then()
        except MendgateError:
            self._alive()
            raise
        self._has_worked = True
        return delivery

    def _give_way(self) -> None:
        """Of two groups that join at once, at least the later one sees the other now."""
        if self.role.writes and (trouble := rivalry(self._cluster, [self.role.name])):
            raise AdriftError(trouble)

    def _fenced(self, error: FencedError | AdriftError) -> None:
        self._metrics.aborts.labels(self.role.name).inc()
        structlog.get_logger().warning("fenced", role=self.role.name, cause=str(error))
        if isinstance(error, AdriftError) or error.overdue:
            return
        fencings = self._fencings
        fencings.append(time.monotonic())
        if len(fencings) >= _MOST_FENCINGS and fencings[-1] - fencings[0] < _FENCING_WINDOW:
            raise MendgateError(
                f'Kafka keeps fencing "{self._transactional_id}": {error}. '
                "Give each live worker its own --instance."
            ) from None

    def _resume(self, group: str) -> None:
        ask = partial(resume, self._cluster, self.role, group, self._alive)
        patiently(ask, _OUTAGE_SECONDS, lambda _: not self._give_up(), UnavailableError)

    def _delivery(self, consumer: Consumer, at_exit: Callable[..., object]) -> Delivery:
        if not self.role.writes:  # Only offsets are committed.
            return partial(at_least_once, Writer(self._cluster), consumer=consumer)
        sized = within(min(self._limits[topic] for topic in self.role.writes))
        if self._cluster.settings.delivery == "at-least-once":
            patience = {"message.timeout.ms": min(30_000 * self._pace.stretch, 240_000)}
            writer = Writer(self._cluster, **sized, **patience)
            return partial(at_least_once, writer, consumer=consumer)
        transactions = Transactions(
            self._cluster,
            self._transactional_id,
            self._give_up,
            has_worked=self._has_worked,
            stretch=self._pace.stretch,
            **sized,
        )
        at_exit(transactions.close)
        return lambda records, offsets: transactions.commit(records, offsets, consumer)

    def _give_up(self) -> bool:
        """Waiting for a broker is no hang, so it counts as a sign of life."""
        self.pulse.waiting()
        return self._stop.is_set()

    def _alive(self) -> None:
        if self._give_up():
            raise StoppedError

    def _aborted(self) -> None:
        """A limit that was lowered since the start would otherwise abort the batch forever."""
        self._metrics.aborts.labels(self.role.name).inc()
        try:
            self._cluster.require(self.role.writes)  # A topic that is gone would get a guess.
            self._limits.update(self._cluster.limits(self.role.writes))
        except MendgateError as error:
            structlog.get_logger().warning("size limits not read", cause=str(error))
