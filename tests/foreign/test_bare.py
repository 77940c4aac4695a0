import pytest
from confluent_kafka.admin import NewTopic

from mendgate.records.bare import enveloped
from mendgate.records.envelope import Incoming
from mendgate.records.origin import read_origin
from tests.support.records import (
    BAD_ENUM,
    GOOD,
    INVOICE,
    MENDABLE,
    VALUE,
    encode,
    exact,
    header_list,
    outcome,
)

GUID = bytes(range(16))


def failure(value=MENDABLE, headers=(), schema=None):
    record = Incoming(value.encode() if isinstance(value, str) else value, header_list(headers))
    return exact(enveloped(record, "orders.DLT", schema, "mendgate-schema").value)


def test_the_schema_is_the_headers_then_the_policys_then_the_frames_then_the_topics():
    framed = b"\0\0\0\1\2" + GOOD.encode()
    assert failure(framed, {"mendgate-schema": "a@2"}, "b")["schema_ref"] == "a@2"
    assert failure(framed, {"mendgate-schema": None}, "b")["schema_ref"] == "b"
    assert (failure(framed)["schema_ref"], failure(framed)["output"]) == ("id:258", GOOD)
    by_header = failure(GOOD, {"__value_schema_id": b"\1" + GUID})
    assert by_header["schema_ref"] == "guid:00010203-0405-0607-0809-0a0b0c0d0e0f"
    assert failure()["schema_ref"] == "orders.DLT"


@pytest.mark.parametrize("prefix", ["kafka_dlt-", "kafka_"])
def test_after_springs_retries_the_first_place_and_the_last_error_count(prefix):
    def hop(topic, offset, message):
        return [
            (f"{prefix}original-topic", topic),
            (f"{prefix}original-partition", (3).to_bytes(4)),
            (f"{prefix}original-offset", offset.to_bytes(8)),
            (f"{prefix}exception-message", message),
        ]

    origin = read_origin([*hop(b"orders", 2**40, b"first"), *hop(b"orders-retry", 5, b"last \xff")])
    assert origin == {
        "system": "spring",
        "topic": "orders",
        "partition": 3,
        "offset": 2**40,
        "error_message": "last \ufffd",
    }


def test_odd_headers_do_no_harm():
    headers = {"__connect.errors.offset": "9" * 5000, "__connect.errors.exception.message": None}
    assert failure(headers=headers)["origin"]["offset"] == "9" * 3999 + "…"
    assert "errors" not in failure(headers=headers)


@pytest.mark.slow
def test_each_payload_gets_one_outcome(stack, model):
    topic = stack.prefix + "theirs"
    stack.apply(1).admin.create_topics([NewTopic(topic, 1, 1)])[topic].result()
    (stack.folder / "invoice.json").write_bytes(encode(INVOICE))
    stack.configure(f'schemas = "."\n[policy.bare."{topic}"]\nheader = "type"')
    model.says({"currency": "EUR"})
    named = [("type", "invoice"), ("__value_schema_id", b"\1" + GUID)]
    threw = [*named, ("__streams.errors.exception", "java.lang.NullPointerException")]
    unread = [*named, ("__streams.errors.exception", "o.a.k.common.errors.SerializationException")]
    cases = {
        b"mendable": (MENDABLE, unread, ("repaired", "MENDED")),
        b"mendable but thrown out": (MENDABLE, threw, ("human-review", "UNVERIFIABLE_ERROR")),
        b"repairable": (BAD_ENUM, named, ("repaired", "VALID")),
        b"valid but thrown out": (GOOD, threw, ("human-review", "UNVERIFIABLE_ERROR")),
        b"no schema": (GOOD, (), ("dead-letter", "UNKNOWN_SCHEMA")),
        b"binary": (b"\xff\xfe", named, ("dead-letter", "MALFORMED_RECORD")),
        b"null": (None, named, ("dead-letter", "MALFORMED_RECORD")),
    }
    for key, (value, headers, _) in cases.items():
        stack.produce(value, topic="theirs", key=key, headers=headers)
    stack.worker(env=model.env)
    records = stack.wait_for(len(cases), "repaired", "human-review", "dead-letter")

    found = {record.key: record for record in records}
    assert len(records) == len(cases)
    for key, (value, _, expected) in cases.items():
        record = found[key]
        assert (record.topic, record.header("mendgate-reason")) == expected
        intact = expected[1] == "MALFORMED_RECORD"
        assert ("__value_schema_id" in dict(record.headers)) == intact
        assert record.value == value if intact else outcome(record.json) == expected
    assert found[b"repairable"].json["value"] == VALUE


def test_a_bare_topic_must_exist_and_be_someone_elses(stack):
    stack.apply(1).configure(f'[policy.bare."{stack.prefix}dead-letter"]')
    assert "one of mendgate's own topics" in stack.drain(status=1).stderr
    stack.configure('[policy.bare."not-there"]')
    assert 'Topic "not-there" under [policy.bare] does not exist' in stack.drain(status=1).stderr
