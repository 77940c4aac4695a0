"""Payments through whole workers on real Kafka, against a gateway that honours no key."""

import signal
import threading
from collections import Counter
from pathlib import Path

import pytest
from confluent_kafka import OFFSET_END, TopicPartition

from tests.support.commands import eventually, json_lines
from tests.support.records import BAD_ENUM, MENDABLE, call, output
from tools.chaos import payer, rivals
from tools.harness.gateway import Gateway

SETTINGS = """
repairer = "payer:charge"
policy.backoff = 0
policy.tools.looked-up.lookup = "payer:find"
kafka."session.timeout.ms" = 3000
"""


@pytest.fixture
def gateway(stack):
    with Gateway() as gateway:
        stack.apply(1).configure(SETTINGS)
        (stack.folder / "payer.py").write_text(Path(payer.__file__).read_text())
        stack.env["GATEWAY"] = gateway.url
        yield gateway


def payment(name, **fields):
    return call(id=name, arguments={"customer": name, "amount": 5}, **{"status": 429, **fields})


def ends(stack, count):
    records = stack.wait_for(count, "repaired", "human-review", "dead-letter")
    return Counter((r.header("mendgate-id"), r.header("mendgate-reason")) for r in records)


def forget(stack, *roles):
    groups = [f"{stack.group}-{role}".removesuffix("-gate") for role in roles]
    for future in stack.admin.delete_consumer_groups(groups).values():
        future.result()


def test_duplicates_lookups_cancels_and_lost_offsets(stack, gateway):
    events = {"lost": ["charge and hang up"], "found": ["charge and garble"]}
    events |= {"absent": ["fail", "charge"], "twice": ["throttle", "charge"]}
    gateway.script = lambda name, number: events.get(name, ["charge"])[number - 1]
    assert "no tool call" in stack.command("cancel", "off").stdout
    looked_up = [payment(name, tool="looked-up") for name in ("found", "absent")]
    stack.produce(payment("twice"), payment("twice"), payment("lost"), payment("off"), *looked_up)
    stack.produce(output(MENDABLE, id="mended"))
    worker = stack.worker()
    expected = {("twice", "VALID"): 2, ("found", "VALID"): 1, ("absent", "VALID"): 1}
    expected |= {("lost", "OUTCOME_UNKNOWN"): 1, ("off", "PERMANENT_ERROR"): 1}
    assert ends(stack, 7) == expected | {("mended", "MENDED"): 1}
    worker.stop()
    assert "Too late" in stack.command("cancel", "twice", status=3).stdout
    decided = sorted(entry.json["source"]["offset"] for entry in stack.read("repair-audit"))
    assert decided == [record.offset for record in stack.read("repair")]

    forget(stack, "gate", "tool-repairer", "lookup")
    stack.produce(output(id="new"))
    assert "has no offsets" in stack.drain().stderr
    assert len(stack.read("repair-audit")) == len(decided) + 1
    assert {name: len(made) for name, made in gateway.charges.items()} == dict.fromkeys(events, 1)


@pytest.mark.slow
def test_at_least_once_lost_offsets_stop_it_and_a_replay_calls_nothing(stack, gateway):
    stack.env["MENDGATE_DELIVERY"] = "at-least-once"
    stack.produce(payment("a"))
    worker = stack.worker()
    ends(stack, 1)
    worker.stop()
    forget(stack, "gate", "tool-repairer")
    assert "--replay" in stack.drain(status=1).stderr
    stack.worker("--replay")
    assert set(ends(stack, 3)) == {("a", "VALID")}
    assert gateway.requests == {"a": 1}


@pytest.mark.slow
def test_without_the_claims_topic_a_payment_waits_and_the_fix_is_named(stack, gateway):
    claims = stack.prefix + "repair-claims"
    stack.admin.delete_topics([claims])[claims].result()
    eventually(lambda: claims not in stack.admin.list_topics(timeout=30).topics)
    stack.produce(payment("harmless", idempotent=True), payment("a"))
    worker = stack.worker()
    assert ends(stack, 1) == {("harmless", "VALID"): 1}
    eventually(lambda: "topics apply" in worker.get("/readyz")[1])
    assert (worker.get("/readyz")[0], gateway.requests) == (503, {"harmless": 1})
    assert "topics apply" in worker.log
    checks = json_lines(stack.command("doctor", "--json", status=1))
    assert ["topics apply" in c["message"] for c in checks if c["status"] == "failed"] == [True]
    assert "topics apply" in stack.command("cancel", "a", status=1).stderr

    stack.apply(1)
    assert ends(stack, 2)["a", "VALID"] == gateway.requests["a"] == 1


@pytest.mark.slow
def test_a_replay_after_the_claims_are_gone_holds_the_payment(stack, gateway):
    stack.produce(payment("a"))
    worker = stack.worker()
    ends(stack, 1)
    worker.stop()
    whole = TopicPartition(stack.prefix + "repair-claims", 0, OFFSET_END)
    next(iter(stack.admin.delete_records([whole]).values())).result()
    forget(stack, "gate", "tool-repairer")
    stack.worker("--replay")
    ends(stack, 4)
    stack.produce(payment("new"))
    assert ends(stack, 5) == {("a", "VALID"): 2, ("a", "OUTCOME_UNKNOWN"): 2, ("new", "VALID"): 1}
    assert gateway.requests == {"a": 1, "new": 1}


@pytest.mark.slow
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=lambda blow: blow.name)
def test_a_worker_struck_during_a_call_is_not_followed_by_another(stack, gateway, blow):
    go = threading.Event()
    gateway.script = lambda *_: go.wait(100) and "charge"
    stack.produce(payment("a"), payment("b", tool="looked-up"))
    victim = stack.worker()
    eventually(lambda: len(gateway.requests) == 2)
    victim.popen.send_signal(blow)
    stack.worker()
    assert ends(stack, 2) == {("a", "OUTCOME_UNKNOWN"): 1, ("b", "OUTCOME_UNKNOWN"): 1}
    go.set()
    if blow == signal.SIGSTOP:
        victim.popen.send_signal(signal.SIGCONT)
        eventually(lambda: sum(b"answer" in r.value for r in stack.read("repair-claims")) == 2)
        victim.stop()
    assert (gateway.requests, ends(stack, 2).total()) == ({"a": 1, "b": 1}, 2)


@pytest.mark.slow
def test_a_long_call_whose_partition_moves_is_waited_for(stack, gateway):
    go = threading.Event()
    gateway.script = lambda *_: go.wait(100) and "charge"
    stack.produce(payment("a"))
    stack.worker("--role", "gate")
    stack.worker("--role", "repairer")
    eventually(lambda: gateway.requests)
    # A group of its own gives it the same record at once.
    (stack.folder / "sitecustomize.py").write_text(rivals.BLINDFOLD)
    blind = {"PYTHONPATH": str(stack.folder)}
    stack.worker("--role", "repairer", "--group", f"{stack.group}-heir", env=blind)
    eventually(lambda: len(stack.read("repair-claims")) > 9)  # Heartbeats, for over 15 s.
    go.set()
    assert (ends(stack, 2), gateway.requests) == ({("a", "VALID"): 2}, {"a": 1})


@pytest.mark.slow
def test_waiting_and_repaired_outputs_are_not_done_again_without_offsets(stack, model):
    model.says({"currency": "EUR"})
    stack.apply(2).produce(output(BAD_ENUM, id="a"), call(id="b", status=503, retry_after=2))
    worker = stack.worker(env=model.env)
    stack.wait_for(1, "repaired")
    stack.wait_for(2, "repair-retry")
    worker.stop()
    asked, audited = len(model.asked), len(stack.read("repair-audit"))
    forget(stack, "gate", "output-repairer")
    stack.drain(env=model.env)
    assert (len(model.asked), len(stack.read("repair-audit"))) == (asked, audited)
