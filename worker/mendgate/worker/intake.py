"""The consumer's side of the poll loop: which partitions are ours, and where each one goes on."""

from collections.abc import Callable
from contextlib import suppress

import structlog
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition

from mendgate.errors import MendgateError, UnavailableError
from mendgate.kafka.groups import committed
from mendgate.kafka.reading import Partition
from mendgate.kafka.wire import incoming
from mendgate.worker.backlog import Backlog, Lane
from mendgate.worker.erased import ErasureCheck
from mendgate.worker.health import Pulse
from mendgate.worker.recreated import TopicIds
from mendgate.worker.roles.base import Finished, Role

_OFFSET_SECONDS = 20
_NO_WAY_ON = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.INCONSISTENT_GROUP_PROTOCOL,
    KafkaError.INVALID_SESSION_TIMEOUT,
    KafkaError._FATAL,
)


class AdriftError(Exception):
    """This consumer cannot tell where it stands. Only a new one can go on."""


class Intake:
    def __init__(
        self,
        role: Role,
        consumer: Consumer,
        ids: TopicIds,
        pulse: Pulse,
        on_loss: Callable[[Partition, int, int], Finished],
        on_joining: Callable[[], None],
        check: ErasureCheck | None,
    ) -> None:
        """`on_joining` comes before any work, whenever it has partitions after having had none."""
        self._on_loss, self._on_joining, self._is_joining = on_loss, on_joining, False
        self._role, self._consumer, self._ids, self._pulse = role, consumer, ids, pulse
        self.backlog = Backlog(role, check)
        self._paused: set[Partition] = set()
        self._log = structlog.get_logger().bind(role=role.name)
        consumer.subscribe(
            pulse.topics, on_assign=self._assigned, on_revoke=self._revoked, on_lost=self._revoked
        )
        self.rewind_recreated(0)

    @property
    def has_unread(self) -> bool:
        lanes = self.backlog.lanes
        return any(not lane.at_end and p not in self._paused for p, lane in lanes.items())

    def read(self, most: int, seconds: float) -> bool:
        """True if it has read all that is there.

        One record at a time: a batch call would hide where a rebalance fell within it.
        """
        backlog, poll, has_room, taken = self.backlog, self._consumer.poll, self._role.has_room, 0
        while taken < most:
            if (message := poll(seconds)) is None:
                return True
            seconds = 0
            if (error := message.error()) and error.code() != KafkaError._PARTITION_EOF:
                self._note(error)
                continue
            partition = (message.topic() or "", message.partition() or 0)
            lane, offset = backlog.lanes.get(partition), message.offset() or 0
            try:
                if not (lane and (lane.started or self._start(partition, offset, bool(error)))):
                    continue
                if lane.read_to is None or offset > lane.read_to:
                    backlog.skip(partition, offset, self._gap(partition, lane.read_to, offset))
            except UnavailableError as outage:
                raise AdriftError(str(outage)) from None
            if error:
                lane.read_to, lane.at_end = offset, True
                continue
            taken += backlog.add(partition, offset, len(message), incoming(message))
            if not has_room(lane.weight, backlog.weight):
                break
        return False

    def throttle(self) -> None:
        backlog, has_room = self.backlog, self._role.has_room
        full = {p for p, lane in backlog.lanes.items() if not has_room(lane.weight, backlog.weight)}
        if pausing := full - self._paused:
            self._consumer.pause([TopicPartition(*partition) for partition in pausing])
        if resuming := self._paused - full:
            self._consumer.resume([TopicPartition(*partition) for partition in resuming])
        self._paused = full
        # After a resume, librdkafka sleeps for up to 1 s before it fetches. A seek wakes it.
        for partition in resuming:
            if (offset := backlog.lanes[partition].read_to) is not None:
                with suppress(AdriftError):
                    self._seek(partition, offset)

    def rewind_recreated(self, unless_asked_within: float) -> set[Partition]:
        """Read a topic that was made anew from its start. Gives the partitions that this moved."""
        topics, lanes = self._ids.recreated(unless_asked_within), self.backlog.lanes
        for topic in topics:
            self._log.warning(f'Topic "{topic}" was deleted and created again. Reading it anew.')
        # One that has given nothing yet starts from the group's offset on the new topic.
        moved = {p for p, lane in lanes.items() if p[0] in topics and lane.started}
        for partition in moved:
            self.backlog.drop(partition)
            lanes[partition] = Lane(started=True)
            self._seek(partition, OFFSET_BEGINNING)
        return moved

    def forget_committed(self) -> None:
        """After a commit whose fate was unknown, once a new producer has settled it."""
        if holding := [p for p, lane in self.backlog.lanes.items() if lane.jobs]:
            ends = self._committed(holding)
            if any(end > (self.backlog.lanes[p].read_to or 0) for p, end in ends.items()):
                raise AdriftError("another worker has gone on in its partitions")
            self.backlog.settle(ends)

    def _start(self, partition: Partition, offset: int, is_end: bool) -> bool:
        """Whether a partition's first record is the one to go on from. If not, it seeks that one.

        If a rebalance comes while librdkafka waits for offsets that a dead worker's transaction
        has left pending, it starts those partitions from their beginning, and says nothing.
        """
        if self._is_joining:
            self._is_joining = False
            self._on_joining()
        self.rewind_recreated(0)
        lane, due = self.backlog.lanes[partition], self._committed([partition])[partition]
        if elsewhere := 0 <= due != offset and not is_end:
            self._seek(partition, due)
        lane.started, lane.read_to = True, due if due >= 0 else None
        return not elsewhere

    def _gap(self, partition: Partition, start: int | None, end: int) -> Finished:
        """What to commit for offsets that gave no record. Each fetch tells where the log starts.

        A group without an offset has missed nothing. It gets one now, so that it can tell later.
        """
        first, _ = self._consumer.get_watermark_offsets(TopicPartition(*partition), cached=True)
        self._role.missed(partition, range(start or 0, first))
        if start is not None and start < first <= end:
            return self._on_loss(partition, start, first)
        return Finished(())

    def _committed(self, partitions: list[Partition]) -> dict[Partition, int]:
        try:
            return committed(self._consumer, partitions, _OFFSET_SECONDS)
        except KafkaException as error:
            raise AdriftError(f"the group's offset is unknown: {error.args[0].str()}") from None

    def _seek(self, partition: Partition, offset: int) -> None:
        try:
            self._consumer.seek(TopicPartition(*partition, offset))
        except KafkaException as error:
            raise AdriftError(f"it cannot seek: {error.args[0].str()}") from None

    def _note(self, error: KafkaError) -> None:
        if error.fatal() or error.code() in _NO_WAY_ON:
            raise MendgateError(f"The {self._role.name} cannot consume: {error.str()}")
        self._log.warning("consumer error", error=error.str())

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._is_joining |= not self.backlog.lanes
        for partition in partitions:
            self.backlog.lanes[partition.topic, partition.partition] = Lane()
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
            self.backlog.drop(partition)
        if gone:
            self._log.info("partitions revoked", count=len(gone))
