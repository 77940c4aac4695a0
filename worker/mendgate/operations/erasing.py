"""Erase the failures with some keys or ids: find them, say so on `repair-state`, and remove them.

Each step can be repeated, so a run that was killed is finished by the next. Claims and the locks of
resolutions stay as they are, so no call can be made again.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from mendgate.gate.copies import copy_names
from mendgate.gate.identity import id_on
from mendgate.kafka.reading import Partition, Tail
from mendgate.kafka.topics import require_foreign
from mendgate.operations.actions.request import require_name
from mendgate.operations.actions.state_lock import STATE_PARTITION
from mendgate.operations.held import QUEUES, known, read_held
from mendgate.operations.purge import remove
from mendgate.operations.queues import Queues
from mendgate.records import headers
from mendgate.records.claims import read_claims_record
from mendgate.records.envelope import Incoming, Outgoing, Position
from mendgate.records.erasure import (
    ERASED_ID,
    KEY_PREFIX,
    Erasure,
    content_digest,
    erasure_names,
    failure_in,
    id_mark,
    key_digest,
    owner_of,
)
from mendgate.records.failure import ToolFailure
from mendgate.records.resolution import state_key
from mendgate.records.result import VERSION
from mendgate.records.topology import ACTS, AUDIT, CLAIMS, STATE
from mendgate.values.exact import digest, dumps, loads
from mendgate.values.times import iso_time

_NAMES_IN_A_RECORD = 10_000
_BUCKETS = 1_000_000
_FOR_EVER = 1000 * 365 * 86_400_000


@dataclass
class Found:
    """Their records on one topic."""

    records: int = 0
    last: float = 0

    def dates(self, config: Mapping[str, str], now: float) -> tuple[float, float] | None:
        """When the last one expires, and when its segment has. None if the topic sets no bound.

        On a compacted topic it is replaced now.
        """
        compacted = config.get("cleanup.policy") == "compact"
        kept = int(config.get("max.compaction.lag.ms" if compacted else "retention.ms", -1))
        segment = int(config.get("segment.ms", 0))
        if kept < 0 or kept + segment > _FOR_EVER:
            return None
        expires = (now if compacted else self.last) + kept / 1000
        return expires, expires + segment / 1000


class Erasing:
    def __init__(self, queues: Queues, keys: Collection[bytes], ids: Collection[str]) -> None:
        """Reads every topic, to learn which failures are meant and where they are."""
        self._queues, self._cluster = queues, queues.cluster
        self._policy = queues.settings.policy
        require_foreign(self._cluster, self._policy.bare)
        self._topics = [t for t in (*self._cluster.names, *self._policy.bare) if t != ACTS]
        self.failures: set[str] = set()
        """The ids that some record has."""
        self.unmatched: set[bytes | str] = {*keys, *ids}
        """The keys and ids that no record has, and which may be mistyped."""
        self.spared: set[str] = set()
        """Their ids that a record with no key has too, which may be somebody else's."""
        self._audited = {*filter(None, map(key_digest, keys))}
        self._names = defaultdict[str, set[str]](set)
        """What the erasure is to name, for each id."""
        self._receipts: set[str] = set()
        """Of their resolutions, which have no key, and outlast the records that had."""
        self._found, self._reached = defaultdict[str, Found](Found), dict[Partition, int]()
        self._ends: dict[Partition, int] = {}
        """The offset after the last of them, in each partition of a queue."""
        ids = {*ids, *self._acts_with(keys)}
        for failure_id in ids:
            self._names[failure_id] = {erasure_names(failure_id, None)[0], id_mark(failure_id)}
        keyed, keyless = set(self._topics) - {CLAIMS, STATE}, set[int]()
        for topic, failure_id, record in self._read(keyed, self._reached):
            if record.key in keys or failure_id in ids:
                self.unmatched.discard(record.key or b"")
                self._include(topic, failure_id, record)
            elif not record.key:  # Millions may be, so only a bounded trace of them is kept.
                keyless.add(hash(failure_id) % _BUCKETS)
        if shared := {one for one in self._names.keys() - ids if hash(one) % _BUCKETS in keyless}:
            self._include_keyless(shared, keyed)
        self._read_on([CLAIMS, STATE])
        queues.catch_up()
        self.earlier = {one for one, names in self._names.items() if not self._new(names)}
        """The ids of which nothing is left to name."""

    @property
    def found(self) -> dict[str, Found]:
        """By each topic's default name. A topic that holds nothing of theirs is left out."""
        return {topic: self._found[topic] for topic in self._topics if topic in self._found}

    def erase(self, by: str) -> None:
        require_name(by)
        self._queues.write_once(lambda: self._unwritten(by))
        self._read_on(self._topics)
        # A worker may have held another of them just before it learned of the erasure.
        while self._ends:
            remove(self._queues, self._ends, lambda _: False)
            self._ends.clear()
            self._read_on(QUEUES)

    def _unwritten(self, by: str) -> list[Outgoing]:
        """The resolutions come first, so that an index has lost their notes when it is swept."""
        index, records = self._queues.index, []
        for failure_id in self._names:
            for done in index.resolutions_of(failure_id, ""):
                row = index.at(Position(done["topic"], done["partition"], done["offset"]))
                owner = row.owner if row else None
                if done["receipt"] in self._receipts or self._covers(failure_id, owner):
                    bare = dumps(done | {"id": ERASED_ID, "note": None})
                    records.append(Outgoing(STATE, bare, (), state_key(done), STATE_PARTITION))
        new = self._new(self._audited.union(*self._names.values()))
        for start in range(0, len(new), _NAMES_IN_A_RECORD):
            names, now = new[start : start + _NAMES_IN_A_RECORD], iso_time(time.time())
            own = KEY_PREFIX.decode() + digest(names, 32)
            value = dumps(
                Erasure(version=VERSION, id=own, time=now, rule="erase", by=by, erased=names)
            )
            records += [
                Outgoing(STATE, value, (), own.encode(), STATE_PARTITION),
                Outgoing(AUDIT, value),
            ]
        return records

    def _new(self, names: set[str]) -> list[str]:
        return sorted(name for name in names if not self._queues.index.erased_at([name]))

    def _covers(self, failure_id: str, owner: str | None) -> bool:
        return not self._names[failure_id].isdisjoint(erasure_names(failure_id, owner))

    def _include(self, topic: str, failure_id: str, record: Incoming) -> None:
        names = self._names[failure_id]
        names.add(id_mark(failure_id))
        for key in {record.key, None}:  # A careless repairer drops the key.
            names.add(erasure_names(failure_id, owner_of(key, record.value))[1])
        # The index will forget how a call ended, so a copy under another key must not go on.
        if isinstance(failure := known(failure_in(record.value), self._policy)[0], ToolFailure):
            names.update(copy_names(failure_id, failure))
        with suppress(ValueError, LookupError, TypeError):
            self._receipts.add(loads(record.value or b"")["resolution"]["receipt"])
        self._count(topic, failure_id, record)

    def _include_keyless(self, ids: set[str], topics: set[str]) -> None:
        """Such a record is theirs by its content or, if it has none, by that of all the others."""
        keyless = defaultdict[str, list[tuple[str, Incoming]]](list)
        for topic, failure_id, record in self._read(topics, {}):
            if failure_id in ids and not record.key:
                keyless[failure_id].append((topic, record))
        for failure_id, records in keyless.items():
            contents = {content_digest(record.value) for _, record in records} - {None}
            theirs = {content for content in contents if self._covers(failure_id, content)}
            if contents and theirs == contents:
                theirs.add(None)
            else:
                self.spared.add(failure_id)
            for topic, record in records:
                if content_digest(record.value) in theirs:
                    self._include(topic, failure_id, record)

    def _read_on(self, topics: Iterable[str]) -> None:
        """Count their records among those that have not been read yet."""
        for topic, failure_id, record in self._read(topics, self._reached):
            if failure_id in self._names and (
                topic in (CLAIMS, STATE)
                or self._covers(failure_id, owner_of(record.key, record.value))
            ):
                self._count(topic, failure_id, record)

    def _count(self, topic: str, failure_id: str, record: Incoming) -> None:
        self.failures.add(failure_id)
        self.unmatched.discard(failure_id)
        at, own = record.place, self._found[topic]
        own.records, own.last = own.records + 1, max(own.last, record.timestamp)
        if topic in QUEUES:
            partition = at.topic, at.partition
            self._ends[partition] = max(self._ends.get(partition, 0), at.offset + 1)

    def _acts_with(self, keys: Collection[bytes]) -> Iterator[str]:
        """The ids of the guarded acts that have one of these as a key argument."""
        wanted = {key_digest(key): key for key in keys if b"=" in key}
        for _, failure_id, record in self._read([CLAIMS], {}) if wanted else ():
            claim = read_claims_record(record.value)
            if claim and claim["type"] == "claim" and "turn" in claim:
                for key in wanted.keys() & claim["turn"].get("keys", []):
                    self.unmatched.discard(wanted[key])
                    yield failure_id

    def _read(
        self, topics: Iterable[str], reached: dict[Partition, int]
    ) -> Iterator[tuple[str, str, Incoming]]:
        """Each record after `reached`, with its topic and its failure's id. Aborted ones too."""
        default = self._cluster.settings.topics.default
        with Tail(self._cluster, topics, reached, aborted_too=True) as tail:
            for record in tail.to_end():
                at = record.place
                topic = default.get(at.topic, at.topic)
                if topic == CLAIMS:
                    failure_id = (record.key or b"").decode(errors="replace")
                elif topic in QUEUES and not headers.last(record.headers, headers.ID):
                    first = headers.before_moving(record).place
                    place = Position(topic, first.partition, first.offset)
                    failure_id = read_held(place, record, self._policy).result["id"]
                else:
                    failure_id = id_on(topic, record, self._policy)
                yield topic, failure_id, record
            reached |= tail.positions
