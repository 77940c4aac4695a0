"""Run the real worker over some failures, and collect what it decided."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import SecretStr

from mendgate.adapters.responses import Reply
from mendgate.errors import MendgateError
from mendgate.gate.policy import Policy
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.embedded import embedded_broker
from mendgate.kafka.reading import Tail
from mendgate.kafka.submit import submit_failures
from mendgate.records import headers
from mendgate.records.envelope import Incoming
from mendgate.records.files import in_batches
from mendgate.records.names import Route
from mendgate.records.result import AuditEntry
from mendgate.records.topology import AUDIT
from mendgate.repairers.task import RepairTask
from mendgate.settings import Settings
from mendgate.values.exact import loads
from mendgate.worker.supervisor import Worker

FAILURES = Path(__file__).with_name("failures.jsonl")
SCHEMAS = Path(__file__).with_name("schemas")
LABEL = "scripted"

_BYTES_AT_ONCE = 500_000
"""The embedded broker drops old records, so a long file goes through in helpings."""
_OF_THE_DEPLOYMENT = ("repairer_kind", "roles", "webhooks", "exit_when_idle", "brake", "topics")


@contextmanager
def demo_settings(own: Settings, *, scripted: bool) -> Iterator[Settings]:
    """The user's policy, schemas and model, with a broker and an index that end with the block.

    The user's own repairer, lookups and webhooks are left out, so that a demo calls none of them.
    """
    with embedded_broker() as address, TemporaryDirectory() as folder:
        fresh = Settings()
        yield own.model_copy(
            update={
                **{name: getattr(fresh, name) for name in _OF_THE_DEPLOYMENT},
                "bootstrap": address,
                "kafka": {"group.protocol": SecretStr("consumer")},
                "operations": own.operations.model_copy(update={"index_folder": Path(folder)}),
                "schemas": SCHEMAS if scripted else own.schemas or SCHEMAS,
                "schema_models": {} if scripted else own.schema_models,
                "policy": fresh.policy if scripted else _without_lookups(own),
                "repairer": "mendgate.demo.flow:scripted_repair" if scripted else None,
                "repairer_guarded": False,
                "metrics_port": 0,
            }
        )


def _without_lookups(own: Settings) -> Policy:
    left_out: Any = {"lookup": True, "tools": {"__all__": {"lookup"}}}
    kept = own.policy.model_dump(exclude_unset=True, exclude=left_out)
    return Policy.model_validate(kept).signed_with(own.signing_key)


@contextmanager
def playing(settings: Settings, failures: list[Incoming]) -> Iterator[list[list[AuditEntry]]]:
    """Each failure's audit entries, in the order of `failures`, while the worker runs on.

    A second worker could not take over, since this broker stores no transactional offsets.
    """
    cluster, worker = Cluster(settings), Worker(settings)
    stories: list[list[AuditEntry]] = [[] for _ in failures]
    with Tail(cluster, [AUDIT]) as audit, worker.in_background() as running:
        for helping in in_batches(starmap(_numbered, enumerate(failures)), _BYTES_AT_ONCE, 1000):
            submit_failures(cluster, helping)
            for number, entry in _until_ended(len(helping), audit, worker, running):
                stories[number].append(entry)
        if running.done():
            running.result()
        yield stories


def _until_ended(
    failures: int, audit: Tail, worker: Worker, running: Future[None]
) -> Iterator[tuple[int, AuditEntry]]:
    while failures and not running.done():
        if record := audit.poll(0.1):
            entry = loads(record.value or b"")
            kind = headers.last(record.headers, headers.KIND)
            failures -= entry["route"] != Route.REPAIR_RETRY or kind in worker.unrepaired
            yield int(record.key or b""), entry
        elif paused := next(filter(None, (role.paused for role in worker.roles)), None):
            raise MendgateError(f"The demo has stopped, because {paused}.")


def _numbered(number: int, failure: Incoming) -> Incoming:
    """It is keyed by its place in the list, which every hop keeps."""
    named = [(headers.ID, str(failure.position).encode()), *failure.headers]
    return replace(failure, key=str(number).encode(), headers=named)


def scripted_repair(task: RepairTask) -> Any:
    """It asks no model and calls no tool: it plays answers from the record."""
    script = task.failure.get("meta", {}).get("script", ())
    if task.attempt > len(script):
        raise LookupError("the demo's script has no answer for this attempt")
    answer = script[task.attempt - 1]
    return answer if task.tool else Reply(answer, model=LABEL)
