"""What a client reads of topics that others write to as well."""

from collections import Counter

import pytest
from pydantic import BaseModel

from mendgate import Client
from mendgate.client import watching
from mendgate.kafka.reading import Tail
from tests.client.invoices import MESSAGES, Invoice
from tests.client.test_repair import TOTAL, WANTED, Model
from tests.support.records import GOOD, INVOICE, MENDABLE, NO_TOTAL, call, output


class Receipt(BaseModel):
    total: float


@pytest.mark.slow
def test_a_ticket_reads_only_its_own_partitions(stack, monkeypatch):
    read, poll = Counter(), Tail.poll

    def counted(tail, seconds):
        if record := poll(tail, seconds):
            read[record.position.partition] += 1
        return record

    stack.apply(3).worker()
    with Client(stack.bootstrap, prefix=stack.prefix) as client:
        ticket = client.report_output(Invoice, MENDABLE)
        for number in range(30):
            client.report_output(Invoice, MENDABLE, key=str(number))
        stack.wait_for(31, "repaired")
        with monkeypatch.context() as patched:
            patched.setattr(Tail, "poll", counted)
            patched.setattr(watching, "WIDEN_SECONDS", 600)
            assert ticket.outcome().value == WANTED
        assert len(read) == 1

        # One that a worker's clock or partitioner has put elsewhere is still found.
        monkeypatch.setattr(watching, "WIDEN_SECONDS", 0)
        monkeypatch.setattr("mendgate.client.watching.murmur2", lambda *_: next(iter(read)))
        others = [client.report_output(Invoice, MENDABLE, key=str(n)) for n in range(6)]
        assert [other.outcome().value for other in others] == [WANTED] * 6

        held = client.repair(Invoice, NO_TOTAL, prompt=MESSAGES, ask=Model(TOTAL, "{}"))
        assert held.ticket.outcome().reason == held.reason == "EVIDENCE_NOT_GROUNDED"


@pytest.mark.slow
def test_outcomes_of_a_schema_leave_the_others_out(stack, tmp_path):
    for name in ("invoices-value", "bill"):
        (tmp_path / f"{name}.json").write_text("{}")
    stack.apply(1).produce(
        output(GOOD, id="inline"),
        output(GOOD.replace("A-7", "X-0"), id="refused"),
        output(NO_TOTAL, id="held"),
        output(GOOD, id="by subject", schema_ref="invoices-value"),
        output(GOOD, id="bill", schema_ref="bill"),
        output(GOOD, id="look-alike", schema={**INVOICE, "title": "CreditNote"}),
        output(TOTAL, id="receipt", schema=Receipt.model_json_schema()),
        output("{}", id="held receipt", schema=Receipt.model_json_schema()),
        b"no record",
    )
    stack.worker(env={"MENDGATE_SCHEMAS": str(tmp_path)})
    stack.wait_for(9, "repair-audit")
    with Client(stack.bootstrap, prefix=stack.prefix) as client:
        assert {outcome.id: outcome.status for outcome in client.outcomes(Invoice)} == {
            "inline": "repaired",
            "refused": "held",
            "held": "held",
            "by subject": "repaired",
        }
        assert "bill" in [outcome.id for outcome in client.outcomes(Invoice, schema_ref="bill")]


class Paid(BaseModel, arbitrary_types_allowed=True):
    """It has no JSON Schema."""

    total: float
    connection: Client | None = None


@pytest.mark.slow
def test_outcomes_of_a_tool_are_found_by_its_result_its_key_or_its_name(stack):
    def paid(result, name):
        return call({"result": result}, id=name, tool="pay")

    stack.apply(1).produce(
        paid({"total": 5, "fee": 1}, "more fields"),
        paid({"total": "5"}, "coerced"),
        paid({"left": 41}, "another tool's"),
        call(id="held", tool="pay"),
        key="order-7",
    )
    stack.drain()
    with Client(stack.bootstrap, prefix=stack.prefix) as client:

        def found(model, **options):
            return {outcome.id for outcome in client.outcomes(model, **options)}

        assert found(Receipt) == found(Paid) == {"more fields", "coerced"}
        assert found(Receipt, key="order-7", wait=0) == {"more fields", "coerced", "held"}
        assert "held" in found(Receipt, schema_ref="pay")
