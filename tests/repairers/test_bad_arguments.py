"""A call that was refused for its arguments, followed to its end, with a model and without."""

import json

import pytest

from mendgate import AttemptError
from mendgate.deciding.decider import Decider
from mendgate.gate.publication import outcome_record
from mendgate.llm.client import LlmClient
from mendgate.records.envelope import Incoming
from mendgate.repairers import function
from mendgate.repairers.arguments import ArgumentRepairer
from mendgate.repairers.due import read_due, returned
from tests.support.commands import eventually
from tests.support.model import Http
from tests.support.records import call, outcome, result_of, verdict_on

FIELDS = {"query": {"type": "string"}, "limit": {"type": "integer", "maximum": 100}}
SCHEMA = {"type": "object", "properties": FIELDS, "additionalProperties": False}
TOO_MANY = {"query": "string", "limit": 500}
FIFTY = {"query": "string", "limit": 50}
SPENT = ("human-review", "RETRY_BUDGET_EXHAUSTED")


def refused(message="limit must be at most 100", **fields):
    usual = {"arguments": TOO_MANY, "idempotent": True, "intent": "Find the word"}
    return call(status=422, error_message=message, **usual | fields)


@pytest.fixture
def follow(model, monkeypatch):
    """The last result, and the arguments of each call."""

    def follow(failure, **policy):
        def search(task):
            assert task.idempotency_key
            sent.append(dict(task.arguments))
            if task.arguments.get("limit", 0) > 100:
                raise AttemptError("limit is still too large", status=422)
            return "found"

        monkeypatch.setattr(function, "load", lambda _: search)
        sent, settings = [], model.settings(policy=policy)
        calls = function.FunctionRepairer("f", 10, settings.policy).attempt
        corrector = ArgumentRepairer(Decider(settings, None), LlmClient(settings))
        verdict = verdict_on(failure, **policy)
        while verdict.result["route"] == "repair-retry":
            due = read_due((retry := outcome_record(verdict)).value)
            entry = corrector.attempt(due, calls) if model.script else calls(due)
            back = returned(Incoming(retry.value, retry.headers), due, entry, 1 << 20)
            verdict = verdict_on(back.value, back.headers, **policy)
        return verdict.result, sent

    return follow


@pytest.mark.parametrize(
    "failure",
    [
        refused(),
        refused("Bad request", parameters=SCHEMA),
        refused(arguments='{"query": "string", "limit": 500}'),
        refused(arguments="{query: 'string', limit: 500,}", parameters=SCHEMA),
        refused(risk="HIGH"),
    ],
)
def test_only_the_faulted_argument_changes_and_an_idempotent_call_goes_ahead(
    follow, model, failure
):
    model.says({"query": "something else", "limit": 50})
    result, sent = follow(failure)
    assert (result["value"], sent, result["attempts"]) == ("found", [FIFTY], 1)
    assert [asked.data["fields"] for asked in model.asked] == [["/limit"]]
    assert result["failure"]["history"][0]["model"] == "small"


@pytest.mark.parametrize(
    ("message", "fields", "reply", "expected"),
    [
        ("Bad request", {}, {"limit": 50}, FIFTY),
        ("Missing parameter: page", {"arguments": FIFTY}, {"page": 1}, FIFTY | {"page": 1}),
        ("Unknown parameter: page", {"arguments": FIFTY | {"page": 1}}, {"page": None}, FIFTY),
        ("no", {"arguments": FIFTY | {"page": 1}, "parameters": SCHEMA}, {"page": None}, FIFTY),
        ("no", {"arguments": {"query": "string", "max": 5}, "parameters": SCHEMA}, FIFTY, FIFTY),
        ("no", {"arguments": "the word string", "parameters": SCHEMA}, FIFTY, FIFTY),
        ("no", {"parameters": SCHEMA}, '```json\n{"limit": "50"}\n```', FIFTY),
        (
            "size is too large",
            {"arguments": {"page": {"size": 500, "after": "a"}}},
            {"page": {"size": 50, "after": "b"}},
            {"page": {"size": 50, "after": "a"}},
        ),
    ],
)
def test_arguments_are_changed_added_and_left_out(follow, model, message, fields, reply, expected):
    model.says(reply)
    assert follow(refused(message, **fields))[1] == [expected]


def test_each_attempt_tells_the_model_more(follow, model):
    model.says({"limit": 400}, {"limit": 300}, {"limit": 50})
    result, sent = follow(refused(conversation_summary="She wants a short list."))
    assert (result["value"], [each["limit"] for each in sent]) == ("found", [400, 300, 50])
    first, second, third = (asked.data for asked in model.asked)
    assert first.keys() < second.keys() < third.keys()
    assert [each["arguments"]["limit"] for each in second["attempts"]] == [500, 400]
    assert third["conversation"] == "She wants a short list."


def test_arguments_that_were_refused_before_are_not_sent_again(follow, model):
    model.says({"limit": 400}, {"limit": 500}, {"limit": 400})
    assert [each["limit"] for each in follow(refused())[1]] == [400]


@pytest.mark.parametrize(
    "reply",
    [
        {"limit": 500},
        {"limit": "500"},
        {"limit": 101},
        {"limit": "NOT_IN_SOURCE"},
        {"query": "other"},
        '{"limit": 5',
        "I cannot help.",
        [50],
        Http(400, {"error": {"code": "context_length_exceeded", "message": "too long"}}),
    ],
    ids=str,
)
def test_a_useless_reply_spends_an_attempt_and_makes_no_call(follow, model, reply):
    model.says(reply)
    result, sent = follow(refused(parameters=SCHEMA))
    assert (outcome(result), sent) == (SPENT, [])
    assert result["decision"]["error_category"] == "PERMANENT"


def test_a_pinned_argument_stays(follow, model):
    model.says({"limit": 50})
    result, sent = follow(refused(), pinned=["limit"])
    assert (outcome(result), sent) == (SPENT, [])


@pytest.mark.parametrize("policy", [{}, {"budget": 1}, {"risk": "LOW"}])
def test_any_other_call_waits_for_a_person_who_sees_the_proposal(follow, model, policy):
    model.says({"query": "something else", "limit": 50})
    result, sent = follow(refused(idempotent=False), **policy)
    assert (outcome(result), sent) == (("human-review", "INVALID_ARGUMENTS"), [])
    assert (result["arguments"], result["attempts"]) == (FIFTY, 0)
    assert [(e["path"], e["before"], e["after"]) for e in result["edits"]] == [
        ("/limit", "500", "50")
    ]


@pytest.mark.parametrize("idempotent", [True, False])
@pytest.mark.parametrize("has_model", [True, False])
def test_with_no_model_to_ask_they_are_not_sent_again(follow, model, idempotent, has_model):
    if has_model:
        model.says({"limit": 50})
    result, sent = follow(refused(idempotent=idempotent), send_to_model=not has_model)
    assert (outcome(result), sent, model.asked) == (("human-review", "REPAIR_LOOP"), [], [])


def test_mending_and_a_persons_retry_need_no_model(follow, model):
    model.says({"limit": 1})
    assert follow(refused(arguments=FIFTY | {"limit": "50"}, parameters=SCHEMA))[1] == [FIFTY]
    restarted = refused(history=[{"restart": {"by": "ada"}}], arguments=FIFTY)
    assert (follow(restarted)[1], model.asked) == ([FIFTY], [])


@pytest.mark.parametrize("query", ["string", "...", "<name>", "ha " * 60])
def test_a_value_that_looks_like_a_placeholder_is_no_fault_and_proves_no_refusal(query):
    failure = call(arguments={"query": query}, parameters=SCHEMA)
    assert outcome(result_of(failure)) == ("human-review", "OUTCOME_UNKNOWN")
    retry = result_of(failure | {"status": 429})
    assert (outcome(retry)[1], retry["arguments"]) == ("RETRYABLE_ERROR", {"query": query})


_REPAIRER = """
import json

def search(task):
    with open("sent.jsonl", "a") as sent:
        print(json.dumps(task.arguments), file=sent)
    return "found"
"""


@pytest.mark.kafka
@pytest.mark.slow
def test_a_worker_calls_with_the_proposal_once_a_person_has_approved_it(stack, model):
    def sent():
        return [*map(json.loads, (stack.folder / "sent.jsonl").read_text().splitlines())]

    model.says({"limit": 50})
    (stack.folder / "searching.py").write_text(_REPAIRER)
    assert stack.apply(1).command("cancel", "off").returncode == 0
    stack.produce(*(refused(id=name, idempotent=name == "free") for name in ("off", "own", "free")))
    stack.worker("--repairer", "searching:search", env=model.env)
    eventually(lambda: all(map(stack.read, ["dead-letter", "human-review", "repaired"])))
    assert sent() == [FIFTY]

    assert '"limit":50}' in stack.command("review", "show", "own").stdout.replace(" ", "")
    assert stack.command("review", "approve", "own", "--by", "ada").returncode == 0
    eventually(lambda: len(stack.read("repaired")) == 2)
    assert sent() == [FIFTY] * 2
    assert len(model.asked) == 2
