"""A worker's view of `repair-claims`: one thread follows the topic, and the others ask it."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, Self

from confluent_kafka import KafkaException, Message

from mendgate.errors import MendgateError, StoppedError, UnavailableError
from mendgate.kafka.claim_index import ClaimIndex, Holder
from mendgate.kafka.claim_topic import ClaimTopic, without_claims
from mendgate.kafka.cluster import BROKER_DEFAULT_LIMIT, Cluster
from mendgate.kafka.reading import next_message
from mendgate.records.claims import Claim, ClaimAnswer
from mendgate.records.topology import CLAIMS

SILENT_SECONDS = 10.0
"""A claim's worker counts as gone once it has said nothing of the claim for this long."""
_HEARTBEAT_SECONDS = 2
_FORGET_SECONDS = 3600
_REST_SECONDS = 0.1


class ClaimLog:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._topic, self._index = cluster, ClaimTopic(cluster), ClaimIndex()
        self.limit = BROKER_DEFAULT_LIMIT
        """The largest record that the topic takes."""
        self.whole_since = math.inf
        """No claim that was made after this time has been lost. Known once `holder` answers."""
        self._changed = threading.Condition()
        """Guards the index and all that follows."""
        self._caught_up = self._missing = self._stopping = self._closed = False
        self._own: dict[str, bool] = {}
        """This process's open claims, and whether each has been read back."""
        self._heard: dict[str, float] = {}
        """When each recent claim without an answer was last heard of."""
        self._unreadable: str | None = None
        self._unwritable: str | None = None
        self._thread = threading.Thread(target=self._follow, name="claims", daemon=True)

    @property
    def trouble(self) -> str | None:
        if self._missing:
            return without_claims(self._cluster)
        return self._unreadable or self._unwritable

    def holder(self, names: list[str]) -> Holder | None:
        """As far as has been read, which is at least all that was there at the start."""
        with self._when(lambda: self._caught_up):
            return self._index.holder(names)

    def is_cancelled(self, failure: bytes) -> bool:
        with self._when(lambda: self._caught_up or self._missing):
            return self._index.is_cancelled(failure)

    @contextmanager
    def claiming(self, failure: bytes, claim: Claim) -> Iterator[Holder | None]:
        """The claim that counts, once this one is read back. None if a cancel came first.

        Heartbeats vouch for the claim while the block lasts. It waits out an outage with the same
        token, since a write that timed out may have arrived.
        """
        token = claim["token"]
        with self._changed:
            self._own[token] = False
        try:
            while not self._offer(failure, claim):
                if self._stopping:
                    raise StoppedError
                time.sleep(10 * _REST_SECONDS)
            with self._when(lambda: self._own[token], even_if_stopping=True):
                holder = self._index.holder(claim["names"])
            yield holder
        finally:
            with self._changed:
                del self._own[token]

    def record(self, failure: bytes, answer: ClaimAnswer) -> None:
        """Raises UnavailableError."""
        self._topic.append(failure, answer)

    def answer(self, token: str) -> dict[str, Any] | None:
        """The attempt that a claim led to, waited for as long as its worker shows signs of life."""

        def settled() -> bool:
            alive = token in self._own or time.time() - self._heard.get(token, 0) < SILENT_SECONDS
            return not alive or self._index.answer_offset(token) is not None

        with self._when(settled):
            offset = self._index.answer_offset(token)
        found = None if offset is None else self._topic.fetch(offset)
        if found and found["type"] == "answer" and found["token"] == token:
            return found["attempt"]
        return None

    def stop(self) -> None:
        """Whoever only waits gets StoppedError. Calls under way can still record their answers."""
        self._stopping = True

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = self._closed = True
        self._thread.join()
        self._topic.close()

    def _offer(self, failure: bytes, claim: Claim) -> bool:
        try:
            self._topic.append(failure, claim)
            self._unwritable = None
        except UnavailableError as error:
            self._unwritable = error.cause
            return False
        return True

    @contextmanager
    def _when(self, ready: Callable[[], bool], *, even_if_stopping: bool = False) -> Iterator[None]:
        with self._changed:
            while not ready():
                if self._closed or (self._stopping and not even_if_stopping):
                    raise StoppedError
                self._changed.wait(_REST_SECONDS)
            yield

    def _follow(self) -> None:
        """If this fails, nothing is read back any more, and so no claimed call is made."""
        try:
            if not self._await_topic():
                return
            with closing(self._topic.reader()) as reader:
                beaten = forgotten = time.monotonic()
                while not self._closed:
                    if (message := next_message(reader, _REST_SECONDS)) is not None:
                        self._take(message)
                    if (now := time.monotonic()) - beaten > _HEARTBEAT_SECONDS:
                        beaten = now
                        self._beat()
                    if now - forgotten > _FORGET_SECONDS:
                        forgotten = now
                        with suppress(MendgateError):
                            self._forget()
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            self._unreadable = f"the claims cannot be indexed ({cause}). Restart the worker"

    def _await_topic(self) -> bool:
        while not self._closed:
            try:
                self._missing = not self._cluster.has(CLAIMS)
                if not self._missing:
                    self.limit = self._cluster.limits([CLAIMS])[CLAIMS]
                    self._forget()
                    return True
            except MendgateError as error:
                self._unreadable = str(error)
            time.sleep(10 * _REST_SECONDS)
        return False

    def _forget(self) -> None:
        """Follow the topic's retention. The heartbeat dates a topic on which nothing is claimed."""
        self._topic.append(None, {"type": "heartbeat", "tokens": []})
        offset, written = self._topic.oldest()
        kept = int(self._cluster.configs([CLAIMS])[CLAIMS].get("retention.ms", -1)) / 1000
        # A topic that was made anew shows no sign of what it lost, and a replay goes that far back.
        is_cut = offset > 0 or self._cluster.settings.replay
        with self._changed:
            self._index.forget(offset)
            self.whole_since = max(written if is_cut else 0, time.time() - kept if kept > 0 else 0)

    def _take(self, message: Message) -> None:
        try:
            record, self._unreadable = self._topic.record_in(message), None
        except UnavailableError as error:
            self._unreadable = error.cause
            return
        with self._changed:
            self._caught_up |= message.error() is not None
            if record:
                self._index.add(message.key() or b"", record, message.offset() or 0)
            if record and record["type"] == "claim" and record["token"] in self._own:
                self._own[record["token"]] = True
            if record and record["type"] == "claim":
                self._hear([record["token"]], message)
            elif record and record["type"] == "heartbeat":
                self._hear(record["tokens"], message)
            if self._caught_up:
                self._changed.notify_all()

    def _hear(self, tokens: list[str], message: Message) -> None:
        """Another worker's clock is trusted only for what was written before this one started."""
        now = time.time()
        moment = now if self._caught_up else min(message.timestamp()[1] / 1000, now)
        if now - moment < SILENT_SECONDS:
            self._heard |= dict.fromkeys(tokens, moment)

    def _beat(self) -> None:
        with self._changed:
            recent = time.time() - SILENT_SECONDS
            self._heard = {token: at for token, at in self._heard.items() if at > recent}
            tokens = [token for token, is_read in self._own.items() if is_read]
        if tokens:
            with suppress(KafkaException):
                self._topic.send(None, {"type": "heartbeat", "tokens": tokens})
