"""Texts that parse, or nearly, and have a second meaning. All are model-written."""

import json

import pytest

from mendgate import repair
from tests.mending.schemas import ALL_OPTIONAL, NUMBER, ORDER, list_of, record
from tests.mending.test_responses import CALL, VALUE, A, anthropic, chat, text, use
from tools.fuzz.promises import checked

NAMED = {**ORDER, "title": "Order"}


@pytest.mark.parametrize(
    "items",
    ["12,50, 13,75", "0,5, 2", "\n 1,250.00,\n 2,300.50\n", "null, 1,250", "1，250， 980"],
)
def test_spacing_that_puts_a_comma_inside_a_number_is_refused(items):
    result = checked(f'{{"it": [{items}]}}', record(it=list_of({"type": ["number", "null"]})))
    assert (result.ok, result.salvage) == (False, {})


@pytest.mark.parametrize("items", ["12,50,13,75", "12, 50", "1,2,3, 4,5", "1.5,2.5, 3.5"])
def test_other_spacing_is_only_layout(items):
    assert checked(f"[{items}]", list_of(NUMBER)).value == json.loads(f"[{items}]")


@pytest.mark.parametrize(
    ("written", "member", "is_mended"),
    [
        *(("MIU", "mIU", False), ("mIU", "MIU", False), ("MU/L", "mU/L", False)),
        *(("mm", "mM", False), ("nM", "nm", False), ("pA", "Pa", False), ("Gb", "GB", False)),
        *(("mL", "ml", True), ("ml", "mL", True), ("MG", "mg", True), ("ml", "ML", True)),
        *(("MM", "mm", True), ("Kg", "kg", True), ("Mr", "MR", True), ("GB", "gb", True)),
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
        ("I read it with the pdf_reader tool. Here it is:", True),
    ],
)
def test_prose_that_calls_another_tool_is_refused(lead, is_mended):
    assert checked(f"{lead}\n{A}", NAMED).ok == is_mended


@pytest.mark.parametrize("form", ['{"data": %s}', '{"name": "Order", "arguments": %s}'])
def test_a_wrapper_is_not_taken_for_an_answer_with_every_field_unset(form):
    assert checked(form % A, {**ALL_OPTIONAL, "title": "Order"}).value == VALUE
