import json

import pytest
from confluent_kafka.admin import NewTopic
from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from mendgate.catalogue import open_catalogue, registry
from mendgate.errors import MendgateError, UnavailableError
from mendgate.settings import Settings
from tests.catalogue.fake_registry import FakeRegistry
from tests.support.commands import eventually, mendgate
from tests.support.loopback import serving
from tests.support.records import BAD_ENUM, INVOICE, VALUE, encode, outcome, output, result_of


@pytest.fixture
def server():
    fake = FakeRegistry()
    fake.add("invoice", {**INVOICE, "required": ["vat"]})
    fake.add("invoice", INVOICE)
    with serving(fake.answer) as fake.url:
        yield fake


def decided(server, failure, catalogue=None, **policy):
    catalogue = catalogue or open_catalogue(Settings(registry=server.url, policy=policy))
    return result_of(failure, catalogue=catalogue, **policy)


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        ("invoice", "MENDED"),
        ("invoice@latest", "MENDED"),
        ("invoice@2", "MENDED"),
        ("id:2", "MENDED"),
        ("invoice@1", "MISSING_REQUIRED_DATA"),
        ("invoice@3", "SCHEMA_VERSION_MISMATCH"),
        ("invoice@../../config", "SCHEMA_VERSION_MISMATCH"),
        ("order", "UNKNOWN_SCHEMA"),
        ("id:99", "UNKNOWN_SCHEMA"),
        ("secret", "UNKNOWN_SCHEMA"),
        ("avro", "INVALID_SCHEMA"),
        ("garbled", "INVALID_SCHEMA"),
    ],
)
def test_references(server, reference, reason):
    server.add("avro", {"type": "string"}, schemaType="AVRO")
    server.add("garbled", "{")
    server.forbidden.add("secret")
    assert outcome(decided(server, output(schema_ref=reference)))[1] == reason


@pytest.mark.parametrize("reference", ["..", "..@1", "../config", "a?b#c", "http://127.0.0.1:1/x"])
def test_a_record_cannot_choose_the_address(server, reference):
    assert outcome(decided(server, output(schema_ref=reference)))[1] == "UNKNOWN_SCHEMA"
    assert all(path.startswith("/subjects/") and path.count("/") == 4 for path in server.paths)


@pytest.mark.parametrize("draft", ["draft-04", "draft-07", None])
def test_references_to_other_subjects_are_followed(server, draft):
    stated = {"$schema": f"http://json-schema.org/{draft}/schema#"} if draft else {}
    link = lambda name: [{"name": f"{name}.json", "subject": name, "version": 1}]  # noqa: E731
    server.add("money", {**stated, "definitions": {"n": {"type": "number"}}})
    line = {"properties": {"price": {"$ref": "money.json#/definitions/n"}}}
    server.add("line", {**stated, **line}, references=link("money"))
    order = {"type": "array", "items": {"$ref": "line.json"}}
    server.add("order", {**stated, **order}, references=link("line"))

    assert decided(server, output('[{"price": "4"}]', schema_ref="order"))["value"] == [
        {"price": 4}
    ]
    assert decided(server, output('[{"price": "x"}]', schema_ref="order"))["errors"]


@pytest.mark.parametrize("reference", ["id:2", "guid:00000000-0000-0000-0000-000000000002"])
def test_an_id_gets_the_terms_of_its_subject(server, reference):
    server.add("another", INVOICE)
    terms = {"invoice": {"risk": "HIGH"}}
    result = decided(server, output(BAD_ENUM, schema_ref=reference), schemas=terms)
    assert outcome(result) == ("human-review", "HIGH_RISK_LOW_CONFIDENCE")
    assert result["failure"]["schema_ref"] == "invoice@2"


@pytest.mark.parametrize("reference", ["id:2", "guid:00000000-0000-0000-0000-000000000002"])
@pytest.mark.parametrize("deleted", [[1], [0, 1]], ids=["version", "subject"])
def test_a_soft_deleted_version_keeps_its_subjects_policy(server, reference, deleted):
    for index in deleted:
        server.versions[index]["deleted"] = True
    terms = {"invoice": {"send_to_model": False}}
    result = decided(server, output(BAD_ENUM, schema_ref=reference), schemas=terms)
    assert outcome(result) == ("human-review", "RETRY_BUDGET_EXHAUSTED")
    assert result["failure"]["schema_ref"] == "invoice@2"


@pytest.mark.parametrize("outer", ["draft-07/", "draft/2020-12/"])
@pytest.mark.parametrize("root", [{}, {"$ref": "#/definitions/order"}], ids=["plain", "ref"])
def test_a_referenced_draft_07_schema_whose_root_is_a_reference(server, outer, root):
    amount = {"$ref": "#/definitions/positive", "maximum": 1}  # Draft 7 ignores the maximum.
    pair = {"type": "array", "items": [{"type": "number"}]}
    money = {"properties": {"amount": amount, "pair": pair}, "required": ["amount"]}
    definitions = {"money": money, "positive": {"type": "number", "minimum": 0}}
    stated = {"$schema": "http://json-schema.org/draft-07/schema#", "definitions": definitions}
    server.add("money", {**stated, "$ref": "#/definitions/money", "required": ["ignored"]})
    order = {"properties": {"price": {"$ref": "money.json"}}}
    schema = {**root, "definitions": {"order": order, "money": False}} if root else order
    link = {"name": "money.json", "subject": "money", "version": 1}
    draft = {"$schema": f"http://json-schema.org/{outer}schema#"}
    server.add("order", draft | schema, references=[link])

    def is_valid(price):
        return "value" in decided(server, output({"price": price}, schema_ref="order"))

    prices = [{"amount": 5, "pair": [1, "x"]}, {"amount": -5}, {}, {"amount": 5, "pair": ["x"]}]
    assert [*map(is_valid, prices)] == [True, False, False, False]


def test_the_folder_comes_first(server, tmp_path):
    (tmp_path / "invoice.json").write_text("false")
    catalogue = open_catalogue(Settings(registry=server.url, schemas=tmp_path))
    assert "value" not in decided(server, output(schema_ref="invoice"), catalogue)
    assert server.paths == []


@pytest.mark.parametrize("status", [401, 403, 404, 429, 500, 503])
def test_an_outage_is_no_verdict_but_known_schemas_last_through_it(server, status, monkeypatch):
    monkeypatch.setattr(registry, "FOUND_SECONDS", -1)
    catalogue = open_catalogue(Settings(registry=server.url.replace("//", "//me:hush@")))
    catalogue.find("invoice")
    server.outage = status
    assert decided(server, output(schema_ref="invoice"), catalogue)["value"] == VALUE
    with pytest.raises(UnavailableError, match=f"registry at {server.url} .* answers {status}"):
        decided(server, output(schema_ref="invoice@1"), catalogue)


def test_wrong_settings_and_outages_are_one_message(server):
    with pytest.raises(MendgateError, match=r"Unrecognized properties: basic\.auth\.info"):
        open_catalogue(Settings(registry={"url": server.url, "basic": {"auth_info": "a:b"}}))
    server.outage = 503
    stdin, env = encode(output(schema_ref="invoice")), {"MENDGATE_REGISTRY__URL": server.url}
    assert "is unavailable" in mendgate("check", "-", stdin=stdin, env=env, status=1).stderr


def test_both_framings_as_confluents_serializer_writes_them(server, stack):
    topic = stack.prefix + "theirs"
    stack.apply(1).admin.create_topics([NewTopic(topic, 1, 1)])[topic].result()
    server.add("failures", "{}")

    def publish(value, destination, subject, **framing):
        conf = {"auto.register.schemas": False, "use.latest.version": True, "validate": False}
        conf |= {"subject.name.strategy": lambda *_: subject, **framing}
        serializer = JSONSerializer(None, SchemaRegistryClient({"url": server.url}), conf=conf)
        context = SerializationContext(destination, MessageField.VALUE, [])
        stack.produce(serializer(value, context), topic=destination, headers=context.headers)

    for framing in ({}, {"schema.id.serializer": header_schema_id_serializer}):
        publish(json.loads(BAD_ENUM.replace("euros", "eur")), "theirs", "invoice", **framing)
        publish(output(schema_ref="invoice"), "repair", "failures", **framing)
    stack.configure(f'[registry]\nurl = "{server.url}"\n[policy.bare."{topic}"]')
    stack.drain()

    records = stack.outcomes()
    assert [record.json.get("value") for record in records] == [VALUE] * 4
    assert not any("__value_schema_id" in dict(record.headers) for record in records)


@pytest.mark.slow
def test_an_outage_pauses_each_role_and_costs_nothing(server, stack, model):
    stack.apply(1).configure(f'[registry]\nurl = "{server.url}"')
    model.says({"currency": "EUR"})
    stack.produce(output(BAD_ENUM, schema_ref="invoice"))
    stack.drain()
    server.outage = 503
    stack.produce(output(schema_ref="invoice"))
    worker = stack.worker(env=model.env)

    eventually(lambda: worker.get("/readyz")[1].count("paused: the schema registry") == 2)
    assert "is unavailable" in stack.command("doctor", status=1).stdout
    assert [record.topic for record in stack.outcomes()] == ["repair-retry"]
    server.outage = None
    assert sorted(record.json["attempts"] for record in stack.wait_for(2, "repaired")) == [0, 1]
    worker.ready()
