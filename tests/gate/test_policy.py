"""Each setting of the policy, for a schema and for a tool."""

import pytest
from pydantic import ValidationError

from mendgate.gate.policy import Policy
from tests.support.records import (
    BAD_ENUM,
    GOOD,
    MENDABLE,
    NO_TOTAL,
    VALUE,
    call,
    outcome,
    output,
    result_of,
    verdict_on,
)

SPENT = {"mendgate-attempts": "3"}


def for_invoice(**terms):
    return {"schemas": {"invoice": terms}}


def test_terms_apply_to_their_own_schema_or_tool_and_inherit_the_rest():
    policy = {"budget": 7, "recipient": "ops", **for_invoice(budget=1), "tools": {"search": {}}}
    assert result_of(output(BAD_ENUM), **policy)["budget"] == 1
    assert result_of(output(NO_TOTAL), **policy)["recommended_recipient"] == "ops"
    assert result_of(call(), **policy)["budget"] == 7
    assert result_of(call(tool="invoice"), **policy)["budget"] == 7
    assert result_of(output(schema_ref="invoice@2"), **policy)["budget"] == 1


@pytest.mark.parametrize(
    ("own", "policy", "route"),
    [
        ("low", "HIGH", "human-review"),
        ("HIGH", "LOW", "human-review"),
        ("LOW", "MEDIUM", "human-review"),
        (None, None, "human-review"),
        (None, "LOW", "dead-letter"),
        ("LOW", None, "dead-letter"),
    ],
)
def test_risk_cannot_go_below_the_policy(own, policy, route):
    assert (
        result_of(output(BAD_ENUM, risk=own), SPENT, **for_invoice(risk=policy))["route"] == route
    )


def test_a_high_risk_tool_is_held_before_it_is_called_again():
    result = result_of(call(status=429, risk="LOW"), tools={"search": {"risk": "high"}})
    assert (result["route"], result["decision"]["decision"]) == ("human-review", "REPAIR")
    assert result["attempts"] == 0


def test_max_budget_caps_the_header_and_the_default():
    assert result_of(output(BAD_ENUM), {"mendgate-budget": "9"}, max_budget=4)["budget"] == 4
    assert result_of(output(BAD_ENUM), budget=9, max_budget=4)["budget"] == 4
    assert outcome(result_of(output(BAD_ENUM), budget=0))[1] == "RETRY_BUDGET_EXHAUSTED"


@pytest.mark.parametrize(
    ("policy", "own", "route"),
    [
        (True, None, "partial-salvage"),
        (True, False, "repair-retry"),
        (False, True, "partial-salvage"),
        (False, None, "repair-retry"),
        ("never", True, "repair-retry"),
    ],
)
def test_partial_allowed(policy, own, route):
    failure = output(BAD_ENUM, partial_allowed=own)
    assert result_of(failure, **for_invoice(partial_allowed=policy))["route"] == route


def test_only_what_is_held_names_a_recipient():
    policy = {"tools": {"search": {"recipient": "search-team"}}}
    assert result_of(call(status=403), **policy)["recommended_recipient"] == "search-team"
    assert result_of(call(status=429), **policy)["recommended_recipient"] is None


class TestMendOff:
    def test_a_trailing_comma_meets_rule_1(self):
        verdict = verdict_on(output(MENDABLE, risk="HIGH", partial_allowed=True), mend=False)
        decision = verdict.result["decision"]
        assert (verdict.ruling.rule, decision["reason_code"]) == ("1", "SYNTACTIC_ONLY")
        assert decision["confidence"] >= 0.9
        assert "trailing comma" in decision["repair_instructions"]
        assert verdict.result["edits"] == []

    @pytest.mark.parametrize(("spent", "budget", "rule"), [(1, 3, "1"), (2, 3, "7"), (1, 1, "4")])
    def test_rule_1_ends_at_two_attempts_or_with_the_budget(self, spent, budget, rule):
        verdict = verdict_on(output(MENDABLE, attempts=spent), mend=False, budget=budget)
        assert verdict.ruling.rule == rule

    def test_a_clean_attempt_is_accepted_and_is_still_checked_for_drift(self):
        assert result_of(output(MENDABLE, GOOD, risk="HIGH"), mend=False)["value"] == VALUE
        drifted = output(MENDABLE, GOOD.replace("418", "481"))
        assert outcome(result_of(drifted, mend=False))[1] == "SEMANTIC_DRIFT"

    def test_types_and_context_are_not_mended_either(self):
        for failure in (
            output(GOOD.replace("418.65", '"418.65"')),
            output(NO_TOTAL, context=VALUE),
        ):
            result = result_of(failure, mend=False)
            assert outcome(result) == ("repair-retry", "SCHEMA_VIOLATION")
            assert "total" not in result["salvage"]

    def test_arguments_are_not_mended(self):
        failure = call(arguments={"n": "5"}, parameters={"properties": {"n": {"type": "integer"}}})
        assert result_of(failure)["arguments"] == {"n": 5}
        assert result_of(failure, mend=False)["arguments"] == {"n": "5"}


def test_min_confidence_holds_unproven_values_and_not_repairs():
    result = result_of(output(BAD_ENUM, GOOD, risk="LOW"), min_confidence=0.9)
    assert outcome(result) == ("human-review", "HIGH_RISK_LOW_CONFIDENCE")
    assert result["proposal"] == VALUE
    assert "currency" not in result["salvage"]
    assert result_of(output(BAD_ENUM), min_confidence=0.9)["route"] == "repair-retry"
    assert result_of(output(MENDABLE), min_confidence=0.9)["route"] == "repaired"


def test_routes_move_a_reason_between_the_two_queues_but_not_at_high_risk():
    routes = {"MISSING_REQUIRED_DATA": "dead-letter", "unknown_schema": "human-review"}
    assert result_of(output(NO_TOTAL), routes=routes)["route"] == "dead-letter"
    assert result_of(output(NO_TOTAL, risk="HIGH"), routes=routes)["route"] == "human-review"
    assert result_of(output(schema_ref="x"), routes=routes)["route"] == "human-review"
    assert result_of(output(), routes={"MENDED": "dead-letter"})["route"] == "repaired"


@pytest.mark.parametrize(
    "routes", [{"SEMANTIC_DRIFT": "repaired"}, {"MALFORMED_RECORD": "human-review"}]
)
def test_routes_go_nowhere_else(routes):
    with pytest.raises(ValidationError):
        Policy(routes=routes)


def test_backoff_doubles_up_to_its_maximum_and_honours_retry_after():
    def wait(spent, **fields):
        failure = call(status=429, attempts=spent, **fields)
        return verdict_on(failure, backoff=2, max_backoff=10, budget=9).ruling.wait

    assert [wait(spent) for spent in range(4)] == [2, 4, 8, 10]
    assert wait(0, retry_after=42.5) == 43


def test_max_restarts():
    failure = output(BAD_ENUM, *[{"restart": {"by": "ops"}}] * 2)
    assert result_of(failure, max_restarts=2)["route"] == "repair-retry"
    assert outcome(result_of(failure, max_restarts=1))[1] == "RETRY_BUDGET_EXHAUSTED"


def test_the_version_follows_the_content():
    assert Policy().version == Policy(budget=3).version != Policy(**for_invoice(budget=1)).version
