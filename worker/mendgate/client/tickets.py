"""Wait for one failure's outcome, or cancel it."""

import asyncio
import logging
import pickle
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Self

from mendgate.client.arguments import require_seconds
from mendgate.client.outcomes import Outcome, T, Ticket, typed
from mendgate.client.refused import sent_back
from mendgate.client.scan import Outcomes, records_of
from mendgate.client.sending import Sender
from mendgate.client.watching import CLOCK_SKEW, Watcher
from mendgate.errors import MendgateError
from mendgate.kafka.cancelling import cancel_calls
from mendgate.kafka.cluster import Cluster
from mendgate.records import headers
from mendgate.records.claims import began
from mendgate.records.envelope import Outgoing
from mendgate.records.names import Kind
from mendgate.records.topology import STATE
from mendgate.schema import Schema
from mendgate.settings import load_settings

_CALL_AGAIN = "Unless a worker has the tool, the next guarded call makes it."


class StoredTicket(Ticket[T]):
    """Its id is all that it needs, so `str(ticket)` can be stored and given to `Client.ticket`."""

    def __init__(
        self,
        sender: Sender,
        failure_id: str,
        schema: object = None,
        key: bytes | None = None,
        since: float | None = None,
    ) -> None:
        self.id, self._sender, self._schema = failure_id, sender, schema
        self._key, self._since = key, since or began(failure_id)

    def __reduce__(self) -> tuple[Any, ...]:
        # The rest of a compiled schema is native.
        schema = self._schema.model if isinstance(self._schema, Schema) else self._schema
        try:
            pickle.dumps(schema)
        except Exception:  # No other process has a type that was defined in a function.
            schema = None
        return _under_own_settings, (self.id, schema, self._key, self._since)

    def __deepcopy__(self, _: object) -> Self:
        return self  # By way of a pickle, it would leave its client's cluster.

    def outcome(self, timeout: float | None = 60, *, final: bool = False) -> Outcome[T]:
        if not final and (now := self._now()):
            return now
        for outcome in self._within(timeout):
            if outcome.final or not final:
                return outcome
        raise self._late(timeout)

    async def aoutcome(self, timeout: float | None = 60, *, final: bool = False) -> Outcome[T]:
        if not final and (now := await asyncio.to_thread(self._now)):
            return now
        async for outcome in self._within(timeout):
            if outcome.final or not final:
                return outcome
        raise self._late(timeout)

    def cancel(self) -> bool:
        refused = cancel_calls(self._sender.cluster, self.id)
        # An idempotent call leaves no claim, and nor does a lookup.
        outcomes = [*Outcomes[Any](self._sender, None, self.id, None, self._since, 0)]
        if not all(outcome.final for outcome in outcomes):
            from mendgate.operations.closing import close_cancelled  # Few applications need it.

            try:
                close_cancelled(self._sender.cluster, self.id)
            except MendgateError as error:
                message = 'Failure "%s" is cancelled, but stays open for an operator to close. %s'
                logging.getLogger("mendgate").warning(message, self.id, error)
        return refused and all(one.status not in ("repaired", "fallback") for one in outcomes)

    def _now(self) -> Outcome[T] | None:
        """A retry that a person has asked for has no outcome until someone makes the call."""
        if found := next(iter(self._within(0)), None):
            return found
        for action in records_of(self._sender.cluster, STATE, self.id, began(self.id) or 0)[-1:]:
            detail = f"{action['by']} has asked for another call. {_CALL_AGAIN}"
            time, reason = datetime.fromisoformat(action["time"]), action["reason_code"]
            return Outcome(
                id=self.id, status="needs-repair", reason=reason, detail=detail, time=time
            )
        return None

    def _within(self, timeout: float | None) -> Outcomes[T]:
        require_seconds("timeout", timeout)
        return Outcomes(self._sender, self._schema, self.id, self._key, self._since, timeout)

    def _late(self, timeout: float | None, why: str = "") -> TimeoutError:
        why = why or f"Has a person asked for a retry? {_CALL_AGAIN} See: mendgate trace {self.id}"
        return TimeoutError(f'Failure "{self.id}" has not ended after {timeout:g} s. {why}')


def _under_own_settings(*known: Any) -> StoredTicket[Any]:
    """A pickle holds no credentials, so its reader connects by its own settings."""
    return StoredTicket(Sender(Cluster(load_settings())), *known)


class WatchedTicket(StoredTicket[T]):
    """Of this client's own report, whose outcome the watcher finds without a scan."""

    def __init__(self, sender: Sender, watcher: Watcher, report: Outgoing, schema: object) -> None:
        self._watcher, self._story = watcher, watcher.expect(report)
        self._headers, self._sending_back = report.headers, threading.Lock()
        since = self._story.began - CLOCK_SKEW
        super().__init__(sender, self._story.id, schema, report.key or None, since)

    def outcome(self, timeout: float | None = 60, *, final: bool = False) -> Outcome[T]:
        require_seconds("timeout", timeout)
        start = time.monotonic()
        while True:
            with self._waiting(timeout, final) as future:
                outcome = self._typed(future.result(_left(timeout, start)))
            if outcome and (outcome.final or not final):
                return outcome

    async def aoutcome(self, timeout: float | None = 60, *, final: bool = False) -> Outcome[T]:
        require_seconds("timeout", timeout)
        start = time.monotonic()
        while True:
            with self._waiting(timeout, final) as future:
                read = await asyncio.wait_for(asyncio.wrap_future(future), _left(timeout, start))
            outcome: Outcome[T] | None = typed(read, self._schema)
            if outcome and outcome.status == "invalid":
                outcome = await asyncio.to_thread(self._typed, read)
            if outcome and (outcome.final or not final):
                return outcome

    def _typed(self, read: Outcome[Any]) -> Outcome[T] | None:
        """A value that the validators refuse is sent back. None if another has done so."""
        if (outcome := typed(read, self._schema)).status != "invalid":
            return outcome
        story = self._story
        with self._sending_back:
            if story.end is not read:
                return None
            if story.ledger.was_held_since(read):
                story.ends.pop(0)
                return None
            outcome = sent_back(outcome, self._schema, self._headers, self._sender)
            if not outcome.final:
                story.sent_back = outcome
                story.ends.pop(0)
        return outcome

    def cancel(self) -> bool:
        if headers.last(self._headers, headers.KIND) != Kind.TOOL_CALL:
            raise MendgateError(f'Failure "{self.id}" is an output, so it has no call to cancel.')
        return super().cancel()

    @contextmanager
    def _waiting(self, timeout: float | None, final: bool) -> Iterator[Future[Outcome[Any]]]:
        story = self._story
        try:
            with self._watcher.waiting(story, final) as future:
                yield future
        except TimeoutError:
            why = (
                "Check that a worker runs, and that it has a repairer or the budget is 0. "
                f"To see where it is: mendgate trace {self.id}"
            )
            if held := story.outcome(final=False):
                why = f"It is {held.status}, and waits for a person."
            raise self._late(timeout, why) from None


def _left(timeout: float | None, start: float) -> float | None:
    return None if timeout is None else max(start + timeout - time.monotonic(), 0)
