"""Where each guarded act stands, as every application process reads it from `repair-claims`.

One process at a time has the turn to take an act further. It claims the turn, naming the act's last
record as it knows it, and the first claim to name that record counts. Its answer ends the turn.

A new process cannot read 45 days of claims. It loads the latest snapshot from `repair-acts`, which
has every act that is unsettled or still remembered, and reads on from there.
"""

import logging
import math
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from confluent_kafka import Message

from mendgate.errors import MendgateError
from mendgate.kafka.claim_index import ClaimIndex
from mendgate.kafka.claim_log import ClaimLog
from mendgate.kafka.claim_topic import ClaimTopic
from mendgate.kafka.cluster import Cluster
from mendgate.records.claims import (
    ACT_PREFIX,
    CLOCK_MARGIN,
    Claim,
    ClaimAnswer,
    ClaimsRecord,
    Snapshot,
    act_of,
)
from mendgate.records.topology import ACTS
from mendgate.waiting import in_thread

SNAPSHOT_RECORDS = 10_000
_SNAPSHOT_SECONDS = 86_400
_WITHOUT_SNAPSHOT = 100_000
"""A snapshot precedes the first act. So much is read all the same, in case it was deleted."""

_ACTS = "CREATE TABLE acts (name TEXT PRIMARY KEY, id, token, at, answered, until) WITHOUT ROWID"
_OWNERS = {"claims": "act", "answers": "act", "cancels": "failure"}


class Act(NamedTuple):
    id: str
    """Of its failure record. An act that is made anew has another."""
    token: str | None
    """Of the claim whose turn it is."""
    at: int
    """The offset of its last record."""
    answered: int | None
    """The offset of the answer that says where it stands."""
    until: float | None
    """When it is forgotten, if it is settled."""

    @property
    def is_answered(self) -> bool:
        """No turn has begun since the answer that says where it stands."""
        return self.answered == self.at

    def is_over(self, now: float) -> bool:
        return self.until is not None and self.until < now


class ActIndex(ClaimIndex):
    def __init__(self, snapshot: Snapshot | None = None) -> None:
        super().__init__()
        self._db.execute(_ACTS)
        if snapshot:
            self.next_offset, self.time = snapshot["next"], snapshot["time"]
            self._put("acts", [(act_of(row[0]), *row) for row in snapshot["tables"]["acts"]])
            for table in _OWNERS:
                self._put(table, snapshot["tables"][table])

    def act(self, name: str) -> Act | None:
        found = self._db.execute("SELECT * FROM acts WHERE name = ?", (name,)).fetchone()
        return Act(*found[1:]) if found else None

    def add(self, failure: str, record: ClaimsRecord, offset: int) -> None:
        super().add(failure, record, offset)
        act = self.act(name := act_of(failure))
        if record["type"] == "claim" and (turn := record.get("turn")):
            if act is None or act.at == turn["after"] or act.is_over(turn["time"]):
                answered = act.answered if act and act.id == failure else None
                self._put("acts", [(name, failure, record["token"], offset, answered, None)])
        elif record["type"] == "answer" and act and act.token == record["token"]:
            answered = offset if record["attempt"] else act.answered
            self._put("acts", [(name, failure, None, offset, answered, record.get("until"))])

    def counts(self, failure: str, claim: Claim) -> bool:
        if "turn" not in claim:
            return super().counts(failure, claim)
        return (act := self.act(act_of(failure))) is not None and act.token == claim["token"]

    def snapshot(self, topic_id: str) -> Snapshot:
        """It first drops what no longer matters: only an unsettled act needs its calls' claims."""
        run, offset, written = self._db.execute, self.next_offset, self.time
        run("DELETE FROM acts WHERE until < ?", (time.time() - CLOCK_MARGIN,))
        unsettled = "SELECT id FROM acts WHERE until IS NULL"
        tables = {"acts": run("SELECT id, token, at, answered, until FROM acts").fetchall()}
        for table, owner in _OWNERS.items():
            run(f"DELETE FROM {table} WHERE {owner} IS NULL OR {owner} NOT IN ({unsettled})")
            tables[table] = run(f"SELECT * FROM {table}").fetchall()
        return Snapshot(type="snapshot", topic=topic_id, next=offset, time=written, tables=tables)

    def _put(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self._db.executemany(
                f"REPLACE INTO {table} VALUES (?{',?' * (len(rows[0]) - 1)})", rows
            )


class ActLog(ClaimLog):
    _index: ActIndex
    _upkeep_seconds = 0

    def __init__(self, cluster: Cluster, patience: float) -> None:
        super().__init__(cluster, patience)
        self._snapshots, self._topic_id = ClaimTopic(cluster, patience, ACTS), ""
        self._saved, self._saved_at = 0, math.inf
        self._saving: Future[None] | None = None
        # So that processes do not all write the same snapshot.
        self._spacing = SNAPSHOT_RECORDS * random.uniform(1, 1.5)

    def act(self, name: str, check: Callable[[], None]) -> Act | None:
        """Once no living process has its turn. `check` may end the wait by raising."""

        def is_free() -> bool:
            check()
            act = self._index.act(name)
            return not (act and act.token and self._is_alive(act.token))

        with self._when(lambda: self.caught_up, self._patience), self._when(is_free):
            return self._index.act(name)

    def goes_on(self, act: Act, token: str, check: Callable[[], None]) -> bool:
        """Whether a new turn begins before the process that had this claim falls silent."""

        def has_moved() -> bool:
            check()
            return self._index.act(act_of(act.id)) != act

        with self._when(lambda: has_moved() or not self._is_alive(token)):
            return has_moved()

    def standing(self, act: Act) -> ClaimAnswer | None:
        """The answer that says where it stands. None if it has none, or Kafka has lost that."""
        found = None if act.answered is None else self._topic.fetch(act.answered)
        if found and found["type"] == "answer" and found.get("act") == act.id:
            return found
        return None

    def _open(self) -> None:
        self._topic_id, end = self._topic.topic_id() or "", self._topic.end()
        self._index.close()
        self._index = index = ActIndex(latest := self._latest())
        if latest is None:
            index.next_offset = max(end - _WITHOUT_SNAPSHOT, 0)
            self._snapshots.append("acts", index.snapshot(self._topic_id))
        elif latest["topic"] != self._topic_id:
            index.next_offset = 0
        self._saved, self._saved_at = index.next_offset, index.time or time.time()

    def _latest(self) -> Snapshot | None:
        if not (end := self._snapshots.end()):
            return None
        found = self._snapshots.fetch(end - 1)
        if not (found and found["type"] == "snapshot"):
            raise MendgateError(f'The last record on "{self._snapshots.name}" is no snapshot.')
        return found

    def _wanted(self, batch: list[Message]) -> Sequence[Message]:
        """Heartbeats have no key. A worker's claims for other failures are not even parsed."""
        prefix = ACT_PREFIX.encode()
        return [message for message in batch if (message.key() or prefix).startswith(prefix)]

    def _upkeep(self) -> None:
        offset, now = self._index.next_offset, time.time()
        is_old = offset > self._saved and now - self._saved_at > _SNAPSHOT_SECONDS
        if is_old or offset - self._saved > self._spacing:
            before, self._saved, self._saved_at = self._saved, offset, now
            with self._changed:
                snapshot = self._index.snapshot(self._topic_id)
            self._saving = in_thread(lambda: self._save(snapshot, before))

    def _save(self, snapshot: Snapshot, before: int) -> None:
        """Unless another process just has. Without it the next start only takes longer."""
        try:
            latest = self._latest()
            if not latest or latest["topic"] != self._topic_id or latest["next"] <= before:
                self._snapshots.append("acts", snapshot)
            else:
                self._saved = latest["next"]
        except MendgateError as error:
            logging.getLogger("mendgate").warning("A snapshot of the acts is not saved. %s", error)

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        if self._saving:
            self._saving.result()
        self._snapshots.close()
