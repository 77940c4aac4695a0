"""Erase the failures with some keys or ids: find them, say so on `repair-state`, and remove them.

Each step can be repeated, so a run that was killed is finished by the next. Claims and the locks of
resolutions stay as they are, so no call can be made again.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from mendgate.gate.copies import copy_names
from mendgate.gate.identity import content_name, failure_in, id_on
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
    erasure_names,
    id_mark,
    key_digest,
)
from mendgate.records.failure import ToolFailure
from mendgate.records.resolution import state_key
from mendgate.records.result import VERSION
from mendgate.records.topology import ACTS, AUDIT, CLAIMS, STATE
from mendgate.values.exact import digest, dumps, loads
from mendgate.values.times import iso_time

_NAMES_IN_A_RECORD = 10_000
_FOR_EVER = 1000 * 365 * 86_400_000


@dataclass
class Found:
    """Their records on one topic."""

    records: int = 0
    last: float = 0
    ends: dict[Partition, int] = field(default_factory=dict)
    """The offset after the last in each partition."""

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
        """Reads every topic, to learn which failures are meant."""
        self._queues, self._cluster = queues, queues.cluster
        self._policy = queues.settings.policy
        require_foreign(self._cluster, self._policy.bare)
        self._topics = [t for t in (*self._cluster.names, *self._policy.bare) if t != ACTS]
        self.failures: set[str] = set()
        """The ids that `find` has met."""
        self.unmatched: set[bytes | str] = {*keys, *ids}
        """The keys and ids that no record has, and which may be mistyped."""
        self.spared: set[str] = set()
        """Their ids that a record with no key has too, which may be somebody else's."""
        self._audited = {*filter(None, map(key_digest, keys))}
        self._names = defaultdict[str, set[str]](set)
        """What the erasure is to name, for each id."""
        self._receipts: set[str] = set()
        """Of their resolutions, which have no key, and outlast the records that had."""
        ids = {*ids, *self._acts_with(keys)}
        for failure_id in ids:
            self._names[failure_id] = {erasure_names(failure_id, None)[0], id_mark(failure_id)}
        keyed = set(self._topics) - {CLAIMS, STATE}
        for _, failure_id, record in self._read(keyed):
            if record.key in keys or failure_id in ids:
                self.unmatched -= {record.key, failure_id}
                self._include(failure_id, record)
        if by_key := self._names.keys() - ids:
            self._include_keyless(by_key, keyed)
        queues.catch_up()
        self.earlier = {one for one, names in self._names.items() if not self._new(names)}
        """The ids of which nothing is left to name."""

    def find(self, topics: Iterable[str] | None = None) -> dict[str, Found]:
        """By each topic's default name. A topic that holds nothing of theirs is left out."""
        found = defaultdict[str, Found](Found)
        for topic, failure_id, record in self._read(topics or self._topics):
            if failure_id in self._names and (
                topic in (CLAIMS, STATE) or self._covers(failure_id, key_digest(record.key))
            ):
                self.failures.add(failure_id)
                self.unmatched.discard(failure_id)  # An act may be on the claims alone.
                at, own = record.place, found[topic]
                own.records, own.last = own.records + 1, max(own.last, record.timestamp)
                own.ends[at.topic, at.partition] = at.offset + 1
        return {topic: found[topic] for topic in self._topics if topic in found}

    def erase(self, by: str) -> dict[str, Found]:
        """What there was once the erasure was written."""
        require_name(by)
        self._queues.write_once(lambda: self._unwritten(by))
        left = found = self.find()
        # A worker may have held another of them just before it learned of the erasure.
        while ends := {p: e for q in QUEUES if q in left for p, e in left[q].ends.items()}:
            remove(self._queues, ends, lambda _: False)
            left = self.find(QUEUES)
        return found

    def _unwritten(self, by: str) -> list[Outgoing]:
        """The resolutions come first, so that an index has lost their notes when it is swept."""
        index, records = self._queues.index, []
        for failure_id in self._names:
            for done in index.resolutions_of(failure_id, ""):
                key = index.key_at(Position(done["topic"], done["partition"], done["offset"]))
                if done["receipt"] in self._receipts or self._covers(failure_id, key):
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

    def _covers(self, failure_id: str, key: str | None) -> bool:
        return not self._names[failure_id].isdisjoint(erasure_names(failure_id, key))

    def _include(self, failure_id: str, record: Incoming) -> None:
        names = self._names[failure_id]
        names |= {erasure_names(failure_id, key_digest(record.key))[1], id_mark(failure_id)}
        names.update(filter(None, [content_name(failure_id, record)]))
        # The index will forget how a call ended, so a copy under another key must not go on.
        if isinstance(failure := known(failure_in(record), self._policy)[0], ToolFailure):
            names.update(copy_names(failure_id, failure))
        with suppress(ValueError, LookupError, TypeError):
            self._receipts.add(loads(record.value or b"")["resolution"]["receipt"])

    def _include_keyless(self, ids: set[str], topics: set[str]) -> None:
        """A careless repairer drops the key. Such a record is theirs only by its content."""
        keyless = defaultdict[str, list[Incoming]](list)
        for _, failure_id, record in self._read(topics):
            if failure_id in ids and not record.key:
                keyless[failure_id].append(record)
        for failure_id, records in keyless.items():
            contents = {content_name(failure_id, record) for record in records} - {""}
            if contents and contents <= self._names[failure_id]:
                for record in records:
                    self._include(failure_id, record)
            else:
                self.spared.add(failure_id)

    def _acts_with(self, keys: Collection[bytes]) -> Iterator[str]:
        """The ids of the guarded acts that have one of these as a key argument."""
        wanted = {key_digest(key): key for key in keys if b"=" in key}
        for _, failure_id, record in self._read([CLAIMS]) if wanted else ():
            claim = read_claims_record(record.value)
            if claim and claim["type"] == "claim" and "turn" in claim:
                for key in wanted.keys() & claim["turn"].get("keys", []):
                    self.unmatched.discard(wanted[key])
                    yield failure_id

    def _read(self, topics: Iterable[str]) -> Iterator[tuple[str, str, Incoming]]:
        """Each record with its topic and its failure's id. An aborted one is a copy too."""
        default = self._cluster.settings.topics.default
        with Tail(self._cluster, topics, aborted_too=True) as tail:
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
