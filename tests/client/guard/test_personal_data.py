"""What a guarded act leaves on `repair-claims`, and what an erasure does to it."""

from decimal import Decimal

import pytest

from mendgate import Held, ToolFailed
from tests.client.guard.bank import LOST, Bank, held, refused
from tests.support.commands import eventually
from tests.support.stack import Stack

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stack(bootstrap, tmp_path_factory):
    """Of its own, as other tests take each audit entry for a decision."""
    with Stack(bootstrap, tmp_path_factory.mktemp("personal")) as stack:
        stack.apply(1).configure("policy = {backoff = 0, tools.private.payload_in_audit = false}")
        yield stack


def test_the_policy_keeps_an_acts_arguments_out_of_the_claims(stack, process, order):
    bank = Bank(refused(429), refused(404), LOST)
    first, second = (bank.tool(process(), name="private") for _ in range(2))
    with pytest.raises(ToolFailed):
        first(order)
    ticket = held(second, order).ticket
    assert held(first, order).ticket.id == ticket.id
    stack.command("review", "edit", ticket.id, "--set", "/amount=7.50", "--checked")

    assert first(order) == second(order)
    assert bank.calls == [Decimal("19.99")] * 3 + [Decimal("7.50")]
    assert order not in repr(stack.read("repair-claims", "repair-acts", "repair-audit"))


def told(tool, *arguments):
    try:
        return repr(tool(*arguments))
    except (Held, ToolFailed) as error:
        return repr(error)


@pytest.mark.parametrize(("is_settled", "flag"), [(False, "--key"), (True, "--id")])
def test_an_erased_act_gives_no_content_and_is_not_made_again(
    stack, process, order, is_settled, flag
):
    bank = Bank(LOST)
    refund = bank.tool(process())
    ticket = held(refund, order).ticket
    if is_settled:
        stack.command("review", "retry", ticket.id, "--checked")
        refund(order)

    assert "erased" not in told(refund, order)
    named = {"--id": ticket.id, "--key": f"order_id={order}"}
    stack.command("erase", flag, named[flag], "--yes", "--by", "dpo")

    eventually(lambda: told(refund, order).startswith("ToolFailed('dpo has erased"))
    assert told(bank.tool(process()), order) == told(refund, order, 5) == told(refund, order)
    assert (ticket.outcome().reason, len(bank.calls)) == ("ERASED", 1 + is_settled)
    assert order not in repr(stack.read("human-review"))


def test_an_act_that_worked_at_once_is_erased_by_its_key_argument(stack, process, order):
    bank, other = Bank(), f"{order}-2"
    refund = bank.tool(process())
    assert [refund(order).id, refund(other).id] == ["re_1", "re_2"]
    assert "No topic has" in stack.command("erase", "--key", order, "--key", f"id={order}").stdout

    said = stack.command("erase", "--key", f"order_id={order}", "--yes", "--by", "dpo").stdout

    assert "Erased 1 failure" in said and "repair-claims" in said and "No topic" not in said
    eventually(lambda: told(refund, order).startswith("ToolFailed('dpo has erased"))
    assert (refund(other).id, len(bank.calls)) == ("re_2", 2)


def test_an_idempotent_tool_forgets_its_erased_failure(stack, process, order):
    bank = Bank(refused(403, "zabriskie may not"))
    refund = bank.tool(process(), key=(), idempotent=True)
    first = held(refund, order).ticket.id
    eventually(lambda: order in repr(stack.read("human-review")))
    stack.command("erase", "--id", first, "--yes")

    def is_held_anew():
        bank.events.append(refused(403))
        again = held(refund, order)
        return again.ticket.id != first and "zabriskie" not in repr(again.decision)

    eventually(is_held_anew)
