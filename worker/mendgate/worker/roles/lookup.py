"""The role that decides again, after asking a tool's `lookup`, what the gate handed on.

As with the judge, the detour keeps slow calls off `repair`, and the record still has one outcome
and one audit entry. It never touches `repair-retry`, where a repairer could take it for a call.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from mendgate.gate.decide import describe_bug
from mendgate.records import headers
from mendgate.records.envelope import Incoming
from mendgate.records.names import UnusableError
from mendgate.records.reading import parse
from mendgate.repairers.due import with_entry
from mendgate.repairers.lookup import Lookups
from mendgate.repairers.task import peer_name
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles.base import Finished
from mendgate.worker.roles.pooled import PooledRole
from mendgate.worker.roles.traced import TracedDecider


class LookupRole(PooledRole):
    name = "lookup"

    def __init__(self, decider: TracedDecider, lookups: Lookups, metrics: Metrics) -> None:
        self._decider, self._lookups, settings = decider, lookups, decider.settings
        super().__init__(settings.concurrency, decider.limits, metrics)
        self.longest_job = settings.lookup_timeout + 2 * settings.decision_timeout

    def call_for(self, record: Incoming) -> tuple[str, Callable[[], Finished]]:
        tool = ""
        with suppress(UnusableError):
            tool = str(parse(record.value).get("tool"))
        return peer_name("tool", tool), partial(self._look_up, headers.as_first_read(record))

    def _look_up(self, record: Incoming) -> Finished:
        decided, entry = self._decider.decide(record), {}
        if decided.wants_lookup:
            try:
                entry = self._lookups.ask(decided)
            except Exception as error:
                entry = {"lookup": "cannot_tell", "error_message": describe_bug(error)}
            value = with_entry(decided.subject.document, entry)
            decided = self._decider.decide(replace(record, value=value)) if value else decided
            decided.subject.record = record  # The audit names the bytes that were on `repair`.
        return replace(self._decider.outcome(decided), answered="error_message" not in entry)
