"""The role that decides again, after asking a tool's `lookup`, what the gate handed on.

As with the judge, the detour keeps slow calls off `repair`, and the record still has one outcome
and one audit entry. It never touches `repair-retry`, where a repairer could take it for a call.
"""

from dataclasses import replace
from functools import partial

from mendgate.gate.decide import describe_bug
from mendgate.records import headers, topology
from mendgate.records.envelope import Incoming
from mendgate.records.reading import MAX_RECORD_BYTES
from mendgate.repairers.due import with_entry
from mendgate.repairers.lookup import Lookups
from mendgate.worker.roles.base import Finished, Job
from mendgate.worker.roles.pool import Pool, PooledRole
from mendgate.worker.roles.traced import TracedDecider


class LookupRole(PooledRole):
    name = "lookup"
    reads = topology.read_by(name)
    writes = topology.written_by(name)

    def __init__(self, decider: TracedDecider, lookups: Lookups, concurrency: int) -> None:
        self._decider, self._lookups, self._pool = decider, lookups, Pool(concurrency)
        settings = decider.settings
        self.longest_job = settings.lookup_timeout + 2 * settings.decision_timeout

    def start(self, job: Job) -> None:
        job.call = self._pool.submit(partial(self._look_up, headers.as_first_read(job.record)))

    def _look_up(self, record: Incoming) -> Finished:
        decided = self._decider.decide(record)
        if decided.wants_lookup:
            try:
                entry = self._lookups.ask(decided)
            except Exception as error:
                entry = {"lookup": "cannot_tell", "error_message": describe_bug(error)}
            value = with_entry(decided.subject.document or {}, entry, MAX_RECORD_BYTES)
            decided = self._decider.decide(replace(record, value=value)) if value else decided
            decided.subject.record = record  # The audit names the bytes that were on `repair`.
        return self._decider.outcome(decided)
