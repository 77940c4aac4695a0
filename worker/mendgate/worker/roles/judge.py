"""The role that decides again, with a second opinion, what the gate handed to `repair-judge`.

The detour keeps slow model calls off `repair`. The gate writes nothing else for such a record, so
it still has one outcome and one audit entry, which names its place on `repair`.
"""

from functools import partial

from mendgate.errors import StoppedError, UnavailableError
from mendgate.gate.decide import Decided, describe_bug
from mendgate.records import headers, topology
from mendgate.records.envelope import Incoming
from mendgate.records.names import Reason
from mendgate.repairers.judge import Judge
from mendgate.worker.roles.base import Finished, Job
from mendgate.worker.roles.pool import Pool, PooledRole
from mendgate.worker.roles.traced import TracedDecider


class JudgeRole(PooledRole):
    name = "judge"
    reads = topology.read_by(name)
    writes = topology.written_by(name)

    def __init__(self, decider: TracedDecider, judge: Judge, concurrency: int) -> None:
        self._decider, self._judge, self._pool = decider, judge, Pool(concurrency)
        settings = decider.settings
        self.longest_job = settings.model_timeout + 2 * settings.decision_timeout

    def start(self, job: Job) -> None:
        job.call = self._pool.submit(partial(self._weigh, headers.as_first_read(job.record)))

    @property
    def paused(self) -> str | None:
        return self._judge.chat.paused or self._pool.paused

    def stop(self) -> None:
        self._pool.stop()
        self._judge.chat.stop()

    def _weigh(self, record: Incoming) -> Finished:
        return self._decider.outcome(self._decider.decide(record, self._review))

    def _review(self, decided: Decided) -> Decided:
        try:
            return self._judge.weigh(decided)
        except (StoppedError, UnavailableError):
            raise
        except Exception as error:
            return decided.unusable(Reason.INTERNAL_ERROR, describe_bug(error))
