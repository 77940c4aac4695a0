"""What a guarded call raises, and how a person's decision on it is found."""

import asyncio
from dataclasses import replace
from datetime import datetime
from typing import Any

from mendgate.client.arguments import require_seconds
from mendgate.client.cancelling import cancel
from mendgate.client.outcomes import Outcome, T, Ticket
from mendgate.client.scan import Outcomes
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.offsets import offsets_since
from mendgate.kafka.reading import Tail
from mendgate.records import headers
from mendgate.records.claims import began
from mendgate.records.result import ToolDecision
from mendgate.records.topology import STATE
from mendgate.settings import load_settings
from mendgate.values.exact import Json, loads

_CALL_AGAIN = "Unless a worker has the tool, the next guarded call makes it."


class ToolFailed(Exception):
    """The call had no effect, or a person has rejected or erased it. The text is for the model."""


class Held(Exception):
    """The call waits for a person. The text is for the model."""

    def __init__(self, decision: ToolDecision, ticket: "Ticket[Any]") -> None:
        super().__init__(
            f"{decision['failure_summary']} A person has been asked to decide. Do not call the "
            f"tool again for this: tell the user that it is under review as {ticket.id}."
        )
        self.decision, self.ticket = decision, ticket

    def __reduce__(self) -> tuple[Any, ...]:
        return Held, (self.decision, self.ticket)


def records_of(cluster: Cluster, topic: str, failure_id: str, since: float) -> list[Json]:
    with Tail(cluster, [topic], offsets_since(cluster, [topic], since)) as tail:
        own = (r for r in tail.to_end() if headers.last(r.headers, headers.ID) == failure_id)
        return [loads(record.value or b"") for record in own]


class StoredTicket(Ticket[T]):
    """Its id is all that it needs, so `str(ticket)` can be stored and given to `Client.ticket`."""

    def __init__(
        self,
        cluster: Cluster,
        failure_id: str,
        returns: object = None,
        key: bytes | None = None,
        since: float | None = None,
    ) -> None:
        self.id, self._cluster, self._known = failure_id, cluster, (returns, key, since)
        since = since or began(failure_id)
        self._outcomes = Outcomes[T](cluster, returns, failure_id, key, since, 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return under_own_settings, (self.id, *self._known)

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
        return cancel(self._cluster, self.id, began(self.id))

    def _now(self) -> Outcome[T] | None:
        """A retry that a person has asked for has no outcome until someone makes the call."""
        if found := next(iter(self._outcomes), None):
            return found
        for action in records_of(self._cluster, STATE, self.id, began(self.id) or 0)[-1:]:
            detail = f"{action['by']} has asked for another call. {_CALL_AGAIN}"
            time, reason = datetime.fromisoformat(action["time"]), action["reason_code"]
            return Outcome(
                id=self.id, status="needs-repair", reason=reason, detail=detail, time=time
            )
        return None

    def _within(self, timeout: float | None) -> Outcomes[T]:
        require_seconds("timeout", timeout)
        return replace(self._outcomes, _wait=timeout)

    def _late(self, timeout: float | None) -> TimeoutError:
        where = f"Has a person asked for a retry? {_CALL_AGAIN} See: mendgate trace {self.id}"
        return TimeoutError(f'Failure "{self.id}" has not ended after {timeout:g} s. {where}')


def under_own_settings(*known: Any) -> StoredTicket[Any]:
    """A pickle holds no credentials, so its reader connects by its own settings."""
    return StoredTicket(Cluster(load_settings()), *known)
