"""The roles that decide again what the gate has handed on: to the judge, or to a tool's `lookup`.

The detour keeps slow calls off `repair`. The gate writes nothing else for such a record, so it
still has one outcome and one audit entry, which names its place on `repair`. It never touches
`repair-retry`, where a repairer could take a lookup for a call.
"""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from mendgate.errors import StoppedError, UnavailableError
from mendgate.gate.decide import Decided, describe_bug
from mendgate.gate.publication import Publisher
from mendgate.llm.client import LlmClient
from mendgate.records import headers
from mendgate.records.envelope import Incoming
from mendgate.records.names import Reason, UnusableError
from mendgate.records.reading import parse
from mendgate.repairers.due import with_entry
from mendgate.repairers.judge import Judge
from mendgate.repairers.lookup import load_lookups, look_up
from mendgate.repairers.task import peer_name
from mendgate.worker.roles.base import Finished
from mendgate.worker.roles.outcomes import publish, span_attributes, tally
from mendgate.worker.roles.pooled import ONLY_PEER, PooledRole, Shared


class _ReferredRole(PooledRole):
    @abstractmethod
    def review(self, decided: Decided) -> tuple[Decided, bool]:
        """The decision after the slow call, and whether that was answered."""

    def decide(self, record: Incoming) -> Finished:
        decider, limits, _, tracer = self.shared
        with tracer.hop("decide", headers.as_first_read(record)) as (record, span):
            decided, answered = self.review(first := decider.decide(record))
            decided.seconds = first.seconds
            span |= span_attributes(decided)
        decided, records = publish(Publisher(limits, self.settings.policy.version), decided)
        return Finished(records, tally=tally(decided), answered=answered)


class JudgeRole(_ReferredRole):
    name = "judge"

    def __init__(self, shared: Shared, model: LlmClient) -> None:
        super().__init__(shared)
        self._judge, self.model = Judge(shared.decider, model), model
        self.longest_job = self.settings.model_timeout + 2 * self.settings.decision_timeout

    def call_for(self, record: Incoming) -> tuple[str, Callable[[], Finished]]:
        return ONLY_PEER, partial(self.decide, record)

    def review(self, decided: Decided) -> tuple[Decided, bool]:
        try:
            return self._judge.weigh(decided), True
        except (StoppedError, UnavailableError):
            raise
        except Exception as error:
            return decided.unusable(Reason.INTERNAL_ERROR, describe_bug(error)), True


class LookupRole(_ReferredRole):
    name = "lookup"

    def __init__(self, shared: Shared) -> None:
        super().__init__(shared)
        self._lookups = load_lookups(self.settings.policy)
        self.longest_job = self.settings.lookup_timeout + 2 * self.settings.decision_timeout

    def call_for(self, record: Incoming) -> tuple[str, Callable[[], Finished]]:
        tool = ""
        with suppress(UnusableError):
            tool = str(parse(record.value).get("tool"))
        return peer_name("tool", tool), partial(self.decide, record)

    def review(self, decided: Decided) -> tuple[Decided, bool]:
        if not decided.wants_lookup:
            return decided, True
        try:
            function = self._lookups[decided.subject.terms.lookup or ""]
            entry = look_up(function, decided, self.settings.lookup_timeout)
        except Exception as error:
            entry = {"lookup": "cannot_tell", "error_message": describe_bug(error)}
        if value := with_entry(decided.subject.document, entry):
            record = decided.subject.record
            decided = self.shared.decider.decide(replace(record, value=value))
            decided.subject.record = record  # The audit names the bytes that were on `repair`.
        return decided, "error_message" not in entry
