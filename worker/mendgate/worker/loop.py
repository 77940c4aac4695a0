"""The poll loop: read, start jobs, commit the finished ones, and pause what has no room.

One thread owns the consumer. No transaction is open while it polls, and rebalance callbacks run
only inside a poll, so a commit never covers a partition that was taken away before it began.
"""

import time
from collections.abc import Callable
from threading import Event

import structlog
from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from mendgate.errors import MendgateError
from mendgate.kafka.delivery import AbortedError, Delivery, FencedError
from mendgate.kafka.reading import Partition
from mendgate.kafka.wire import incoming
from mendgate.worker.backlog import Backlog, Lane
from mendgate.worker.health import Pulse
from mendgate.worker.roles.base import Role

MAX_ABORTS = 8
_REST_SECONDS = 0.05
_GATHER_SECONDS = 0.03
_GRACE_SECONDS = 20
_OFFSET_SECONDS = 20
_NO_WAY_ON = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.INCONSISTENT_GROUP_PROTOCOL,
    KafkaError.INVALID_SESSION_TIMEOUT,
    KafkaError._FATAL,
)


class Loop:
    def __init__(
        self,
        role: Role,
        consumer: Consumer,
        delivery: Delivery,
        batch: int,
        pulse: Pulse,
        on_abort: Callable[[], None],
    ) -> None:
        self._role, self._consumer, self._delivery = role, consumer, delivery
        self._batch, self._pulse, self._on_abort = batch, pulse, on_abort
        self._backlog = Backlog(role)
        self._paused: set[Partition] = set()
        self._aborts = 0
        self._next_commit = 0.0
        self._log = structlog.get_logger().bind(role=role.name)

    def run(self, stop: Event) -> None:
        """Until `stop` is set. Raises FencedError or MendgateError."""
        self._consumer.subscribe(
            self._pulse.topics,
            on_assign=self._assigned,
            on_revoke=self._revoked,
            on_lost=self._revoked,
        )
        try:
            worked = False
            while not stop.is_set():
                caught_up = self._read(0 if worked else _REST_SECONDS)
                began = time.monotonic()
                worked = self._commit()
                self._throttle()
                self._report(worked)
                if worked and caught_up:
                    # A transaction for each record of a trickle would keep the brokers busy.
                    stop.wait(began + _GATHER_SECONDS - time.monotonic())
            self._finish()
        finally:
            for partition in list(self._backlog.lanes):
                self._backlog.drop(partition)

    def _read(self, seconds: float) -> bool:
        """True if it has read all that is there.

        One record at a time: a batch call would hide where a rebalance fell within it.
        """
        backlog, role, taken = self._backlog, self._role, 0
        while taken < self._batch:
            if (message := self._consumer.poll(seconds)) is None:
                return True
            seconds = 0
            partition = (message.topic() or "", message.partition() or 0)
            lane, offset = backlog.lanes.get(partition), message.offset() or 0
            if error := message.error():
                self._note(error, lane, offset)
            elif lane is not None and (lane.started or self._start(partition, lane, offset)):
                taken += backlog.add(partition, offset, len(message), incoming(message))
                if not role.has_room(lane.weight, backlog.weight):
                    break
        return False

    def _start(self, partition: Partition, lane: Lane, offset: int) -> bool:
        """Whether a partition's first record is the one to go on from. If not, it seeks that one.

        If a rebalance comes while librdkafka waits for offsets that a dead worker's transaction
        has left pending, it starts those partitions from their beginning, and says nothing.
        """
        try:
            (due,) = self._consumer.committed([TopicPartition(*partition)], _OFFSET_SECONDS)
            if due.error:
                raise KafkaException(due.error)
            if elsewhere := 0 <= due.offset != offset:
                self._consumer.seek(TopicPartition(*partition, due.offset))
        except KafkaException as error:
            cause = f"the group's offset is unknown: {error.args[0].str()}"
            raise FencedError(cause, overdue=True) from None
        lane.started = True
        return not elsewhere

    def _note(self, error: KafkaError, lane: Lane | None, offset: int) -> None:
        if error.code() == KafkaError._PARTITION_EOF:
            if lane is not None:
                lane.read_to, lane.at_end = offset, True
        elif error.fatal() or error.code() in _NO_WAY_ON:
            raise MendgateError(f"The {self._role.name} cannot consume: {error.str()}")
        else:
            self._log.warning("consumer error", error=error.str())

    def _commit(self) -> bool:
        if time.monotonic() < self._next_commit:
            return False
        batch = self._backlog.finished(self._batch)
        if not batch.outcomes:
            return False
        records = [record for outcome in batch.outcomes for record in outcome.records]
        offsets = [TopicPartition(*partition, end) for partition, end in batch.offsets.items()]
        try:
            self._delivery.commit(records, offsets)
        except AbortedError as error:
            self._aborted(error)
            return False
        self._aborts = 0
        self._backlog.settle(batch)
        for outcome in batch.outcomes:
            if outcome.committed:
                outcome.committed()
        return True

    def _aborted(self, error: AbortedError) -> None:
        """The jobs stay in the backlog, so nothing needs reading again."""
        self._aborts += 1
        self._log.warning("batch aborted", cause=str(error), in_a_row=self._aborts)
        if self._aborts >= MAX_ABORTS and error.by_rebalance:
            raise FencedError(str(error))
        if self._aborts >= MAX_ABORTS:
            raise MendgateError(
                f"{error} This happened {MAX_ABORTS} times in a row, and no offset has moved. "
                "Check the topic with: mendgate doctor"
            )
        self._on_abort()
        self._next_commit = time.monotonic() + min(0.05 * 2**self._aborts, 2)

    def _throttle(self) -> None:
        backlog, has_room = self._backlog, self._role.has_room
        full = {p for p, lane in backlog.lanes.items() if not has_room(lane.weight, backlog.weight)}
        if pausing := full - self._paused:
            self._consumer.pause([TopicPartition(*partition) for partition in pausing])
        if resuming := self._paused - full:
            self._consumer.resume([TopicPartition(*partition) for partition in resuming])
        self._paused = full

    def _report(self, worked: bool) -> None:
        lanes, role = self._backlog.lanes, self._role
        unread = any(not lane.at_end and p not in self._paused for p, lane in lanes.items())
        working = worked or self._aborts > 0 or (not role.paused and (unread or role.busy))
        paused = role.paused
        if paused and not self._pulse.paused:
            self._log.error("paused", cause=paused)
        elif self._pulse.paused and not paused:
            self._log.info("resumed")
        self._pulse.beat(working, paused, {p: lane.next_offset for p, lane in lanes.items()})

    def _finish(self) -> None:
        """Let calls that are under way end, so that the next worker need not repeat them."""
        self._role.stop()
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._role.busy and time.monotonic() < deadline:
            self._commit()
            time.sleep(_REST_SECONDS)
        while time.monotonic() < deadline + 5 and self._commit():
            pass

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        for partition in partitions:
            self._backlog.lanes[partition.topic, partition.partition] = Lane()
        self._pulse.joined = True
        if partitions:
            self._log.info("partitions assigned", count=len(partitions))

    def _revoked(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        gone = {(partition.topic, partition.partition) for partition in partitions}
        # A pause would outlive the assignment, and freeze the partition if it came back.
        if paused := gone & self._paused:
            consumer.resume([TopicPartition(*partition) for partition in paused])
        self._paused -= gone
        for partition in gone:
            self._backlog.drop(partition)
        if gone:
            self._log.info("partitions revoked", count=len(gone))
