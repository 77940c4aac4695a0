"""A published value that the application's validators refuse, on real Kafka."""

import asyncio
import json

import pytest

from mendgate import Client
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.index.filters import Filter
from mendgate.operations.queues import Queues
from tests.client.invoices import Invoice
from tests.support.records import GOOD, VALUE

UNKNOWN = {**VALUE, "invoice_id": "X-0"}


@pytest.mark.slow
def test_it_goes_back_to_review_until_an_edit_passes(stack):
    stack.apply(1).worker()
    with Client(stack.bootstrap, prefix=stack.prefix) as client, Queues(stack.settings()) as queues:

        def edit(value, times_held):
            stack.wait_for(times_held, "human-review")
            queues.catch_up()
            (row,) = queues.index.rows("human-review", Filter())
            (done,) = queues.act([row], ActionRequest(action="edit", by="ada", edited=value))
            assert done.status == "done", done.message

        ticket = client.report_output(Invoice, GOOD.replace("A-7", "X-0"))
        held = ticket.outcome()
        assert (held.status, held.final) == ("held", False) and "no such invoice" in held.detail
        edit(UNKNOWN, 1)
        stack.wait_for(2, "repaired")
        for _ in range(2):  # Another process finds the reviewer's value, and sends it back once.
            assert [o.status for o in client.outcomes(Invoice, id=ticket.id)] == ["held"]
            stack.wait_for(2, "human-review")
        edit(VALUE, 2)
        stack.wait_for(3, "repaired")
        assert asyncio.run(ticket.aoutcome(final=True)).value == Invoice(**VALUE)
        assert [o.value for o in client.outcomes(Invoice)] == [Invoice(**VALUE)]
        assert client.ticket(str(ticket)).outcome(final=True).id == ticket.id
    reviews = [json.loads(record.value) for record in stack.read("human-review")]
    assert len(reviews) == 2
    assert all("no such invoice" in str(review["errors"]) for review in reviews)
