"""The role that reads `repair-retry`, makes an attempt at each due repair, and sends it back."""

import time
from collections.abc import Callable
from functools import partial

import structlog

from mendgate.errors import StoppedError, UnavailableError
from mendgate.gate.decide import describe_bug
from mendgate.llm.client import LlmClient
from mendgate.records import headers, topology
from mendgate.records.claims import began
from mendgate.records.envelope import Incoming
from mendgate.records.names import Kind, Reason
from mendgate.repairers.arguments import ArgumentRepairer
from mendgate.repairers.claimed import Claims
from mendgate.repairers.due import (
    DueRepair,
    Entry,
    WorkerRepairer,
    make_attempt,
    read_due,
    returned,
)
from mendgate.repairers.llm import LlmRepairer
from mendgate.settings import Settings
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles.base import Finished
from mendgate.worker.roles.pooled import ONLY_PEER, PooledRole
from mendgate.worker.tracing import Tracer

NAMES = {Kind.OUTPUT: "output-repairer", Kind.TOOL_CALL: "tool-repairer"}


class RepairerRole(PooledRole):
    """Each kind has its own role and group, and passes over the other kind's records."""

    def __init__(
        self,
        kind: Kind,
        repairer: WorkerRepairer,
        settings: Settings,
        limits: dict[str, int],
        metrics: Metrics,
        tracer: Tracer,
        claims: Claims | None = None,
        corrector: ArgumentRepairer | None = None,
        model: LlmClient | None = None,
    ) -> None:
        self.name = NAMES[kind]
        super().__init__(settings.concurrency, limits, metrics)
        self._kind, self._repairer, self._claims = kind, repairer, claims
        self._corrector = corrector
        self.model = model if isinstance(repairer, LlmRepairer) else None
        pieces = max(terms.max_pieces or settings.max_pieces for terms in settings.policy.all_terms)
        two_readings = 2 * pieces * (settings.model_timeout + settings.decision_timeout)
        self.longest_job = max(two_readings, settings.repairer_timeout if settings.repairer else 0)
        self._metrics, self._tracer = metrics, tracer
        self._has_guarded_tools = settings.repairer_guarded

    def passes_over(self, record: Incoming) -> bool:
        return not self._takes(record, read_due(record.value))

    def call_for(self, record: Incoming) -> tuple[str, Callable[[], Finished]] | None:
        if not self._takes(record, due := read_due(record.value)):
            return None
        peer = self._repairer.peer_for(due) if due else "no peer"
        if due and self._corrector and self._corrector.pins_if_asked(due):
            peer = f"the model for {peer}"  # Its outage must not hold up the tool's other calls.
        return peer or ONLY_PEER, partial(self._traced, record, due)

    @property
    def paused(self) -> str | None:
        unclaimable = self._claims.log.trouble if self._claims else None
        return unclaimable or super().paused

    def stop(self) -> None:
        super().stop()
        if self._corrector:
            self._corrector.chat.stop()
        if self._claims:
            self._claims.log.stop()

    def _takes(self, record: Incoming, due: DueRepair | None) -> bool:
        is_the_guards = due and not self._has_guarded_tools and began(due.result["id"])
        return _kind_of(record, due) == self._kind and not is_the_guards

    def _traced(self, record: Incoming, due: DueRepair | None) -> Finished:
        with self._tracer.hop("attempt", record) as (record, span):
            if due:
                span |= {
                    "mendgate.id": due.result["id"],
                    "mendgate.attempts": due.result["attempts"],
                }
            return self._repair(record, due)

    def _repair(self, record: Incoming, due: DueRepair | None) -> Finished:
        started = time.monotonic()
        try:
            entry = self._attempt(record, due) if due and due.is_cleared else {}
        except (StoppedError, UnavailableError):
            raise
        except Exception as error:
            cause = describe_bug(error)
            structlog.get_logger().error("internal error", at=str(record.position), cause=cause)
            entry = {"error_type": Reason.INTERNAL_ERROR, "error_message": cause}
        self._metrics.repair_seconds.labels(self.name).observe(time.monotonic() - started)
        back = returned(record, due, entry, self._limits[topology.REPAIR])
        answered = "result" in entry or "model_response" in entry
        counter = self._metrics.repairs.labels(self.name, "answered" if answered else "failed")
        return Finished([back], counter.inc, answered=answered)

    def _attempt(self, record: Incoming, due: DueRepair) -> Entry:
        """The model is asked before any claim, so a crash meanwhile leaves nothing unknown."""
        claimed = partial(self._claimed, record)
        if self._corrector and self._claims and not self._claims.log.is_cancelled(due.result["id"]):
            return self._corrector.attempt(due, claimed)
        return claimed(due)

    def _claimed(self, record: Incoming, due: DueRepair) -> Entry:
        def call() -> Entry:
            return make_attempt(self._repairer, due, time.time())

        asked = headers.as_first_read(record).timestamp
        return self._claims.attempt(due, call, asked) if self._claims else call()


def _kind_of(record: Incoming, due: DueRepair | None) -> Kind:
    is_call = headers.last(record.headers, headers.KIND) == Kind.TOOL_CALL
    return (due.failure.kind if due else Kind.TOOL_CALL if is_call else None) or Kind.OUTPUT
