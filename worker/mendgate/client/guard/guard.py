"""Wrap a function, and turn where its act stands into a result or an exception."""

import inspect
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import wait
from functools import cached_property, partial, wraps
from typing import Any

from cachetools import LRUCache

from mendgate.client.guard.acts import Acting
from mendgate.client.guard.calling import Calling, ToolFailed
from mendgate.client.guard.driving import Driver, Standing
from mendgate.client.guard.tool import Tool
from mendgate.client.outcomes import Ticket
from mendgate.client.sending import DeliveryError, Sender
from mendgate.client.tickets import StoredTicket
from mendgate.errors import MendgateError, StoppedError
from mendgate.gate.decide import Decided
from mendgate.gate.publication import Publisher
from mendgate.kafka.acts import ActLog
from mendgate.kafka.confirmed import ConfirmedWriter
from mendgate.kafka.erasures import Erasures
from mendgate.records.claims import act_id
from mendgate.records.result import ToolDecision
from mendgate.records.topology import ACTS, CLAIMS, written_by
from mendgate.repairers.call_task import claimed_task
from mendgate.repairers.due import Entry
from mendgate.values.exact import dumps, fingerprint
from mendgate.waiting import PerProcess, in_thread

_FAILURES_KEPT = 1000
_IDEMPOTENT_WAIT = 2
"""Seconds that an idempotent tool waits for Kafka to take its records."""


class Held(Exception):
    """The call waits for a person. The text is for the model."""

    def __init__(self, decision: ToolDecision, ticket: Ticket[Any]) -> None:
        super().__init__(
            f"{decision['failure_summary']} A person has been asked to decide. Do not call the "
            f"tool again for this: tell the user that it is under review as {ticket.id}."
        )
        self.decision, self.ticket = decision, ticket

    def __reduce__(self) -> tuple[Any, ...]:
        return Held, (self.decision, self.ticket)


class Guard:
    """Connects on first use. Any number of threads and tasks may call at once."""

    def __init__(self, sender: Sender, timeout: float) -> None:
        self.cluster = cluster = sender.cluster
        self._sender, self.policy = sender, cluster.settings.policy
        self._log = PerProcess(lambda: ActLog(cluster, timeout).__enter__())
        self._erasures = PerProcess(lambda: Erasures(cluster))
        self._writer, self._lock = ConfirmedWriter(cluster, timeout), threading.Lock()
        self._failures = LRUCache[str, tuple[float, Standing]](_FAILURES_KEPT)
        """The idempotent acts that failed last, and when each is forgotten."""
        self._unrecorded = deque[str](maxlen=_FAILURES_KEPT)
        """The ids of those that Kafka did not take, so that no person has been asked yet."""

    def wrap(self, tool: Tool) -> Callable[..., Any]:
        @wraps(tool.function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            return self._use(Calling(tool, tool.signature.bind(*args, **kwargs)))

        @wraps(tool.function)
        async def aguarded(*args: Any, **kwargs: Any) -> Any:
            calling = Calling(tool, tool.signature.bind(*args, **kwargs))
            return await calling.stop.for_task(partial(self._use, calling))

        return aguarded if inspect.iscoroutinefunction(tool.function) else guarded

    def close(self) -> None:
        self._writer.producer.close()
        if log := self._log.close():
            log.__exit__()
        if erasures := self._erasures.close():
            erasures.close()

    def _use(self, calling: Calling) -> Any:
        if (task := claimed_task.get()) and calling.is_for(task):
            return calling.in_a_repairer(task)
        try:
            found = self._unclaimed(calling) if calling.tool.idempotent else self._claimed(calling)
        except (MendgateError, StoppedError) as error:
            calling.check()
            if not calling.has_worked:
                raise self._undelivered(calling, error) from calling.error
        return calling.returned if calling.has_worked else self._answer(calling, found)

    def _claimed(self, calling: Calling) -> Standing | Entry:
        if self._log.current is None:
            self.cluster.require([CLAIMS, ACTS, *written_by("guard")])
        timeout = self.cluster.settings.lookup_timeout
        acting = Acting(
            calling, self.policy, timeout, self._publish, self.cluster, self._log(), self._erasures
        )
        return acting.settle(calling.tool.act(calling.arguments))

    def _unclaimed(self, calling: Calling) -> Standing | Entry:
        """Every use calls. Only this process counts the failures that repeat."""
        act, name = calling.tool.act(calling.arguments), fingerprint(calling.arguments)
        entry = calling.call(calling.arguments, f"mendgate-{act}")
        with self._lock:
            until, last = self._failures.pop(act + name, (0, None))
        if calling.has_worked:
            return entry
        last = last if last and until > time.time() and not self._is_erased(last) else None
        driver = Driver(calling, self.policy, 0, self._publish_if_possible)
        if last and last["ending"] == "failed":
            standing = driver.after(last["result"], entry)
        elif last and _repeats(last, entry) and last["result"]["id"] not in self._unrecorded:
            standing = last
        else:
            failure_id = act_id(act, calling.arguments, time.time())
            standing = driver.drive(dumps(calling.failure(failure_id, entry)))
        if standing["ending"] != "done":
            with self._lock:
                self._failures[act + name] = (time.time() + calling.tool.remember, standing)
        return standing

    def _is_erased(self, standing: Standing) -> bool:
        """An idempotent tool must not wait for Kafka, so this goes by what has been read."""
        erasures, failure_id = self._erasures.current, standing["result"]["id"]
        return bool(erasures and erasures.latest().of(failure_id, failure_id.encode()))

    def _answer(self, calling: Calling, found: Any) -> Any:
        if "ending" not in found:
            return calling.tool.returned(found)
        result = found["result"]
        if found["ending"] == "done":
            last = ((result["failure"] or {}).get("history") or [{}])[-1]
            return calling.tool.returned(last | {"result": result["value"]})
        if found["ending"] == "held":
            ticket = StoredTicket[Any](self._sender, result["id"], calling.tool.hints.get("return"))
            raise Held(result["decision"], ticket) from calling.error
        raise ToolFailed(result["decision"]["repair_instructions"]) from calling.error

    def _undelivered(self, calling: Calling, error: Exception) -> DeliveryError:
        what = "is not called" if calling.error is None else "failed, and that is not recorded"
        return DeliveryError(
            f'"{calling.tool.name}" {what}. {str(error) or "The client is closed."}'
        )

    def _publish(self, decided: Decided, with_outcome: bool) -> None:
        publisher = self._publisher
        records = publisher.records(decided)[1] if with_outcome else [publisher.audited(decided)]
        for record in records:
            self._writer.write(record)

    def _publish_if_possible(self, decided: Decided, with_outcome: bool) -> None:
        def publish() -> None:
            try:
                self._publish(decided, with_outcome)
            except MendgateError as error:
                self._unrecorded.append(decided.result["id"])
                logging.getLogger("mendgate").warning("A failure is not recorded. %s", error)
            else:
                self._erasures()  # What Kafka has can be erased.

        wait([in_thread(publish)], _IDEMPOTENT_WAIT)

    @cached_property
    def _publisher(self) -> Publisher:
        self.cluster.require(topics := written_by("guard"))
        return Publisher(self.cluster.limits(topics), self.policy.version)


def _repeats(held: Standing, entry: Entry) -> bool:
    """It has met the error for which a person is already asked."""
    failure = held["result"]["failure"] or {}
    last = (failure.get("history") or [failure])[-1]
    return all(last.get(name) == entry.get(name) for name in ("error_type", "status"))
