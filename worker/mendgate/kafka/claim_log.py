"""A process's view of `repair-claims`: one thread follows the topic, and the others ask it."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, Self

from confluent_kafka import Message

from mendgate.errors import MendgateError, StoppedError, UnavailableError
from mendgate.kafka.claim_index import LAYOUT, ClaimIndex, Holder
from mendgate.kafka.claim_topic import Batch, ClaimTopic, key_of, without_claims
from mendgate.kafka.cluster import BROKER_DEFAULT_LIMIT, Cluster
from mendgate.records.claims import Claim, ClaimAnswer, ClaimsRecord, Turn, read_claims_record
from mendgate.records.topology import CLAIMS
from mendgate.settings import cache_folder
from mendgate.values.exact import digest

SILENT_SECONDS = 10.0
"""A claim's process counts as gone once it has said nothing of the claim for this long."""
_LATE_SECONDS = SILENT_SECONDS
"""If a claim took so long, others may have given its process up, and a person may be deciding."""
_HEARTBEAT_SECONDS = 2
_RETRY_SECONDS = 1
_REST_SECONDS = 0.1
_FAR_BEHIND = 20_000
_RECENT_RECORDS = 200_000


class ClaimLog:
    _upkeep_seconds = 3600

    def __init__(self, cluster: Cluster, patience: float = math.inf) -> None:
        """A wait for Kafka raises UnavailableError after `patience` seconds."""
        self._cluster, self._patience = cluster, patience
        self._topic, self._index = ClaimTopic(cluster, patience), ClaimIndex()
        self.limit = BROKER_DEFAULT_LIMIT
        """The largest record that the topic takes."""
        self.whole_since = 0.0
        """No claim that was made after this time has been lost. Known once `holder` answers."""
        self._changed = threading.Condition()
        """Guards the index and all that follows."""
        self.caught_up = self._knows_cancels = self._missing = False
        self._stopping, self._closed = False, threading.Event()
        self._own: dict[str, float | None] = {}
        """This process's open claims. Once one is read back: until when it is vouched for."""
        self._heard: dict[str, float] = {}
        """When each recent claim without an answer was last heard of."""
        self._resumed_at = 0.0
        """Any claim may have been heard of at this time, in a record that is not read again."""
        self._unsent: list[tuple[str, ClaimAnswer]] = []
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
        with self._when(lambda: self.caught_up, self._patience):
            return self._index.holder(names)

    def is_cancelled(self, failure: str) -> bool:
        """It does not wait for a long topic to be read, but goes by its recent records."""
        with self._when(lambda: self.caught_up or self._knows_cancels or self._missing):
            return self._index.is_cancelled(failure)

    @contextmanager
    def claiming(
        self, failure: str, names: list[str], answer: ClaimAnswer, turn: Turn | None = None
    ) -> Iterator[bool]:
        """Whether the block may go ahead: its claim is the one that counts, and came in time.

        `answer` says at first that nothing was done. If the claim counts, it is recorded as the
        block leaves it, whatever is raised. Until then heartbeats vouch for the claim, up to
        `repairer_timeout`.
        """
        token, began = answer["token"], time.monotonic()
        claim = Claim(type="claim", token=token, names=names)
        claim |= {"turn": turn} if turn else {}
        counts = False
        with self._changed:
            self._own[token] = None
        try:
            counts = self._settle(failure, claim, answer)
            yield counts and time.monotonic() - began <= _LATE_SECONDS
        finally:
            if counts:
                self._record(failure, answer)
            with self._changed:
                del self._own[token]

    def answer(self, token: str) -> dict[str, Any] | None:
        """The attempt that a claim led to, waited for while its process shows signs of life."""
        answered = self._index.answer_offset
        with self._when(lambda: answered(token) is not None or not self._is_alive(token)):
            offset = answered(token)
        found = None if offset is None else self._topic.fetch(offset)
        if found and found["type"] == "answer" and found["token"] == token:
            return found["attempt"]
        return None

    def stop(self) -> None:
        """Whoever only waits gets StoppedError. Calls under way can still record their answers."""
        self._stopping = True

    def __enter__(self) -> Self:
        self._thread.start()
        threading.Thread(target=self._beat, name="heartbeats", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        self._closed.set()
        self._thread.join()
        self._topic.close()
        with self._changed:
            self._index.close()

    def _open(self) -> None:
        """Go on from the index on disk. Raises MendgateError."""
        if topic_id := self._topic.topic_id():
            name = f"claims-{digest([LAYOUT, topic_id])}.sqlite"
            self._index.close()
            self._index = ClaimIndex(cache_folder(self._cluster.settings) / name)
        self._upkeep()
        if (end := self._topic.end()) - self._index.next_offset > _FAR_BEHIND:
            start = max(end - _RECENT_RECORDS, 0)
            for found in self._topic.scan(start, lambda m: b'"cancel"' in (m.value() or b"")):
                if found[1]["type"] == "cancel":
                    self._index.add(*found)
            self._knows_cancels = True

    def _upkeep(self) -> None:
        """Follow the topic's retention. The heartbeat dates a topic on which nothing is claimed."""
        self._topic.append(None, {"type": "heartbeat", "tokens": []})
        offset, written = self._topic.oldest()
        kept = int(self._cluster.configs([CLAIMS])[CLAIMS].get("retention.ms", -1)) / 1000
        # A topic that was made anew shows no sign of what it lost, and a replay goes that far back.
        is_cut = offset > 0 or self._cluster.settings.replay
        with self._changed:
            self._index.forget(offset)
            self.whole_since = max(written if is_cut else 0, time.time() - kept if kept > 0 else 0)

    def _wanted(self, batch: list[Message]) -> Sequence[Message]:
        return batch

    def _is_alive(self, token: str) -> bool:
        heard = self._heard.get(token, self._resumed_at)
        return time.time() - heard < SILENT_SECONDS or self._is_vouched_for(token)

    def _is_vouched_for(self, token: str) -> bool:
        return time.monotonic() < (self._own.get(token) or 0)

    def _settle(self, failure: str, claim: Claim, unused: ClaimAnswer) -> bool:
        """A claim that is given up may have arrived, or may yet, so it is answered."""
        deadline = time.monotonic() + self._patience
        try:
            self._offer(failure, claim, deadline)
            left = deadline - time.monotonic()
            with self._when(lambda: bool(self._own[claim["token"]]), left, even_if_stopping=True):
                return self._index.counts(failure, claim)
        except BaseException:
            self._unsent.append((failure, unused))
            raise

    def _record(self, failure: str, answer: ClaimAnswer) -> None:
        """What Kafka does not take now is sent again while this process lives."""
        try:
            self._topic.append(failure, answer)
        except UnavailableError:
            self._unsent.append((failure, answer))

    def _offer(self, failure: str, claim: Claim, deadline: float) -> None:
        """A write that timed out may have arrived, so it is made again with the same token."""
        while True:
            try:
                self._topic.append(failure, claim)
                self._unwritable = None
                return
            except UnavailableError as error:
                self._unwritable = error.cause
                if time.monotonic() + _RETRY_SECONDS > deadline:
                    raise
            if self._stopping:
                raise StoppedError
            time.sleep(_RETRY_SECONDS)

    @contextmanager
    def _when(
        self,
        ready: Callable[[], bool],
        seconds: float = math.inf,
        *,
        even_if_stopping: bool = False,
    ) -> Iterator[None]:
        deadline = time.monotonic() + max(seconds, 1)
        with self._changed:
            while self._closed.is_set() or not ready():
                if self._closed.is_set() or (self._stopping and not even_if_stopping):
                    raise StoppedError
                if time.monotonic() > deadline:
                    why = self.trouble or "Kafka does not answer. Check it with: mendgate doctor"
                    raise UnavailableError(f"The claims cannot be read: {why}")
                self._changed.wait(_REST_SECONDS)
            yield

    def _follow(self) -> None:
        """If this fails, nothing is read back any more, and so no claimed call is made."""
        try:
            while not self._has_opened():
                if self._closed.wait(_RETRY_SECONDS):
                    return
            self._resumed_at, kept_up = self._index.time, time.monotonic()
            with closing(self._topic.reader(self._index.next_offset)) as reader:
                while not self._closed.is_set():
                    if batch := self._topic.batch(reader, _REST_SECONDS):
                        self._take(batch)
                    if self.caught_up and time.monotonic() - kept_up >= self._upkeep_seconds:
                        kept_up = time.monotonic()
                        with suppress(MendgateError):
                            self._upkeep()
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            self._unreadable = f"the claims cannot be indexed ({cause}). Restart the process"

    def _has_opened(self) -> bool:
        try:
            self._missing = not self._cluster.has(CLAIMS)
            if not self._missing:
                self.limit = self._cluster.limits([CLAIMS])[CLAIMS]
                self._open()
                return True
        except MendgateError as error:
            self._unreadable = str(error)
        return False

    def _take(self, batch: Batch) -> None:
        self._unreadable = batch.trouble.cause if batch.trouble else None
        with self._changed:
            for message in self._wanted(batch.messages):
                if record := read_claims_record(message.value()):
                    self._enter(record, message)
            for last in batch.messages[-1:]:
                self._index.next_offset = (last.offset() or 0) + 1
                self._index.time = last.timestamp()[1] / 1000
            self.caught_up |= batch.at_end
            self._index.store(is_behind=not self.caught_up)
            self._changed.notify_all()

    def _enter(self, record: ClaimsRecord, message: Message) -> None:
        self._index.add(key_of(message), record, message.offset() or 0)
        if record["type"] == "claim":
            self._hear([record["token"]], message)
            if record["token"] in self._own:
                longest = self._cluster.settings.repairer_timeout
                self._own[record["token"]] = time.monotonic() + longest
        elif record["type"] == "heartbeat":
            self._hear(record["tokens"], message)

    def _hear(self, tokens: list[str], message: Message) -> None:
        """Another process's clock is trusted only for what was written before this one started."""
        now = time.time()
        moment = now if self.caught_up else min(message.timestamp()[1] / 1000, now)
        if now - moment < SILENT_SECONDS:
            self._heard |= dict.fromkeys(tokens, moment)

    def _beat(self) -> None:
        while not self._closed.wait(_HEARTBEAT_SECONDS):
            with self._changed:
                recent = time.time() - SILENT_SECONDS
                self._heard = {token: at for token, at in self._heard.items() if at > recent}
                tokens = [*filter(self._is_vouched_for, self._own)]
            with suppress(MendgateError):
                if tokens:
                    self._topic.append(None, {"type": "heartbeat", "tokens": tokens})
                for _ in range(len(self._unsent)):
                    self._record(*self._unsent.pop(0))
