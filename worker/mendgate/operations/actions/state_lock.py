"""An optimistic lock on `repair-state`, so that each record is resolved once.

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
from contextlib import suppress
from typing import Literal, TypeAlias

from confluent_kafka import KafkaError, KafkaException

from mendgate.errors import MendgateError, UnavailableError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.delivery import AbortedError, FencedError, Transactions
from mendgate.kafka.offsets import offsets
from mendgate.kafka.reading import Partition
from mendgate.kafka.wire import within
from mendgate.records.envelope import Outgoing
from mendgate.records.topology import STATE

STATE_PARTITION = 0

_PATIENCE_SECONDS = 90
"""Longer than a transaction can stay open once its writer has died."""
_COMMIT_SECONDS = 5
"""An unanswered commit is not waited for, since reading the state tells what came of it."""
_RECENT_SECONDS = 3

ReadState: TypeAlias = Callable[[], dict[Partition, int]]


class StateLock:
    def __init__(self, cluster: Cluster, smallest_limit: int) -> None:
        self._cluster, self._state = cluster, (cluster.names[STATE], STATE_PARTITION)
        self._properties = within(smallest_limit)
        self._transactions: Transactions | None = None
        self._committed = self._deadline = -float("inf")

    def write(
        self,
        read_state: ReadState,
        unwritten: Callable[[], Sequence[Outgoing]],
        may_commit: Callable[[], bool],
    ) -> None:
        """Returns once `unwritten`, which is asked after each `read_state`, has nothing left.

        So a commit counts only when it has been read back. `may_commit` is asked just before each.
        """
        deadline, clashes = time.monotonic() + _PATIENCE_SECONDS, 0.0
        trouble = "a transaction is open"
        while time.monotonic() < deadline:
            read = read_state()[self._state]
            if not (records := unwritten()):
                return
            try:
                self._attempt(read, records, may_commit)
            except FencedError as error:
                self.close()
                # A producer that was fenced while it idled has met nobody yet.
                clashes += 1 if clashes or self._was_busy else 0.1
                trouble = str(error).rstrip(".")
                time.sleep(random.uniform(0.5, 1) * min(clashes, 4))
            except UnavailableError:
                self.close()  # Its transaction may be open.
                raise
        raise MendgateError(
            f'Could not write to "{self._state[0]}" in {_PATIENCE_SECONDS} s: {trouble}. '
            "Run it again: nothing is sent twice."
        )

    def settle(self, read_state: ReadState) -> None:
        """Read the state once no earlier commit can still take effect. Raises MendgateError."""
        self._end()  # In an outage, this fails sooner than the rest would.
        self.close()
        with suppress(FencedError):  # Then another writer's start has ended it.
            self._transactions = self._take()
        end, deadline = self._end(), time.monotonic() + _PATIENCE_SECONDS
        while read_state()[self._state] < end:
            if time.monotonic() > deadline:
                raise UnavailableError(f'A transaction on "{self._state[0]}" does not end.')
            time.sleep(0.1)

    def close(self) -> None:
        if self._transactions:
            self._transactions.close()
        self._transactions = None

    def _overdue(self) -> bool:
        return time.monotonic() >= self._deadline

    @property
    def _was_busy(self) -> bool:
        return time.monotonic() - self._committed < _RECENT_SECONDS

    def _attempt(
        self, read: int, records: Sequence[Outgoing], may_commit: Callable[[], bool]
    ) -> None:
        if self._transactions is None:
            self._committed = time.monotonic()
            self._transactions = self._take()
        elif self._end() != read:
            time.sleep(0.02)
            if not self._was_busy and self._end("stable") == read:
                self.close()  # What is open may be a dead writer's, which taking the id ends.
        else:
            expected = read + sum(record.topic == STATE for record in records)
            self._deadline = time.monotonic() + _COMMIT_SECONDS
            try:
                self._transactions.commit(
                    records, only_if=lambda: self._end() == expected and may_commit()
                )
            except AbortedError as error:
                if error.lasting:
                    message = f"{error} The records of this batch are still open."
                    raise MendgateError(message) from None
                time.sleep(random.uniform(0, 0.5))
            self._committed = time.monotonic()

    def _take(self) -> Transactions:
        name = f"{self._cluster.settings.group}-operator"
        self._deadline = time.monotonic() + _PATIENCE_SECONDS
        try:
            return Transactions(self._cluster, name, self._overdue, **self._properties)
        except MendgateError as error:
            cause = error.__cause__
            if isinstance(cause, KafkaException) and cause.args[0].code() == KafkaError._FENCED:
                raise FencedError("another operator took the lock") from None
            raise

    def _end(self, which: Literal["end", "stable"] = "end") -> int:
        return offsets(self._cluster, [self._state], which)[self._state]
