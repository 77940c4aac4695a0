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


@pytest.mark.parametrize("is_settled", [False, True])
def test_an_erased_act_gives_no_content_and_is_not_made_again(stack, process, order, is_settled):
    bank = Bank(LOST)
    refund = bank.tool(process())
    ticket = held(refund, order).ticket
    if is_settled:
        stack.command("review", "retry", ticket.id, "--checked")
        refund(order)

    def told(tool, *more):
        try:
            return repr(tool(order, *more))
        except (Held, ToolFailed) as error:
            return repr(error)

    assert "erased" not in told(refund)
    stack.command("erase", "--id", ticket.id, "--yes", "--by", "dpo")

    eventually(lambda: told(refund).startswith("ToolFailed('dpo has erased"))
    assert told(bank.tool(process())) == told(refund, 5) == told(refund)
    assert (ticket.outcome().reason, len(bank.calls)) == ("ERASED", 1 + is_settled)
