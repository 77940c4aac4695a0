"""Which calls get a thread, and which records are set aside."""

import threading
from collections import defaultdict
from functools import partial

import pytest

from mendgate.deciding.decider import Decider
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Outgoing, Position
from mendgate.settings import Settings
from mendgate.waiting import in_thread
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles import pool
from mendgate.worker.roles.base import Finished, Job
from mendgate.worker.roles.pooled import ONLY_PEER, PooledRole, Shared
from mendgate.worker.tracing import Tracer
from tests.support.commands import eventually


class Clock:
    now = 1000

    def monotonic(self):
        return self.now


class Calling(PooledRole):
    """A record's value is its peer's name. Calls to "quick" return, and the others wait."""

    name = "tool-repairer"

    def __init__(self, concurrency):
        decider = Decider(Settings(concurrency=concurrency), None)
        super().__init__(Shared(decider, defaultdict(lambda: 1000), Metrics(), Tracer()))
        self.made, self.answer, self.offsets = [], threading.Event(), iter(range(10**6))

    def call_for(self, record):
        return (peer := record.value.decode().strip()), partial(self.make, peer)

    def make(self, peer):
        self.made.append(peer)
        if peer == "leaky":
            in_thread(self.answer.wait)
        elif peer != "quick":
            self.answer.wait()
        return Finished([Outgoing("repair", peer.encode())], answered=peer != "leaky")

    def read(self, peer, marks=()):
        at = Position("repair-retry", 0, next(self.offsets))
        self.start(job := Job(Incoming(peer.encode(), marks, None, at, 7), at.offset, 1))
        return job

    def goes_to(self, job):
        self.work(0)
        return (outcome := self.finish(job)) and outcome.records[0].topic


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(pool, "time", clock := Clock())
    monkeypatch.setattr("mendgate.worker.roles.pooled.time", clock)
    return clock


@pytest.fixture
def role(clock):
    yield (role := Calling(2))
    role.answer.set()


def running(jobs):
    return sum(job.call.running() or job.call.done() for job in jobs)


def test_late_calls_give_up_their_places_and_go_on_while_their_records_are_away(role, clock):
    first, _, queued, quick = map(role.read, ["hung", "hung", "hung", "quick"])
    eventually(lambda: len(role.made) == 2)
    assert [role.goes_to(job) for job in (first, queued, quick)] == [None] * 3
    clock.now += 5
    eventually(lambda: role.goes_to(quick) == "repair")
    assert eventually(lambda: role.goes_to(first)) == "repair-delay-1s"
    assert role.goes_to(queued) == "repair-delay-10s"

    (copy,) = role.finish(first).records
    assert headers.last(copy.headers, headers.TIMESTAMP) == "7000"
    back = role.read("hung", copy.headers)
    role.answer.set()
    eventually(lambda: role.goes_to(back) == "repair")
    assert role.goes_to(first) == "repair-delay-1s"  # As often as its commit is tried.
    assert sorted(role.made) == ["hung", "hung", "quick"]


def test_a_record_stays_until_it_is_in_the_way_and_then_leaves_for_longer(role, clock):
    *_, queued = map(role.read, ["hung"] * 3)
    for _ in range(2):
        clock.now += 200
        assert role.goes_to(queued) is None
    assert not role.has_room(0, 32)
    assert role.goes_to(queued) == "repair-delay-1m"


@pytest.mark.parametrize("peer", [ONLY_PEER, "hung" + " " * 800])
def test_a_sole_peers_records_stay_and_so_does_one_too_large_to_copy(role, clock, peer):
    jobs = [role.read(peer) for _ in range(3)]
    clock.now += 60
    role.has_room(0, 32)
    assert [role.goes_to(job) for job in jobs] == [None] * 3


def test_a_late_call_stays_while_its_peer_works_through_a_queue(role, clock):
    late = role.read("slow")
    clock.now += 5
    _, queued = role.read("slow"), role.read("slow")
    role.has_room(0, 32)
    assert role.goes_to(late) is None
    role.drop(queued)
    assert role.goes_to(late) == "repair-delay-1s"


def test_a_peer_that_answers_slowly_is_given_its_time(role, clock):
    slow = role.read("slow")
    clock.now += 10
    role.answer.set()
    eventually(lambda: role.goes_to(slow) and not role.goes_on)
    role.answer.clear()
    job = role.read("slow")
    role.has_room(0, 32)
    clock.now += 15
    assert role.goes_to(job) is None
    clock.now += 5
    assert role.goes_to(job) == "repair-delay-10s"


def test_threads_that_are_left_behind_count_until_they_end(role, clock):
    jobs = [role.read("leaky") for _ in range(9)]
    eventually(lambda: role.goes_to(jobs[0]) and role.goes_to(jobs[1]))
    for seconds, calls in ((5, 2), (600, 3), (10**6, 4), (10**6, 4)):
        clock.now += seconds
        role.work(0)
        assert running(jobs) == calls
    assert role.paused == "calls to leaky do not return"
    role.answer.set()
    eventually(lambda: role.goes_to(jobs[-1]) == "repair" and not role.paused)


def test_several_hung_peers_leave_a_place_for_the_next(role, clock):
    jobs = [role.read(peer) for peer in "abcde" * 9]
    for _ in range(9):
        clock.now += 5
        role.work(0)
    assert running(jobs) < 8
    quick = role.read("quick")
    eventually(lambda: role.goes_to(quick) == "repair")
