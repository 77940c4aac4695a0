"""Delay topics, on real Kafka."""

import time

import pytest

from mendgate.values.times import iso_time, read_time
from tests.support.commands import eventually
from tests.support.records import call


@pytest.mark.slow
def test_nothing_is_released_early_or_held_behind_a_longer_wait(stack):
    stack.apply(1).worker().ready()
    waits = {"hour": 3600, "nine": 9, "one": 1, "two": 2}
    sent = time.time()
    stack.produce(*(call(id=name, status=429, retry_after=wait) for name, wait in waits.items()))

    released = stack.wait_for(2, "repair-retry")[:2]
    assert [record.json["id"] for record in released] == ["one", "two"]
    for record in released:
        assert record.timestamp >= sent + waits[record.json["id"]]
        assert record.json["route"] == "repair-retry"
    assert [record.json["id"] for record in stack.read("repair-delay-10m")] == ["hour"]
    assert len(stack.read("repair-audit")) == 4


@pytest.mark.slow
def test_a_due_time_or_timestamp_years_ahead_freezes_no_partition(stack):
    stack.apply(1).alter("repair-delay-1s", "message.timestamp.after.max.ms", 2**62)
    ahead = time.time() + 10 * 365 * 86_400
    far = {"mendgate-due": iso_time(ahead)}
    stack.produce(b"far", topic="repair-delay-1s", headers=far, timestamp=int(ahead * 1000))
    stack.produce(b"odd", topic="repair-delay-1s", headers={"mendgate-due": "soon"})
    stack.produce(call(id="asks", status=429, retry_after=10**9), headers=far)
    stack.worker()

    assert [record.value for record in stack.wait_for(1, "repair-retry")] == [b"odd"]
    (waiting,) = stack.read("repair-delay-10m")
    assert read_time(waiting.header("mendgate-due")) < time.time() + 86_402
    assert [record.json["id"] for record in stack.wait_for(1, "human-review")] == ["asks"]


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_paused_partitions_that_are_revoked_and_come_back_release_each_record_once(stack, protocol):
    stack.apply(2).configure(f'[kafka]\n"group.protocol" = "{protocol}"')
    first = stack.worker().ready()
    due = time.time() + 9
    values = [b"%d" % n for n in range(600)]  # Enough to pause both partitions.
    for partition in (0, 1):
        stack.produce(
            *values[partition::2],
            topic="repair-delay-10s",
            partition=partition,
            headers={"mendgate-due": iso_time(due)},
        )
    second = stack.worker()
    eventually(lambda: '"delay", "count"' in second.log)
    second.stop()

    stack.wait_for(600, "repair-retry")
    first.stop()
    released = stack.read("repair-retry")
    assert sorted(record.value for record in released) == sorted(values)
    assert min(record.timestamp for record in released) >= due - 0.002
