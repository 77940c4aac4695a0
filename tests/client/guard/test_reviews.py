"""A held act, and a person's decision on it."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import jsonschema_rs
import pytest

from mendgate import ToolFailed
from tests.client.guard.bank import LOST, Bank, Refund, held, records, refused


def test_an_unknown_outcome_is_held_once_until_a_person_gives_the_result(stack, process, order):
    bank = Bank(LOST)
    tools = [bank.tool(process()) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda tool: held(tool, order), tools)
    text = str(first.ticket)
    assert {str(one.ticket) for one in others} == {text}
    assert "Do not call" in str(first)
    assert first.decision["preserved_context"]["error_chain"] == ["timed out"]
    assert len(records(stack, "human-review", text)) == 1
    ticket = process().ticket(text, Refund)
    assert ticket.outcome().status == "held"

    stack.command("review", "edit", text, "--result", "--file", "-", stdin='{"id":"x","amount":1}')
    given = Refund(id="x", amount=1)
    assert asyncio.run(ticket.aoutcome(final=True)).value == tools[0](order) == given
    assert (tools[1](order), len(bank.calls)) == (given, 1)


@pytest.mark.slow
def test_a_persons_retry_is_made_once_by_the_next_call(stack, process, order):
    bank = Bank(LOST, LOST)
    tools = [bank.tool(process()) for _ in range(3)]
    ticket = held(tools[0], order).ticket
    stack.command("review", "retry", ticket.id, "--checked")
    assert ticket.outcome().status == "needs-repair"
    assert held(tools[1], order).ticket.id == held(tools[0], order).ticket.id == ticket.id
    stack.command("review", "edit", ticket.id, "--set", "/amount=7.50", "--checked")
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda tool: tool(order), tools))
    assert results == [ticket.outcome(final=True).value] * 3
    assert bank.calls == [Decimal("19.99"), Decimal("19.99"), Decimal("7.50")]


@pytest.mark.slow
def test_an_argument_that_a_person_takes_out_is_not_sent(stack, process, order):
    bank = Bank(refused(403))
    refund = bank.tool(process())
    name = held(refund, order, Decimal(5)).ticket.id
    stack.command("review", "edit", name, "--file", "-", stdin=json.dumps({"order_id": order}))
    assert refund(order, Decimal(5)).amount == Decimal("19.99")


@pytest.mark.slow
def test_at_high_risk_a_person_releases_the_retry(stack, process, order):
    bank = Bank(refused(429))
    refund = bank.tool(process(), name="risky")
    stack.command("review", "approve", held(refund, order).ticket.id)
    assert refund(order).id == "re_2"


@pytest.mark.parametrize("command", [["review", "reject"], ["cancel"]], ids=lambda c: c[-1])
@pytest.mark.slow
def test_a_rejected_or_cancelled_act_is_closed_and_not_called(stack, process, order, command):
    bank = Bank(refused(403))
    refund = bank.tool(process())
    ticket = held(refund, order).ticket
    stack.command(*command, ticket.id, env={"MENDGATE_OPERATIONS__USER": "ada"})
    with pytest.raises(ToolFailed, match="ada has rejected"):
        refund(order)
    assert (ticket.outcome().status, len(bank.calls)) == ("rejected", 1)


@pytest.mark.slow
def test_a_tickets_cancel_closes_the_review_and_says_that_the_call_may_have_acted(process, order):
    ticket = held(Bank(LOST).tool(process()), order).ticket
    assert (ticket.cancel(), ticket.outcome().status) == (False, "rejected")


def test_the_operators_tools_read_what_the_guard_has_audited(stack, process, order):
    refund = Bank(refused(404), refused(429), LOST).tool(process())
    with pytest.raises(ToolFailed):
        refund(order)
    held(refund, order)
    schema = json.loads((Path(__file__).parents[3] / "schemas/audit.schema.json").read_text())
    for entry in stack.read("repair-audit"):
        jsonschema_rs.validate(schema, json.loads(entry.value))
    assert json.loads(stack.command("insights", "--json").stdout)["endings"]["held"] >= 1
