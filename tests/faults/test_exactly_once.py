"""Workers that die, freeze, join and leave, on real Kafka."""

import signal
import time
from collections import Counter

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from tests.support.commands import eventually
from tests.support.freezing import FREEZES_BEFORE_A_COMMIT, wait_until_frozen
from tests.support.records import BAD_ENUM, MENDABLE, NO_TOTAL, output

PROTOCOLS = pytest.mark.parametrize("protocol", ["classic", "consumer"])
DECIDED = "mendgate_decisions_total"


def prepare(stack, protocol):
    session = '"session.timeout.ms" = 4000' if protocol == "classic" else ""
    stack.apply(4).configure(
        f'batch = 20\n[kafka]\n"group.protocol" = "{protocol}"\n'
        f'"transaction.timeout.ms" = 4000\n{session}'
    )


def fill(stack, count):
    texts = (MENDABLE, BAD_ENUM, NO_TOTAL)
    for partition in range(4):
        failures = [output(texts[n % 3], id=str(n)) for n in range(partition, count, 4)]
        stack.produce(*failures, partition=partition)


def assert_once_each(stack, count):
    stack.wait_for(count, "repair-audit")
    stack.drain()
    once = Counter(map(str, range(count)))
    assert Counter(record.header("mendgate-id") for record in stack.outcomes()) == once
    assert Counter(record.json["id"] for record in stack.read("repair-audit")) == once


def frozen_within_a_transaction(stack, *flags):
    worker = stack.worker(*flags, env=FREEZES_BEFORE_A_COMMIT)
    wait_until_frozen(worker.popen.pid)
    committed = len(stack.read("repair-audit"))
    assert len(stack.read("repair-audit", isolation="read_uncommitted")) > committed
    return worker


@pytest.mark.slow
@PROTOCOLS
def test_a_worker_killed_midway_loses_and_repeats_nothing(stack, protocol):
    prepare(stack, protocol)
    victim, survivor = stack.worker(env=FREEZES_BEFORE_A_COMMIT), stack.worker()
    eventually(lambda: all('"gate", "count"' in worker.log for worker in (victim, survivor)))
    fill(stack, 3000)
    wait_until_frozen(victim.popen.pid)
    victim.kill()

    stack.wait_for(3000, "repair-audit")
    survivor.stop()
    assert_once_each(stack, 3000)


@pytest.mark.slow
@PROTOCOLS
def test_a_worker_frozen_past_its_transaction_timeout_then_thawed(stack, protocol):
    prepare(stack, protocol)
    fill(stack, 400)
    frozen = frozen_within_a_transaction(stack)
    other = stack.worker()
    stack.wait_for(400, "repair-audit")
    frozen.popen.send_signal(signal.SIGCONT)
    eventually(lambda: frozen.metric("mendgate_aborts_total"))
    other.stop()

    stack.produce(output(id="400"))
    stack.wait_for(401, "repair-audit")
    frozen.stop()
    assert len(stack.read("repair-audit", isolation="read_uncommitted")) > 401
    assert_once_each(stack, 401)


def test_a_restart_under_the_same_instance_fences_its_predecessor(stack):
    stack.apply(4).configure(
        'batch = 2\n[kafka]\n"transaction.timeout.ms" = 600000\n"session.timeout.ms" = 3000'
    )
    fill(stack, 800)
    frozen_within_a_transaction(stack, "--instance", "one").kill()

    # Unfenced, readers would wait the ten minutes.
    stack.drain("--instance", "one", env={"MENDGATE_BATCH": "1000"})
    assert_once_each(stack, 800)


@pytest.mark.slow
@PROTOCOLS
def test_workers_that_join_and_stop_cleanly_repeat_nothing(stack, protocol):
    prepare(stack, protocol)
    fill(stack, 4000)
    first = stack.worker()
    eventually(lambda: first.metric(DECIDED))
    second = stack.worker(env={"MENDGATE_BATCH": "100"})
    eventually(lambda: '"gate", "count"' in second.log)
    first.stop()
    stack.wait_for(4000, "repair-audit")
    second.stop()

    assert "partitions revoked" in first.log
    assert_once_each(stack, 4000)


@pytest.mark.slow
@PROTOCOLS
def test_a_rebalance_while_a_dead_workers_offsets_are_pending_rewinds_nothing(stack, protocol):
    """Left to itself, librdkafka starts the partitions that it keeps from their beginning."""
    stack.apply(4).configure(f'roles = "gate"\nkafka."group.protocol" = "{protocol}"')
    for partition in range(4):
        stack.produce(*(output(id=f"{partition}-{n}") for n in range(3)), partition=partition)
    outsider = Consumer({**stack.client, "group.id": stack.group})
    at = lambda n: [TopicPartition(stack.prefix + "repair", p, n) for p in range(4)]  # noqa: E731
    outsider.commit(offsets=at(2), asynchronous=False)
    own = {"transactional.id": stack.group, "transaction.timeout.ms": 180_000}
    dead = Producer(stack.client | own)
    dead.init_transactions(30)
    dead.begin_transaction()
    dead.send_offsets_to_transaction(at(3), outsider.consumer_group_metadata(), 30)
    outsider.close()

    first = stack.worker().ready()
    stack.worker().ready()
    eventually(lambda: "partitions revoked" in first.log)
    time.sleep(3)
    dead.abort_transaction(30)

    eventually(lambda: all(stack.committed(partition=p) == 3 for p in range(4)))
    assert sorted(r.json["id"] for r in stack.outcomes()) == ["0-2", "1-2", "2-2", "3-2"]
