"""Claims, signed restarts, second readings and sign-outs, as commit 23361e1 stored them.

v1-claims.jsonl is a dump of real topics. Add to it, but never write it anew.
"""

import json
import time
from contextlib import closing
from pathlib import Path

import pytest

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.gate.decide import decide
from mendgate.kafka.claim_log import ClaimLog
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.erasures import Erasures
from mendgate.operations.actions.drafts import RefusedError
from mendgate.operations.held import read_entry, read_held
from mendgate.operations.index.database import Database
from mendgate.operations.index.indexing import entry_for
from mendgate.operations.index.queries import Index
from mendgate.records.claims import read_claims_record
from mendgate.records.envelope import Incoming, Position
from mendgate.repairers.claimed import Claims
from mendgate.repairers.due import read_due
from mendgate.settings import Settings
from tests.operations.samples import HELD_CALL, held, plan
from tests.support.records import encode, exact, header_list

LINES = [*map(json.loads, Path(__file__).with_name("v1-claims.jsonl").read_text().splitlines())]
POLICY = Settings(signing_key="the-samples-key", policy={"backoff": 0}).policy


def on(topic):
    return [
        Incoming(
            line["value"].encode(),
            header_list(line["headers"]),
            line["key"] and line["key"].encode(),
            position=Position(topic, 0, line["offset"]),
            timestamp=line["timestamp"],
        )
        for line in LINES
        if line["topic"] == topic
    ]


def test_restarts_and_second_readings_are_decided_as_the_audit_says():
    entries = [read_entry(record.value) for record in on("repair-audit")]
    decided = {e["source"]["offset"]: e for e in entries if e["source"]["topic"] == "repair"}
    assert all(any(mark in r.value for r in on("repair")) for mark in (b"signature", b"second_"))

    for record in on("repair"):
        now, entry = record.timestamp, decided[record.position.offset]
        result = decide(record, policy=POLICY, catalogue=FolderCatalogue(None), now=now).result
        assert (result["route"], result.get("value")) == (entry["route"], entry.get("value"))


def held_without_a_reason(status):
    """A call at HIGH risk. That gate took a bare 503 for a refusal, and wrote no `safe_because`."""
    waiting = held(HELD_CALL)
    result = {name: value for name, value in waiting.result.items() if name != "safe_because"}
    result["failure"] = waiting.document | {"status": status}
    return read_held(waiting.position, Incoming(encode(result)), POLICY)


def test_one_approval_releases_a_held_call_if_its_refusal_is_proved():
    assert read_due(plan(held_without_a_reason(429), "approve").output.value).is_cleared
    with pytest.raises(RefusedError, match="Nothing proves"):
        plan(held_without_a_reason(503), "approve")


def test_held_records_and_claims_open_whole():
    for record in on("human-review") + on("dead-letter"):
        assert read_held(record.position, record, POLICY).result == exact(record.value)
    claims = [exact(record.value) for record in on("repair-claims")]
    assert [read_claims_record(record.value) for record in on("repair-claims")] == claims
    assert {claim["type"] for claim in claims} == {"claim", "answer", "heartbeat", "cancel"}


def test_a_sign_out_and_a_retry_still_count(tmp_path):
    index = Index(database := Database(tmp_path / "index"))
    with database.writing() as connection:
        for record in on("repair-state"):
            entry_for(record.position, record, POLICY, frozenset())(connection)
    retry, sign_out = on("repair-state")
    assert index.sign_outs(sign_out.timestamp) == {exact(sign_out.value)["signed_out"]}
    assert index.resolutions_of("lost", "") == [exact(retry.value)]
    database.close()


def test_each_stored_retry_gets_its_stored_answer_and_makes_no_call(stack):
    stack.apply(1)
    for record in on("repair-claims"):
        stack.produce(record.value, topic="repair-claims", key=record.key)
    calls = [due for r in on("repair-retry") if (due := read_due(r.value)).failure.name == "charge"]

    cluster = Cluster(stack.settings())
    with ClaimLog(cluster) as log, closing(Erasures(cluster)) as erasures:
        claims = Claims(log, POLICY, lambda: erasures)
        answers = [claims.attempt(due, None, time.time()) for due in calls]
    told = [a["result"]["charge"] if "result" in a else a["error_type"] for a in answers]
    assert sorted(told) == [
        *("AttemptError", "FailureCancelled", "TimeoutError", "TimeoutError"),
        *("ch_keyed", "ch_slow", "ch_throttled"),
    ]
