"""Copies are one failure, on real Kafka."""

import time
from contextlib import closing
from unittest import mock

import pytest

from mendgate import Client
from mendgate.gate.policy import Policy
from mendgate.gate.publication import outcome_record
from mendgate.kafka.claim_log import ClaimLog
from mendgate.kafka.erasures import Erasures
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.index.filters import Filter
from mendgate.operations.queues import Queues
from mendgate.repairers.claimed import Claims
from mendgate.repairers.due import read_due
from tests.operations.samples import DRIFTED, HELD_CALL, TIMED_OUT, hold
from tests.support.records import GOOD, VALUE, verdict_on
from tests.support.stack import Stack

PAID = {"action": "edit", "edited": {"charge": "ch_1"}, "as_result": True}
RETRY = {"action": "retry", "checked": True}


@pytest.fixture(scope="module")
def stack(bootstrap, tmp_path_factory):
    with Stack(bootstrap, tmp_path_factory.mktemp("copies")) as stack:
        yield stack.apply(1)


@pytest.fixture(scope="module")
def queues(stack):
    with Queues(stack.settings()) as queues:
        yield queues


@pytest.fixture
def held(stack, queues, request):
    """The rows that the failures are held in. They share an id unless they bring one."""

    def held(*failures):
        before = len(queues.index.rows("human-review", Filter(state="all")))
        hold(stack, *({**one, "id": one.get("own", request.node.name)} for one in failures))
        queues.catch_up()
        return queues.index.rows("human-review", Filter(state="all"))[before:]

    return held


def act(queues, *rows, by="ada", **request):
    found = queues.act(rows, ActionRequest(by=by, **request))
    return [one.message if one.status == "refused" else one.status for one in found]


@pytest.mark.parametrize("first", [PAID, RETRY, {"action": "reject"}], ids=lambda r: r["action"])
def test_once_a_copy_is_settled_the_other_can_only_be_closed(queues, held, first):
    one, two = held(TIMED_OUT, TIMED_OUT)
    assert act(queues, one, **first) == ["done"]
    for second in (RETRY, PAID):
        (refusal,) = act(queues, two, by="bob", **second)
        assert "by ada" in refusal
    assert act(queues, two, action="reject") == ["done"]


def test_of_two_copies_in_one_action_one_is_sent(stack, queues, held):
    rows = held(DRIFTED, DRIFTED)
    first, second = act(queues, *rows, action="edit", edited=VALUE)
    assert (first, second[:12]) == ("done", "Another copy")
    assert [r.header("mendgate-id") for r in stack.read("repaired")].count(rows[0].summary.id) == 1


def test_a_copy_that_is_settled_after_the_plan_was_made_stops_it(queues, held, monkeypatch):
    one, two = held(TIMED_OUT, TIMED_OUT)
    act(queues, one, **PAID)
    monkeypatch.setattr(queues, "settled_copy", lambda *_: None)
    assert "having taken effect" in act(queues, two, **RETRY)[0]


def test_one_key_under_two_ids_is_one_call_and_other_arguments_are_another(queues, held):
    keyed = {**TIMED_OUT, "idempotency_key": "order-7"}
    one, two, other = held(keyed, {**keyed, "own": "second"}, {**keyed, "arguments": {"n": 2}})
    act(queues, one, **PAID)
    assert "having taken effect" in act(queues, two, **RETRY)[0]
    assert act(queues, other, **RETRY) == ["done"]


@pytest.mark.parametrize(
    ("failure", "action", "entries"),
    [
        (TIMED_OUT, RETRY, [{"restart": {"by": "ada"}}, {"error_type": "ReadTimeout"}]),
        (HELD_CALL, {"action": "approve"}, [{"error_type": "ReadTimeout"}]),
    ],
    ids=["retried", "released"],
)
def test_a_failure_that_is_held_again_can_be_settled(queues, held, failure, action, entries):
    one, two = held(failure, failure)
    act(queues, one, **action)
    assert "Another copy" in act(queues, two, **action)[0]
    act(queues, two, action="reject")
    (again,) = held({**failure, "history": entries})
    assert act(queues, again, **PAID) == ["done"]


def test_a_copy_that_the_worker_has_repaired_settles_the_held_one(stack, queues, held):
    (row,) = held(DRIFTED, {**DRIFTED, "history": [{"model_response": GOOD}], "risk": "LOW"})
    assert "by the worker" in act(queues, row, action="edit", edited=VALUE)[0]


def test_a_stored_resolution_without_an_identity_counts(queues, held, monkeypatch):
    one, two, other = held(TIMED_OUT, TIMED_OUT, {**TIMED_OUT, "arguments": {"n": 2}})
    with monkeypatch.context() as patch:
        patch.setattr("mendgate.operations.actions.planner.identity_of", lambda _: None)
        act(queues, one, **PAID)
    assert "having taken effect" in act(queues, two, **RETRY)[0]
    assert act(queues, other, **RETRY) == ["done"]


@pytest.mark.slow
def test_the_command_tells_of_a_purged_copy_and_closing_rejects_nothing(stack):
    with Stack(stack.bootstrap, stack.folder) as own:
        hold(own.apply(1), {**TIMED_OUT, "id": "twice"})
        own.command("review", "edit", "twice", "--result", "--file", "-", "--by", "ada", stdin="1")
        own.command("review", "purge", "--yes")
        hold(own, {**TIMED_OUT, "id": "twice"})
        said = "having taken effect by ada"
        assert said in " ".join(own.command("review", "show", "twice").stdout.split())
        assert said in own.command("review", "retry", "twice", "--checked", status=1).stderr
        own.command("review", "reject", "twice")
        assert own.read("repair") == []
        with Client(own.bootstrap, prefix=own.prefix) as client:
            assert [outcome.status for outcome in client.outcomes(id="twice")] == ["repaired"]


@pytest.mark.slow
def test_the_ticket_of_each_copy_gets_the_one_result(stack):
    with (
        Stack(stack.bootstrap, stack.folder) as own,
        Client(own.bootstrap, prefix=own.prefix) as client,
    ):
        own.apply(1)
        amounts = (5, 5, 7)
        tickets = [
            client.report_call("pay", TimeoutError(), arguments=[n], id="x") for n in amounts
        ]
        own.drain()
        own.command("review", "edit", "human-review-0-0", "--result", "--file", "-", stdin="1")
        assert [ticket.outcome(final=True).value for ticket in tickets[:2]] == [1, 1]
        assert tickets[2].outcome().status == "held"


@pytest.mark.parametrize(
    ("settling", "calls"), [(PAID, 0), ({"action": "reject"}, 0), (RETRY, 1)], ids=str
)
def test_a_later_copy_is_not_called_once_a_person_has_ended_one(
    stack, queues, held, request, settling, calls
):
    assert act(queues, *held(TIMED_OUT), **settling) == ["done"]
    refused = TIMED_OUT | {"id": request.node.name, "status": 429}
    due, call = read_due(outcome_record(verdict_on(refused)).value), mock.Mock(return_value={})

    with ClaimLog(queues.cluster) as log, closing(Erasures(queues.cluster)) as erasures:
        entry = Claims(log, Policy(), lambda: erasures).attempt(due, call, time.time())

    assert call.call_count == calls
    assert calls or entry["effect"] == "unknown"
