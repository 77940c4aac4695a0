"""Texts close to the line between one reading and two."""

import pytest

from mendgate.values.paths import ABSENT
from tests.mending.schemas import INTEGER, NUMBER, ORDER, TEXT, list_of, record
from tools.fuzz.promises import checked

A = '{"id": "A", "qty": 2}'
VALUE = {"id": "A", "qty": 2}


@pytest.mark.parametrize(
    "text",
    [
        f"Based on the order you provided, here is the data:\n{A}",
        f"Using the template you gave me, I extracted:\n{A}",
        f'◁think▷{{"id": "B", "qty": 1}}◁/think▷{A}',
        *('{"id": "A""qty": 2}', '{"qty": 2"id": "A"}', '{"id": "A",, "qty": 2,,}'),
        *('{,"id": "A", "qty": 2}', "{„id“: „A“, „qty“: 2}", '{"\u200bid": "A", \u202a"qty": 2}'),
        '{"qty": 2, "id": "A" // the "id" field\n}',
        '{"id": "A", "qty": 2 // remaining stock\n}',
        '<tool_call>{"qty": 2, "id": "A"</tool_call>',
        '<tool_call>{"name": "order", "arguments": {"id": "A", "qty": 2}</tool_call>',
    ],
)
def test_one_reading_is_mended(text):
    assert checked(text, ORDER).value == VALUE


@pytest.mark.parametrize(
    "form",
    [
        "There is no order in the text. If there were, I would return %s",
        "No document was provided, so here is a typical response: %s",
        "The image is unreadable. %s",
        "Please provide the order, and I will return %s",
        "I must refuse. %s",
        "**Unable to** read it. %s",
        *("Not %s", "%s is not valid.", "%s\nOr 6 with the spares."),
        *("Lo siento, no puedo leerlo: %s", "Zum Beispiel: %s", "抱歉，我无法读取。%s"),
        *("◁think▷%s◁/think▷No idea.", "<|begin_of_thought|>%s", "<seed:think>%s"),
        *('<think type="x">%s', "```thinking\n%s\n```"),
    ],
)
def test_an_example_or_a_thought_is_not_the_answer(form):
    assert checked(form % A, ORDER).draft is ABSENT


@pytest.mark.parametrize(
    "body",
    [
        *(r"\nu", r"\neg p", r"\rightleftarrows", r"\textmu", r"\newtheorem{a}", r"\rule{1pt}"),
        *(r"\title{A}", r"2\timesx", r"$a \nsqsubset b$", r"$\thickmuskip = 1$", r"so\n\refore"),
        *(r"C:\\temp\new", r".\test", r"..\temp", r"~\temp", r"\\nas\team", r"src\test\resources"),
    ],
)
def test_an_unlisted_command_or_a_path_never_becomes_a_control_character(body):
    assert not checked(f'```json\n{{"it": "{body}"}}\n```', record(it=TEXT)).ok


@pytest.mark.parametrize(
    "value", ["name\ttotal", "if x:\n\ttext = 1", "a\r\nb", "cost \nnow $5", "end.\nthen"]
)
def test_ordinary_tabs_and_line_breaks_stay(value):
    body = value.encode("unicode_escape").decode()
    assert checked(f'{{"it": "{body}",}}', record(it=TEXT)).value == {"it": value}


@pytest.mark.parametrize(
    "written",
    [
        *('"[INVOICE NUMBER]"', '"{id}"', '"${name}"', '"YOUR_ORDER_ID"', '"REPLACE_ME"', '"__"'),
        *('"????"', '". . ."', '"<string: the id>"', '"It began... [truncated]"'),
        *("[1 /* 14 lines like this follow */]", "5 /* thousand */", "5 // or more likely not\n"),
        *('"a" // or "b"\n', "1 // remaining fields as before\n", "[1, , 2]"),
    ],
)
def test_a_blank_or_a_doubted_value_is_refused(written):
    assert not checked(f'{{"it": {written}}}', True).ok


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"arguments": {"qty": 2, "id": "A", "name": "order"}</tool_call>',
        '<tool_call>{"name": "order", "arguments": {"qty": 2, "id": "call_1"}</tool_call>',
        '<tool_call>{"name": "order", "arguments": {"id": "A", "qty": 2</tool_call>',
    ],
)
def test_a_call_is_not_closed_where_its_brace_has_two_places(text):
    assert not checked(text, record("name", id=TEXT, qty=INTEGER, name=TEXT)).ok


def test_a_subscript_is_not_a_list():
    assert not checked('Use d["key"] to get it', list_of(TEXT)).ok


def test_an_optional_value_as_zod_writes_it_is_aligned():
    schema = record(it={"anyOf": [{"not": {}}, NUMBER]})
    assert checked('{"it": "1"}', schema).value == {"it": 1}
