"""What the topics hold, as a bare `read_committed` consumer sees it. No mendgate code is used."""

import json
import time
from collections import defaultdict
from contextlib import closing
from typing import NamedTuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition

OUTCOMES = (
    "repaired",
    "partial-salvage",
    "tool-fallback",
    "human-review",
    "dead-letter",
    "repair-retry",
)
TOPICS = ("repair", *OUTCOMES, "repair-audit", "repair-state")


class Entry(NamedTuple):
    step: int
    """How long the failure's history was."""
    route: str
    place: tuple[str, int, int]
    """Where the record is. For an audit entry or a resolution: where the one it is about is."""
    content: object = None


class Ledger:
    """Each table lists entries by the failure's key, which every hop keeps."""

    def __init__(self):
        self.arrivals = defaultdict(list)
        self.outcomes = defaultdict(list)
        self.decisions = defaultdict(list)
        self.actions = defaultdict(list)
        self.resolutions = defaultdict(list)

    def add(self, topic, partition, offset, key, value):
        place, key = (topic, partition, offset), key.decode()
        try:
            body = json.loads(value)
        except ValueError:
            body = {}
        failure = body if topic == "repair" else body.get("failure") or {}
        step = len(failure.get("history", ()))
        if topic == "repair":
            self.arrivals[key].append(Entry(step, topic, place))
        elif topic == "repair-audit":
            table = self.actions if "resolution" in body else self.decisions
            table[key].append(Entry(step, body["route"], _place(body["source"])))
        elif topic == "repair-state":
            self.resolutions[body["id"]].append(Entry(step, body["topic"], _place(body)))
        else:
            content = body.get("value") if "route" in body else value
            self.outcomes[key].append(Entry(step, topic, place, content))


def _place(named):
    return named["topic"], named["partition"], named["offset"]


class Reader:
    """Follows topics from their start, outside any group."""

    def __init__(self, bootstrap, topics=TOPICS, isolation="read_committed"):
        self._client = {"bootstrap.servers": bootstrap, "log_level": 0}
        self._consumer = self._open(isolation)
        known = self._consumer.list_topics(timeout=60).topics
        self._read_to = {(t, n): 0 for t in topics for n in known[t].partitions}
        self._consumer.assign([TopicPartition(*p, OFFSET_BEGINNING) for p in self._read_to])

    def poll(self):
        """Each record that has come: its topic, partition, offset, key and value."""
        for message in self._consumer.consume(20_000, 0.05):
            topic, partition, offset = message.topic(), message.partition(), message.offset()
            if topic == "repair-retry" and "mendgate-aside" in dict(message.headers() or ()):
                # No new outcome. If it were lost or doubled, so would be its attempt on `repair`.
                continue
            if not message.error():
                yield topic, partition, offset, message.key(), message.value()
            elif message.error().code() == KafkaError._PARTITION_EOF:
                self._read_to[topic, partition] = offset

    def to_end(self, seconds=180):
        """To the end of each log, not just to an open transaction, which could hide a duplicate."""
        everything = self._open("read_uncommitted")
        ends = {
            p: everything.get_watermark_offsets(TopicPartition(*p), 30)[1] for p in self._read_to
        }
        everything.close()
        deadline = time.monotonic() + seconds
        while short := [p for p, end in ends.items() if self._read_to[p] < end]:
            assert time.monotonic() < deadline, f"a transaction is still open on {short}"
            yield from self.poll()

    def _open(self, isolation):
        own = {"group.id": "checker", "enable.auto.commit": False, "enable.partition.eof": True}
        quick = {"fetch.min.bytes": 1 << 20, "fetch.wait.max.ms": 250, "fetch.queue.backoff.ms": 10}
        return Consumer({**self._client, **own, **quick, "isolation.level": isolation})

    def close(self):
        self._consumer.close()


def read_ledger(bootstrap):
    ledger = Ledger()
    with closing(Reader(bootstrap)) as reader:
        for record in reader.to_end():
            ledger.add(*record)
    return ledger


def count_written(bootstrap, topic):
    """Aborted records too."""
    with closing(Reader(bootstrap, [topic], "read_uncommitted")) as reader:
        return sum(1 for _ in reader.to_end())
