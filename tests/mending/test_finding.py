"""Finding the one answer among prose, reasoning, wrappers and rivals."""

import pytest

from mendgate.values.faults import FaultKind
from mendgate.values.paths import ABSENT
from tests.mending.schemas import ALL_OPTIONAL, INTEGER, NUMBER, ORDER, TEXT, list_of, record
from tools.fuzz.promises import checked

A = '{"id": "A", "qty": 2}'
B = '{"id": "A", "qty": 3}'
VALUE = {"id": "A", "qty": 2}


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{A}",
        f"~~~\n{A}\n~~~",
        f"Here is the answer in the requested format:\n{A}\nLet me know if you need more.",
        f"On [0, 1) take {{x: x > 0}} and \\frac{{1}}{{2}}, see [3]. So: {A}",
        f"Use {{}} for none. {A}",
        f"<think>{B} or {{'id': </think>{A}",
        f"<THINKING>{B}</THINKING>\n```json\n{A}\n```",
        f"Maybe {B}.\n</think>\n{A}",
        f'Maybe {{"id": "A, no.\n</think>\n{A}',
        f"analysisTry {B}.assistantfinal{A}",
        f"{A}\n<think>or {B}</think>\n{A}",
        f"{A}\n<think>That should do.</think>",
        *(f"assistant\n\n{A}<|eot_id|>", f"model\n{A}", f"<start_of_turn>model\n{A}"),
        f"Well. <think>{B}</think><think>or {B}</think>\n{A}",
        f"{A}{A}",
        f"Sorry for the mistake. My previous answer had a typo, so here it is again:\n{A}",
        f"{A}\nSo it is 2. Let me know if you want me to change the format instead.",
        f"{A}\nAgain:\n{{'qty': '2', 'id': 'A'}}",
        f'The format is {{"id": "<id>", "qty": <number>}}. My answer: {A}',
        f'{A}\n\n{{"id": "___", "qty": "___"}}',
        f"{A}<|im_end|>",
        f"{A}\n}}",
        f"[{A}]",
        f'{{"result": {A}}}',
        f'{{"result": {{"data": {A}}}}}',
        '{"data": "{\\"id\\": \\"A\\", \\"qty\\": 2}"}',
        '{\\"id\\": \\"A\\", \\"qty\\": 2}',
        f"'{A}'",
        '```\n"{\\"id\\": \\"A\\", \\"qty\\": 2}"\n```',
    ],
)
def test_one_answer_is_found(text):
    assert checked(text, ORDER).value == VALUE


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("", FaultKind.UNREADABLE),
        ("No such order", FaultKind.UNREADABLE),
        (f"I can't read the scan. A valid reply is {A}", FaultKind.UNREADABLE),
        (f"{A}\nSorry, I could not open the file.", FaultKind.UNREADABLE),
        (
            f"Please send the order. It would look like this:\n```json\n{A}\n```",
            FaultKind.UNREADABLE,
        ),
        (f"Draft: {A}", FaultKind.UNREADABLE),
        (f"{A}\nFinal answer:", FaultKind.CUT_OFF),
        (f"{A}\nLet me recheck the", FaultKind.AMBIGUOUS),
        (f"For example:\n\n{A}", FaultKind.UNREADABLE),
        (f"<think>{A}</think>", FaultKind.UNREADABLE),
        (f"{A}\n</think>\nDone.", FaultKind.UNREADABLE),
        (f"<think>It is {A}", FaultKind.CUT_OFF),
        (f"Here is the format: {B}\nThe actual answer: {A}", FaultKind.AMBIGUOUS),
        (f"{A}\nActually, the quantity is 3.", FaultKind.AMBIGUOUS),
        (f"{A}\n(Correction: qty 3)", FaultKind.AMBIGUOUS),
        (f"Here is an example. Fill it in:\n{A}", FaultKind.UNREADABLE),
        (f"{A}\nThese are placeholder values.", FaultKind.AMBIGUOUS),
        (f'{A}\nRevised: {{"qty": 3}}', FaultKind.AMBIGUOUS),
        (f'{A}\n{{"error": "out of stock"}}', FaultKind.AMBIGUOUS),
        (f"{A}\nFinal: {{}}", FaultKind.AMBIGUOUS),
        (f'{{"id": "A" oops\nLet me try again: {A}', FaultKind.AMBIGUOUS),
        (f'{A}\nBetter:\n{{"id": "A", "qt', FaultKind.CUT_OFF),
        (f"{A}\nBetter:\n{{", FaultKind.CUT_OFF),
        (f"{A}\nBetter:\n```json\n", FaultKind.CUT_OFF),
        (f'{A}, "note": "fragile"}}', FaultKind.SYNTAX),
        (f"{A},\n...", FaultKind.SYNTAX),
        (f'"status": "void", "order": {A}}}', FaultKind.SYNTAX),
        (f"{{void {A}}}", FaultKind.SYNTAX),
        ('{"qty": 2, "id": "press "}" to close"}', FaultKind.SYNTAX),
    ],
)
def test_no_single_reading_gives_one_root_fault(text, kind):
    result = checked(text, ORDER)
    assert result.draft is ABSENT
    assert result.errors[0].kind is kind


@pytest.mark.parametrize(
    "text",
    [
        f'{{"orders": [{A}, {{"id',
        f'{{"result": {A}',
        f'{{"result": {A}, "status": "fail',
        f"[{A}",
        f"[{A}, {B}]",
        f'{{"result": {A}, "status": "failed"}}',
        f'{{"error": {A}}}',
        f'{{"example": {A}}}',
        f'{{"previousOrder": {A}}}',
        f'{{"result": {{"error": {A}}}}}',
        f'{{"log": "x </think>\n{A}',
        f'{{"name": "order", "arguments": {A}, "error": "denied"}}',
        f'{{"name": "order", "arguments": {A}',
    ],
)
def test_an_inner_object_is_not_the_answer(text):
    assert not checked(text, ORDER).ok


@pytest.mark.parametrize(
    "text",
    [
        "Use {} when there is nothing.",
        "I found nothing:\n{}",
        'The server said {"code": 500} twice.',
        '{"type": "object", "properties": {"id": {"type": "string"}}}',
    ],
)
def test_a_schema_with_no_required_field_does_not_accept_stray_braces(text):
    assert checked(text, ALL_OPTIONAL).draft is ABSENT


def test_fences_and_tags_inside_a_string_are_text():
    note = "```json\n{}\n```\n</think> <tool_call>"
    text = f'```json\n{{"id": "A", "qty": 2, "note": "{note}"}}\n```'
    assert checked(text, ORDER).value == {**VALUE, "note": note}


@pytest.mark.parametrize(
    "form",
    [
        '<tool_call>{"name": "%s", "arguments": %s}</tool_call>',
        '{"type": "tool_use", "id": "t1", "name": "%s", "input": %s}',
        '{"type": "function", "function": {"name": "%s", "arguments": %s}}',
        '[TOOL_CALLS][{"name": "%s", "parameters": %s}]',
        "<function=%s>%s</function>",
        "%s(%s)",
        '{"%s": %s}',
    ],
)
@pytest.mark.parametrize("schema", [ORDER, {**ORDER, "title": "Arguments"}])
def test_an_envelope_must_name_this_tool(form, schema):
    assert checked(form % ("place_order", A), schema, name="place_order").value == VALUE
    assert not checked(form % ("return_order", A), schema, name="place_order").ok


def test_an_envelope_whose_name_cannot_be_checked_scores_low():
    text = f'{{"name": "order", "arguments": {A}}}'
    assert checked(text, ORDER).confidence < 0.9
    assert checked(text, {**ORDER, "title": "Order"}).confidence >= 0.9


def test_a_call_to_another_tool_is_refused_even_where_any_object_is_valid():
    assert not checked(f'{{"name": "purge", "arguments": {A}}}', ALL_OPTIONAL, name="find").ok


def test_a_declared_key_is_never_taken_for_a_wrapper():
    schema = record("data", id=TEXT, qty=INTEGER, data={"type": "object"})
    assert not checked(f'{{"data": {A}}}', schema).ok


@pytest.mark.parametrize(
    ("text", "schema", "value"),
    [
        ("See [1]. Readings: [3, 4]", list_of(NUMBER), [3, 4]),
        ("```\n[980,100,250]\n```", list_of(NUMBER), [980, 100, 250]),
        ("No readings:\n[]", list_of(NUMBER), []),
        ('{"items": ["a"]}', list_of(TEXT), ["a"]),
        ("```json\n42\n```", INTEGER, 42),
        ('<think>41?</think>\n"42"', INTEGER, 42),
        ("Positive", {"enum": ["positive", "negative"]}, "positive"),
        ("'yes'", TEXT, "yes"),
    ],
)
def test_lists_and_scalars_at_the_root(text, schema, value):
    assert checked(text, schema).value == value


@pytest.mark.parametrize(
    ("text", "schema"),
    [
        ("As [1] shows, there are none.", list_of(NUMBER)),
        ("Values lie in [0, 1] as a rule.", list_of(NUMBER)),
        ("First: [1, 2]\nFinal: []", list_of(NUMBER)),
        ('"{\\"a\\": [1, 2], \\"b', list_of(NUMBER)),
        ('{"id": "A"}\n{"id": "B"}', list_of(record(id=TEXT))),
        ("[1,2],3]", list_of(NUMBER)),
        ("[1, 2], 3", list_of(NUMBER)),
        ("[1, 2] 3, 4]", list_of(NUMBER)),
        ("```\n[980, 1,250, 995]\n```", list_of(NUMBER)),
        ("```\n42", INTEGER),
        ("About 42 or so", INTEGER),
        ("42 is wrong", INTEGER),
        ("not positive", {"enum": ["positive", "negative"]}),
        ("I cannot say", TEXT),
    ],
)
def test_lists_and_scalars_in_prose_are_not_answers(text, schema):
    assert not checked(text, schema).ok
