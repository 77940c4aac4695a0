"""What the gate makes of the attempts and errors that a producer's library brings along."""

import pytest

from tests.support.records import (
    BAD_ENUM,
    GOOD,
    MENDABLE,
    NO_TOTAL,
    PROMPT,
    call,
    outcome,
    output,
    result_of,
)

OTHER_TOTAL = BAD_ENUM.replace("418.65", "999")


def own(text, **more):
    return {"model_response": text, "library": "instructor", **more}


def test_they_spend_no_budget_and_are_no_loop():
    result = result_of(output(BAD_ENUM, *[own(BAD_ENUM)] * 5), max_restarts=0)
    assert (outcome(result), result["attempts"]) == (("repair-retry", "SCHEMA_VIOLATION"), 1)


def test_the_same_entries_without_the_mark_do():
    assert outcome(result_of(output(BAD_ENUM, BAD_ENUM)))[1] == "REPAIR_LOOP"


@pytest.mark.parametrize(
    "failure",
    [
        output(BAD_ENUM, "x", own("y"), own("z"), prompt=PROMPT),
        call(*[{"status": 429, "library": "tenacity"}] * 3, status=429),
    ],
    ids=["after another attempt", "of a tool call"],
)
def test_elsewhere_the_mark_means_nothing(failure):
    assert outcome(result_of(failure))[1] == "RETRY_BUDGET_EXHAUSTED"


def test_a_change_between_them_is_drift_even_to_what_the_source_ties():
    result = result_of(output(OTHER_TOTAL, own(MENDABLE), prompt=PROMPT))
    assert outcome(result) == ("human-review", "SEMANTIC_DRIFT")


def test_a_number_that_the_library_pressed_out_of_the_model_needs_grounds():
    result = result_of(output(NO_TOTAL, own(MENDABLE.replace("418.65", "999")), prompt=PROMPT))
    assert outcome(result) == ("human-review", "EVIDENCE_NOT_GROUNDED")
    assert "total" not in result["salvage"]


def test_a_repair_cannot_launder_such_a_number():
    first = NO_TOTAL.replace("EUR", "euros")
    failure = output(first, own(OTHER_TOTAL), GOOD.replace("418.65", "999"), prompt=PROMPT)
    assert outcome(result_of(failure))[1] == "EVIDENCE_NOT_GROUNDED"


@pytest.mark.parametrize("last", [[], [own("Sorry.")]], ids=["readable", "unreadable"])
def test_a_repair_may_not_drift_from_their_last_reading(last):
    failure = output("", own(OTHER_TOTAL), *last, GOOD, prompt=PROMPT)
    assert outcome(result_of(failure))[1] == "SEMANTIC_DRIFT"


def test_a_repair_that_fails_as_their_last_did_is_a_loop():
    assert outcome(result_of(output("", own(BAD_ENUM), BAD_ENUM)))[1] == "REPAIR_LOOP"


@pytest.mark.parametrize("text", [{}, {"model_response": GOOD}, {"model_response": BAD_ENUM}])
def test_a_restart_begins_where_the_library_stopped_and_keeps_its_cut(text):
    restart = {"restart": {"by": "ana"}, **text}
    failure = output(BAD_ENUM, own(GOOD, finish_reason="length"), restart, prompt=PROMPT)
    assert outcome(result_of(failure)) == ("repair-retry", "TRUNCATED")


def test_the_producers_errors_are_about_its_last_answer():
    errors = [{"loc": ["invoice_id"], "msg": "no such invoice"}]
    failure = output(GOOD.replace('"A-7"', "null"), own(GOOD), errors=errors, prompt=PROMPT)
    result = result_of(failure)
    assert (result["route"], result["errors"][0]["path"]) == ("repair-retry", "/invoice_id")


@pytest.mark.parametrize(
    ("text", "loc", "kind", "reason"),
    [
        (f"```json\n{GOOD}\n```", [], "value_error", "UNVERIFIABLE_ERROR"),
        (f"```json\n{GOOD}\n```", [], "json_invalid", "MENDED"),
        (GOOD.replace("418.65", '"418.65"'), ["total"], "value_error", "SCHEMA_VIOLATION"),
        (GOOD.replace("418.65", '"418.65"'), ["total"], "float_type", "MENDED"),
    ],
)
def test_mending_does_not_answer_what_a_validator_refused(text, loc, kind, reason):
    errors = [{"loc": loc, "msg": "over the limit", "type": kind}]
    assert outcome(result_of(output(text, errors=errors)))[1] == reason
