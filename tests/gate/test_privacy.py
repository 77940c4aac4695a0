import base64
import hashlib
from collections import defaultdict

import pytest

from mendgate.deciding.decider import Decider
from mendgate.gate.publication import Publisher
from mendgate.repairers.due import read_due
from mendgate.repairers.llm import LlmRepairer
from tests.support.model import followed
from tests.support.records import (
    BAD_ENUM,
    GOOD,
    NO_TOTAL,
    VALUE,
    call,
    encode,
    exact,
    outcome,
    output,
    result_of,
    verdict_on,
)

SECRET = "Ada Lovelace"
THOUGHT = f"<think>This is for {SECRET}.</think>"
FAILURES = {
    "mended": output(THOUGHT + GOOD, prompt=SECRET, meta={"name": SECRET}),
    "invalid": output(GOOD.replace("EUR", SECRET)),
    "key": output(GOOD.replace("total", SECRET)),
    "partial": output(THOUGHT + BAD_ENUM, prompt=SECRET, partial_allowed=True),
    "drifted": output(BAD_ENUM, GOOD.replace("A-7", SECRET)),
    "reported": output(GOOD, errors=[SECRET]),
    "call": call(arguments={"name": SECRET}, error_message=SECRET, intent=SECRET, status=404),
    "called": call({"result": 1}, error_message=SECRET, intent=SECRET, partial_results=SECRET),
    "no failure": {"outptu": SECRET},
    "not JSON": f"{SECRET} {{".encode(),
}


def published(failure, **policy):
    _, records = Publisher(defaultdict(lambda: 1 << 20), "1").records(verdict_on(failure, **policy))
    return records


def shows(record):
    hidden = base64.b64encode(SECRET.encode())
    return SECRET in repr(record) or hidden in record.value


@pytest.mark.parametrize("name", FAILURES)
def test_the_audit_keeps_the_decision_and_no_payload(name):
    terms = {"payload_in_audit": False}
    open_outcome, open_entry = published(FAILURES[name])
    kept, entry = published(FAILURES[name], schemas={"invoice": terms}, tools={"search": terms})

    assert shows(open_entry) and not shows(entry)
    assert kept == open_outcome
    assert outcome(exact(entry.value)) == outcome(exact(open_entry.value))


def test_a_digest_identifies_what_was_left_out():
    entry = exact(published(output(), payload_in_audit=False)[1].value)
    canonical = b'{"currency":"EUR","invoice_id":"A-7","total":418.65}'
    assert entry["digests"]["value"] == hashlib.sha256(canonical).hexdigest()
    assert entry["received"]["value_sha256"] == hashlib.sha256(encode(output())).hexdigest()


@pytest.mark.parametrize("name", ["mended", "partial", "called"])
def test_a_delivered_value_can_come_without_its_failure(name):
    whole, _ = published(FAILURES[name])
    lean, entry = published(FAILURES[name], failure_in_repaired=False)

    assert shows(whole) and shows(entry) and not shows(lean)
    for field in ("id", "value", "salvage", "supplied"):
        assert exact(lean.value).get(field) == exact(whole.value).get(field)


@pytest.mark.parametrize("text", [BAD_ENUM, NO_TOTAL])
def test_what_is_still_to_be_settled_keeps_its_failure(text):
    result, _ = published(output(text), failure_in_repaired=False)
    assert exact(result.value)["failure"]["output"] == text


def test_neither_the_repairer_nor_the_judge_sees_a_forbidden_record(model):
    policy = {"schemas": {"invoice": {"send_to_model": False}}}
    for failure in (output(BAD_ENUM), output(BAD_ENUM, BAD_ENUM.replace("euros", "yen"))):
        result = followed(model, failure, policy=policy, judge=True).result
        assert outcome(result) == ("human-review", "RETRY_BUDGET_EXHAUSTED")
        assert "keeps it from any model" in result["decision"]["rationale"]
    assert followed(model, output(), policy=policy).result["value"] == VALUE

    already_due = read_due(encode(result_of(output(BAD_ENUM))))
    repairer = LlmRepairer(Decider(model.settings(policy=policy), None), None)
    assert repairer.attempt(already_due)["error_type"] == "Forbidden"
    assert model.asked == []


def test_a_lean_salvage_quotes_no_refused_value_in_its_errors():
    lean, _ = published(output(BAD_ENUM, partial_allowed=True), failure_in_repaired=False)
    assert lean.topic == "partial-salvage"
    assert [error["path"] for error in exact(lean.value)["errors"]] == ["/currency"]
    assert b"euros" not in lean.value
