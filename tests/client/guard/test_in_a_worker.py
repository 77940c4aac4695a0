"""A guarded tool beside a worker that has it, or lacks it."""

import time
from contextlib import suppress
from decimal import Decimal

import pytest

from mendgate import Client, ToolFailed
from mendgate.gate.publication import outcome_record
from mendgate.records.claims import act_id
from mendgate.repairers import function
from mendgate.repairers.call_task import key_for
from mendgate.repairers.due import read_due
from tests.client.guard.bank import LOST, Bank, held, records, refused
from tests.support.commands import eventually
from tests.support.commands import mendgate as command
from tests.support.records import call, verdict_on
from tests.support.stack import Stack

WORKER = """
import mendgate
@mendgate.Client().tool(key=["order_id"])
def refund(order_id, amount):
    return {"id": mendgate.idempotency_key(), "amount": amount}
repair = lambda task: refund(**task.arguments)
"""


@pytest.mark.slow
def test_a_worker_that_has_the_tool_makes_the_retry_and_the_guard_does_not(
    bootstrap, tmp_path, order
):
    with Stack(bootstrap, tmp_path) as stack, Client(bootstrap, prefix=stack.prefix) as client:
        stack.apply(1).configure('repairer = "tools_:repair"\nsigning_key = "the-key"')
        (tmp_path / "tools_.py").write_text(WORKER)
        stack.worker()
        bank = Bank(LOST)
        refund = bank.tool(client)
        ticket = held(refund, order).ticket
        stack.command("review", "retry", ticket.id, "--checked")
        assert ticket.outcome(final=True).value == refund(order)
        assert [refund(order).id] == bank.keys


@pytest.mark.mendgate(policy={"backoff": 0, "budget": 1})
def test_it_works_in_the_fixture_under_the_markers_policy(mendgate_client, order):
    bank = Bank(refused(429), refused(429))
    refund = bank.tool(mendgate_client)
    assert held(refund, order).ticket.outcome().status == "held"
    assert refund("other") == refund("other")
    assert len(bank.calls) == 3


def lacks_the_tool(task):
    return 1 / (task.tool == "search")


@pytest.mark.slow
@pytest.mark.mendgate(repairer=lacks_the_tool, repairer_guarded=False, policy={"backoff": 0})
def test_a_worker_that_lacks_the_tool_leaves_the_retry_to_the_guard(mendgate_client, order):
    refund = Bank(LOST).tool(mendgate_client)
    name = held(refund, order).ticket.id
    command("review", "retry", name, "--checked")
    behind = mendgate_client.report_call("search", "timed out", idempotent=True, key=name)
    assert behind.outcome().status == "repaired"
    assert refund(order).id == "re_2"


BUSY_AFTER_ITS_CHARGE = """
import httpx, mendgate
@mendgate.Client().tool(key=["order_id"])
def refund(order_id, amount):
    return httpx.Response(429)
repair = lambda task: refund(**task.arguments)
"""


@pytest.mark.slow
def test_a_rejection_after_a_workers_unknown_call_does_not_free_the_key(bootstrap, tmp_path, order):
    with Stack(bootstrap, tmp_path) as stack, Client(bootstrap, prefix=stack.prefix) as client:
        stack.apply(1).configure('repairer = "tools_:repair"')
        (tmp_path / "tools_.py").write_text(BUSY_AFTER_ITS_CHARGE)
        stack.worker()
        bank = Bank(refused(403))
        refund = bank.tool(client)
        name = held(refund, order).ticket.id
        stack.command("review", "retry", name)
        _, again = eventually(lambda: (both := records(stack, "human-review", name))[1:] and both)
        assert again["decision"]["reason_code"] == "OUTCOME_UNKNOWN"
        stack.command("review", "reject", name)
        with pytest.raises(ToolFailed, match="rejected"):
            refund(order)
        assert "may have acted" in str(held(refund, order, Decimal(5)))
        assert len(bank.calls) == 1


@pytest.fixture
def attempt(monkeypatch, order):
    """What a worker records when its repairer has an act whose first call met this status."""

    def attempt(repair, status):
        monkeypatch.setattr(function, "load", lambda _: repair)
        arguments = {"order_id": order, "amount": 50}
        failure = call(
            tool="refund", status=status, error_message="bad amount", arguments=arguments
        )
        failure["id"] = act_id("0" * 24, arguments, time.time())
        due = read_due(outcome_record(verdict_on(failure)).value)
        entry = function.FunctionRepairer("f", 10).attempt(due)
        return entry, key_for(failure["id"], due.failure, arguments)

    return attempt


@pytest.mark.parametrize("amount", [None, 5], ids=["unchanged", "corrected"])
def test_in_a_repairer_refused_arguments_are_not_sent_and_the_key_follows_them(attempt, amount):
    def repair(task):
        task.arguments["amount"] = amount or task.arguments["amount"]
        return refund(**task.arguments)

    refund = (bank := Bank()).tool(Client())
    entry, first_key = attempt(repair, 422)
    assert bank.calls == ([5] if amount else [])
    assert bank.keys == ([entry["idempotency_key"]] if amount else [])
    assert first_key not in bank.keys


@pytest.mark.parametrize(("first", "calls"), [(LOST, 1), (None, 1), (refused(429), 2)])
def test_a_repairers_own_loop_calls_a_guarded_tool_again_only_after_a_refusal(
    attempt, first, calls
):
    def repair(task):
        for _ in range(3):
            with suppress(Exception):
                refund(**task.arguments)
        raise refused(429)

    refund = (bank := Bank(first)).tool(Client())
    entry, _ = attempt(repair, 429)
    assert (len(bank.calls), entry["effect"]) == (calls, "unknown")
