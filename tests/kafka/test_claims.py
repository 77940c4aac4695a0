"""The claim protocol on real Kafka. Each `Claims` stands for a worker of its own."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from unittest import mock

import pytest

from mendgate.errors import UnavailableError
from mendgate.gate.policy import Policy
from mendgate.gate.publication import outcome_record
from mendgate.kafka import claim_log
from mendgate.kafka.cancelling import cancel_calls
from mendgate.kafka.claim_index import ClaimIndex
from mendgate.kafka.claim_log import ClaimLog
from mendgate.kafka.claim_topic import ClaimTopic
from mendgate.kafka.cluster import Cluster
from mendgate.records.erasure import Erased
from mendgate.repairers.claimed import Claims
from mendgate.repairers.due import read_due
from tests.support.commands import eventually
from tests.support.records import call, verdict_on
from tests.support.stack import Stack

PAID, REFUSED = {"result": "paid"}, {"status": 429, "error_message": "slow down"}
RESTART = {"restart": {"by": "ada"}}


@pytest.fixture(scope="module")
def stack(bootstrap, tmp_path_factory):
    with Stack(bootstrap, tmp_path_factory.mktemp("claims")) as stack:
        stack.apply(1).produce(b"junk", None, b'{"type": "claim"}', topic="repair-claims")
        yield stack


@pytest.fixture(scope="module")
def cluster(stack):
    return Cluster(stack.settings())


class Worker(Claims):
    def __init__(self, log, policy):
        nothing_erased = mock.Mock(latest=Erased, is_settled=lambda _: False)
        super().__init__(log, policy, lambda: nothing_erased)

    def attempt(self, due, call, days_old=0):
        return super().attempt(due, call, time.time() - days_old * 86_400)


@pytest.fixture
def worker(cluster):
    with ExitStack() as logs:
        yield lambda: Worker(logs.enter_context(ClaimLog(cluster)), Policy())


@pytest.fixture
def due(request):
    def due(*history, **fields):
        failure = call(*history, **{"id": request.node.name, "status": 429, **fields})
        return read_due(outcome_record(verdict_on(failure)).value)

    return due


def never():
    raise AssertionError("it was called")


@pytest.mark.parametrize("is_changed", [False, True])
def test_the_policy_keeps_arguments_out_of_an_answer(stack, cluster, due, is_changed):
    asked = {"payee": "zabriskie"}
    made = REFUSED | {"arguments": asked | {"memo": "x"} if is_changed else asked}
    with ClaimLog(cluster) as log:
        private = Worker(log, Policy(payload_in_audit=False))
        assert private.attempt(due(arguments=asked), lambda: made) == made | {"claim": 1}
        again = private.attempt(due(arguments=asked), never)
    assert again == (REFUSED | {"effect": "unknown"} if is_changed else made) | {"claim": 1}
    assert "zabriskie" not in repr(stack.read("repair-claims"))


def test_of_workers_and_threads_that_race_one_calls_and_all_get_its_answer(worker, due):
    workers, calls = [worker(), worker(), worker()], []

    def attempt(number):
        name = f"race-{number // 6}"
        return workers[number % 3].attempt(due(id=name), lambda: calls.append(name) or PAID)

    with ThreadPoolExecutor(60) as pool:
        assert list(pool.map(attempt, range(120))) == [PAID | {"claim": 1}] * 120
    assert sorted(calls) == sorted(f"race-{n}" for n in range(20))


def test_a_late_copy_passes_through_the_same_answers(worker, due):
    first, later = worker(), worker()
    one = first.attempt(due(), lambda: REFUSED)
    two = first.attempt(due(one), lambda: PAID)
    assert later.attempt(due(), never) == one
    # Neither a restart nor attempts of the producer's own move a copy past the payment.
    for history in ([one], [one, RESTART], [REFUSED, one]):
        assert later.attempt(due(*history), never) == two


def test_what_counts_as_the_same_act(worker, due):
    claims = worker()
    claims.attempt(due(idempotency_key="k"), lambda: PAID)
    assert claims.attempt(due(id="new", idempotency_key="k"), never)["result"] == "paid"
    assert claims.attempt(due(arguments='{"query": "late"}'), never)["result"] == "paid"
    assert claims.attempt(due(idempotency_key="other"), never)["error_type"] == "Unanswered"
    for other in ({"tool": "refund"}, {"arguments": {"query": "early"}}):
        assert claims.attempt(due(**other), lambda: REFUSED)["status"] == 429


def test_a_frozen_workers_call_is_unknown_and_its_late_result_spares_a_retry(
    worker, due, monkeypatch
):
    monkeypatch.setattr(claim_log, "SILENT_SECONDS", 0.2)
    monkeypatch.setattr(claim_log, "_HEARTBEAT_SECONDS", 3600)
    calling, thaw = threading.Event(), threading.Event()
    zombie, heir = worker(), worker()
    with ThreadPoolExecutor(1) as pool:
        late = pool.submit(zombie.attempt, due(), lambda: calling.set() or (thaw.wait(60) and PAID))
        assert calling.wait(60)
        unknown = heir.attempt(due(), never)
        thaw.set()
        late.result()
    assert unknown["error_type"] == "Unanswered"
    assert worker().attempt(due(unknown, RESTART), never)["result"] == "paid"


def test_a_record_that_is_older_than_the_claims_is_of_unknown_outcome(worker, due):
    claims = worker()
    old = claims.attempt(due(), never, days_old=46)
    held = verdict_on(call(old, status=429)).result
    assert held["decision"]["reason_code"] == "OUTCOME_UNKNOWN"
    assert claims.attempt(due(old, RESTART), lambda: PAID, days_old=44)["result"] == "paid"
    assert claims.attempt(due(), never, days_old=46)["result"] == "paid"


def test_a_worker_that_restarts_reads_on_from_its_index(stack, tmp_path, due, monkeypatch):
    cluster = Cluster(stack.settings(operations={"index_folder": tmp_path}))
    with ClaimLog(cluster) as log:
        Worker(log, Policy()).attempt(due(), lambda: PAID)
    monkeypatch.setattr(
        ClaimIndex, "add", spy := mock.create_autospec(ClaimIndex.add, side_effect=ClaimIndex.add)
    )
    with ClaimLog(cluster) as log:
        assert Worker(log, Policy()).attempt(due(), never)["result"] == "paid"
    assert "claim" not in {added.args[2]["type"] for added in spy.call_args_list}

    (file,) = tmp_path.glob("claims-*.sqlite")
    file.write_bytes(b"damaged" * 1000)
    with ClaimLog(cluster) as log:
        assert Worker(log, Policy()).attempt(due(), never)["result"] == "paid"


def test_an_idempotent_call_heeds_a_cancel_without_waiting_for_all_claims(
    stack, tmp_path, due, monkeypatch
):
    cluster = Cluster(stack.settings(operations={"index_folder": tmp_path}))
    cancel_calls(cluster, due().result["id"])
    monkeypatch.setattr(claim_log, "_FAR_BEHIND", 0)
    monkeypatch.setattr(ClaimLog, "_take", lambda *_: None)
    with ClaimLog(cluster) as log:
        claims = Worker(log, Policy())
        assert claims.attempt(due(idempotent=True), never)["error_type"] == "FailureCancelled"
        assert claims.attempt(due(idempotent=True, id="other"), lambda: PAID) == PAID
        assert not log.caught_up


def test_a_restart_has_a_claim_of_its_own(worker, due):
    claims = worker()
    lost = claims.attempt(due(), lambda: {"error_type": "ReadTimeout", "error_message": ""})
    assert claims.attempt(due(lost, RESTART), lambda: PAID) == PAID | {"claim": 2}
    assert claims.attempt(due(lost, RESTART), never) == PAID | {"claim": 2}


def test_a_claim_that_took_too_long_is_not_used(worker, due, monkeypatch):
    monkeypatch.setattr(claim_log, "_LATE_SECONDS", 0)
    late = worker().attempt(due(), never)
    assert (late["error_type"], due(late).result["route"]) == ("LateClaim", "repair-retry")


def test_a_claim_whose_write_seemed_to_fail_is_still_its_workers(worker, due, monkeypatch):
    append = ClaimTopic.append

    def arrives_unconfirmed(topic, *record):
        append(topic, *record)
        monkeypatch.undo()
        raise UnavailableError("It timed out.")

    (claims := worker()).log.holder([])
    monkeypatch.setattr(ClaimTopic, "append", arrives_unconfirmed)
    assert claims.attempt(due(), lambda: PAID)["result"] == "paid"


def test_a_result_that_cannot_be_recorded_is_still_not_called_for_again(worker, due):
    claims = worker()
    claims.attempt(due(), lambda: {"result": object()})
    assert claims.attempt(due(), never)["error_type"] == "Unrecordable"


def test_an_idempotent_call_needs_no_claim_but_can_be_cancelled(stack, cluster, worker, due):
    claims, task = worker(), due(idempotent=True)
    assert [claims.attempt(task, lambda: PAID) for _ in "ab"] == [PAID] * 2
    assert task.result["id"].encode() not in {r.key for r in stack.read("repair-claims")}
    assert cancel_calls(cluster, task.result["id"])
    eventually(lambda: claims.attempt(task, lambda: PAID) != PAID)


def test_a_cancel_stops_later_calls_for_good(cluster, worker, due):
    claims = worker()
    refused = claims.attempt(due(), lambda: REFUSED)
    assert cancel_calls(cluster, due().result["id"])
    cancelled = claims.attempt(due(refused), never)
    for history in ([refused, cancelled], [refused, cancelled, RESTART]):
        assert verdict_on(call(*history, status=429)).result["route"] == "dead-letter"


def test_a_cancel_that_races_a_claim_says_truly_whether_it_came_in_time(cluster, worker, due):
    claims, called = worker(), set()
    names = [f"cancel-{number}" for number in range(10)]
    assert cancel_calls(cluster, names[0])
    with ThreadPoolExecutor(10) as pool:
        claims.attempt(due(id=names[1]), lambda: called.add(names[1]) or PAID)
        cancels = {name: pool.submit(cancel_calls, cluster, name) for name in names}
        for name in names:
            claims.attempt(due(id=name), lambda name=name: called.add(name) or PAID)
    assert {name for name, cancel in cancels.items() if not cancel.result()} == called
    assert names[0] not in called
