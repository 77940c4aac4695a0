"""What `Client.repair` reports, and what a worker with other settings makes of it."""

import asyncio

import pytest

from mendgate import Client, DeliveryError, MendgateError
from mendgate.kafka import cluster
from tests.client.invoices import MESSAGES, Invoice
from tests.client.test_repair import BAD_SUM, SUM_PROMPT, TOTAL, WANTED, Model, Sum
from tests.support.records import GOOD, MENDABLE, NO_TOTAL, exact, outcome, result_of
from tools.broker.node import free_port

WRONG_SUM = '{"net": 100.00, "tax": 120.00, "total": 120.00}'
RIGHT_SUM = '{"net": 100.00, "tax": 20.00, "total": 120.00}'
HELD = {
    "readings differ": (Invoice, NO_TOTAL, MESSAGES, [TOTAL, '{"total": 7}'], {}),
    "declined": (Invoice, NO_TOTAL, MESSAGES, ['{"total": "NOT_IN_SOURCE"}'], {}),
    "a validator refuses": (Sum, BAD_SUM, SUM_PROMPT, [WRONG_SUM], {}),
    "no budget": (Sum, BAD_SUM, SUM_PROMPT, [""], {"BUDGET": "0"}),
    "too unsure": (Invoice, NO_TOTAL, MESSAGES, [TOTAL], {"MIN_CONFIDENCE": "0.95"}),
    "private": (Invoice, NO_TOTAL, MESSAGES, [TOTAL], {"SEND_TO_MODEL": "false"}),
}


@pytest.mark.parametrize("case", HELD)
def test_what_the_application_holds_stays_held(client, monkeypatch, case):
    schema, text, prompt, replies, policy = HELD[case]
    for name, value in policy.items():
        monkeypatch.setenv(f"MENDGATE_POLICY__{name}", value)
    client.__init__()
    local = client.repair(schema, text, prompt=prompt, ask=Model(*replies))
    result = client.result
    assert (local.status, local.ticket.id) == ("held", result["id"])
    assert outcome(result) == ("human-review", local.reason)
    assert result.get("proposal") == local.result.get("proposal")
    assert result["attempts"] == local.result["attempts"]


def test_a_restart_lifts_the_hold(client):
    client.repair(Invoice, NO_TOTAL, prompt=MESSAGES, ask=Model(TOTAL, '{"total": 7}'))
    failure = client.failure
    failure["history"] += [{"restart": {"by": "ada"}}, {"model_response": GOOD}]
    assert outcome(result_of(failure)) == ("repaired", "VALID")


def test_a_value_is_reported_only_for_the_audit(client):
    assert client.repair(Invoice, MENDABLE).ticket is None
    assert client.record is None
    for schema, text, prompt, reply in [
        (Invoice, NO_TOTAL, MESSAGES, TOTAL),
        (Sum, BAD_SUM, SUM_PROMPT, RIGHT_SUM),
    ]:
        repairing = client.arepair(schema, text, prompt=prompt, ask=Model(reply), report="all")
        local = asyncio.run(repairing)
        assert local.ticket.id == client.result["id"]
        assert (client.result["value"], client.result["attempts"]) == (local.result["value"], 1)


def test_the_worker_goes_on_where_the_application_could_not(client):
    assert client.repair(Invoice, NO_TOTAL, prompt=MESSAGES).status == "needs-repair"
    assert (client.result["route"], client.result["attempts"]) == ("repair-retry", 1)

    with pytest.raises(MendgateError, match="is reported") as raised:
        client.repair(Invoice, NO_TOTAL[:-1], prompt=MESSAGES, ask=Model("{", OSError("down")))
    assert raised.value.ticket.id == client.result["id"]
    assert (client.result["route"], client.result["attempts"]) == ("repair-retry", 2)


@pytest.mark.slow
def test_without_kafka_a_value_is_returned_and_the_rest_is_a_line_to_submit(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0)
    with Client(f"127.0.0.1:{free_port()}") as client:
        kept = client.repair(Invoice, MENDABLE, report="all")
        assert (kept.value, exact(kept.delivery_error.line)["output"]) == (WANTED, MENDABLE)
        with pytest.raises(DeliveryError) as raised:
            client.repair(Invoice, NO_TOTAL, prompt=MESSAGES, ask=Model('{"total": 500}'))
    assert len(exact(raised.value.line)["history"]) == 1
