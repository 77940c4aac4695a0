"""The size of commits, and what health says of a role that makes none."""

from types import SimpleNamespace

import pytest

from mendgate.worker import health
from mendgate.worker.metrics import Metrics
from mendgate.worker.pace import MOST_BYTES, Pace


def test_after_a_timeout_commits_start_small_and_grow_while_they_are_quick():
    pace = Pace()
    pace.timed_out(jobs=20, size=1_000_000)
    assert (pace.most_bytes, pace.stretch) == (0, 1)
    pace.committed(1000, 0.1)
    assert pace.most_bytes == 2000
    for _ in range(20):
        pace.committed(pace.most_bytes, 0.1)
    assert pace.most_bytes == MOST_BYTES
    pace.committed(1_000_000, 10)
    assert pace.most_bytes == 200_000


def test_one_job_that_is_too_slow_gets_more_time_until_commits_are_quick_again():
    pace = Pace()
    pace.timed_out(jobs=1, size=1000)
    assert pace.stretch == 1
    for _ in range(9):
        pace.timed_out(jobs=1, size=1000)
    assert pace.stretch == 16
    for _ in range(200):
        pace.committed(1000, 0.1)
    assert pace.stretch == 1


@pytest.mark.parametrize(("failing", "after"), [(False, 51), (True, 31)])
def test_a_role_that_holds_work_and_commits_none_is_not_ready(monkeypatch, failing, after):
    clock = SimpleNamespace(now=1, monotonic=lambda: clock.now)
    monkeypatch.setattr(health, "time", clock)
    pulse = health.Pulse(["repair"], longest_job=20)
    pulse.joined = True

    def turn(seconds):
        clock.now += seconds
        if failing:
            pulse.committing()
        pulse.beat(True, None, {}, holds_work=True)
        return pulse.hindrance

    assert [turn(0), turn(after - 2)] == [None, None]
    assert "work is waiting" in turn(2)
    pulse.committed()
    assert turn(1) is None


def test_a_batch_is_counted_as_its_values_would_be_one_by_one():
    values, each, together = [3, 0, 0.5, 1, 1, 99], Metrics().attempts, Metrics().attempts
    for value in values:
        each.observe(value)
    together.observe_all(values)
    counted = (
        [s for s in h.collect()[0].samples if "created" not in s.name] for h in (each, together)
    )
    assert next(counted) == next(counted)
