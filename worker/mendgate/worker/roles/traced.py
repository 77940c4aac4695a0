"""Decide one record at a time and account for it: what the judge's role and the lookup's share."""

from collections.abc import Callable

from mendgate.deciding.decider import Decider
from mendgate.gate.decide import Decided
from mendgate.gate.publication import Publisher
from mendgate.records.envelope import Incoming
from mendgate.worker.roles.base import Finished
from mendgate.worker.roles.outcomes import publish, span_attributes, tally
from mendgate.worker.tracing import Tracer


class TracedDecider:
    def __init__(self, decider: Decider, limits: dict[str, int], tracer: Tracer) -> None:
        self.settings, self._decider, self._tracer = decider.settings, decider, tracer
        self.limits, self._publisher = limits, Publisher(limits, decider.settings.policy.version)

    def decide(
        self, record: Incoming, review: Callable[[Decided], Decided] | None = None
    ) -> Decided:
        """Raises UnavailableError. `review` may change the decision, within the same span."""
        with self._tracer.hop("decide", record) as (record, span):
            decided = self._decider.decide(record)
            seconds, decided = decided.seconds, review(decided) if review else decided
            decided.seconds = seconds
            span |= span_attributes(decided)
        return decided

    def outcome(self, decided: Decided) -> Finished:
        decided, records = publish(self._publisher, decided)
        return Finished(records, tally=tally(decided))
