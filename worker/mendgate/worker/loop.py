"""The poll loop: read, start jobs, commit the finished ones, and pause what has no room.

One thread owns the consumer. No transaction is open while it polls, and rebalance callbacks run
only inside a poll, so a commit never covers a partition that was taken away before it began.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import Event

import structlog
from confluent_kafka import TopicPartition

from mendgate.deciding.tasks import Packed
from mendgate.errors import MendgateError
from mendgate.kafka.delivery import AbortedError, Delivery, FencedError, OffsetsBehindError
from mendgate.worker.backlog import Batch
from mendgate.worker.health import Pulse
from mendgate.worker.intake import AdriftError, Intake
from mendgate.worker.pace import Pace
from mendgate.worker.roles.base import Role

MAX_ABORTS = 8
_REST_SECONDS = 0.05
_GATHER_SECONDS = 0.03
_BOX_SECONDS = 0.5
_GRACE_SECONDS = 20
_TOPIC_IDS_SECONDS = 5


@dataclass(eq=False)
class Loop:
    role: Role
    intake: Intake
    batch: int
    pulse: Pulse
    pace: Pace
    on_failure: Callable[[], None]
    on_decisions: Callable[[Sequence[Packed]], None]
    _aborts: int = field(default=0, init=False)
    _next_commit: float = field(default=0, init=False)

    def run(self, delivery: Delivery, stop: Event) -> None:
        """Until `stop` is set, or the pace asks for a producer with another timeout.

        Raises FencedError, after which it can go on with a new producer; or AdriftError or
        MendgateError, after which it cannot.
        """
        intake, stretch, worked = self.intake, self.pace.stretch, False
        while not stop.is_set():
            caught_up = intake.read(self.batch, 0 if worked else _REST_SECONDS)
            began = time.monotonic()
            if self.role.work(_BOX_SECONDS):  # What came meanwhile is done during the commit.
                intake.read(self.batch, 0)
                self.role.work(0)
            worked = self._commit(delivery)
            intake.throttle()
            self._report(worked)
            if self.pace.stretch != stretch:
                return
            if worked and caught_up:
                # A transaction for each record of a trickle would keep the brokers busy.
                stop.wait(began + _GATHER_SECONDS - time.monotonic())
        self._finish(delivery)

    def _commit(self, delivery: Delivery) -> bool:
        (backlog := self.intake.backlog).drop_erased()
        if time.monotonic() < self._next_commit:
            return False
        batch = backlog.finished(self.batch, self.pace.most_bytes)
        # Records that a remade topic gave at the old offsets must not be committed.
        lately = 0 if batch.outcomes else _TOPIC_IDS_SECONDS
        if self.intake.rewind_recreated(lately) or not batch.outcomes:
            return False
        if not self._deliver(delivery, batch):
            return False
        self._aborts = 0
        backlog.settle(batch.offsets)
        if tallies := [outcome.tally for outcome in batch.outcomes if outcome.tally]:
            self.on_decisions(tallies)
        for outcome in batch.outcomes:
            if outcome.committed:
                outcome.committed()
        return True

    def _deliver(self, delivery: Delivery, batch: Batch) -> bool:
        """Whether the batch's records are written for good."""
        records = [record for outcome in batch.outcomes for record in outcome.records]
        offsets = [TopicPartition(*partition, end) for partition, end in batch.offsets.items()]
        began = time.monotonic()
        self.pulse.committing()
        try:
            delivery(records, offsets)
        except OffsetsBehindError as error:
            self._warn("offsets not committed", cause=str(error))
            self.on_failure()
            return True
        except (AbortedError, FencedError) as error:
            if error.overdue:
                self.pace.timed_out(len(batch.outcomes), batch.size)
            if isinstance(error, FencedError):
                raise
            self._aborted(error)
            return False
        self.pace.committed(batch.size, time.monotonic() - began)
        self.pulse.committed()
        return True

    def _aborted(self, error: AbortedError) -> None:
        """The jobs stay in the backlog, so nothing needs reading again."""
        self._aborts += 1
        self._warn("batch aborted", cause=str(error), in_a_row=self._aborts)
        if self._aborts >= MAX_ABORTS and error.by_rebalance:
            raise AdriftError(str(error))
        if self._aborts >= MAX_ABORTS:
            raise MendgateError(
                f"{error} This happened {MAX_ABORTS} times in a row, and no offset has moved. "
                "Check the topic with: mendgate doctor"
            )
        self.on_failure()
        self.intake.backlog.reconsider()
        self._next_commit = time.monotonic() + min(0.05 * 2**self._aborts, 2)

    def _report(self, worked: bool) -> None:
        backlog, role, paused = self.intake.backlog, self.role, self.role.paused
        failing = self._aborts > 0 and backlog.weight > 0
        has_work = role.goes_on if paused else self.intake.has_unread or role.busy
        if paused and paused != self.pulse.paused:
            structlog.get_logger().error("paused", role=role.name, cause=paused)
        elif self.pulse.paused and not paused:
            structlog.get_logger().info("resumed", role=role.name)
        positions = {p: lane.next_offset for p, lane in backlog.lanes.items()}
        self.pulse.beat(
            worked or failing or has_work, paused, positions, holds_work=backlog.weight > 0
        )

    def _finish(self, delivery: Delivery) -> None:
        """Let calls that are under way end, so that the next worker need not repeat them."""
        self.role.stop()
        deadline = time.monotonic() + _GRACE_SECONDS
        while self.role.busy and time.monotonic() < deadline:
            self._commit(delivery)
            time.sleep(_REST_SECONDS)
        while time.monotonic() < deadline + 5 and self._commit(delivery):
            pass

    def _warn(self, event: str, **details: object) -> None:
        structlog.get_logger().warning(event, role=self.role.name, **details)
