"""`second_ask`, and what an outage leaves of an attempt that was under way."""

import asyncio
import json

import pytest

import mendgate
from mendgate import MendgateError
from tests.client.invoices import Invoice, said
from tests.support.model import completion, followed
from tests.support.records import NO_TOTAL, VALUE, exact
from tools.harness.long_answers import LimitedModel, prompt_for, rows, schema_of

SOURCE = "Invoice A-7\n400.00\n18.65\n418.65"
TOTAL = '{"total": 418.65}'


def models_of(outcome):
    (attempt,) = outcome.result["failure"]["history"]
    return attempt["model"], attempt["second_model"]


def test_it_makes_the_second_reading_wherever_ask_is_taken(client):
    async def second(messages, schema):
        blind.append("instructions" not in messages[1]["content"].rpartition("\n")[2])
        return TOTAL

    blind = []
    options = {"prompt": SOURCE, "ask": lambda *_: TOTAL, "second_ask": second}
    for outcome in (
        mendgate.repair(Invoice, NO_TOTAL, **options),
        client.repair(Invoice, NO_TOTAL, **options),
        asyncio.run(mendgate.arepair(Invoice, NO_TOTAL, **options)),
        asyncio.run(client.arepair(Invoice, NO_TOTAL, **options)),
    ):
        assert (outcome.status, models_of(outcome)) == ("repaired", ("<lambda>", "second_ask"))
    assert blind == [True] * 4


def test_the_same_function_or_the_same_model_is_no_other_model():
    def ask(messages, schema):
        return TOTAL

    def responds(messages, schema):
        return said(TOTAL).body

    for first, second, name in ((ask, ask, "ask"), (responds, lambda *a: responds(*a), "small")):
        outcome = mendgate.repair(Invoice, NO_TOTAL, prompt=SOURCE, ask=first, second_ask=second)
        assert models_of(outcome) == (name, name)


@pytest.mark.parametrize("answered", [3, 9])
def test_the_worker_goes_on_from_what_was_paid_for_before_an_outage(client, model, answered):
    truth = {"rows": rows(80), "closing": 8123.45}
    before, after = LimitedModel(truth, 800), LimitedModel(truth, 800)

    def ask(messages, schema):
        if len(before.requests) == answered:
            raise ConnectionError("The model is down")
        return before(messages, schema)

    def script(asked):
        reply = after(asked.body["messages"], None)
        return completion(reply.text, reply.finish_reason)

    with pytest.raises(MendgateError, match="is down"):
        client.repair(schema_of(truth), json.dumps(truth)[:800], prompt=prompt_for(truth), ask=ask)
    model.script = script
    assert followed(model, client.failure).result["value"] == exact(json.dumps(truth))
    if answered == 3:
        assert after.requests[0]["continue"]["count"] > before.requests[-1]["continue"]["count"]
    else:  # The first reading was whole, so only the second is made again.
        assert after.requests[0] == {"fields": ["/rows", "/closing"]}


def test_with_one_model_the_outcome_has_the_proposal_and_says_what_would_settle_it():
    outcome = mendgate.repair(Invoice, NO_TOTAL, prompt=SOURCE, ask=lambda *_: TOTAL)
    assert (outcome.status, outcome.value) == ("held", None)
    assert outcome.proposal == Invoice(**VALUE)
    assert "A second model" in outcome.detail


def test_with_second_readings_off_none_is_asked_for(monkeypatch):
    monkeypatch.setenv("MENDGATE_SECOND_READING", "false")
    outcome = mendgate.repair(Invoice, NO_TOTAL, prompt=SOURCE, ask=lambda *_: TOTAL)
    assert (outcome.status, outcome.result["attempts"]) == ("held", 1)
