"""Run the real worker over some failures, and collect what it decided."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import SecretStr

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.embedded import embedded_broker
from mendgate.kafka.reading import Tail
from mendgate.kafka.submit import submit_failures
from mendgate.records import headers
from mendgate.records.envelope import Incoming
from mendgate.records.result import AuditEntry
from mendgate.settings import Settings
from mendgate.topology import AUDIT
from mendgate.values.exact import loads
from mendgate.worker.supervisor import Worker

FAILURES = Path(__file__).with_name("failures.jsonl")
SCHEMAS = Path(__file__).with_name("schemas")

_BYTES_AT_ONCE = 500_000
"""The embedded broker drops old records, so a long file goes through in helpings."""
_STALL_SECONDS = 60


@contextmanager
def demo_settings(own: Settings) -> Iterator[Settings]:
    """The user's policy, schemas and model, on a broker that lasts as long as the block."""
    with embedded_broker() as address:
        fresh = Settings()
        yield own.model_copy(
            update={
                "bootstrap": address,
                "kafka": {"group.protocol": SecretStr("consumer")},
                "schemas": own.schemas or SCHEMAS,
                "metrics_port": 0,
                "exit_when_idle": None,
                "brake": fresh.brake,
                "topics": fresh.topics,
            }
        )


def play(settings: Settings, failures: list[Incoming]) -> list[list[AuditEntry]]:
    """Each failure's audit entries, in the order of `failures`."""
    cluster, worker = Cluster(settings), Worker(settings)
    stories: list[list[AuditEntry]] = [[] for _ in failures]
    with ThreadPoolExecutor(1) as pool, Tail(cluster, [AUDIT]) as audit:
        running = pool.submit(worker.run)
        try:
            for helping in _helpings(failures):
                submit_failures(cluster, helping)
                open_stories, progress = len(helping), time.monotonic()
                while open_stories and not running.done():
                    if record := audit.poll(0.1):
                        stories[int(record.key or b"")].append(loads(record.value or b""))
                        open_stories, progress = open_stories - 1, time.monotonic()
                    elif time.monotonic() - progress > _STALL_SECONDS:
                        raise MendgateError("The demo's worker has stopped making progress.")
        finally:
            worker.stop_requested = True
        running.result()
    return stories


def _helpings(failures: list[Incoming]) -> Iterator[list[Incoming]]:
    """Each failure is keyed by its place in the list, which every hop keeps."""
    helping: list[Incoming] = []
    size = 0
    for number, failure in enumerate(failures):
        named = [(headers.ID, str(failure.position).encode()), *failure.headers]
        helping.append(replace(failure, key=str(number).encode(), headers=named))
        size += len(failure.value or b"") + 1000
        if size > _BYTES_AT_ONCE or number == len(failures) - 1:
            yield helping
            helping, size = [], 0
