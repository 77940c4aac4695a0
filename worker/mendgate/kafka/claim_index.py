"""Which claim counts for each call, worked out from `repair-claims` in its order.

Every reader of the topic comes to the same index. It lives in a SQLite file, of which only a
small cache is in memory, and holds digests and offsets but no id or payload.
"""

import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mendgate.records.claims import ACT_PREFIX, Claim, ClaimsRecord, began
from mendgate.values.exact import digest

LAYOUT = """
PRAGMA cache_size = -8192;
CREATE TABLE IF NOT EXISTS claims (name TEXT PRIMARY KEY, token, by_key, at, act) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS answers (token TEXT PRIMARY KEY, refused, at, act) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS cancels (failure TEXT PRIMARY KEY, at) WITHOUT ROWID; -- See _unnamed.
CREATE TABLE IF NOT EXISTS progress AS SELECT 0 AS next, 0.0 AS time;
"""
_OWN_FILE = """
PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL;
PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8000000;
"""
_RECORDS_A_COMMIT = 250_000


@dataclass(frozen=True, slots=True)
class Holder:
    """The claim that counts for a call."""

    token: str
    other_key: bool
    """It came with another idempotency key, so its answer may be about something else."""


class ClaimIndex:
    """For one thread at a time."""

    def __init__(self, path: Path | None = None) -> None:
        """The file is only a cache. If it is in use or unusable, a temporary one stands in."""
        self._db = (path and _opened(path)) or _connect("")
        self._db.executescript(LAYOUT)
        self.next_offset, self.time = self._db.execute("SELECT * FROM progress").fetchone()
        """The next offset to add, and the time of the record before it."""
        self._committed: int = self.next_offset

    def store(self, *, is_behind: bool = False) -> None:
        """What has been added and the progress that it makes are stored together or not at all.

        A commit writes a page for nearly each record, so a reader that is behind makes few.
        """
        if self.next_offset - self._committed > (_RECORDS_A_COMMIT if is_behind else 0):
            progress = (self.next_offset, self.time)
            self._db.execute("UPDATE progress SET next = ?, time = ?", progress)
            self._db.commit()
            self._committed = self.next_offset

    def add(self, failure: str, record: ClaimsRecord, offset: int) -> None:
        """A cancel may be added ahead of its turn. Adding a record again changes nothing."""
        run, act = self._db.execute, failure if failure.startswith(ACT_PREFIX) else None
        if record["type"] == "cancel":
            earliest = "ON CONFLICT DO UPDATE SET at = min(at, excluded.at)"
            run(f"INSERT INTO cancels VALUES (?, ?) {earliest}", (_unnamed(failure), offset))
        elif record["type"] == "answer":
            row = (record["token"], record["refused"], offset, act)
            run("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?)", row)
        elif record["type"] == "claim":
            names = record["names"]
            if not (self.is_cancelled(failure, offset) or self.holder(names)):
                rows = [(name, record["token"], _by_key(names), offset, act) for name in set(names)]
                self._db.executemany("INSERT INTO claims VALUES (?, ?, ?, ?, ?)", rows)

    def holder(self, names: list[str]) -> Holder | None:
        for name in reversed(names):
            asked = self._db.execute("SELECT token, by_key FROM claims WHERE name = ?", (name,))
            for token, theirs in asked:
                ours = _by_key(names)
                return Holder(token, other_key=bool(ours and theirs and ours != theirs))
        return None

    def counts(self, failure: str, claim: Claim) -> bool:
        return (holder := self.holder(claim["names"])) is not None and holder.token == claim[
            "token"
        ]

    def answer_offset(self, token: str) -> int | None:
        asked = self._db.execute("SELECT at FROM answers WHERE token = ?", (token,))
        return next((offset for (offset,) in asked), None)

    def is_cancelled(self, failure: str, before: int = 1 << 62) -> bool:
        query = "SELECT 1 FROM cancels WHERE failure = ? AND at < ?"
        return self._db.execute(query, (_unnamed(failure), before)).fetchone() is not None

    def all_refused(self) -> bool:
        """No call that was claimed has taken effect, and none still can."""
        query = "SELECT 1 FROM claims LEFT JOIN answers USING (token) WHERE refused IS NOT 1"
        return self._db.execute(query).fetchone() is None

    def forget(self, before: int) -> None:
        """Follow the topic's retention."""
        for table in ("claims", "answers", "cancels") if before else ():
            self._db.execute(f"DELETE FROM {table} WHERE at < ?", (before,))

    def close(self) -> None:
        self._db.close()


def _opened(path: Path) -> sqlite3.Connection | None:
    with suppress(OSError, sqlite3.Error):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        db = _connect(path)
        try:
            db.executescript(f"{_OWN_FILE} {LAYOUT} UPDATE progress SET next = next;")
            return db
        except sqlite3.Error as error:
            db.close()
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                path.unlink()
    return None


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=0, check_same_thread=False)


def _unnamed(failure: str) -> str:
    """An id may be personal, and no erasure reaches this file. An act's is made of digests."""
    return failure if began(failure) else digest(failure, 32)


def _by_key(names: list[str]) -> str | None:
    return names[1] if len(names) > 1 else None
