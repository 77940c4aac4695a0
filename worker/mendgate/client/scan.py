"""Read the outcomes of any producer's failures, by id or by key."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic

from mendgate.client.belonging import ExpectedSchema
from mendgate.client.outcomes import ENDS, WAITS, Ledger, Outcome, T, erased_outcome, typed
from mendgate.client.refused import sent_back
from mendgate.client.sending import Sender
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.offsets import offsets_since
from mendgate.kafka.reading import Tail
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Position
from mendgate.records.erasure import id_mark
from mendgate.records.topology import STATE
from mendgate.values.exact import Json, loads

TOPICS = (*ENDS, *WAITS, STATE)
POLL_SECONDS = 0.1


def placed(record: Incoming, cluster: Cluster) -> tuple[Position, Incoming]:
    """A record as it was first written, and its place as resolutions name it."""
    record = headers.before_moving(record)
    return cluster.default_place(record), record


def records_of(cluster: Cluster, topic: str, failure_id: str, since: float) -> list[Json]:
    with Tail(cluster, [topic], offsets_since(cluster, [topic], since)) as tail:
        own = (r for r in tail.to_end() if headers.last(r.headers, headers.ID) == failure_id)
        return [loads(record.value or b"") for record in own]


@dataclass(frozen=True)
class Outcomes(Generic[T]):
    """For `for` and for `async for`. Each loop reads anew, and commits nothing."""

    _sender: Sender
    _schema: object
    _id: str | None
    _key: bytes | None
    _since: float | None
    _wait: float | None
    _wanted: ExpectedSchema | None = None

    def __iter__(self) -> Iterator[Outcome[T]]:
        return (outcome for outcome in self._steps() if outcome)

    async def __aiter__(self) -> AsyncIterator[Outcome[T]]:
        steps, loop = self._steps(), asyncio.get_running_loop()
        thread = ThreadPoolExecutor(1, "mendgate-outcomes")
        try:
            while (step := await loop.run_in_executor(thread, next, steps, False)) is not False:
                if isinstance(step, Outcome):
                    yield step
        finally:
            thread.submit(steps.close)
            thread.shutdown(wait=False)

    def _steps(self) -> Generator[Outcome[T] | None, None, None]:
        """Outcomes, with a None now and then, so that a caller who has gone is noticed."""
        cluster, ledger = self._sender.cluster, Ledger()
        deadline = math.inf if self._wait is None else time.monotonic() + self._wait
        # Resolutions come first, so that what is settled is not announced as held.
        with Tail(cluster, [STATE]) as state:
            for record in state.to_end():
                self._news(record, ledger)
        # The queues are read whole, because only an old record has the key of a new resolution.
        start = offsets_since(cluster, ENDS, self._since) if self._since else {}
        with Tail(cluster, TOPICS, {**start, **state.positions}) as tail:
            news: Iterable[Outcome[Any] | None]
            news = chain(self._outcomes_in(tail.to_end(), ledger), self._purged(ledger))
            ended, heeded = False, 0
            while True:
                for outcome in news:
                    ended |= bool(outcome and outcome.final)
                    yield outcome
                if heeded < len(ledger.erased):
                    heeded, news = len(ledger.erased), self._erased(ledger, ended)
                elif (ended and self._id) or (left := deadline - time.monotonic()) <= 0:
                    return
                else:
                    latest = tail.poll(min(left, POLL_SECONDS))
                    news = self._outcomes_in([latest], ledger) if latest else [None]

    def _outcomes_in(
        self, records: Iterable[Incoming], ledger: Ledger
    ) -> Iterator[Outcome[Any] | None]:
        refused = []
        for number, record in enumerate(records, 1):
            outcome = self._news(record, ledger)
            if outcome and outcome.status == "invalid":
                refused.append((outcome, record.headers))
            elif outcome or not number % 1000:
                yield outcome
        # Only now is it known which of these have gone back to review before.
        for invalid, marks in refused:
            if not ledger.was_held_since(invalid):
                yield sent_back(invalid, self._schema, marks, self._sender)

    def _purged(self, ledger: Ledger) -> Iterator[Outcome[Any]]:
        """Their keys and schemas went with their records."""
        if self._key is None and not self._wanted:
            yield from filter(self._is_recent, ledger.without_record())

    def _news(self, record: Incoming, ledger: Ledger) -> Outcome[Any] | None:
        place, record = placed(record, self._sender.cluster)
        if place.topic == STATE and ledger.erased.take(record):
            return None
        if self._id not in (None, headers.last(record.headers, headers.ID)):
            return None
        if place.topic != STATE and self._key not in (None, record.key):
            return None
        if place.topic != STATE and self._wanted and record not in self._wanted:
            return None
        outcome = ledger.take(place, record)
        return typed(outcome, self._schema) if outcome and self._is_recent(outcome) else None

    def _erased(self, ledger: Ledger, ended: bool) -> list[Outcome[Any]]:
        """An erasure names no id, so it ends only what is open here, or was asked for."""
        closed = [*ledger.close_erased()]
        if closed or ended or ledger.open or not self._id:
            return closed
        erased = ledger.erased
        erasure = erased.of(self._id, self._key) if self._key else erased.get(id_mark(self._id))
        return [*filter(None, [erased_outcome(erasure, self._id, self._key)])]

    def _is_recent(self, outcome: Outcome[Any]) -> bool:
        return self._since is None or outcome.time.timestamp() >= self._since
