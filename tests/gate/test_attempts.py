"""What the gate believes of later attempts: drift, grounding, inference and restarts."""

import json

import pytest

from tests.support.records import (
    BAD_ENUM,
    GOOD,
    NO_TOTAL,
    PROMPT,
    VALUE,
    outcome,
    output,
    result_of,
)

NUMBER, TEXT, TRUTH = {"type": "number"}, {"type": "string"}, {"type": "boolean"}
DATE = {"type": "string", "format": "date"}
LIST = {"type": "array", "items": NUMBER}
UNGROUNDED, DRIFT = "EVIDENCE_NOT_GROUNDED", "SEMANTIC_DRIFT"


def read_twice(text):
    return {"model_response": text, "second_response": text, "model": "a", "second_model": "b"}


def judged(fields, *answers, required=True, **more):
    """The result for answers to a schema with these fields. A second model agrees with each."""
    schema = {"type": "object", "properties": fields, "required": [*fields] if required else []}
    texts = [a if isinstance(a, str) else json.dumps(a) for a in answers]
    return result_of(output(texts[0], *map(read_twice, texts[1:]), schema=schema, **more))


def reason(*arguments, **options):
    return outcome(judged(*arguments, **options))[1]


@pytest.mark.parametrize(
    ("kind", "prompt", "value", "grounded"),
    [
        (NUMBER, "Sum: $1,234.50", 1234.5, True),
        (NUMBER, "Summe: 1.234,50 EUR", 1234.5, True),
        (NUMBER, "take 0.125 mg", 0.125, True),
        (DATE, "due Sept. 3, 2027", "2027-09-03", True),
        (DATE, "3 separate 2027 models", "2027-09-03", False),
        (DATE, "marketing 5, 2027", "2027-03-05", False),
        (NUMBER, "take 5mg", 5, True),
        (NUMBER, "合计418.65元", 418.65, True),
        (NUMBER, "balance -12", -12, True),
        (NUMBER, "balance -12", 12, False),
        (NUMBER, "Sum: 1,234.50", 234.5, False),
        (NUMBER, "Sum: 418.65", 418, False),
        (NUMBER, "Sum: 418.65", 65, False),
        (NUMBER, "Invoice KV-12", 12, False),
        (NUMBER, "on 2027-04-21 at 10:30", 21, False),
        (NUMBER, "on 2027-04-21 at 10:30", 30, False),
        (NUMBER, "CRP <0.3", 0.3, True),
        (NUMBER, "about 5k or 7 million", 7, False),
        (TEXT, "Ref KV-12.", "KV-12", True),
        (TEXT, "Ref KV-12", "KV-1", False),
        (TEXT, "Ref KV-12-A", "KV-12", False),
        (TEXT, "anything", "", False),
        (TEXT, [{"role": "user", "content": [{"type": "text", "text": "Ann"}]}], "Ann", True),
        (TEXT, [{"role": "user", "content": "Ann"}], "user", False),
        (DATE, "due 21 April 2027", "2027-04-21", True),
        (DATE, "due Apr 21st, 2027", "2027-04-21", True),
        (DATE, "due 21/04/2027", "2027-04-21", True),
        (TRUTH, "Field: yes", True, True),
        (TRUTH, "Field: no", True, False),
        (LIST, "read 3 and 4", [3, 4], True),
        (LIST, "read 3 and 4", [3, 5], False),
    ],
)
def test_a_field_that_was_left_out_must_be_in_the_source(kind, prompt, value, grounded):
    fields = {"a": TEXT, "field": kind}
    found = reason(fields, {"a": "x"}, {"a": "x", "field": value}, prompt=prompt)
    assert found == ("VALID" if grounded else UNGROUNDED)


@pytest.mark.parametrize(
    ("kind", "invalid", "value", "expected"),
    [
        (NUMBER, "12 boxes", 12, "VALID"),
        (NUMBER, "a dozen", 12, UNGROUNDED),
        (NUMBER, "<0.3", 0.3, UNGROUNDED),
        ({"type": "integer"}, 3.7, 4, UNGROUNDED),
        ({"type": "integer"}, 3.7, 3, UNGROUNDED),
        ({"type": "integer", "minimum": 1}, -1, 1, UNGROUNDED),
        (DATE, "May 4, 2027", "2027-05-04", "VALID"),
        (DATE, "04/05/2027", "2027-05-06", UNGROUNDED),
        (TEXT, None, "PO-991", UNGROUNDED),
        (TEXT, None, "a short note", UNGROUNDED),
        ({"enum": [1, 2]}, 9, 2, UNGROUNDED),
        ({"type": ["integer", "null"]}, "two weeks", None, UNGROUNDED),
        ({"type": ["integer", "null"]}, "N/A", None, "VALID"),
        (LIST, "three and four", [], UNGROUNDED),
    ],
)
def test_what_replaces_an_invalid_value(kind, invalid, value, expected):
    result = judged({"field": kind}, {"field": invalid}, {"field": value})
    assert outcome(result)[1] == expected
    assert [(s["path"], s["attempt"]) for s in result["supplied"]] == [("/field", 1)]


@pytest.mark.parametrize(
    ("total", "prompt", "expected"),
    [
        ("418.61", "Extract it.", UNGROUNDED),
        ("418.6", "Extract it.", UNGROUNDED),
        ("418.65", PROMPT, "VALID"),
        ("418.6", PROMPT, UNGROUNDED),
        ("419", "Extract it.", UNGROUNDED),
        ("419", "The total is 419.", "VALID"),
    ],
)
def test_a_cut_number_needs_evidence_like_any_other(total, prompt, expected):
    failure = output(GOOD[:-2], GOOD.replace("418.65", total), prompt=prompt)
    assert outcome(result_of(failure))[1] == expected


def test_high_risk_accepts_only_what_the_prompt_states_for_that_field():
    assert result_of(output(NO_TOTAL, GOOD, prompt=PROMPT, risk="HIGH"))["value"] == VALUE
    elsewhere = "Goods: 12\nShipping: 418.65"
    held = result_of(output(NO_TOTAL, read_twice(GOOD), prompt=elsewhere, risk="HIGH"))
    assert outcome(held) == ("human-review", "HIGH_RISK_LOW_CONFIDENCE")


def test_a_field_never_reached_needs_evidence_too_and_is_marked():
    cut = '{"invoice_id": "A-7", '
    assert outcome(result_of(output(cut, GOOD, prompt="Extract it.")))[1] == UNGROUNDED
    result = result_of(output(cut, read_twice(GOOD), prompt=PROMPT))
    assert (result["value"], result["decision"]["confidence"]) == (VALUE, 0.85)
    assert [(s["path"], s["grounded"]) for s in result["supplied"]] == [
        ("/currency", False),
        ("/total", True),
    ]


def test_an_earlier_attempt_is_no_evidence_for_a_later_one():
    invented = BAD_ENUM.replace("418.65", '"99 or so"')
    failure = output(NO_TOTAL.replace("EUR", "euro"), invented, GOOD.replace("418.65", "99"))
    assert outcome(result_of(failure))[1] == UNGROUNDED
    left_out_later = output("", NO_TOTAL, GOOD.replace("418.65", "99"), prompt=PROMPT)
    assert outcome(result_of(left_out_later))[1] == UNGROUNDED


def test_a_value_copied_from_a_context_filled_answer_is_still_marked_as_context():
    first = '{"invoice_id": "A-7", "currency": "euros"}'
    result = result_of(output(first, GOOD, context={"total": VALUE["total"]}))
    assert {s["path"]: s["source"] for s in result["supplied"]} == {
        "/currency": "attempt",
        "/total": "context",
    }


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"a": "x", "l": [1, 2], "n": "?"}, {"l": [1, 2], "n": True}, DRIFT),
        ({"l": [1, 2], "n": "?"}, {"l": [2, 1], "n": True}, DRIFT),
        ({"l": [1, 2], "n": "?"}, {"l": [1, 2, 2], "n": True}, DRIFT),
        ({"l": [1, "?"]}, {"l": [1]}, DRIFT),
        ({"l": [], "n": "?"}, {"n": True}, DRIFT),
        ('{"l": [1, 2, 3, ', {"l": [1, 2]}, DRIFT),
        ('{"l": [1, 2, ', {"l": [1, 2, 3]}, "VALID"),
        ({"l": ["1"], "a": "x", "n": "?"}, '{n: true, "a": "x", "l": [1.0]}', "MENDED"),
        ({"a": "x", "l": [1], "n": "?"}, '{"a": "x", "l": [', "TRUNCATED"),
        ({"a": "x", "n": "?"}, "I cannot help.", "UNREADABLE_OUTPUT"),
    ],
)
def test_drift(before, after, expected):
    fields = {"a": TEXT, "l": LIST, "n": TRUTH}
    assert reason(fields, before, after, required=False, prompt="List 1, 2 and 3.") == expected


def test_drift_is_seen_across_an_unreadable_attempt_and_is_not_salvaged():
    result = result_of(output(BAD_ENUM, "no", GOOD.replace("A-7", "A-8")))
    assert outcome(result)[1] == DRIFT
    assert "invoice_id" not in result["salvage"]
    said = 'was "A-7", and became "A-8"'
    assert result["errors"] == [{"path": "/invoice_id", "code": "drifted", "message": said}]


def test_dropping_an_invalid_optional_field_is_shown_and_lowers_confidence():
    result = judged({"a": TEXT, "n": TRUTH}, {"a": "x", "n": "?"}, {"a": "x"}, required=False)
    assert [(edit["kind"], edit["path"]) for edit in result["edits"]] == [
        ("dropped_by_attempt", "/n")
    ]
    assert result["decision"]["confidence"] < 0.9


def test_a_rewrite_of_ambiguous_text_must_come_from_that_text():
    twice = GOOD + GOOD.replace("418.65", "7")
    assert result_of(output(twice, GOOD))["decision"]["confidence"] < 0.9
    assert outcome(result_of(output(twice, GOOD.replace("418.65", "8"))))[1] == UNGROUNDED


@pytest.mark.parametrize(
    ("name", "kind", "prompt", "stated"),
    [
        ("total", NUMBER, "The total came to 418.65.", True),
        ("total", NUMBER, "Total:\r\n418.65", True),
        ("total", NUMBER, "Give the total.\n1. Be brief", False),
        ("total", NUMBER, 'Answer as {"total": "___"}', False),
        ("guests", NUMBER, "A room for 8 guests", True),
        ("invoice_id", TEXT, "Invoice KV-12 from Leeds", True),
        ("customerName", TEXT, "Customer: Harbour Tools", True),
        ("customerName", TEXT, "Return the customer name as JSON.", False),
        ("answer", TEXT, 'Use {"answer": "<your answer>"}', False),
        ("answer", TEXT, "answer: a string", False),
        ("currency", {"enum": ["EUR", "USD"]}, "The currency is EUR", True),
        ("currency", {"enum": ["EUR", "USD"]}, "currency: EUR or USD", False),
        ("due_date", DATE, "Due on 21 April 2027", True),
        ("due_date", DATE, "Due: soon", False),
        ("fasting", TRUTH, "Fasting: yes", True),
        ("fasting", TRUTH, "fasting: true or false", False),
    ],
)
def test_a_missing_field_is_asked_for_only_if_the_prompt_states_it(name, kind, prompt, stated):
    found = reason({"z": NUMBER, name: kind}, {"z": 1}, prompt=prompt)
    assert found == ("SCHEMA_VIOLATION" if stated else "MISSING_REQUIRED_DATA")


@pytest.mark.parametrize("path", ["/l/1", "l.1", "$.l[1]", ["l", 1], ["l", "list[float]", 1]])
def test_a_producers_error_stands_until_its_value_changes(path):
    options = {"errors": [{"loc": path, "msg": "too high"}], "prompt": "3 and 5"}
    first = judged({"l": LIST}, {"l": [3, 50]}, **options)
    assert "/l/1: the producer says: too high" in first["decision"]["repair_instructions"]
    assert "salvage" not in first
    assert reason({"l": LIST}, {"l": [3, 50]}, {"l": [3, 50]}, **options) == "REPAIR_LOOP"
    changed = judged({"l": LIST}, {"l": [3, 50]}, {"l": [3, 5]}, **options)
    assert changed["proposal"] == {"l": [3, 5]}
    assert "too high" not in str(changed["errors"])


def test_a_producers_error_of_type_ends_when_mending_changes_its_value():
    errors = [{"loc": ["n"], "msg": "not a number", "type": "float_type"}]
    assert reason({"n": NUMBER}, {"n": "5"}, errors=errors) == "MENDED"


def test_an_attempt_without_text_keeps_the_salvage_and_loops_if_repeated():
    refused = {"error_message": "refused"}
    once = result_of(output(BAD_ENUM, refused))
    assert outcome(once) == ("repair-retry", "UNREADABLE_OUTPUT")
    assert "/currency" in once["decision"]["repair_instructions"]
    assert set(once["salvage"]) == {"invoice_id", "total"}
    assert outcome(result_of(output(BAD_ENUM, refused, refused)))[1] == "REPAIR_LOOP"


class TestRestart:
    redrive = {"restart": {"by": "ops"}}
    retry = {"restart": {"by": "reviewer", "action": "retry"}}

    def test_budget_loops_and_drift_count_from_it(self):
        drifted = BAD_ENUM.replace("A-7", "B-9")
        result = result_of(output(BAD_ENUM, drifted, drifted, drifted, self.redrive))
        assert (result["route"], result["attempts"]) == ("repair-retry", 1)
        assert result_of(output(BAD_ENUM, drifted, self.redrive, GOOD))["value"] == VALUE

    def test_it_does_not_make_cut_off_text_whole(self):
        for restart in (self.redrive, {**self.redrive, "model_response": GOOD}):
            assert result_of(output(GOOD, restart, finish_reason="length"))["route"] != "repaired"

    def test_a_persons_text_is_marked_as_theirs(self):
        result = result_of(output(NO_TOTAL, {**self.redrive, "model_response": GOOD}))
        assert result["supplied"] == [{"path": "/total", "source": "person", "by": "ops"}]

    def test_a_reviewers_retry_gets_one_attempt_whose_value_is_still_held(self):
        assert result_of(output(BAD_ENUM, self.redrive, risk="HIGH"))["route"] == "human-review"
        assert result_of(output(BAD_ENUM, self.retry, risk="HIGH"))["route"] == "repair-retry"
        assert result_of(output(BAD_ENUM, self.retry, GOOD, risk="HIGH"))["proposal"] == VALUE


def test_missing_data_is_told_apart_from_a_cut():
    cut, absent = (result_of(output(text))["decision"] for text in (GOOD[:-3], NO_TOTAL))
    assert cut["reason_code"] == absent["reason_code"] == "MISSING_REQUIRED_DATA"
    assert ["cut off" in d["rationale"] for d in (cut, absent)] == [True, False]


@pytest.mark.parametrize(
    "prompt",
    [
        'Add 40 and 7. Put it in the `answer` field, e.g.,`"answer": "42"`.',
        "Add 40 and 7. For example, the answer is 42.",
        'Add 40 and 7.\nExample output:\n```json\n{\n  "answer": "42"\n}\n```',
        'Add 40 and 7.\nExample:\n{\n  "answer": "42"\n}\nBe brief.',
    ],
)
@pytest.mark.parametrize("first", ['{"answer": false}', '{"answer": 40 + 7}', "It is 47.", "{"])
def test_the_prompts_example_vouches_for_nothing(prompt, first):
    assert reason({"answer": TEXT}, first, {"answer": "42"}, prompt=prompt) == UNGROUNDED


def test_what_stands_beside_an_example_still_vouches():
    prompt = "Give the total (e.g. 12.50). Total: 12.50"
    assert reason({"total": NUMBER}, {"total": "?"}, {"total": 12.5}, prompt=prompt) == "VALID"
    prompt = "Give the currency, e.g. currency: EUR"
    choice = {"currency": {"enum": ["EUR", "USD"]}}
    assert reason(choice, {"currency": "euros"}, {"currency": "EUR"}, prompt=prompt) == "VALID"


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("Me", UNGROUNDED),
        ("Why the visit was made.", "SCHEMA_VIOLATION"),  # Mending refuses the echo.
        ("The text ends inside this string; wanted a string.", UNGROUNDED),
        ("Meeting with the surgeon about the knee.", "VALID"),
    ],
)
def test_cut_text_is_not_just_closed_or_filled_with_our_own_words(note, expected):
    fields = {"note": {**TEXT, "description": "Why the visit was made"}}
    assert reason(fields, '{"note": "Me', {"note": note}, prompt="Sum it up.") == expected


@pytest.mark.parametrize(
    ("written", "expected"), [("aspirin", DRIFT), ("aspirin, warfarin", "VALID")]
)
def test_a_list_where_none_is_allowed_may_not_lose_items(written, expected):
    assert reason({"drug": TEXT}, {"drug": ["aspirin", "warfarin"]}, {"drug": written}) == expected


def _method(name, **more):
    fields = {"method": {"const": name}, "ref": TEXT, **more}
    return {"type": "object", "properties": fields, "required": [*fields]}


PAY = {"pay": {"anyOf": [_method("card", fee=NUMBER), _method("bank", days=NUMBER), TEXT]}}
CARD = '{"pay": {"method": "card", "ref": "A"'


@pytest.mark.parametrize(
    ("first", "later", "expected"),
    [
        (CARD + ', "fee": 1', "7", "SCHEMA_VIOLATION"),
        (CARD + ', "fee": 1', {"pay": "A"}, DRIFT),
        (CARD + "}}", '{"pay": {"ref": "B", "method": "ca', DRIFT),
        ('{"pay": {"fee": 3 * 4, "ref": "A"}}', CARD + ', "fee": 1}}', UNGROUNDED),
    ],
)
def test_a_value_that_is_not_whole_is_never_given_to_the_validator(first, later, expected):
    assert reason(PAY, first, later, prompt="Paid under A.") == expected
