"""Follow failures to their end without Kafka, as `check` does when a repairer is set."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from mendgate.deciding.child import Child
from mendgate.gate.decide import Catalogue, Decided, decide
from mendgate.gate.policy import Policy
from mendgate.gate.publication import outcome_record
from mendgate.llm.client import LlmClient
from mendgate.records.envelope import Incoming
from mendgate.records.failure import OutputFailure
from mendgate.records.names import Route
from mendgate.records.reading import MAX_RECORD_BYTES
from mendgate.repairers.choice import output_repairer
from mendgate.repairers.due import Repairer, make_attempt, read_due, returned
from mendgate.repairers.isolated import weigh_in
from mendgate.repairers.judge import Judge
from mendgate.settings import Settings


@dataclass(frozen=True, slots=True)
class LocalLoop:
    """The worker's hops, as calls. `repairer` is for outputs: a tool call stops at REPAIR."""

    policy: Policy
    catalogue: Catalogue
    repairer: Repairer | None
    judge: Judge | None = None
    child: Child | None = None
    """If there is one, each decision is made there, under the deadline."""

    def to_the_end(self, record: Incoming) -> Decided:
        while True:
            decided = self._decide(record)
            is_output = isinstance(decided.subject.failure, OutputFailure)
            if not (self.repairer and is_output and decided.result["route"] is Route.REPAIR_RETRY):
                return decided
            retry = outcome_record(decided)
            due = read_due(retry.value)
            entry = make_attempt(self.repairer, due, time.time()) if due else {}
            back = returned(Incoming(retry.value, retry.headers), due, entry, MAX_RECORD_BYTES)
            record = replace(record, value=back.value, headers=back.headers)

    def _decide(self, record: Incoming) -> Decided:
        if self.child:
            decided = self.child.decide(record)
            return weigh_in(self.child, self.judge.client, decided) if self.judge else decided
        decided = decide(record, policy=self.policy, catalogue=self.catalogue, now=time.time())
        return self.judge.weigh(decided) if self.judge else decided


def follow(
    records: Iterable[Incoming],
    settings: Settings,
    catalogue: Catalogue,
    child: Child | None = None,
) -> Iterator[Decided]:
    """Each failure's last decision, in input order."""
    client = LlmClient(settings, patient=False) if settings.model else None
    judge = Judge(settings, client) if client and settings.judge else None
    repairer = output_repairer(settings, catalogue, client, child)
    loop = LocalLoop(settings.policy, catalogue, repairer, judge, child)
    pending: deque[Future[Decided]] = deque()
    with ThreadPoolExecutor(settings.concurrency) as pool:
        try:
            for record in records:
                pending.append(pool.submit(loop.to_the_end, record))
                if len(pending) > 8 * settings.concurrency:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            if client:
                client.stop()
            if child:
                child.close()
            pool.shutdown(cancel_futures=True)
