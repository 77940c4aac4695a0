"""Failures inside CloudEvents, and with other styles of names."""

import base64
import json

import pytest

from mendgate.gate.publication import outcome_record
from tests.support.records import GOOD, INVOICE, call, outcome, output, result_of, verdict_on

EVENT = {"specversion": "1.0", "id": "e-1", "source": "/billing", "type": "llm.failed"}
FAILURE = {"output": GOOD, "schema": INVOICE}


@pytest.mark.parametrize(
    "record",
    [
        output(GOOD, finishReason="length"),
        output(GOOD, kind="OUTPUT", finish_reason=None, **{"finish-reason": "length"}),
        {"Output": GOOD, "Schema": INVOICE, "FinishReason": "length"},
        output("{", history=[{"modelResponse": GOOD, "finishReason": "length"}]),
    ],
)
def test_a_cut_is_heeded_in_any_spelling(record):
    assert "cut_off" in [error["code"] for error in result_of(record)["errors"]]


def test_a_kind_in_any_spelling_is_that_kind():
    record = {"kind": "toolCall", "tool": "pay", "errorMessage": "No", "status": 429}
    assert outcome(result_of(record)) == outcome(result_of(call(status=429)))


def test_two_spellings_must_agree_and_a_producers_own_field_is_carried():
    clash = result_of(output(GOOD, finishReason="length", finish_reason="stop"))
    assert '"finishReason" and "finish_reason"' in clash["decision"]["rationale"]
    assert result_of(output(GOOD, Risk="none"))["failure"]["Risk"] == "none"


@pytest.mark.parametrize(
    "data",
    [{"data": FAILURE}, {"data_base64": base64.b64encode(json.dumps(FAILURE).encode()).decode()}],
)
def test_a_structured_event_is_read(data):
    result = result_of(EVENT | data)
    assert (result["id"], result["route"]) == ("e-1", "repaired")


def test_a_result_does_not_pass_for_the_event():
    marks = [("ce_id", b"e-1"), ("content-type", b"application/cloudevents+json"), ("own", b"1")]
    decided = verdict_on(FAILURE, marks)
    carried = dict(outcome_record(decided).headers)
    assert (decided.result["id"], carried["mendgate-input-ce_id"]) == ("e-1", b"e-1")
    assert carried.keys() & dict(marks).keys() == {"own"}
