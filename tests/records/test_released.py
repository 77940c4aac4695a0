"""Records as a worker and an operator wrote them in format 1. Every release must open them.

v1.jsonl is a dump of real topics. Add to it, but never write it anew.
"""

import base64
import json
from pathlib import Path

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.client.outcomes import ENDS, WAITS, Ledger
from mendgate.deciding.decider import Decider
from mendgate.gate.decide import decide
from mendgate.gate.policy import Policy
from mendgate.operations.held import read_entry, read_held
from mendgate.operations.reports.replay import decide_again
from mendgate.records.envelope import Incoming, Position
from mendgate.repairers.due import read_due
from mendgate.settings import Settings
from mendgate.worker.roles.base import Job
from mendgate.worker.roles.delay import DelayRole
from tests.support.records import VALUE, exact, header_list

LINES = [*map(json.loads, Path(__file__).with_name("v1.jsonl").read_text().splitlines())]
CATALOGUE = FolderCatalogue(None)


def on(*topics):
    records = [_record(line) for topic in topics for line in LINES if line["topic"] == topic]
    assert {record.position.topic for record in records} == set(topics)
    return records


def _record(line):
    value = line["value"].encode() if "value" in line else base64.b64decode(line["value_base64"])
    place = {"position": Position(line["topic"], 0, line["offset"]), "timestamp": line["timestamp"]}
    return Incoming(value, header_list(line["headers"]), line["key"].encode(), **place)


def test_each_failure_is_decided_as_its_audit_entry_says():
    entries = [read_entry(record.value) for record in on("repair-audit")]
    decided = {e["source"]["offset"]: e for e in entries if e["source"]["topic"] == "repair"}

    for record in on("repair"):
        result = decide(record, policy=Policy(), catalogue=CATALOGUE, now=record.timestamp).result
        entry = decided[record.position.offset]
        assert (result["route"], result["attempts"]) == (entry["route"], entry["attempts"])
        if "omitted" not in entry:
            assert result.get("value") == entry.get("value")
            assert decide_again(entry, Decider(Settings(), CATALOGUE))["route"] == entry["route"]


def test_a_reader_learns_what_became_of_each():
    ledger = Ledger()
    news = [ledger.take(record.position, record) for record in on(*WAITS, "repair-state", *ENDS)]
    last = {outcome.key.decode(): outcome for outcome in news if outcome}

    assert {key: outcome.status for key, outcome in last.items()} == {
        **dict.fromkeys(
            ("mended", "repaired", "approved", "edited", "delayed", "private"), "repaired"
        ),
        "salvaged": "salvaged",
        "fallback": "fallback",
        "rejected": "rejected",
        "held-call": "held",
        "redriven": "dead-lettered",
        "intact": "dead-lettered",
    }
    assert last["mended"].value == last["repaired"].value == last["edited"].value == VALUE
    assert sorted(key for _, key, _ in ledger.open.values()) == [
        b"held-call",
        b"intact",
        b"redriven",
    ]


def test_held_records_open_whole():
    for record in on(*WAITS):
        held = read_held(record.position, record, Policy())
        if record.key == b"intact":
            assert base64.b64decode(held.shown["raw_base64"]) == record.value
        else:
            assert held.result == exact(record.value)


def test_waiting_repairs_are_released_and_can_be_taken():
    (waiting,) = on("repair-delay-1s")[:1]
    times = iter([waiting.timestamp + 1, waiting.timestamp + 60])
    role = DelayRole({"repair-delay-1s": "repair-delay-1s"}, lambda: None, lambda: next(times))
    job = Job(waiting, offset=0, weight=1)

    assert [role.finish(job).records[0].topic for _ in "ab"] == ["repair-delay-1s", "repair-retry"]
    for record in on("repair-retry"):
        assert read_due(record.value).document == exact(record.value)["failure"]
