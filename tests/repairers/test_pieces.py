"""Answers that are longer than a model's token limit."""

import json
import random

import pytest

import mendgate
from mendgate import Reply
from tests.support.commands import json_lines
from tests.support.commands import mendgate as command
from tests.support.model import Http, completion
from tests.support.records import output
from tools.harness.long_answers import LimitedModel, prompt_for, rows, schema_of

STATEMENT = {"account": "GB-77", "rows": rows(100), "closing": 8123.45}
LIMIT = 700
SHAPES = {
    "list": STATEMENT,
    "root": rows(60),
    "nested": {"bank": "Quay", "statement": {"debits": rows(30), "credits": rows(30, 30), "n": 60}},
    "in items": {"accounts": [{"n": n, "rows": rows(25, 25 * n), "end": 7000 + n} for n in (1, 2)]},
    "small lists": {"rows": [{"tags": [f"t{n}", "new"], **row} for n, row in enumerate(rows(40))]},
    "fields": {f"field_{n}": 1000 + n for n in range(100)},
    "nested fields": {"form": {f"field_{n}": 1000 + n for n in range(100)}, "signed": "Ada"},
    "equal rows": {"rows": [row for row in rows(20) for _ in range(3)]},
}


def repaired(truth, ask, cut=LIMIT, text=None, repair=mendgate.repair, **options):
    text = (text or json.dumps(truth))[:cut]
    prompt = prompt_for(truth)
    return repair(schema_of(truth), text, finish_reason="length", prompt=prompt, ask=ask, **options)


def value_of(outcome):
    return json.loads(json.dumps(outcome.value, default=float))


def history(outcome):
    return outcome.result["failure"]["history"]


@pytest.mark.parametrize("shape", SHAPES)
def test_it_is_finished_in_one_attempt_wherever_the_cuts_fall(shape):
    truth = SHAPES[shape]
    for limit in random.Random(shape).sample(range(LIMIT, LIMIT + 300), 3):
        outcome = repaired(truth, LimitedModel(truth, limit), limit)
        assert (value_of(outcome), outcome.result["attempts"]) == (truth, 1), outcome.detail


def test_the_request_says_what_is_in_hand_and_the_second_reading_starts_blind():
    model = LimitedModel(STATEMENT, LIMIT)
    repaired(STATEMENT, model)
    count = json.dumps(STATEMENT)[:LIMIT].count("},")
    in_hand = {"path": "/rows", "count": count, "last": STATEMENT["rows"][count - 1]}
    assert model.requests[0]["continue"] == in_hand
    assert model.requests.count({"fields": ["/rows", "/closing"]}) == 1


def test_a_fault_in_a_list_that_no_reply_can_hold_is_repaired():
    wrong = json.dumps(STATEMENT["rows"][57]["amount"])
    text = json.dumps(STATEMENT).replace(wrong, f'"GBP {wrong}"')
    ask, prompt = LimitedModel(STATEMENT, LIMIT), prompt_for(STATEMENT)
    outcome = mendgate.repair(schema_of(STATEMENT), text, prompt=prompt, ask=ask)
    assert value_of(outcome) == STATEMENT


def test_a_model_may_give_the_whole_list_instead():
    assert value_of(repaired(STATEMENT, lambda *_: json.dumps(STATEMENT))) == STATEMENT


@pytest.mark.parametrize(
    ("piece", "cause"),
    [
        (lambda n: json.dumps({"rows": STATEMENT["rows"][n:], "closing": 1}), "does not begin"),
        (lambda n: json.dumps({"rows": STATEMENT["rows"][n - 2 :]}), "does not begin"),
        (lambda n: json.dumps({"closing": 8123.45}), "does not begin"),
        (lambda n: json.dumps({"rows": STATEMENT["rows"][n - 1 : n + 1]})[:-9], "added anything"),
        (lambda n: json.dumps({"rows": STATEMENT["rows"][n - 1 : n + 1]})[:-2] + ", ...]}", "out"),
    ],
)
def test_a_piece_that_does_not_join_or_adds_nothing_ends_the_attempt(piece, cause):
    count, calls = json.dumps(STATEMENT)[:LIMIT].count("},"), []
    outcome = repaired(STATEMENT, lambda *_: calls.append(1) or piece(count))
    assert (outcome.status, len(calls)) == ("held", len(history(outcome)))
    assert cause in history(outcome)[0]["error_message"]


def test_a_list_that_one_reading_ends_early_is_held():
    short = LimitedModel({**STATEMENT, "rows": STATEMENT["rows"][:70]}, LIMIT)
    outcome = repaired(STATEMENT, short, second_ask=LimitedModel(STATEMENT, LIMIT))
    assert outcome.status == "held"


@pytest.mark.parametrize("name", ["MENDGATE_MAX_PIECES", "MENDGATE_POLICY__MAX_PIECES"])
def test_max_pieces_bounds_an_attempt(monkeypatch, name):
    monkeypatch.setenv(name, "2")
    outcome = repaired(STATEMENT, model := LimitedModel(STATEMENT, LIMIT))
    assert (outcome.status, len(model.requests)) == ("held", 2 * len(history(outcome)))
    assert "max_pieces" in history(outcome)[0]["error_message"]


def test_the_next_attempt_goes_on_from_the_pieces_that_joined():
    model = LimitedModel(STATEMENT, LIMIT)

    def stumbles_once(messages, schema):
        reply = model(messages, schema)
        return Reply('{"rows": []}', "stop") if len(model.requests) == 3 else reply

    outcome = repaired(STATEMENT, stumbles_once)
    assert (value_of(outcome), outcome.result["attempts"]) == (STATEMENT, 2)
    assert model.requests[3]["continue"] == model.requests[2]["continue"]


def test_check_finishes_it_through_an_outage(model):
    limited = LimitedModel(STATEMENT, LIMIT)

    def script(asked):
        if len(model.asked) in (3, 4):
            return Http(503)
        reply = limited(asked.body["messages"], None)
        return completion(reply.text, reply.finish_reason)

    model.script = script
    text, prompt = json.dumps(STATEMENT)[:LIMIT], prompt_for(STATEMENT)
    failure = output(text, schema=schema_of(STATEMENT), prompt=prompt, finish_reason="length")
    done = command("check", "-", "--json", stdin=json.dumps(failure), env=model.env)
    (result,) = json_lines(done)
    assert (len(result["value"]["rows"]), result["attempts"]) == (100, 1)
    repaired(STATEMENT, undisturbed := LimitedModel(STATEMENT, LIMIT))
    assert limited.requests == undisturbed.requests
