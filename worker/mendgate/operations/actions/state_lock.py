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

from mendgate.errors import MendgateError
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
_RECENT_SECONDS = 3


class StateLock:
    def __init__(self, cluster: Cluster, smallest_limit: int) -> None:
        self._cluster, self._state = cluster, (cluster.names[STATE], STATE_PARTITION)
        self._properties = within(smallest_limit)
        self._transactions: Transactions | None = None
        self._committed = self._deadline = -float("inf")

    def write(
        self,
        read_state: Callable[[], dict[Partition, int]],
        unwritten: Callable[[], Sequence[Outgoing]],
    ) -> None:
        """Returns once `unwritten`, which is asked after each `read_state`, has nothing left.

        So a commit counts only when it has been read back, and one whose outcome was never
        learned needs no special care.
        """
        self._deadline, clashes = time.monotonic() + _PATIENCE_SECONDS, 0.0
        trouble = "a transaction is open"
        while not self._overdue():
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

    def _overdue(self) -> bool:
        return time.monotonic() >= self._deadline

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
            try:
                self._transactions.commit(records, only_if=lambda: self._end() == expected)
            except AbortedError as error:
                if error.lasting:
                    message = f"{error} The records of this batch are still open."
                    raise MendgateError(message) from None
                time.sleep(random.uniform(0, 0.5))
            self._committed = time.monotonic()

    def _take(self) -> Transactions:
        name = f"{self._cluster.settings.group}-operator"
        try:
            return Transactions(self._cluster, name, self._overdue, **self._properties)
        except MendgateError as error:
            if "fence" in str(error).lower() or "epoch" in str(error).lower():
                raise FencedError("another operator took the lock") from None
            raise

    def _end(self) -> int:
        return offsets(self._cluster, [self._state], "end")[self._state]

    def _stable(self) -> int:
        return offsets(self._cluster, [self._state], "stable")[self._state]
