"""Nothing expires in silence, on real Kafka. Deleting records stands in for retention."""

import json
import threading
import time
from contextlib import closing

import pytest
from confluent_kafka import OFFSET_END, Consumer, Producer, TopicPartition

from mendgate.worker.intake import Intake
from mendgate.worker.roles.delay import DelayRole
from tests.support.commands import eventually, json_lines
from tests.support.records import BAD_ENUM, MENDABLE, call, encode, output

pytestmark = pytest.mark.slow
DAY = 86_400


@pytest.fixture(autouse=True)
def _topics(stack):
    stack.apply(1).configure('policy.backoff = 0\noperations.index_folder = "index"')


def expire(stack, topic="repair", end=OFFSET_END):
    (done,) = stack.admin.delete_records([TopicPartition(stack.prefix + topic, 0, end)]).values()
    done.result()


def losses(stack):
    found = (record.json.get("lost") for record in stack.read("repair-audit"))
    return [
        (
            lost["role"],
            lost["topic"].removeprefix(stack.prefix),
            lost["first_offset"],
            lost["count"],
        )
        for lost in filter(None, found)
    ]


def forget(stack, *groups):
    for future in stack.admin.delete_consumer_groups([stack.group + g for g in groups]).values():
        future.result()


def transact(stack, *values, commit=True):
    producer = Producer(stack.client | {"transactional.id": f"{stack.group}-producer"})
    producer.init_transactions(30)
    producer.begin_transaction()
    for value in values:
        producer.produce(stack.prefix + "repair", encode(value))
    producer.flush(30)
    (producer.commit_transaction if commit else producer.abort_transaction)(30)


def test_a_gap_is_logged_counted_and_audited_once_and_the_reports_still_work(stack):
    stack.run_until_idle()  # It has read nothing yet.
    stack.produce(*[output(MENDABLE)] * 100, output(MENDABLE, id="kept"))
    expire(stack, end=100)
    stack.produce(*[b"due"] * 2, topic="repair-delay-1m")
    expire(stack, "repair-delay-1m")
    worker = stack.worker()
    eventually(lambda: worker.metric("mendgate_expired_total") == 102)
    stack.wait_for(1, "repaired")
    worker.stop()
    lines = [line for line in map(json.loads, worker.log.splitlines()) if line["level"] == "error"]
    assert sorted((line["first_offset"], line["last_offset"]) for line in lines) == [
        (0, 1),
        (0, 99),
    ]

    assert "expired" not in stack.drain().stderr
    assert "expired" not in stack.drain("--group", f"{stack.group}-renamed").stderr
    assert sorted(losses(stack)) == [("delay", "repair-delay-1m", 0, 2), ("gate", "repair", 0, 100)]
    assert "repaired" in stack.command("trace", "kept").stdout
    assert json.loads(stack.command("insights", "--json").stdout)["failures"] == 1
    stack.command("replay")
    stack.command("cancel", "kept")


def test_records_that_expire_behind_a_full_partition_are_reported_without_a_restart(
    stack, monkeypatch
):
    throttle, finish, expired = Intake.throttle, DelayRole.finish, threading.Event()

    def expire_once_it_is_paused(intake):
        throttle(intake)
        if intake.backlog.weight >= 200 and not expired.is_set():
            expire(stack, "repair-delay-1s")
            expired.set()

    monkeypatch.setattr(Intake, "throttle", expire_once_it_is_paused)
    monkeypatch.setattr(
        DelayRole, "finish", lambda *job: finish(*job) if expired.is_set() else None
    )
    due = {"mendgate-due": "2100-01-01T00:00:00Z"}
    stack.produce(*[b"x" * 9000] * 300, topic="repair-delay-1s", headers=due)
    stack.drain("--role", "delay", until=lambda: losses(stack))
    assert len(stack.read("repair-delay-10m")) == 100
    assert losses(stack) == [("delay", "repair-delay-1s", 100, 200)]


def test_a_gap_is_found_in_the_audit_once_the_offsets_have_expired_too(stack):
    stack.produce(output(MENDABLE))
    stack.drain("--role", "gate")
    stack.produce(*[output(MENDABLE)] * 5)
    expire(stack)
    for _ in range(2):
        forget(stack, "")
        stack.drain("--role", "gate")
        assert losses(stack) == [("gate", "repair", 1, 5)]


def test_markers_a_new_group_and_a_topic_made_anew_are_no_loss(stack):
    stack.produce(*[output(MENDABLE)] * 3)
    expire(stack)
    transact(stack, output(MENDABLE))
    transact(stack, output(MENDABLE), commit=False)
    stack.drain("--role", "gate")
    expire(stack)
    transact(stack, output(MENDABLE))
    stack.drain("--role", "gate")
    expire(stack)
    forget(stack, "")
    stack.drain("--role", "gate")

    name = stack.prefix + "repair"
    stack.admin.delete_topics([name])[name].result()
    eventually(lambda: name not in stack.admin.list_topics(timeout=30).topics)
    stack.apply(1).produce(output(MENDABLE))
    stack.drain("--role", "gate")
    assert (len(stack.read("repaired")), losses(stack)) == (3, [])


def wait_on_retry(stack, *failures, days=13):
    """Have the gate ask for repairs, and put in their place copies that are so old."""
    stack.produce(*failures)
    stack.drain("--role", "gate")
    repairs = stack.read("repair-retry")
    assert len(repairs) == len(failures)
    expire(stack, "repair-retry")
    then = round((time.time() - days * DAY) * 1000)
    for repair in repairs:
        stack.produce(repair.value, topic="repair-retry", headers=repair.headers, timestamp=then)


def take(stack, count):
    own = {"group.id": f"{stack.group}-own", "auto.offset.reset": "earliest"}
    with closing(Consumer(stack.client | own | {"enable.auto.commit": False})) as consumer:
        consumer.subscribe([stack.prefix + "repair-retry"])
        consumer.commit(consumer.consume(count, 30)[-1], asynchronous=False)


def held(stack):
    found = stack.read("human-review")
    return sorted((record.json["id"], record.header("mendgate-reason")) for record in found)


def watch(stack, *flags, **options):
    """Run a worker until its delay role has passed all of `repair-retry`."""
    end = stack.read("repair-retry")[-1].offset + 1
    passed = lambda: (stack.committed("repair-retry", group=f"{stack.group}-delay") or 0) >= end  # noqa: E731
    stack.drain(*flags, until=passed, **options)
    stack.drain("--role", "gate")


def test_a_repair_that_nobody_takes_goes_to_a_person_once(stack, model):
    low = output(BAD_ENUM, id="low", risk="LOW")
    wait_on_retry(stack, output(BAD_ENUM, id="a"), low, call(id="pay", status=429))
    watch(stack)
    expected = [(name, "RETRY_BUDGET_EXHAUSTED") for name in ("a", "low", "pay")]
    assert held(stack) == expected
    told = stack.command("trace", "a").stdout
    assert "no repairer took" in told
    assert "Publication" not in told

    forget(stack, "-delay")
    watch(stack)
    stack.drain(env=model.env)  # A repairer that comes late leaves them to the person.
    assert (held(stack), model.asked, losses(stack)) == (expected, [], [])
    assert len(stack.read("repair-audit")) == 6


def test_a_repairer_that_was_stopped_does_not_repeat_what_a_person_has(stack, model):
    stack.drain(env=model.env)
    wait_on_retry(stack, output(BAD_ENUM, id="a"))
    watch(stack)
    stack.drain(env=model.env)
    assert ([name for name, _ in held(stack)], model.asked) == (["a"], [])


def test_what_the_users_own_consumer_has_taken_is_left_to_it(stack):
    calls = [call(id=name, status=429) for name in ("taken", "left")]
    wait_on_retry(stack, *calls)
    take(stack, 1)
    watch(stack)
    assert held(stack) == [("left", "OUTCOME_UNKNOWN")]


def test_a_model_takes_the_outputs_and_a_person_the_calls(stack, model):
    model.says({"currency": "EUR"})
    wait_on_retry(stack, call(id="pay", status=429), output(BAD_ENUM, id="a"))
    watch(stack, env=model.env)
    assert held(stack) == [("pay", "RETRY_BUDGET_EXHAUSTED")]
    assert [record.json["id"] for record in stack.read("repaired")] == ["a"]


def test_a_young_repair_waits_and_its_expiry_is_a_loss_only_if_nobody_took_it(stack):
    wait_on_retry(stack, *(call(id=name, status=429) for name in "abc"), days=11)
    stack.run_until_idle()
    assert held(stack) == []
    checks = {c["name"]: c for c in json_lines(stack.command("doctor", "--json"))}
    assert checks["repairers"]["status"] == "warning"
    take(stack, 2)
    last = stack.read("repair-retry")[-1].offset
    expire(stack, "repair-retry")
    stack.drain(until=lambda: losses(stack))
    assert losses(stack) == [("delay", "repair-retry", last, 1)]
