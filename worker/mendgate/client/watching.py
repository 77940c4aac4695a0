"""Read the outcomes of this client's own reports. One reader serves every ticket."""

import atexit
import threading
import time
from collections.abc import Collection, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet, WeakValueDictionary

from confluent_kafka import OFFSET_BEGINNING, murmur2

from mendgate.client.failures import id_of
from mendgate.client.outcomes import ENDS, WAITS, Ledger, Outcome, erased_outcome
from mendgate.client.scan import POLL_SECONDS, TOPICS, placed
from mendgate.errors import MendgateError
from mendgate.gate.copies import copy_names
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.erasures import erased_now
from mendgate.kafka.offsets import offsets_since
from mendgate.kafka.reading import Partition, Tail
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Outgoing, Position
from mendgate.records.erasure import Erased
from mendgate.records.names import UnusableError
from mendgate.records.reading import parse, validate
from mendgate.records.topology import STATE

CLOCK_SKEW = 120
"""Seconds that a worker's clock may be behind this one."""
_USUAL_SKEW = 1
WIDEN_SECONDS = 20
"""A ticket that has had no word for this long is looked for in every partition."""
_IDLE_SECONDS = 60
_CLOSE_SECONDS = 2
_CLOSED = "The client is closed."


class Tracker:
    """What has been read of one report."""

    def __init__(self, report: Outgoing, namesakes: "WeakSet[Tracker]") -> None:
        self.report, self.id, self.began = report, id_of(report), time.time()
        self._token = headers.last(report.headers, headers.TICKET)
        self.is_read = False
        """Its partitions have been read to their ends, and are being followed."""
        self._taken: set[Position] = set()
        self.ends: list[Outcome[Any]] = []
        """The first counts, unless its value has been sent back."""
        self.sent_back: Outcome[Any] | None = None
        """Stands for the hold of a refused value, until the worker has decided it again."""
        self.waiters: dict[Future[Outcome[Any]], bool] = {}
        self.ledger = Ledger()
        self._held: dict[Position, Outcome[Any]] = {}
        self._copys_end: Outcome[Any] | None = None
        self._namesakes = namesakes  # The watcher's entry for this id lasts as long as its stories.
        namesakes.add(self)

    def take(self, place: Position, record: Incoming) -> None:
        # A repairer may have dropped the header, and a resolution never has it.
        if headers.last(record.headers, headers.TICKET) not in (None, self._token):
            theirs = Ledger().take(place, record)
            if theirs and theirs.final and self._is_of_a_copy(theirs):
                self._copys_end = self._copys_end or theirs
            return
        if place in self._taken:
            return
        self._taken.add(place)
        outcome = self.ledger.take(place, record)
        if outcome and outcome.final:
            self.ends.append(outcome)
        elif outcome:
            self._held[place] = outcome

    @property
    def end(self) -> Outcome[Any] | None:
        """A held record whose copy is settled will have no outcome of its own."""
        return next(iter(self.ends), self._copys_end if self._held else None)

    def _is_of_a_copy(self, outcome: Outcome[Any]) -> bool:
        with suppress(UnusableError):
            ours = validate(parse(self.report.value))
            theirs = validate((outcome.result and outcome.result["failure"]) or {})
            return copy_names(self.id, ours)[0] == copy_names(self.id, theirs)[0]
        return False

    @property
    def is_overdue(self) -> bool:
        silent = self.is_read and bool(self.waiters) and not (self.end or self._held)
        return silent and time.time() - self.began > WIDEN_SECONDS

    def caught_up(self) -> None:
        self.is_read = True
        self.ends += () if self.ends else self.ledger.without_record(self.began)

    def outcome(self, final: bool) -> Outcome[Any] | None:
        if self.end or final:
            return self.end
        waiting = [held for place, held in [*self._held.items()] if place in self.ledger.open]
        if (back := self.sent_back) and not self.ledger.was_held_since(back):
            return back
        return max(waiting, key=lambda held: held.time, default=None)


class Reach:
    """Every hop keeps a failure's key, so its outcome lands in one known partition of a topic."""

    def __init__(self, cluster: Cluster, tail: Tail) -> None:
        self._cluster, self._tail = cluster, tail
        self.is_wide = False
        cluster.require(TOPICS)
        known = cluster.metadata().topics
        self._sizes = {t: len(known[cluster.names[t]].partitions) for t in TOPICS}

    def include(self, keys: Collection[bytes], began: float) -> None:
        """Resolutions have keys of their own, and are few, so all the recent ones are read."""
        names, sizes = self._cluster.names, self._sizes
        own = {(names[t], murmur2(key, sizes[t])) for t in (*ENDS, *WAITS) for key in keys}
        self._read(own - self._tail.positions.keys(), (*ENDS, *WAITS), began - _USUAL_SKEW)
        state = {(names[STATE], number) for number in range(sizes[STATE])}
        self._read(state - self._tail.positions.keys(), [STATE], began - CLOCK_SKEW)

    def widen(self, began: float) -> None:
        """For a worker whose clock is behind or whose partitioner differs, or new partitions."""
        self.is_wide = True
        known = self._cluster.metadata().topics
        names = [self._cluster.names[topic] for topic in TOPICS]
        every = {(name, number) for name in names for number in known[name].partitions}
        self._read(every, TOPICS, began - CLOCK_SKEW)

    def _read(self, partitions: set[Partition], topics: Collection[str], since: float) -> None:
        if partitions:
            start = offsets_since(self._cluster, topics, since)
            self._tail.read_from({p: start.get(p, OFFSET_BEGINNING) for p in partitions})


class Watcher:
    """Reads nothing until a ticket is waited on, and stops a while after the last has gone."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._stories: WeakValueDictionary[str, WeakSet[Tracker]] = WeakValueDictionary()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._closed = False
        self._looked, self._erased = 0.0, Erased()

    def expect(self, report: Outgoing) -> Tracker:
        """Call this before the report is sent, or its outcome could pass unnoticed."""
        with self._lock:
            if self._closed:
                raise MendgateError(_CLOSED)
            return Tracker(report, self._stories.setdefault(id_of(report), WeakSet()))

    @contextmanager
    def waiting(self, story: Tracker, final: bool) -> Iterator[Future[Outcome[Any]]]:
        future = Future[Outcome[Any]]()
        with self._lock:
            if self._closed and not story.end:
                raise MendgateError(_CLOSED)
            story.waiters[future] = final
            if not story.is_read:
                self._looked = 0
            self._tell(story)
            if self._thread is None and not future.done():
                self._thread = threading.Thread(target=self._run, name="mendgate", daemon=True)
                self._thread.start()
                atexit.register(self.close)
        try:
            yield future
        finally:
            with self._lock:
                del story.waiters[future]

    def close(self) -> None:
        with self._lock:
            self._closed, thread = True, self._thread
            self._fail(MendgateError(_CLOSED))
        if thread:
            thread.join(_CLOSE_SECONDS)  # While Kafka is down it stops later, by itself.

    def _run(self) -> None:
        try:
            self._follow()
        except Exception as error:
            with self._lock:
                self._stop()
                self._fail(error)

    def _fail(self, error: Exception) -> None:
        for future in [future for story in self._all() for future in story.waiters]:
            with suppress(InvalidStateError):
                future.set_exception(error)

    def _follow(self) -> None:
        needed = time.time()
        with Tail(self._cluster, []) as tail:
            reach = Reach(self._cluster, tail)
            while True:
                if time.time() - self._looked > 1:
                    self._look(reach, tail)
                self._take(tail.poll(POLL_SECONDS))
                with self._lock:
                    needed = time.time() if self._stories else needed
                    if time.time() - needed > _IDLE_SECONDS:
                        return self._stop()

    def _look(self, reach: Reach, tail: Tail) -> None:
        """Take in the partitions of new tickets, or all for a ticket that is overdue."""
        with self._lock:
            self._looked = time.time()
            waiting = [story for story in self._all() if not story.end]
            new = [story for story in waiting if not story.is_read]
            overdue = not reach.is_wide and any(story.is_overdue for story in waiting)
            for story in waiting if overdue else ():
                story.is_read = False
        if not (stories := waiting if overdue else new):
            return
        began = min(story.began for story in stories)
        if overdue:
            reach.widen(began)
            self._erased |= erased_now(self._cluster)  # It may repeat what was erased long ago.
        else:
            reach.include({story.report.key or b"" for story in stories}, began)
        for record in tail.to_end():
            self._take(record)
        with self._lock:
            for story in stories:
                story.caught_up()
                self._tell(story)

    def _take(self, record: Incoming | None) -> None:
        if self._closed:
            raise MendgateError(_CLOSED)
        if record is None:
            return
        with self._lock:
            place, record = placed(record, self._cluster)
            if place.topic == STATE and self._erased.take(record):
                for story in self._all():
                    self._tell(story)
            for story in self._stories.get(id_of(record), ()):
                story.take(place, record)
                self._tell(story)

    def _tell(self, story: Tracker) -> None:
        """Until all is read, what seems to be held may have been settled since."""
        key = story.report.key or None
        if erased := erased_outcome(self._erased.of(story.id, key), story.id, key):
            story.ends[:] = [erased]
        for future, final in story.waiters.items():
            if outcome := story.outcome(final or not story.is_read):
                with suppress(InvalidStateError):  # Told before, or cancelled.
                    future.set_result(outcome)

    def _all(self) -> list[Tracker]:
        return [story for namesakes in self._stories.values() for story in namesakes]

    def _stop(self) -> None:
        self._thread = None
        for story in self._all():
            story.is_read = False
        atexit.unregister(self.close)
