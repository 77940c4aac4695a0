"""Catch the index up with the topics."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeAlias

from mendgate.catalogue import field_names
from mendgate.errors import StoppedError, UnavailableError
from mendgate.kafka.cluster import Cluster, is_embedded
from mendgate.kafka.offsets import incarnations, offsets
from mendgate.kafka.reading import Partition, Tail
from mendgate.operations.held import QUEUES
from mendgate.operations.index.database import LAYOUT, Database
from mendgate.operations.index.folding import fold_stale
from mendgate.operations.index.indexing import (
    UNSWEPT,
    Entry,
    entry_for,
    forget_before,
    forget_erased,
)
from mendgate.operations.index.queries import Index
from mendgate.records.release import RELEASE
from mendgate.records.topology import AUDIT, STATE
from mendgate.settings import cache_folder
from mendgate.values.exact import digest
from mendgate.values.times import read_time

Progress: TypeAlias = Callable[[int, int], None]
"""Told how much is done, and of how much."""

INDEXED = (*QUEUES, STATE, AUDIT)

_CHUNK = 2000
_STALL_SECONDS = 30


class LiveIndex:
    """The index of one set of topics under one policy, and the indexers that feed it."""

    def __init__(self, cluster: Cluster, stop: threading.Event) -> None:
        cluster.require(INDEXED)
        self._cluster, self._metadata = cluster, cluster.metadata()
        self._topics, self.declared = self._incarnations(), field_names(cluster.settings)
        self.index = Index(Database(self._path()))
        indexer = partial(Indexer, cluster, self.index.database, self.declared)
        self.held, self.audit = indexer(QUEUES, stop), indexer([AUDIT], stop)
        # A stop must not keep the last batch of an action from being read back.
        self.state = indexer([STATE], threading.Event())

    @property
    def outdated(self) -> bool:
        """The file was deleted, or a topic was made anew or got more partitions."""
        return self.index.database.deleted or self._incarnations() != self._topics

    def catch_up(self, progress: Progress | None = None) -> None:
        """The state is read last, so that what was resolved meanwhile is not shown as open."""
        self.held.catch_up(progress)
        self.state.catch_up(progress)

    def close(self) -> None:
        for indexer in (self.held, self.state, self.audit):
            indexer.close()

    def _incarnations(self) -> dict[str, tuple[str, int]]:
        return {} if is_embedded(self._metadata) else incarnations(self._cluster, INDEXED)

    def _path(self) -> Path:
        """Rows are masked as they are entered, so another policy must not share the file."""
        settings = self._cluster.settings
        entered = {"mask", "risk", "recipient"}
        policy = settings.policy.model_dump(
            mode="json",
            include=dict.fromkeys(entered, True)
            | {table: {"__all__": entered} for table in ("schemas", "tools")},
            exclude_unset=True,
        )
        ids = [topic_id for topic_id, _ in self._topics.values()]
        topics = [self._metadata.cluster_id, [self._cluster.names[topic] for topic in INDEXED]]
        version = [RELEASE, LAYOUT, ids, policy, sorted(self.declared)]
        return cache_folder(settings) / f"{digest(topics)}-{digest(version)}.sqlite"


class Indexer:
    """Reads some of the topics into the index."""

    def __init__(
        self,
        cluster: Cluster,
        database: Database,
        declared: frozenset[str],
        topics: Sequence[str],
        stop: threading.Event,
    ) -> None:
        self._cluster, self._database, self._topics, self._stop = cluster, database, topics, stop
        self._default, self._declared = cluster.settings.topics.default, declared
        self._lock = threading.RLock()
        self._tail: Tail | None = None
        self._stored: object = None

    def catch_up(self, progress: Progress | None = None) -> dict[Partition, int]:
        """Enter all that is committed now. Returns how far each partition has been entered."""
        with self._lock:
            try:
                return self._read(self._tail or self._open(), progress)
            except BaseException:
                self.close()  # It has read records that were not entered.
                raise

    def close(self) -> None:
        with self._lock:
            tail, self._tail = self._tail, None
            if tail:
                tail.close()

    def _open(self) -> Tail:
        names = self._cluster.names
        stored = self._database.rows("SELECT topic, partition, next FROM progress")
        start = {(names[topic], partition): offset for topic, partition, offset in stored}
        self._tail = Tail(self._cluster, self._topics, start)
        return self._tail

    def _read(self, tail: Tail, progress: Progress | None) -> dict[Partition, int]:
        firsts = offsets(self._cluster, tail.positions, "first")
        ends = offsets(self._cluster, tail.positions, "stable")
        policy, entries = self._cluster.settings.policy, list[Entry]()

        def reached() -> dict[Partition, int]:
            return {p: max(offset, firsts[p]) for p, offset in tail.positions.items()}

        def left() -> int:
            return sum(max(ends[p] - offset, 0) for p, offset in reached().items())

        total = remaining = left()
        moved = time.monotonic()
        while remaining:
            if self._stop.is_set():
                raise StoppedError
            for _ in range(min(remaining, _CHUNK)):
                if (record := tail.poll(0.02)) is None:
                    break
                position = self._cluster.default_place(record)
                if entry := entry_for(position, record, policy, self._declared):
                    entries.append(entry)
            if len(entries) >= _CHUNK:
                self._store(entries, reached(), firsts)
                entries = []
            if (now_left := left()) < remaining:
                remaining, moved = now_left, time.monotonic()
            elif time.monotonic() - moved > _STALL_SECONDS:
                bootstrap = self._cluster.settings.bootstrap
                raise UnavailableError(f"Kafka at {bootstrap} has stopped answering.")
            if progress:
                progress(total - remaining, total)
        self._store(entries, reached(), firsts)
        return reached()

    def _store(
        self, entries: Iterable[Entry], reached: dict[Partition, int], firsts: dict[Partition, int]
    ) -> None:
        if not entries and self._stored == (reached, firsts):
            return
        with self._database.writing() as connection:
            for entry in entries:
                entry(connection)
            for (name, number), offset in reached.items():
                place, first = (self._default[name], number), firsts[name, number]
                (known,) = connection.execute(
                    "INSERT INTO progress (topic, partition, next) VALUES (?, ?, ?) "
                    "ON CONFLICT DO UPDATE SET next = max(next, excluded.next) RETURNING first",
                    (*place, offset),
                ).fetchone()
                if first > known or place[0] in QUEUES:
                    forget_before(connection, *place, first)
                    connection.execute(
                        "UPDATE progress SET first = ? WHERE (topic, partition) = (?, ?)",
                        (first, *place),
                    )
            if STATE in self._topics:
                forget_erased(connection)
            fold_stale(connection)
        if STATE in self._topics:
            _sweep(self._database)
        self._stored = (reached, firsts)


def _sweep(database: Database) -> None:
    """Deleted text stays in a file's free space, and in the files of earlier policies."""
    ((erased_at,),) = database.rows(UNSWEPT)
    if erased_at is None:
        return
    database.rows("DELETE FROM totals WHERE failures = 0")  # A field's name may be data.
    database.rows("VACUUM")
    for other in database.path.parent.glob(f"{database.path.name.partition('-')[0]}-*.sqlite"):
        with suppress(OSError):
            if other != database.path and other.stat().st_mtime < read_time(erased_at):
                other.unlink()
    database.rows("UPDATE erased SET swept = 1 WHERE NOT swept AND time <= ?", [erased_at])
