"""Decide one record at a time and account for it: what the judge's role and the lookup's share."""

from collections.abc import Callable

from mendgate.deciding.child import Child
from mendgate.gate.decide import Decided
from mendgate.gate.publication import Publisher
from mendgate.records.envelope import Incoming
from mendgate.worker.roles.base import Finished
from mendgate.worker.roles.outcomes import publish, span_attributes, tally
from mendgate.worker.tracing import Tracer


class Decider:
    def __init__(self, child: Child, limits: dict[str, int], tracer: Tracer) -> None:
        self.child, self._tracer = child, tracer
        self._publisher = Publisher(limits, child.settings.policy.version)

    def decide(
        self, record: Incoming, review: Callable[[Decided], Decided] | None = None
    ) -> Decided:
        """Raises UnavailableError. `review` may change the decision, within the same span."""
        with self._tracer.hop("decide", record) as (record, span):
            decided = self.child.decide(record)
            seconds, decided = decided.seconds, review(decided) if review else decided
            decided.seconds = seconds
            span |= span_attributes(decided)
        return decided

    def outcome(self, decided: Decided) -> Finished:
        decided, records = publish(self._publisher, decided)
        return Finished(records, tally=tally(decided))
