"""Writers take turns on `repair-state`, so that each record is resolved once.

Kafka has no compare-and-set, so this makes one. All resolutions go to partition 0. A writer reads
that partition to its end, leaves out what is resolved, writes the rest in a transaction, and looks
at the end again. It commits only if the end has moved by exactly its own records. Otherwise someone
wrote what it has not read, so it aborts and starts over. That holds whatever ids the writers use.

Writers of one group also share a transactional id. Taking it aborts at once what a killed command
left open, which would otherwise hold up every reader until it timed out.
"""

import random
import time
from collections.abc import Callable, Sequence

from confluent_kafka import KafkaError, KafkaException

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import REQUEST_SECONDS, Cluster
from mendgate.kafka.delivery import FencedError, Transactions
from mendgate.kafka.offsets import offsets
from mendgate.kafka.reading import Partition
from mendgate.kafka.wire import within
from mendgate.records.envelope import Outgoing
from mendgate.records.topology import STATE

STATE_PARTITION = 0

_PATIENCE_SECONDS = 90
"""Longer than a transaction can stay open once its writer has died."""
_RECENT_SECONDS = 3
_LASTING = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.INVALID_RECORD,
    KafkaError.POLICY_VIOLATION,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
    KafkaError._UNKNOWN_TOPIC,
)


class Turns:
    def __init__(self, cluster: Cluster, smallest_limit: int) -> None:
        self._cluster, self._state = cluster, (cluster.names[STATE], STATE_PARTITION)
        self._properties = within(smallest_limit)
        self._transactions: _Conditional | None = None
        self._committed = -float("inf")

    def write(
        self,
        read_state: Callable[[], dict[Partition, int]],
        unwritten: Callable[[], Sequence[Outgoing]],
    ) -> None:
        """Returns once `unwritten`, which is asked after each `read_state`, has nothing left.

        So a commit counts only when it has been read back, and one whose outcome was never
        learned needs no special care.
        """
        deadline, clashes = time.monotonic() + _PATIENCE_SECONDS, 0.0
        trouble = "a transaction is open"
        while time.monotonic() < deadline:
            read = read_state()[self._state]
            if not (records := unwritten()):
                return
            try:
                self._attempt(read, records)
            except FencedError as error:
                self.close()
                # A producer that was fenced while it idled has met nobody yet.
                clashes += 1 if clashes or self._was_busy else 0.1
                trouble = str(error).rstrip(".")
                time.sleep(random.uniform(0.5, 1) * min(clashes, 4))
        raise MendgateError(
            f'Could not write to "{self._state[0]}" in {_PATIENCE_SECONDS} s: {trouble}. '
            "Run it again: nothing is sent twice."
        )

    def close(self) -> None:
        if self._transactions:
            self._transactions.close()
        self._transactions = None

    @property
    def _was_busy(self) -> bool:
        return time.monotonic() - self._committed < _RECENT_SECONDS

    def _attempt(self, read: int, records: Sequence[Outgoing]) -> None:
        if self._transactions is None:
            self._committed = time.monotonic()
            self._transactions = self._take()
        elif self._end() != read:
            time.sleep(0.02)
            if not self._was_busy and self._stable() == read:
                self.close()  # What is open may be a dead writer's, which taking the id ends.
        else:
            expected = read + sum(record.topic == STATE for record in records)
            if not self._transactions.commit_if(records, lambda: self._end() == expected):
                time.sleep(random.uniform(0, 0.5))
            self._committed = time.monotonic()

    def _take(self) -> "_Conditional":
        name = f"{self._cluster.settings.group}-operator"
        try:
            return _Conditional(self._cluster, name, **self._properties)
        except MendgateError as error:
            if "fence" in str(error).lower() or "epoch" in str(error).lower():
                raise FencedError("another operator took its turn") from None
            raise

    def _end(self) -> int:
        return offsets(self._cluster, [self._state], "end")[self._state]

    def _stable(self) -> int:
        return offsets(self._cluster, [self._state], "stable")[self._state]


class _Conditional(Transactions):
    def commit_if(self, records: Sequence[Outgoing], condition: Callable[[], bool]) -> bool:
        """The condition is asked once Kafka has the records. False if they were not committed."""
        writer, producer = self._writer, self._producer
        writer.rejected = None
        try:
            producer.begin_transaction()
            writer.write(records)
            if not producer.flush(REQUEST_SECONDS) and not writer.rejected and condition():
                self._repeat(producer.commit_transaction, seconds=_PATIENCE_SECONDS)
                return True
        except KafkaException as failure:
            if failure.args[0].fatal() or failure.args[0].retriable():
                raise FencedError(failure.args[0].str()) from None
        self._abort_soon()
        if writer.rejected and writer.rejected[1].code() in _LASTING:
            raise MendgateError(f"{writer.rejection} The records of this batch are still open.")
        return False

    def _abort_soon(self) -> None:
        try:
            self._repeat(self._producer.abort_transaction, seconds=REQUEST_SECONDS)
        except KafkaException as failure:
            raise FencedError(failure.args[0].str()) from None
