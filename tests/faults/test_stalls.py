"""Records, quotas and topics that would hold a worker up, on real Kafka."""

import signal
import time
from pathlib import Path

import pytest
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import NewPartitions

from mendgate.kafka import delivery
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.wire import Writer
from mendgate.records.envelope import Outgoing
from tests.support.commands import eventually
from tests.support.freezing import freeze
from tests.support.records import BAD_ENUM, INVOICE, call, encode, output
from tools.broker.quotas import producer_quota
from tools.harness.hazards import TARGET, hazard

ENV = {"MENDGATE_SCHEMA_MODELS__HAZARD": TARGET, "PYTHONPATH": str(Path(__file__).parents[2])}
WRITTEN = int(time.time() * 1000) - 3_600_000
BULKY = """
import os

def repair(task):
    with open("calls", "a") as calls:
        print(task.id, file=calls)
    return {"noise": os.urandom(400_000).hex()}
"""


@pytest.mark.slow
def test_a_record_that_stalls_or_crashes_the_decider_harms_no_other(stack):
    failures = [hazard(act) for act in ("a", "block", "b", "die", "c")]
    stack.apply(1).produce(*failures, timestamp=WRITTEN)
    stack.configure("decision_timeout = 1\n[policy]\npayload_in_audit = false")
    done = stack.drain(env=ENV)

    assert [record.json["id"] for record in stack.read("repaired")] == ["a", "b", "c"]
    letters = stack.read("dead-letter")
    assert [letter.json for letter in letters] == [failures[1], failures[3]]
    assert [r.header("mendgate-reason") for r in letters] == ["TOO_LARGE", "INTERNAL_ERROR"]
    assert {letter.header("mendgate-timestamp") for letter in letters} == {str(WRITTEN)}
    audit = [record.json for record in stack.read("repair-audit")]
    assert [entry.get("decided_by") for entry in audit] == [None, "time", None, "crash", None]
    assert {entry["received"]["timestamp"] for entry in audit} == {WRITTEN}
    assert "out of time" in done.stderr

    own = {"MENDGATE_OPERATIONS__INDEX_FOLDER": stack.folder, "MENDGATE_OPERATIONS__USER": "ada"}
    foreseen = stack.command("dlq", "redrive", "--reason", "TOO_LARGE", "--dry-run", env=ENV | own)
    assert "dead-letter" in foreseen.stdout


@pytest.mark.slow
def test_the_brake_counts_crashes(stack):
    stack.apply(1).produce(*[hazard("die")] * 3)
    stack.configure("[brake]\nshare = 0.1\nwindow = 10")
    worker = stack.worker(env=ENV)
    eventually(lambda: "the brake is on, for INTERNAL_ERROR" in worker.log)
    worker.stop()
    assert len(stack.read("dead-letter")) == 1


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["exactly-once", "at-least-once"])
def test_slow_records_are_committed_as_they_are_decided(stack, mode):
    stack.apply(1).produce(*[hazard("take 0.2")] * 30)
    stack.configure('[kafka]\n"max.poll.interval.ms" = 4000\n"session.timeout.ms" = 4000')
    worker = stack.worker("--delivery", mode, env=ENV)
    assert len(stack.wait_for(1, "repaired")) < 30
    eventually(lambda: stack.committed() == 30)
    assert len(stack.read("repaired")) == 30
    assert "revoked" not in worker.log


@pytest.mark.parametrize("took_effect", [False, True])
@pytest.mark.slow
def test_an_answer_outlives_its_producer(stack, model, monkeypatch, took_effect):
    commit, spoilt = delivery.Transactions.commit, []

    def of_unknown_fate(transactions, records, *rest):
        if spoilt or [topic for topic, *_ in records] != ["repair"]:
            return commit(transactions, records, *rest)
        spoilt.append(took_effect and commit(transactions, records, *rest))
        raise delivery.FencedError("no answer came", overdue=True)

    monkeypatch.setattr(delivery.Transactions, "commit", of_unknown_fate)
    model.says({"currency": "EUR"})
    stack.apply(1).produce(output(BAD_ENUM))
    stack.drain(env=model.env, until=lambda: stack.read("repaired"))

    assert spoilt
    assert len(model.asked) == len(stack.read("repaired")) == 1
    assert len(stack.read("repair")) == 2


def test_offsets_that_at_least_once_cannot_commit_are_reported(stack):
    class Evicted:
        def commit(self, **_):
            raise KafkaException(KafkaError(KafkaError.UNKNOWN_MEMBER_ID))

    writer = Writer(Cluster(stack.apply(1).settings()))
    with pytest.raises(delivery.OffsetsBehindError, match="Unknown member"):
        delivery.at_least_once(writer, [Outgoing("repaired", b"x")], [], Evicted())
    assert len(stack.read("repaired")) == 1


@pytest.mark.slow
def test_under_a_quota_each_call_is_made_once(stack):
    (stack.folder / "bulky.py").write_text(BULKY)
    calls = [call(id=f"c{n}", status=503, idempotent=True) for n in range(20)]
    stack.apply(1).produce(*calls, headers={"mendgate-budget": "1"})
    stack.configure(f'[kafka]\n"client.id" = "{stack.group}"\n"transaction.timeout.ms" = 5000')
    with producer_quota(stack.bootstrap, stack.group, 200_000):
        worker = stack.worker("--repairer", "bulky:repair")
        eventually(lambda: worker.metric("mendgate_aborts_total") >= 2)
    assert len(stack.wait_for(20, "repaired", seconds=120)) == 20
    assert len((stack.folder / "calls").read_text().split()) == 20


@pytest.mark.slow
def test_a_topic_that_is_made_anew_is_read_from_its_start(stack):
    stack.apply(1).produce(*[output(id="old")] * 100)
    worker = stack.worker()
    eventually(lambda: stack.committed() == 100)
    freeze(worker.popen.pid)
    name = stack.prefix + "repair"
    stack.admin.delete_topics([name])[name].result()
    eventually(lambda: name not in stack.admin.list_topics().topics)
    stack.apply(1).produce(*[output(id=f"new{n}") for n in range(150)])
    worker.popen.send_signal(signal.SIGCONT)

    results = stack.wait_for(250, "repaired")
    assert [record.json["id"] for record in results[100:]] == [f"new{n}" for n in range(150)]
    assert "deleted and created again" in worker.log


@pytest.mark.slow
def test_partitions_that_are_added_count_in_the_lag_and_are_read(stack):
    (stack.folder / "schemas").mkdir()
    stack.apply(1).configure('schemas = "schemas"\n[brake]\nshare = 0')
    stack.produce(output(schema_ref="invoice"))
    worker = stack.worker()
    eventually(lambda: "the brake is on" in worker.log)
    name = stack.prefix + "repair"
    stack.admin.create_partitions([NewPartitions(name, 3)])[name].result()
    eventually(lambda: len(stack.admin.list_topics(name).topics[name].partitions) == 3)
    stack.produce(output(), partition=2)
    eventually(lambda: worker.metric('mendgate_lag{role="gate"') == 2, 30)

    (stack.folder / "schemas" / "invoice.json").write_bytes(encode(INVOICE))
    assert len(stack.wait_for(2, "repaired")) == 2
