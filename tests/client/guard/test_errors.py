"""What the guard does about each kind of error."""

import pickle
from decimal import Decimal
from unittest import mock

import pytest

from mendgate import AttemptError, Lookup, MendgateError, ToolFailed
from mendgate.client.guard import guard
from mendgate.kafka.confirmed import ConfirmedWriter
from tests.client.guard.bank import LOST, Bank, held, records, refused


@pytest.mark.slow
def test_a_refusal_that_may_pass_is_retried_with_one_key_and_audited(stack, process, order):
    bank = Bank(refused(429), ConnectionRefusedError())
    assert bank.tool(process())(order).id == bank.tool(process())(order).id == "re_3"
    assert len(set(bank.keys)) == 1
    own = [e.json for e in stack.read("repair-audit") if order in e.value.decode()]
    assert [entry["route"] for entry in own] == ["repair-retry", "repair-retry", "repaired"]
    assert "repaired" in stack.command("trace", own[0]["id"]).stdout


@pytest.mark.parametrize("events", [[refused(429)] * 4, [refused(429, retry_after=31)]], ids=len)
def test_a_spent_budget_or_a_long_wait_is_held(process, order, events):
    bank = Bank(*events)
    decision = held(bank.tool(process()), order).decision
    assert (decision["reason_code"], len(bank.calls)) == ("RETRY_BUDGET_EXHAUSTED", len(events))


@pytest.mark.parametrize("status", [400, 402, 404, 422])
def test_a_refusal_for_the_agent_asks_no_person_and_frees_the_key(stack, process, order, status):
    bank = Bank(refused(status, "amount is over 10"))
    refund = bank.tool(process())
    with pytest.raises(ToolFailed, match="amount is over 10"):
        refund(order)
    assert refund(order, Decimal(5)).amount == 5
    assert len(set(bank.keys)) == 2
    topics = [
        r.topic for r in stack.read("repair-audit", "human-review") if order in r.value.decode()
    ]
    assert topics == ["repair-audit"]


@pytest.mark.parametrize(
    ("error", "options", "calls"),
    [
        (AttemptError("Your card was declined", effect="none"), {"one_request": False}, 2),
        (KeyError("order"), {"key": (), "idempotent": True}, 2),
        (ToolFailed("Access denied for this city: pick another"), {}, 1),
    ],
)
def test_an_error_that_had_no_effect_and_stays_is_the_agents(process, order, error, options, calls):
    bank = Bank(*[error] * 9)
    with pytest.raises(ToolFailed):
        bank.tool(process(), **options)(order)
    assert len(bank.calls) == calls


def test_an_inner_tools_refusal_proves_nothing_of_the_outer_and_held_pickles(process, order):
    error = held(Bank(ToolFailed("no such address")).tool(process(), one_request=False), order)
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.decision, copy.ticket.id) == (
        str(error),
        error.decision,
        error.ticket.id,
    )


@pytest.mark.slow
def test_the_same_refusal_again_spends_the_budget(process, order):
    bank = Bank(*[refused(402, "card declined")] * 9)
    for _ in range(3):
        with pytest.raises(ToolFailed):
            bank.tool(process())(order)
    assert (
        held(bank.tool(process()), order).ticket.id == held(bank.tool(process()), order).ticket.id
    )
    assert len(bank.calls) == 4


def test_an_error_proves_nothing_without_one_request(process, order):
    bank = Bank(refused(429), refused(429, effect="none"))
    refund = bank.tool(process(), one_request=False)
    decision = held(refund, order).decision
    assert decision["reason_code"] == "OUTCOME_UNKNOWN"
    assert "one_request=True" in decision["recommended_next_steps"][-1]
    assert refund(order + "-2").id == "re_3"


@pytest.mark.parametrize(
    ("found", "result", "calls"),
    [
        (Lookup.happened({"id": "seen", "amount": 1}), "seen", 1),
        (Lookup.did_not_happen(), "re_2", 2),
    ],
)
def test_a_lookup_settles_an_unknown_outcome(process, order, found, result, calls):
    bank, asked = Bank(LOST), []
    refund = bank.tool(process(), lookup=lambda task: asked.append(task) or found)
    assert (refund(order).id, refund(order).id, len(bank.calls)) == (result, result, calls)
    assert [task.idempotency_key for task in asked] == bank.keys[:1]


@pytest.fixture
def patient(monkeypatch):
    """An idempotent tool waits until Kafka has its records, however long that takes."""
    monkeypatch.setattr(guard, "_IDEMPOTENT_WAIT", None)


def test_an_idempotent_tool_is_never_replayed_and_asks_a_person_once(
    stack, process, order, patient
):
    bank = Bank(LOST, None, refused(404), refused(401), refused(401))
    search = bank.tool(process(), key=(), idempotent=True)
    assert search(order).id == "re_2"
    with pytest.raises(ToolFailed):
        search(order)
    (name,) = {held(search, order).ticket.id for _ in "ab"}
    assert (search(order).id, len(records(stack, "human-review", name))) == ("re_6", 1)
    assert name.encode() not in {record.key for record in stack.read("repair-claims")}


def test_a_review_that_kafka_did_not_take_is_asked_for_again(stack, process, order, patient):
    search = Bank(refused(401), refused(401)).tool(process(), key=(), idempotent=True)
    with mock.patch.object(ConfirmedWriter, "write", side_effect=MendgateError("It is down.")):
        held(search, order)
    assert len(records(stack, "human-review", held(search, order).ticket.id)) == 1
