"""Which claim counts for each call, worked out from `repair-claims` in its order.

Every reader of the topic comes to the same index. It lives in a temporary SQLite file, of which
only a small cache is in memory, and holds digests and offsets but no payload.
"""

import sqlite3
from dataclasses import dataclass

from mendgate.records.claims import ClaimsRecord

CACHE_KIB = 8192

_TABLES = f"""
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -{CACHE_KIB};
CREATE TABLE claims (name TEXT PRIMARY KEY, token TEXT, by_key TEXT, at INT) WITHOUT ROWID;
CREATE TABLE answers (token TEXT PRIMARY KEY, refused INT, at INT) WITHOUT ROWID;
CREATE TABLE cancels (failure BLOB PRIMARY KEY, at INT) WITHOUT ROWID;
"""


@dataclass(frozen=True, slots=True)
class Holder:
    """The claim that counts for a call."""

    token: str
    other_key: bool
    """It came with another idempotency key, so its answer may be about something else."""


class ClaimIndex:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._db.executescript(_TABLES)

    def add(self, failure: bytes, record: ClaimsRecord, offset: int) -> None:
        run = self._db.execute
        if record["type"] == "cancel":
            run("REPLACE INTO cancels VALUES (?, ?)", (failure, offset))
        elif record["type"] == "answer":
            row = (record["token"], record["refused"], offset)
            run("INSERT OR IGNORE INTO answers VALUES (?, ?, ?)", row)
        elif record["type"] == "claim":
            names = record["names"]
            if not (self.is_cancelled(failure) or self.holder(names)):
                rows = [(name, record["token"], _by_key(names), offset) for name in set(names)]
                self._db.executemany("INSERT INTO claims VALUES (?, ?, ?, ?)", rows)

    def holder(self, names: list[str]) -> Holder | None:
        for name in reversed(names):
            asked = self._db.execute("SELECT token, by_key FROM claims WHERE name = ?", (name,))
            for token, theirs in asked:
                ours = _by_key(names)
                return Holder(token, other_key=bool(ours and theirs and ours != theirs))
        return None

    def answer_offset(self, token: str) -> int | None:
        asked = self._db.execute("SELECT at FROM answers WHERE token = ?", (token,))
        return next((offset for (offset,) in asked), None)

    def is_cancelled(self, failure: bytes) -> bool:
        asked = self._db.execute("SELECT 1 FROM cancels WHERE failure = ?", (failure,))
        return asked.fetchone() is not None

    def all_refused(self) -> bool:
        """No call that was claimed has taken effect, and none still can."""
        query = "SELECT 1 FROM claims LEFT JOIN answers USING (token) WHERE refused IS NOT 1"
        return self._db.execute(query).fetchone() is None

    def forget(self, before: int) -> None:
        """Follow the topic's retention."""
        for table in ("claims", "answers", "cancels"):
            self._db.execute(f"DELETE FROM {table} WHERE at < ?", (before,))

    def close(self) -> None:
        self._db.close()


def _by_key(names: list[str]) -> str | None:
    return names[1] if len(names) > 1 else None
