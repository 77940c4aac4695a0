"""Texts that parse, or nearly, and have a second meaning. All are model-written."""

import json

import pytest

from mendgate import repair
from tests.mending.schemas import ALL_OPTIONAL, ORDER, list_of, record
from tests.mending.test_responses import CALL, VALUE, A, anthropic, chat, text, use
from tools.fuzz.promises import checked

NAMED = {**ORDER, "title": "Order"}


@pytest.mark.parametrize(
    "items",
    [
        "12,50, 13,75",
        "0,5, 2",
        "\n 1,250.00,\n 2,300.50\n",
        "null, 1,250",
        "1，250， 980",
        '"Rent", 1,250.00',
        "None, 1,250.00",
        "2, 1,250.00,3",
        "1,250.00, // May\n 2,500.00",
    ],
)
def test_spacing_that_puts_a_comma_inside_a_number_is_refused(items):
    result = checked(f'{{"it": [{items}]}}', record(it=list_of(True)))
    assert (result.ok, result.salvage) == (False, {})


@pytest.mark.parametrize(
    "items", ["12,50,13,75", "12, 50", "1,2,3, 4,5", "1.5,2.5, 3.5", '"a b",1,2']
)
def test_other_spacing_is_only_layout(items):
    assert checked(f"[{items}]", list_of(True)).value == json.loads(f"[{items}]")


@pytest.mark.parametrize(
    ("written", "member", "is_mended"),
    [
        *(("MIU", "mIU", False), ("mIU", "MIU", False), ("MU/L", "mU/L", False)),
        *(("mm", "mM", False), ("nM", "nm", False), ("pA", "Pa", False), ("Gb", "GB", False)),
        *(("mL", "ml", True), ("ml", "mL", True), ("MG", "mg", True), ("ml", "ML", True)),
        *(("MM", "mm", True), ("Kg", "kg", True), ("Mr", "MR", True), ("GB", "gb", True)),
        *(("mWh", "MWh", False), ("mΩ", "MΩ", False), ("Ms", "ms", True), ("MA", "ma", True)),
        *(("MacOS", "macOS", True), ("mg/Day", "mg/day", True)),
    ],
)
def test_letter_case_never_changes_a_unit(written, member, is_mended):
    assert checked(json.dumps(written), {"enum": [member]}).ok == is_mended


@pytest.mark.parametrize("words", ["Correction: it is 3.", "The qty is in dozens.", '{"qty": 3}'])
def test_words_after_the_answer_count_in_reasoning_and_in_a_response(words):
    response = anthropic(use("order"), text(words))

    assert not checked(f"{A}\n<reflection>{words}</reflection>", NAMED).ok
    assert not checked(json.dumps(response), NAMED).ok
    assert repair(NAMED, response).status != "repaired"


def test_harmless_words_may_follow_a_call():
    response = anthropic(use("order"), text("Let me know if you need anything else."))
    assert repair(NAMED, response).value == VALUE


@pytest.mark.parametrize(
    ("content", "is_mended"),
    [
        (A, True),
        (f"```json\n{A}\n```", True),
        ("<think>I need {id, qty}.</think>", True),
        (f'<tool_call>{{"name": "order", "arguments": {A}}}</tool_call>', True),
        ("<think>There is no need for a placeholder.</think>", True),
        ('[order(id="A", qty="2")]', True),
        ('[order(id="A", qty=3)]', False),
        (A.replace("2", "3"), False),
        (f"{A}\nThe qty is in dozens.", False),
        (f"Here is a made-up example: {A}", False),
    ],
)
def test_reasoning_or_a_copy_may_stand_beside_a_call(content, is_mended):
    response = chat("tool_calls", content=content, tool_calls=[CALL])
    assert checked(json.dumps(response), NAMED).ok == is_mended


@pytest.mark.parametrize(
    ("rest", "salvage"),
    [
        ("}", VALUE),
        ("}\nAnything else?", VALUE),
        (', "qty": 3}', {"id": "A"}),
        ('}\n{"qty": 3}', {"id": "A"}),
        ("}\nCorrection: it is 3.", {}),
        ("} Correction: it is 3.", {}),
    ],
)
def test_what_follows_a_break_can_take_a_field_from_the_salvage(rest, salvage):
    assert checked(f'{A[:-1]}, "note": "a 2" pipe"{rest}', ORDER).salvage == salvage


@pytest.mark.parametrize(
    ("lead", "is_mended"),
    [
        ("I will call cancel_order:", False),
        ("I will use the `cancel_order` tool with these arguments:", False),
        ("I will call record_order:", True),
        ("Here is the result of calling read_pdf:", True),
        ("All keys use snake_case.", True),
        ("I read it with the pdf_reader tool. Here it is:", True),
    ],
)
def test_prose_that_calls_another_tool_is_refused(lead, is_mended):
    assert checked(f"{lead}\n{A}", NAMED).ok == is_mended


@pytest.mark.parametrize("form", ['{"data": %s}', '{"name": "Order", "arguments": %s}'])
def test_a_wrapper_is_not_taken_for_an_answer_with_every_field_unset(form):
    assert checked(form % A, {**ALL_OPTIONAL, "title": "Order"}).value == VALUE


@pytest.mark.parametrize("form", ['{"items": [%s]}', '{"earlier": %s}'])
def test_a_valid_answer_keeps_a_key_that_may_mean_something(form):
    assert checked(form % A, ALL_OPTIONAL).value == json.loads(form % A)


def test_words_past_the_fence_of_an_unclosed_string_count():
    broken = f'```json\n{A[:-1]}, "note": "x}}\n```\n'
    assert checked(broken, ORDER).salvage == VALUE
    assert checked(f"{broken}These are made-up example values.", ORDER).salvage == {}


def test_a_correction_between_two_calls_does_not_make_them_two_items():
    calls = anthropic(use("order"), text("Wait, that was wrong. Let me redo it."), use("order"))
    assert not checked(json.dumps(calls), list_of(NAMED)).ok


def test_a_streams_words_keep_their_place_after_its_call():
    deltas = [{"content": ""}, {"tool_calls": [{"index": 0, **CALL}]}, {"content": "It is 3."}]
    chunks = [{"choices": [{"delta": delta, "finish_reason": "stop"}]} for delta in deltas]
    assert checked(json.dumps(chunks[:2]), NAMED).value == VALUE
    assert not checked(json.dumps(chunks), NAMED).ok


def test_a_parsers_error_about_a_string_is_not_explained_by_the_fence_around_it():
    error = {"type": "json_invalid", "loc": ["id"], "msg": "Invalid JSON"}
    assert repair(ORDER, f"```json\n{A}\n```", errors=[error]).status != "repaired"
    assert repair(ORDER, f"```json\n{A}\n```", errors=[error | {"loc": []}]).value == VALUE


def test_a_wrapper_does_not_leave_an_inner_objects_fields_unset():
    assert checked(f'{{"it": {{"data": {A}}}}}', record(it=ALL_OPTIONAL)).value == {"it": VALUE}
    a_map = {**ALL_OPTIONAL, "additionalProperties": {"type": "object"}}
    assert not checked(f'{{"it": {{"data": {A}}}}}', record(it=a_map)).edits
