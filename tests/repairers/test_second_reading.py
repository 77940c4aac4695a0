"""The built-in repairer's blind second request, and what `check` does with a user's repairer."""

import json
import threading

import pytest

from mendgate import Reply
from mendgate.catalogue.folder import FolderCatalogue
from mendgate.deciding.decider import Decider
from mendgate.errors import StoppedError
from mendgate.llm.client import LlmClient
from mendgate.records.envelope import Incoming
from mendgate.repairers.llm import LlmRepairer
from mendgate.repairers.local_loop import follow, to_the_end
from mendgate.settings import Settings
from tests.support.commands import eventually, json_lines, mendgate
from tests.support.model import Http, completion, followed
from tests.support.records import BAD_ENUM, GOOD, NO_TOTAL, VALUE, call, encode, outcome, output

SOURCE = "Invoice A-7\nTax 18.65\nPayable 418.65"
FAILURE = output(NO_TOTAL, prompt=SOURCE)
LABELLED = output(NO_TOTAL, prompt=SOURCE.replace("Payable", "Total"))


def test_it_has_the_source_and_neither_the_failed_text_nor_the_first_reply(model):
    model.says({"total": 418.65})
    failed = GOOD.replace("418.65", '"about what Zebedee said"')
    failure = output(failed, prompt=SOURCE, context={"shop": "Leeds"})
    result = followed(model, failure, second_model="other").result
    assert (result["value"], result["attempts"]) == (VALUE, 1)
    assert result["decision"]["confidence"] == 0.85
    _, second = model.asked
    assert second.data == {"fields": ["/total"]}
    assert all(part in second.body["messages"][1]["content"] for part in (SOURCE, "Leeds"))
    assert "Zebedee" not in json.dumps(second.body)
    assert result["failure"]["history"][0]["second_response"] == '{"total": 418.65}'


@pytest.mark.parametrize(
    "second",
    [
        {"total": 418.65},
        {"total": "NOT_IN_SOURCE"},
        completion(None, refusal="No."),
        completion('{"total": 18.65}', "length"),
        Http(413),
    ],
)
def test_a_pick_that_it_does_not_confirm_is_held(model, second):
    model.says({"total": 18.65}, second)
    assert outcome(followed(model, FAILURE).result) == ("human-review", "EVIDENCE_NOT_GROUNDED")


@pytest.mark.parametrize(
    ("settings", "models"),
    [
        ({"second_model": "other"}, ["small", "other"]),
        ({"second_model": "other", "policy": {"second_model": "own"}}, ["small", "own"]),
        ({"policy": {"fallback_model": "large", "budget": 1}}, ["large", "large"]),
        ({"second_reading": False}, ["small"]),
        ({"policy": {"schemas": {"invoice": {"second_reading": False}}}}, ["small"]),
    ],
)
def test_which_model_makes_it(model, settings, models):
    model.says({"total": 418.65})
    assert followed(model, LABELLED, **settings).result["value"] == VALUE
    assert [asked.body["model"] for asked in model.asked] == models


def test_none_is_made_without_a_new_value_or_without_a_source(model):
    model.says({"total": "NOT_IN_SOURCE"})
    assert outcome(followed(model, FAILURE).result)[1] == "MISSING_REQUIRED_DATA"
    model.says({"currency": "EUR"})
    assert followed(model, output(BAD_ENUM)).result["value"] == VALUE
    assert [asked.is_blind for asked in model.asked] == [False, False]


@pytest.mark.parametrize(
    ("settings", "asked", "route"),
    [
        ({"second_model": "other"}, ["other"], "repaired"),
        ({}, ["small"], "human-review"),
        ({"second_model": "small"}, ["small"], "human-review"),
        ({"second_model": "theirs"}, ["theirs"], "human-review"),
        ({"second_model": "other", "second_reading": False}, [], "human-review"),
    ],
)
def test_an_attempt_that_lacks_one_gets_one_blind_request(model, settings, asked, route):
    model.says({"total": 418.65})
    retry = {"model_response": GOOD, "library": "instructor", "model": "theirs"}
    result = followed(model, output(NO_TOTAL, retry, prompt=SOURCE), **settings).result
    assert (result["route"], result["attempts"]) == (route, len(asked))
    assert [(each.body["model"], each.data) for each in model.asked] == [
        (name, {"fields": ["/total"]}) for name in asked
    ]


@pytest.mark.parametrize(("second", "route"), [(418.65, "repaired"), (481.65, "human-review")])
def test_an_answer_in_doubt_gets_one_blind_request(model, second, route):
    model.says(json.loads(GOOD) | {"total": second})
    failure = output(f"{GOOD}\nThe total is 481.65, I think.", prompt=f"{SOURCE} EUR")
    assert followed(model, failure).result["route"] == route
    assert [asked.is_blind for asked in model.asked] == [True]


def looping(settings):
    client, decider = LlmClient(settings), Decider(settings, FolderCatalogue(None))
    return client, lambda record: to_the_end(record, decider, LlmRepairer(decider, client))


def test_an_outage_between_the_two_requests_costs_neither_budget_nor_the_first_reply(model):
    def answer_then_fail(asked):
        model.outage = None if asked.is_blind else Http(503)
        return {"total": 418.65}

    def recover():
        eventually(lambda: client.paused)
        model.outage = None

    model.script = answer_then_fail
    client, loop = looping(model.settings())
    threading.Thread(target=recover, daemon=True).start()
    result = loop(Incoming(encode(LABELLED))).result
    assert (result["value"], result["attempts"]) == (VALUE, 1)
    assert [asked.is_blind for asked in model.asked] == [False, True]


def test_it_waits_for_room_under_the_caps(model):
    model.says({"total": 418.65})
    client, loop = looping(model.settings(model_tokens_per_hour=100))

    def stop():
        eventually(lambda: client.paused)
        client.stop()

    threading.Thread(target=stop, daemon=True).start()
    with pytest.raises(StoppedError):
        loop(Incoming(encode(FAILURE)))
    assert len(model.asked) == 1


def test_check_follows_a_function_for_outputs_and_never_for_a_tool_call(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import mendgate\n"
        "def repair(task):\n"
        "    assert task.kind == 'output' or open('called', 'w')\n"
        f"    return {GOOD!r}\n"
    )
    stdin = "\n".join(map(json.dumps, [LABELLED, call(status=429)]))
    env = {"MENDGATE_REPAIRER": "mine:repair"}
    results = json_lines(mendgate("check", "-", "--json", stdin=stdin, env=env, cwd=tmp_path))
    assert [result["route"] for result in results] == ["repaired", "repair-retry"]
    assert not (tmp_path / "called").exists()


SECOND_READINGS = {
    '{"total": 418.65}': "repaired",
    "a value": "repaired",
    "cut off": "human-review",
    '{"total": 18.65}': "human-review",
}


def read_twice(task):
    name = task.failure["meta"]
    special = {"a value": {"total": 418.65}, "cut off": Reply('{"total": 418.65}', "length")}
    return Reply(GOOD, second_response=special.get(name, name))


@pytest.mark.parametrize(("name", "route"), SECOND_READINGS.items())
def test_a_users_repairer_gives_one_through_reply(name, route):
    records = [Incoming(encode({**FAILURE, "meta": name, "risk": "LOW"}))]
    settings = Settings(repairer=f"{__name__}:read_twice")
    (decided,) = follow(records, Decider(settings, FolderCatalogue(None)))
    assert decided.result["route"] == route
    assert decided.result["decision"]["confidence"] == (0.85 if route == "repaired" else 0)


def test_check_explains_both_readings_and_quotes_the_source():
    attempt = {"model_response": GOOD, "second_response": '{"total": 18.65}'}
    stdin = json.dumps(output(NO_TOTAL, attempt, prompt=SOURCE))
    shown = mendgate("check", "-", "--explain", stdin=stdin).stdout
    for part in ("first reading: 418.65", "second reading: 18.65", "Payable 418.65", "Tax 18.65"):
        assert part in shown


def test_a_bad_value_that_the_model_repeats_is_named_as_the_cause(model):
    model.says('{"total": 400 + 18.65}')
    failure = output(GOOD.replace("418.65", "400 + 18.65"), prompt=SOURCE)
    result = followed(model, failure).result
    assert outcome(result)[1] == "REPAIR_LOOP"
    assert "at /total" in result["decision"]["rationale"]
    assert "no text" not in str(result["errors"])
