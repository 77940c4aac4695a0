"""Follow failures to their end without Kafka, as `check` does when a model is set."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from mendgate.gate.decide import Catalogue, Decided, decide
from mendgate.gate.publication import outcome_record
from mendgate.judge import Judge
from mendgate.llm.client import LlmClient
from mendgate.records.envelope import Incoming
from mendgate.records.failure import OutputFailure
from mendgate.records.names import Route
from mendgate.records.reading import MAX_RECORD_BYTES
from mendgate.repairers.due import make_attempt, read_due, returned
from mendgate.repairers.llm import LlmRepairer
from mendgate.settings import Settings


def follow(
    records: Iterable[Incoming], settings: Settings, catalogue: Catalogue
) -> Iterator[Decided]:
    """Each failure's last decided, in input order. Tool calls stop at REPAIR: no tool is run."""
    client = LlmClient(settings, patient=False)
    repairer = LlmRepairer(settings, catalogue, client)
    judge = Judge(settings, client) if settings.judge else None

    def to_the_end(record: Incoming) -> Decided:
        while True:
            decided = decide(record, policy=settings.policy, catalogue=catalogue, now=time.time())
            decided = judge.weigh(decided) if judge else decided
            is_output = isinstance(decided.subject.failure, OutputFailure)
            if decided.result["route"] is not Route.REPAIR_RETRY or not is_output:
                return decided
            retry = outcome_record(decided)
            due = read_due(retry.value)
            entry = make_attempt(repairer, due, time.time()) if due else {}
            back = returned(Incoming(retry.value, retry.headers), due, entry, MAX_RECORD_BYTES)
            record = replace(record, value=back.value, headers=back.headers)

    pending: deque[Future[Decided]] = deque()
    with ThreadPoolExecutor(settings.concurrency) as pool:
        try:
            for record in records:
                pending.append(pool.submit(to_the_end, record))
                if len(pending) > 8 * settings.concurrency:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            client.stop()
            pool.shutdown(cancel_futures=True)
