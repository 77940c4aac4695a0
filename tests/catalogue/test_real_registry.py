"""The catalogue against Apicurio, through Confluent's client."""

import json

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient

from mendgate.catalogue import open_catalogue
from mendgate.settings import Settings
from tests.support.kafka import skip_without_kafka
from tests.support.records import BAD_ENUM, INVOICE, VALUE, outcome, output, result_of
from tools.harness.registry import real_registry

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("registry")]

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    skip_without_kafka()  # It needs Java and Maven too.
    with real_registry(tmp_path_factory.mktemp("registry")) as address:
        yield address


def register(url, subject, schema, *references):
    stored = Schema(json.dumps(schema), "JSON", [*references])
    return SchemaRegistryClient({"url": url}).register_schema(subject, stored)


def decided(url, failure, **policy):
    settings = Settings(registry={"url": url, "timeout": 30}, policy=policy)
    return result_of(failure, catalogue=open_catalogue(settings), **policy)


def test_subjects_versions_and_ids(url):
    register(url, "invoice", {**INVOICE, "required": ["vat"]})
    number = register(url, "invoice", INVOICE)
    for reference in ("invoice", "invoice@2", f"id:{number}"):
        assert decided(url, output(schema_ref=reference))["value"] == VALUE
    reasons = {
        "invoice@1": "MISSING_REQUIRED_DATA",
        "invoice@3": "SCHEMA_VERSION_MISMATCH",
        "unheard-of": "UNKNOWN_SCHEMA",
        "id:999": "UNKNOWN_SCHEMA",
    }
    assert {r: outcome(decided(url, output(schema_ref=r)))[1] for r in reasons} == reasons


def test_an_id_has_its_subjects_policy_before_and_after_a_delete(url):
    number = register(url, "chart", {**INVOICE, "title": "chart"})
    register(url, "chart", {**INVOICE, "title": "chart 2"})
    failure, terms = (
        output(BAD_ENUM, schema_ref=f"id:{number}"),
        {"chart": {"send_to_model": False}},
    )
    assert outcome(decided(url, failure))[0] == "repair-retry"
    assert outcome(decided(url, failure, schemas=terms))[0] == "human-review"
    SchemaRegistryClient({"url": url}).delete_version("chart", 1)
    assert outcome(decided(url, failure, schemas=terms))[0] in ("human-review", "dead-letter")


def test_a_reference_to_a_schema_whose_root_is_a_reference(url):
    money = {"$ref": "#/definitions/money", "definitions": {"money": {"type": "number"}}}
    register(url, "money", DRAFT_7 | money)
    order = {"type": "object", "properties": {"price": {"$ref": "money.json"}}}
    register(url, "order", DRAFT_7 | order, SchemaReference("money.json", "money", 1))
    assert decided(url, output('{"price": "4"}', schema_ref="order"))["value"] == {"price": 4}
    assert decided(url, output('{"price": "x"}', schema_ref="order"))["errors"]
