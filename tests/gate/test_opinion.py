"""The judge can escalate and improve wording, and nothing else."""

import pytest

from mendgate.deciding.decider import Decider
from mendgate.gate.opinion import MANUAL, may_be_judged
from mendgate.llm.client import LlmClient
from mendgate.repairers.judge import Judge
from tests.support.model import Http, completion
from tests.support.records import (
    BAD_ENUM,
    GOOD,
    PROMPT,
    audit_entry,
    call,
    outcome,
    output,
    verdict_on,
)

OTHER = BAD_ENUM.replace("euros", "coins")
TRIED = output(BAD_ENUM, OTHER, prompt=PROMPT, risk="LOW")
SPENT = output(BAD_ENUM, OTHER, attempts=3)
SPENT_CALL = call(
    idempotent=True, attempts=3, intent="Find it", partial_results=[1], alternatives=[{"tool": "b"}]
)
REPAIR = {"decision": "REPAIR", "reason_code": "SCHEMA_VIOLATION", "rationale": "Close."}
REPAIR |= {"repair_instructions": "Use the ISO code."}
ESCALATE = {
    "decision": "ESCALATE",
    "reason_code": "IRREPARABLE_STRUCTURE",
    "rationale": "Hopeless.",
}
FALLBACK = {
    "decision": "FALLBACK",
    "reason_code": "RETRY_BUDGET_EXHAUSTED",
    "failure_summary": "Down.",
}


def weighed(model, failure, answer):
    model.says(answer)
    settings = model.settings(judge=True, judge_model="wise")
    return Judge(Decider(settings, None), LlmClient(settings)).weigh(verdict_on(failure))


@pytest.mark.parametrize(
    ("failure", "judged"),
    [
        (TRIED, True),
        (output(BAD_ENUM, attempts=3), True),
        (SPENT_CALL, True),
        (output(BAD_ENUM), False),
        (output(BAD_ENUM, attempts_allowed=0), False),
        (output(BAD_ENUM, GOOD), False),
        (output(BAD_ENUM, OTHER, schema_ref="none"), False),
        (output(BAD_ENUM, OTHER, {"restart": {"by": "ops"}}), False),
    ],
)
def test_when_it_is_asked(failure, judged):
    assert may_be_judged(verdict_on(failure)) == judged


def test_agreeing_improves_the_wording_and_keeps_the_gates_instructions(model):
    verdict = weighed(model, TRIED, {**REPAIR, "confidence": 1, "valid_fields": ["currency"]})
    decision, own = verdict.result["decision"], verdict_on(TRIED).result
    assert (verdict.result["route"], verdict.result["attempts"]) == ("repair-retry", 2)
    assert decision == own["decision"] | {
        "rationale": "Close.",
        "repair_instructions": own["decision"]["repair_instructions"] + "\nUse the ISO code.",
    }
    (asked,) = model.asked
    assert asked.body["model"] == "wise"
    assert (asked.data["prompt"], asked.data["budget_left"], asked.data["risk"]) == (
        PROMPT,
        2,
        "LOW",
    )
    assert asked.data["history"] == [{"model_response": OTHER}]


def test_it_can_escalate_to_a_person_and_the_audit_keeps_its_answer(model):
    verdict = weighed(model, TRIED, ESCALATE)
    assert outcome(verdict.result) == ("human-review", "IRREPARABLE_STRUCTURE")
    assert verdict.result["attempts"] == 1
    audit = audit_entry(verdict)
    assert audit["rule"] == "judge"
    assert "Hopeless." in audit["judge"]["answer"]
    assert audit["judge"]["overruled"]["route"] == "repair-retry"


def test_it_cannot_rename_the_gates_escalation(model):
    assert outcome(weighed(model, SPENT, ESCALATE).result)[1] == "RETRY_BUDGET_EXHAUSTED"


@pytest.mark.parametrize(
    ("failure", "answer"),
    [
        (TRIED, "Looks fine to me!"),
        (TRIED, ""),
        (TRIED, completion('{"decision": "ESCALATE", "reason_code": "REPAIR_LOOP"', "length")),
        (TRIED, {**REPAIR, "decision": "ACCEPT", "reason_code": "VALID"}),
        (TRIED, {**REPAIR, "decision": "PARTIAL"}),
        (TRIED, {**REPAIR, "repair_instructions": None}),
        (TRIED, {**REPAIR, "budget": 9}),
        (TRIED, {**REPAIR, "value": {"currency": "EUR"}}),
        (TRIED, {**ESCALATE, "reason_code": "MALFORMED_RECORD"}),
        (SPENT, REPAIR),
        (SPENT_CALL, {**FALLBACK, "decision": "ABANDON"}),
        (SPENT_CALL, {**FALLBACK, "recommended_next_steps": ["Try the call again later."]}),
        (SPENT_CALL, {**FALLBACK, "failure_summary": "The search succeeded."}),
    ],
)
def test_a_malformed_or_overruling_answer_goes_to_a_person(model, failure, answer):
    verdict = weighed(model, failure, answer)
    decision = verdict.result["decision"]
    assert outcome(verdict.result) == ("human-review", "MALFORMED_DECISION")
    assert decision.get("escalation_message", decision.get("failure_summary")) == MANUAL
    assert verdict.result["retry_log"] == failure.get("history", [])
    assert "value" not in verdict.result
    assert verdict.opinion["objection"]


def test_it_cannot_touch_a_calls_preserved_context(model):
    steps = ["Do not retry search.", "Check whether it succeeded."]
    answer = {**FALLBACK, "recommended_next_steps": steps, "preserved_context": {"error_chain": []}}
    result = weighed(model, SPENT_CALL, answer).result
    assert (result["route"], result["decision"]["recommended_next_steps"]) == (
        "tool-fallback",
        steps,
    )
    assert result["decision"]["preserved_context"]["error_chain"] == ["it failed"]
    assert model.asked[0].data["partial_results"] == [1]


def test_without_an_answer_the_gates_decision_stands(model):
    verdict = weighed(model, TRIED, Http(413))
    assert verdict.result == verdict_on(TRIED).result
    assert "no answer" in verdict.opinion["objection"]
