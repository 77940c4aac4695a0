"""The role that decides again, with a second opinion, what the gate handed to `repair-judge`.

The detour keeps slow model calls off `repair`. The gate writes nothing else for such a record, so
it still has one outcome and one audit entry, which names its place on `repair`.
"""

from functools import partial

from mendgate.errors import StoppedError, UnavailableError
from mendgate.gate.decide import Decided, describe_bug
from mendgate.llm.chat import Chat
from mendgate.records import headers, topology
from mendgate.records.envelope import Incoming
from mendgate.records.names import Reason
from mendgate.repairers.isolated import weigh_in
from mendgate.worker.roles.base import Finished, Job
from mendgate.worker.roles.decider import Decider
from mendgate.worker.roles.pool import Pool, PooledRole


class JudgeRole(PooledRole):
    name = "judge"
    reads = topology.read_by(name)
    writes = topology.written_by(name)

    def __init__(self, decider: Decider, chat: Chat, concurrency: int) -> None:
        self._decider, self._chat, self._pool = decider, chat, Pool(concurrency)
        settings = decider.child.settings
        self.longest_job = settings.model_timeout + 2 * settings.decision_timeout

    def start(self, job: Job) -> None:
        job.call = self._pool.submit(partial(self._weigh, headers.as_first_read(job.record)))

    @property
    def paused(self) -> str | None:
        return self._chat.paused or self._pool.paused

    def stop(self) -> None:
        self._pool.stop()
        self._chat.stop()

    def _weigh(self, record: Incoming) -> Finished:
        return self._decider.outcome(self._decider.decide(record, self._review))

    def _review(self, decided: Decided) -> Decided:
        try:
            return weigh_in(self._decider.child, self._chat, decided)
        except (StoppedError, UnavailableError):
            raise
        except Exception as error:
            return decided.unusable(Reason.INTERNAL_ERROR, describe_bug(error))
