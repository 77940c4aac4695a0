"""Follow failures to their end without Kafka, as `check` does when a repairer is set."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from mendgate.deciding.decider import Decider
from mendgate.gate.decide import Decided
from mendgate.gate.publication import outcome_record
from mendgate.llm.client import LlmClient
from mendgate.records.envelope import Incoming
from mendgate.records.failure import OutputFailure
from mendgate.records.names import Kind, Route
from mendgate.records.reading import MAX_RECORD_BYTES
from mendgate.repairers.choice import choose_repairers
from mendgate.repairers.due import Repairer, make_attempt, read_due, returned
from mendgate.repairers.judge import Judge


def to_the_end(
    record: Incoming, decider: Decider, repairer: Repairer | None, judge: Judge | None = None
) -> Decided:
    """The worker's hops, as calls. `repairer` is for outputs: a tool call stops at REPAIR."""
    while True:
        decided = judge.weigh(decider.decide(record)) if judge else decider.decide(record)
        is_output = isinstance(decided.subject.failure, OutputFailure)
        if not (repairer and is_output and decided.result["route"] is Route.REPAIR_RETRY):
            return decided
        retry = outcome_record(decided)
        due = read_due(retry.value)
        entry = make_attempt(repairer, due, time.time()) if due else {}
        back = returned(Incoming(retry.value, retry.headers), due, entry, MAX_RECORD_BYTES)
        record = replace(record, value=back.value, headers=back.headers)


def follow(records: Iterable[Incoming], decider: Decider) -> Iterator[Decided]:
    """Each failure's last decision, in input order. It closes the decider."""
    settings = decider.settings
    client = LlmClient(settings, patient=False) if settings.model else None
    judge = Judge(decider, client) if client and settings.judge else None
    repairer = choose_repairers(decider, client, [Kind.OUTPUT]).get(Kind.OUTPUT)
    pending: deque[Future[Decided]] = deque()
    with ThreadPoolExecutor(settings.concurrency) as pool:
        try:
            for record in records:
                pending.append(pool.submit(to_the_end, record, decider, repairer, judge))
                if len(pending) > 8 * settings.concurrency:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            if client:
                client.stop()
            decider.close()
            pool.shutdown(cancel_futures=True)
