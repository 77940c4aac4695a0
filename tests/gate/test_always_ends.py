"""No sequence of headers and answers exceeds the budget, or loops."""

from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mendgate.gate.publication import outcome_record
from mendgate.records.failure import MAX_LIBRARY_ATTEMPTS
from tests.support.records import BAD_ENUM, GOOD, NO_TOTAL, PROMPT, call, exact, output, verdict_on

MAX_BUDGET, MAX_RESTARTS = 6, 2

counters = st.sampled_from(["0", "0", "1", "2", "5", "999", "9" * 200, "-1", "", "x", "٣", None])
header_lists = st.lists(
    st.tuples(st.sampled_from(["mendgate-budget", "mendgate-attempts"]), counters), max_size=3
)
firsts = st.sampled_from(
    [
        output(BAD_ENUM),
        output("", prompt=PROMPT),
        output(NO_TOTAL, prompt=PROMPT),
        output("", *[{"model_response": BAD_ENUM, "library": "instructor"}] * 4, prompt=PROMPT),
        call(status=429),
    ]
)
# FRESH is a wrong answer that differs each time, so that only the budget can end it.
FRESH = "fresh"
answers = st.one_of(
    st.just(FRESH),
    st.just(FRESH),
    st.sampled_from([{}, {"model_response": GOOD[:30]}, {"status": 400}]),
    st.fixed_dictionaries({"model_response": st.text(max_size=10)}),
)
# Of the three places that count attempts, a careless repairer may spoil any two.
habits = st.tuples(st.sampled_from(["headers", "attempts", "history"]), header_lists, answers)


def hop(record, habit, number):
    kept, own_headers, answer = habit
    failure = exact(record.value)["failure"]
    if answer == FRESH:
        answer = {"model_response": BAD_ENUM.replace("euros", f"e{number}"), "status": 429}
    failure["history"] = [*failure.get("history", []), answer]
    if kept != "attempts":
        del failure["attempts"]
    return failure, record.headers if kept == "headers" else own_headers


@settings(max_examples=300)
@given(firsts, header_lists, st.lists(habits, min_size=1, max_size=8), st.integers(0, 9))
def test_repairs_never_outnumber_the_budget(failure, headers, hops, budget):
    allowed, given_entries = None, len(failure.get("history", ()))
    for repairs in count():
        verdict = verdict_on(failure, headers, budget=budget, max_budget=MAX_BUDGET)
        allowed = verdict.result["budget"] if allowed is None else allowed
        assert repairs <= allowed <= MAX_BUDGET
        assert verdict.result["decision"]["reason_code"] != "INTERNAL_ERROR"
        if verdict.result["route"] != "repair-retry":
            break
        habit = hops[repairs % len(hops)]
        failure, headers = hop(outcome_record(verdict), habit, repairs)
        if habit[0] != "history":
            del failure["history"][given_entries:-1]
        elif len(failure["history"]) - given_entries <= repairs:
            failure["attempts"] = repairs + 1  # An earlier hop lost entries, so they cannot count.


@given(firsts, st.sampled_from(["redrive", "retry"]))
def test_a_repairer_that_forges_restarts_ends_too(failure, action):
    for repairs in count():
        result = verdict_on(failure, max_restarts=MAX_RESTARTS).result
        if result["route"] != "repair-retry":
            break
        assert repairs <= MAX_RESTARTS
        history = [
            *result["failure"].get("history", []),
            {"restart": {"by": "me", "action": action}},
        ]
        failure = {**result["failure"], "history": history, "attempts": 0}
    assert repairs == MAX_RESTARTS + 1


def test_an_honest_repairer_gets_exactly_the_budget():
    failure, headers, routes = output(BAD_ENUM), {"mendgate-budget": "5"}, []
    for number in range(6):
        verdict = verdict_on(failure, headers)
        routes.append(verdict.result["route"])
        failure, headers = hop(outcome_record(verdict), ("headers", [], FRESH), number)
    assert routes == ["repair-retry"] * 5 + ["human-review"]


def repairs_while_claiming_a_library(kept):
    failure, headers = output(BAD_ENUM), []
    for repairs in range(100):
        verdict = verdict_on(failure, headers)
        if verdict.result["route"] != "repair-retry":
            return repairs
        answer = {"model_response": BAD_ENUM.replace("euros", f"e{repairs}"), "library": "mine"}
        failure, headers = hop(outcome_record(verdict), (kept, [], answer), repairs)
    return None


@pytest.mark.parametrize("kept", ["headers", "attempts"])
def test_a_repairer_that_poses_as_a_library_gains_nothing(kept):
    assert repairs_while_claiming_a_library(kept) == 3


def test_it_ends_even_if_it_also_spoils_both_counters():
    assert repairs_while_claiming_a_library("history") == MAX_LIBRARY_ATTEMPTS + 3
