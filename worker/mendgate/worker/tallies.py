"""Count and log a batch's decisions, once they are committed."""

import time
from collections import Counter
from collections.abc import Sequence

import structlog

from mendgate.deciding.tasks import Packed
from mendgate.records.names import Reason
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles.outcomes import DecisionFacts

_WORTH_AN_ERROR = {Reason.INTERNAL_ERROR: "internal error", Reason.TOO_LARGE: "out of time"}


def account(metrics: Metrics, tallies: Sequence[Packed], *, logs_each: bool) -> None:
    _, routes, reasons, attempts, returned, timestamps, seconds, troubles = zip(
        *tallies, strict=True
    )
    for labels, count in Counter(zip(routes, reasons, strict=True)).items():
        metrics.decided(*labels).inc(count)
    now = time.time()
    metrics.decide.observe_all(seconds)
    metrics.attempts.observe_all([spent for spent in attempts if spent is not None])
    metrics.returns.inc(sum(returned))
    metrics.age.observe_all([now - moment if moment < now else 0 for moment in timestamps])
    if logs_each or any(troubles):
        log = structlog.get_logger()
        for tally in map(DecisionFacts._make, tallies):
            if tally.trouble and tally.reason in _WORTH_AN_ERROR:
                log.error(_WORTH_AN_ERROR[tally.reason], id=tally.id, cause=tally.trouble)
            elif logs_each:
                log.debug("decided", id=tally.id, route=str(tally.route), reason=str(tally.reason))
