"""The role that decides again, with a second opinion, what the gate handed to `repair-judge`.

The detour keeps slow model calls off `repair`. The gate writes nothing else for such a record, so
it still has one outcome and one audit entry, which names its place on `repair`.
"""

from collections.abc import Callable
from functools import partial

from mendgate.errors import StoppedError, UnavailableError
from mendgate.gate.decide import Decided, describe_bug
from mendgate.llm.client import LlmClient
from mendgate.records import headers
from mendgate.records.envelope import Incoming
from mendgate.records.names import Reason
from mendgate.repairers.judge import Judge
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles.base import Finished
from mendgate.worker.roles.pooled import ONLY_PEER, PooledRole
from mendgate.worker.roles.traced import TracedDecider


class JudgeRole(PooledRole):
    name = "judge"

    def __init__(
        self, decider: TracedDecider, judge: Judge, model: LlmClient, metrics: Metrics
    ) -> None:
        self._decider, self._judge, self.model = decider, judge, model
        settings = decider.settings
        super().__init__(settings.concurrency, decider.limits, metrics)
        self.longest_job = settings.model_timeout + 2 * settings.decision_timeout

    def call_for(self, record: Incoming) -> tuple[str, Callable[[], Finished]]:
        return ONLY_PEER, partial(self._weigh, headers.as_first_read(record))

    def _weigh(self, record: Incoming) -> Finished:
        return self._decider.outcome(self._decider.decide(record, self._review))

    def _review(self, decided: Decided) -> Decided:
        try:
            return self._judge.weigh(decided)
        except (StoppedError, UnavailableError):
            raise
        except Exception as error:
            return decided.unusable(Reason.INTERNAL_ERROR, describe_bug(error))
