import pytest
from hypothesis import given
from hypothesis import strategies as st

from mendgate.gate import decide
from mendgate.gate.publication import Publisher, outcome_record
from mendgate.records.bounds import ALLOWANCE, bound_texts
from mendgate.records.failure import OutputFailure, ToolFailure
from mendgate.records.topology import TOPICS
from mendgate.values.exact import dumps, loads
from tests.support.records import GOOD, VALUE, call, encode, outcome, output, result_of, verdict_on

PUBLISHER = Publisher({topic.name: 1 << 20 for topic in TOPICS}, "1")

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=6,
)
FIELDS = sorted(
    field.alias or name
    for name, field in (OutputFailure.model_fields | ToolFailure.model_fields).items()
)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (b'{"output": "a", "output": "b"}', "duplicate key"),
        (output(risk="severe"), '"risk" is "severe"'),
        (output(kind="call"), '"kind" is "call"'),
        ({"tool": "x", "error_message": "y"}, '"kind": "tool_call"'),
        ({"kind": "tool_call", "tool": "x"}, '"error_message" is missing'),
        ({"output": "x"}, '"schema_ref"'),
        ({"decision": {}, "failure": {}}, "it is a result"),
        (output(id="x" * 600), '"id"'),
    ],
)
def test_a_malformed_record_names_its_cause(record, cause):
    result = result_of(record)
    assert outcome(result) == ("dead-letter", "MALFORMED_RECORD")
    assert cause in result["decision"]["rationale"]


def test_null_and_loosely_typed_fields_give_the_same_decision():
    loose = dict.fromkeys(FIELDS) | output(
        risk=" high", attempts="1", partial_allowed="false", id=7
    )
    result = result_of(b"\xef\xbb\xbf" + encode(loose))
    assert (result["id"], result["value"], result["attempts"]) == ("7", VALUE, 1)


@given(st.sampled_from([output(), call()]), st.dictionaries(st.sampled_from(FIELDS), json_values))
def test_any_field_values_give_a_result_that_can_be_published(base, fields):
    verdict, records = PUBLISHER.records(verdict_on({**base, **fields}))
    assert verdict.result["decision"]["reason_code"] != "INTERNAL_ERROR", verdict.result["decision"]
    assert len(records) == 2


def test_unknown_fields_and_every_digit_are_carried():
    numbers = b"[0.00000010,12345678901234567890123,1.10]"
    record = b'{"schema":true,"output":%s,"mine":%s}' % (numbers, numbers)
    assert outcome_record(verdict_on(record)).value.count(numbers) == 3


def test_the_id_is_derived_once_and_then_kept():
    first = result_of(output())
    assert first["failure"]["id"] == first["id"] == "record"
    assert result_of(output(), {"mendgate-id": "from-header"})["id"] == "from-header"


def test_the_deepest_record_that_is_read_gives_a_result_that_can_be_read():
    def nested(depth):
        return (
            encode(call(status=503, idempotent=True))[:-1]
            + b',"partial_results":'
            + b"[" * depth
            + b"]" * depth
            + b"}"
        )

    _, records = PUBLISHER.records(verdict_on(nested(189)))
    assert [loads(record.value)["route"] for record in records] == ["repair-retry"] * 2
    assert outcome(result_of(nested(190)))[1] == "TOO_LARGE"


def test_an_exception_in_our_code_sends_the_record_on_intact(monkeypatch):
    monkeypatch.setattr(decide, "decide_output", lambda *_: {}[GOOD])
    _, (dead, audit) = PUBLISHER.records(verdict_on(output()))

    assert (dead.topic, dead.value) == ("dead-letter", encode(output()))
    assert dict(dead.headers)["mendgate-reason"] == b"INTERNAL_ERROR"
    assert b"KeyError" in dict(dead.headers)["mendgate-detail"]
    assert b"418" not in dict(dead.headers)["mendgate-detail"]
    assert loads(audit.value)["rule"] == "a"


def test_long_texts_are_cut_evenly_on_a_character_and_keep_their_first_length():
    failure = call(*[{"error_message": "😀" * 50_000}] * 3, error_message="short")
    once = bound_texts(failure)
    twice = bound_texts({**once, "history": [*once["history"], {"error_message": "x" * 99_000}]})

    assert bound_texts(once) == once
    assert twice["error_message"] == "short"
    assert twice["history"][0]["error_message"].endswith("😀 [cut from 200000 bytes]")
    assert ALLOWANCE - 200 < len(dumps([e["error_message"] for e in twice["history"]])) < ALLOWANCE


def test_the_producers_errors_are_cut_too():
    long = "x" * 1_000_000
    errors = [long, {"path": "/total", "message": long}, {"loc": ["total"], "msg": long}, "short"]
    kept = result_of(output(errors=errors))["failure"]["errors"]
    texts = [kept[0], kept[1]["message"], kept[2]["msg"]]
    assert all(text.endswith("x [cut from 1000000 bytes]") for text in texts)
    assert sum(map(len, texts)) <= ALLOWANCE
    assert (kept[1]["path"], kept[3]) == ("/total", "short")
