"""The AsyncAPI document describes what is really on the topics."""

import jsonschema_rs
import pytest

from mendgate.gate.publication import Publisher
from mendgate.records.topology import TOPICS
from tests.client.invoices import Invoice
from tests.support.records import BAD_ENUM, MENDABLE, call, exact, output, verdict_on
from tools.generate.contract import generated_files

DOCUMENT = exact(generated_files()["topics/asyncapi.json"])


def fits(name, record):
    message = DOCUMENT["components"]["messages"][name]
    headers = {name: value.decode() for name, value in record.headers}
    if not jsonschema_rs.is_valid({**message["headers"], "additionalProperties": False}, headers):
        return False
    payload = {**message["payload"], "components": DOCUMENT["components"]}
    return name == "intact" or jsonschema_rs.Draft7Validator(payload).is_valid(exact(record.value))


def kinds_of(record):
    return [name for name in DOCUMENT["channels"][record.topic]["messages"] if fits(name, record)]


@pytest.mark.parametrize(
    ("failure", "kind"),
    [
        (output(MENDABLE), "result"),
        (output(BAD_ENUM), "result"),
        (output(schema_ref="none"), "result"),
        (call(status=429), "result"),
        (b"\xff", "intact"),
    ],
)
def test_what_the_gate_writes_fits_its_channel(failure, kind):
    publisher = Publisher({topic.name: 1 << 20 for topic in TOPICS}, "1")
    _, (outcome, audit) = publisher.records(
        verdict_on(failure, {"mendgate-budget": "3"} if kind == "result" else {})
    )
    assert kind in kinds_of(outcome)
    assert kinds_of(audit) == ["audit"]


def test_so_does_what_the_client_writes_and_nothing_else(client):
    client.report_output(Invoice, MENDABLE, budget=1)
    assert kinds_of(client.record) == ["failure"]
    assert not fits("result", client.record)
