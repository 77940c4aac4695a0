"""The role that reads `repair-retry`, makes an attempt at each due repair, and sends it back."""

import threading
import time
from collections.abc import Callable
from functools import partial

import structlog
from cachetools import TTLCache, cached

from mendgate.errors import StoppedError, UnavailableError
from mendgate.gate.decide import describe_bug
from mendgate.llm.client import LlmClient
from mendgate.records import headers, topology
from mendgate.records.claims import began
from mendgate.records.envelope import Incoming
from mendgate.records.names import Kind, Reason
from mendgate.repairers.arguments import ArgumentRepairer
from mendgate.repairers.claimed import Claims
from mendgate.repairers.due import DueRepair, Entry, Repairer, make_attempt, read_due, returned
from mendgate.repairers.function import FunctionRepairer
from mendgate.repairers.llm import LlmRepairer
from mendgate.values.exact import fingerprint
from mendgate.worker.roles.base import Finished
from mendgate.worker.roles.pooled import ONLY_PEER, PooledRole, Shared

NAMES = {Kind.OUTPUT: "output-repairer", Kind.TOOL_CALL: "tool-repairer"}
_SHARED_CHARS, _SHARED_SECONDS = 4 << 20, 600


class RepairerRole(PooledRole):
    """Each kind has its own role and group, and passes over the other kind's records."""

    def __init__(
        self,
        shared: Shared,
        kind: Kind,
        repairer: LlmRepairer | FunctionRepairer,
        claims: Claims | None = None,
        model: LlmClient | None = None,
    ) -> None:
        self.name, settings = NAMES[kind], shared.decider.settings
        super().__init__(shared)
        self._kind, self._repairer, self._claims = kind, repairer, claims
        self._make = _once_for_copies(repairer) if kind == Kind.OUTPUT else partial(_now, repairer)
        self._corrector = ArgumentRepairer(shared.decider, model) if model and claims else None
        self.model = model if isinstance(repairer, LlmRepairer) else None
        pieces = max(terms.max_pieces or settings.max_pieces for terms in settings.policy.all_terms)
        two_readings = 2 * pieces * (settings.model_timeout + settings.decision_timeout)
        self.longest_job = max(two_readings, settings.repairer_timeout if settings.repairer else 0)

    def passes_over(self, record: Incoming) -> bool:
        return not self._takes(record, read_due(record.value))

    def call_for(self, record: Incoming) -> tuple[str, Callable[[], Finished]] | None:
        if not self._takes(record, due := read_due(record.value)):
            return None
        peer = self._repairer.peer_for(due) if due else "no peer"
        if due and self._corrector and self._corrector.pins_if_asked(due):
            peer = f"the model for {peer}"  # Its outage must not hold up the tool's other calls.
        return peer or ONLY_PEER, partial(self._repair, record, due)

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
        if due is None:
            return kind_of(record) == self._kind
        is_the_guards = not self.settings.repairer_guarded and began(due.result["id"])
        return (due.failure.kind or Kind.OUTPUT) == self._kind and not is_the_guards

    def _repair(self, record: Incoming, due: DueRepair | None) -> Finished:
        _, limits, metrics, tracer = self.shared
        started = time.monotonic()
        with tracer.hop("attempt", record) as (record, span):
            if due:
                span["mendgate.id"] = due.result["id"]
                span["mendgate.attempts"] = due.result["attempts"]
            entry = self._attempt(record, due) if due and due.is_cleared else {}
        metrics.repair_seconds.labels(self.name).observe(time.monotonic() - started)
        back = returned(record, due, entry, limits[topology.REPAIR])
        answered = "result" in entry or "model_response" in entry
        counter = metrics.repairs.labels(self.name, "answered" if answered else "failed")
        return Finished([back], counter.inc, answered=answered)

    def _attempt(self, record: Incoming, due: DueRepair) -> Entry:
        """The model is asked before any claim, so a crash meanwhile leaves nothing unknown."""
        claims, asked = self._claims, headers.as_first_read(record).timestamp

        def claimed(due: DueRepair) -> Entry:
            call = partial(self._make, due)
            return claims.attempt(due, call, asked) if claims else call()

        try:
            if self._corrector and claims and not claims.log.is_cancelled(due.result["id"]):
                return self._corrector.attempt(due, claimed)
            return claimed(due)
        except (StoppedError, UnavailableError):
            raise
        except Exception as error:
            cause = describe_bug(error)
            structlog.get_logger().error("internal error", at=str(record.position), cause=cause)
            return {"error_type": Reason.INTERNAL_ERROR, "error_message": cause}


def _now(repairer: Repairer, due: DueRepair) -> Entry:
    return make_attempt(repairer, due, time.time())


def _once_for_copies(repairer: Repairer) -> Callable[[DueRepair], Entry]:
    """Copies with one key meet in one worker. Given the same answers, they end alike."""

    def name(due: DueRepair) -> str:
        return fingerprint([due.result["id"], due.document, due.result["decision"]])

    answers = TTLCache[str, Entry](_SHARED_CHARS, _SHARED_SECONDS, getsizeof=lambda e: len(str(e)))
    return cached(answers, name, condition=threading.Condition())(partial(_now, repairer))


def kind_of(record: Incoming) -> Kind:
    is_call = headers.last(record.headers, headers.KIND) == Kind.TOOL_CALL
    return Kind.TOOL_CALL if is_call else Kind.OUTPUT
