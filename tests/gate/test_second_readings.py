"""When the gate sends an answer for a second reading, and what it makes of one."""

import json

import pytest

from tests.support.evidence import NUMBER, TEXT, schema_of
from tests.support.records import outcome, output, result_of

ROWS = [{"test": test, "value": n} for n, test in enumerate(("Sodium", "Urea", "Iron"), 131)]
LAB = {
    "schema": schema_of(rows={"type": "array", "items": schema_of(test=TEXT, value=NUMBER)}),
    "prompt": "Sodium 131\nUrea 132\nIron 133",
}
CUT, TWO, THREE = (json.dumps({"rows": ROWS[:n]}) for n in (2, 2, 3))
CUT = CUT[:-2] + ", "
DRUG = {"schema": schema_of(drug=TEXT), "prompt": "Give cefalexin, and not cefazolin."}
ANSWER, OTHER = '{"drug": "cefalexin"}', '{"drug": "cefazolin"}'
DOUBTED = ANSWER + "\nThe drug is cefazolin."
HELD = ("human-review", "EVIDENCE_NOT_GROUNDED")


def test_an_attempt_that_only_closes_a_list_is_sent_for_one():
    result = result_of(output(CUT, TWO, **LAB))
    assert (result["route"], result["second_reading"]) == ("repair-retry", ["/rows"])
    assert "second_response" in result["decision"]["repair_instructions"]
    assert "salvage" not in result


@pytest.mark.parametrize(
    ("second", "route"),
    [(TWO, "repaired"), (THREE, "human-review"), (CUT, "human-review"), ("", "human-review")],
)
def test_the_list_passes_if_the_reading_ends_it_there_too(second, route):
    assert result_of(output(CUT, TWO, {"second_response": second}, **LAB))["route"] == route


@pytest.mark.parametrize(
    ("more", "policy"),
    [([TWO], {}), ([], {"second_reading": False}), ([], {"budget": 1})],
    ids=["answered again instead", "turned off", "no budget"],
)
def test_without_one_it_is_held(more, policy):
    assert outcome(result_of(output(CUT, TWO, *more, **LAB), **policy)) == HELD


@pytest.mark.parametrize(("second", "route"), [("a", "human-review"), ("b", "repaired")])
def test_a_librarys_attempt_is_judged_like_any_other(second, route):
    sums = {"schema": schema_of(net=NUMBER, fee=NUMBER), "prompt": "Goods 200, 38 on top."}
    first, filled = '{"net": 200, "fee": null}', '{"net": 200, "fee": 38}'
    retry = {"library": "instructor", "model_response": filled}
    assert result_of(output(first, retry, **sums))["second_reading"] == ["/fee"]
    reading = {"model": "a", "second_model": second, "second_response": '{"fee": 38}'}
    assert result_of(output(first, retry, reading, **sums))["route"] == route
    swapped = retry | {"model_response": '{"net": 38, "fee": 200}'}
    assert outcome(result_of(output(first, swapped, **sums)))[1] == "SEMANTIC_DRIFT"


def test_an_answer_in_doubt_is_sent_for_one_or_with_no_source_held():
    sent = result_of(output(DOUBTED, **DRUG))
    assert outcome(sent) == ("repair-retry", "UNREADABLE_OUTPUT")
    assert "salvage" not in sent
    assert outcome(result_of(output(DOUBTED, schema=DRUG["schema"]))) == HELD


@pytest.mark.parametrize("field", ["second_response", "model_response"])
def test_an_answer_in_doubt_passes_if_the_reading_agrees(field):
    agreed = result_of(output(DOUBTED, {field: ANSWER}, **DRUG))
    assert (agreed["value"], agreed["decision"]["confidence"]) == ({"drug": "cefalexin"}, 0.8)
    assert agreed["supplied"] == []
    for second in (OTHER, DOUBTED):
        assert outcome(result_of(output(DOUBTED, {field: second}, **DRUG))) == HELD


def test_repairing_another_field_does_not_end_the_doubt():
    both = {**DRUG, "schema": schema_of(drug=TEXT, ward=NUMBER)}
    both["prompt"] += "\nWard: 4"
    merged = '{"drug": "cefalexin", "ward": 4}'
    assert result_of(output(DOUBTED, merged, **both))["second_reading"] == ["/drug"]


@pytest.mark.parametrize(
    ("drug", "route"), [("cefalexin", "repaired"), ("aspirin", "repair-retry")]
)
def test_after_unknown_words_an_answer_that_the_source_lacks_is_in_doubt(drug, route):
    text = f'Biçim şöyle olurdu:\n{{"drug": "{drug}"}}'
    assert result_of(output(text, **DRUG))["route"] == route


@pytest.mark.parametrize(("refused", "reason"), [([""], "VALID"), (None, "SEMANTIC_DRIFT")])
def test_an_application_says_what_its_validators_refused(refused, reason):
    attempt = {"model_response": '{"total": 150}', "refused": refused}
    failure = output('{"total": 135}', attempt, schema=schema_of(total=NUMBER), prompt="Total: 150")
    assert outcome(result_of(failure))[1] == reason
