"""The SQLite file behind the index. It is a cache: whatever is wrong with it, it is made anew."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mendgate.errors import MendgateError

LAYOUT = """
CREATE TABLE IF NOT EXISTS progress (
    topic, partition, next, first DEFAULT 0, PRIMARY KEY (topic, partition)
);
-- `stored` is the offset of a record's latest copy, and `offset` that of its first.
-- Here and in `steps`, `key` is what `owner_of` gives.
CREATE TABLE IF NOT EXISTS held (
    n INTEGER PRIMARY KEY, queue, partition, offset, time, open,
    id, label, reason, schema COLLATE NOCASE, tool COLLATE NOCASE, risk, cause, why,
    cause_id, masked, recipient COLLATE NOCASE, key, stored, settled,
    UNIQUE (queue, partition, offset)
);
-- It covers the usual filters, so that a count reads no row.
CREATE INDEX IF NOT EXISTS held_by_time
    ON held (queue, open, time, partition, offset, reason, schema, tool, risk, cause_id, recipient);
CREATE INDEX IF NOT EXISTS held_by_cause
    ON held (queue, open, cause_id, time, reason, schema, tool, cause, risk, recipient);
CREATE INDEX IF NOT EXISTS held_by_settling
    ON held (queue, open, settled, time, partition, offset) WHERE open = 0;
CREATE INDEX IF NOT EXISTS held_by_id ON held (id, queue, open);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, tokenize = ascii);
CREATE TRIGGER IF NOT EXISTS forget AFTER DELETE ON held
    BEGIN DELETE FROM words WHERE rowid = old.n; END;

CREATE TABLE IF NOT EXISTS resolutions (
    queue, partition, offset, time, id, settled, name, value,
    PRIMARY KEY (queue, partition, offset, time)
);
CREATE INDEX IF NOT EXISTS resolutions_by_id ON resolutions (id);
CREATE INDEX IF NOT EXISTS resolutions_by_name ON resolutions (name);
CREATE TRIGGER IF NOT EXISTS resolve AFTER INSERT ON resolutions BEGIN
    UPDATE held SET open = 0, settled = new.settled
    WHERE (queue, partition, offset, time) = (new.queue, new.partition, new.offset, new.time);
END;

CREATE TABLE IF NOT EXISTS erased (name PRIMARY KEY, time, swept DEFAULT 0) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS unswept ON erased (time) WHERE NOT swept;

CREATE TABLE IF NOT EXISTS sign_outs (session PRIMARY KEY, until) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS steps (
    id, partition, offset, time, route, hop, key, PRIMARY KEY (id, partition, offset)
) WITHOUT ROWID;
-- folding.py makes rows of `failures` from each id's steps, and adds the rows up in `totals`.
CREATE TABLE IF NOT EXISTS stale (id PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS gain AFTER INSERT ON steps
    BEGIN INSERT OR IGNORE INTO stale VALUES (new.id); END;
CREATE TRIGGER IF NOT EXISTS lose AFTER DELETE ON steps
    BEGIN INSERT OR IGNORE INTO stale VALUES (old.id); END;
CREATE TABLE IF NOT EXISTS cohorts (
    n INTEGER PRIMARY KEY, key UNIQUE, schema, tool, prompt_version, model, risk, reason, recipient
);
CREATE TABLE IF NOT EXISTS failures (
    time, id, cohort, marks, attempts, tokens, waited, label,
    first_partition, first_offset, last_partition, last_offset,
    PRIMARY KEY (time, id, first_partition, first_offset)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS failures_by_id ON failures (id);
CREATE TABLE IF NOT EXISTS totals (
    width, family, start, cohort, name, failures, attempts, tokens, waited,
    PRIMARY KEY (width, family, start, cohort, name)
) WITHOUT ROWID;
"""

_WAIT_SECONDS = 60
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """One connection for all of a process's threads. Other processes may share the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        with self._explained():
            try:
                self._connection = self._open()
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode not in _DAMAGE:
                    raise
                path.unlink(missing_ok=True)
                self._connection = self._open()
            self._inode = path.stat().st_ino

    @property
    def deleted(self) -> bool:
        try:
            return self.path.stat().st_ino != self._inode
        except FileNotFoundError:
            return True

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(query, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _open(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        connection = sqlite3.connect(
            self.path, _WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        # No write-ahead log: its side files would outlive a file that is deleted while in use.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA cache_size = -64000")
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'totals'").fetchone():
            connection.executescript(f"BEGIN IMMEDIATE; {LAYOUT} COMMIT;")
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) in _DAMAGE:
                self.path.unlink(missing_ok=True)
            raise MendgateError(
                f'Cannot use the index "{self.path}": {getattr(error, "strerror", error)}. It is '
                "only a cache: try again, delete it, or name another operations.index_folder."
            ) from None
