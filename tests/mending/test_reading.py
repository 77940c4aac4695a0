"""Reading broken punctuation, strings and numbers."""

from decimal import Decimal

import pytest

from mendgate.mending import Gap
from mendgate.values.exact import same
from tests.mending.schemas import TEXT, record
from tools.fuzz.promises import checked, the_long_way


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('{"a": 1 "b": "x" "c": true\n d: null}', {"a": 1, "b": "x", "c": True, "d": None}),
        ('{"a": [1\n2], "b": [[1] [2]]}', {"a": [1, 2], "b": [[1], [2]]}),
        ("{'a': ('x', 'y'), 'b': (1,), 'c': ()}", {"a": ["x", "y"], "b": [1], "c": []}),
        (r"{'a': 'it\'s', 'b': 'say \"x\"'}", {"a": "it's", "b": 'say "x"'}),
        ("{'a': 'O'Brien's', 'b': 'the \"x\"'}", {"a": "O'Brien's", "b": 'the "x"'}),
        ("{“a”: “say “hi” now”}", {"a": "say “hi” now"}),
        ('{{"a": {{"b": 1}}, "c": {"d": 2}}}', {"a": {"b": 1}, "c": {"d": 2}}),
        ('｛"a"：［1，2、"x"］｝', {"a": [1, 2, "x"]}),
        ('{"a":\u00a01,\u200b"b": "\u200b"}', {"a": 1, "b": "\u200b"}),
        ('{ // head\n"a": "x" /* y */, # label\n"b": 2 // end\n}', {"a": "x", "b": 2}),
        ('{"a": 1, "b": 2, "a": 1}', {"a": 1, "b": 2}),
        ('{"a": 0.10000000000000000001,}', {"a": Decimal("0.10000000000000000001")}),
        (
            '{"a": "Pick "Billing", then "Cards".", "b": 1}',
            {"a": 'Pick "Billing", then "Cards".', "b": 1},
        ),
        ('{"a": "use "#fff" here",\n "b": 1}', {"a": 'use "#fff" here', "b": 1}),
        ('{"a": "split on (",") first"}', {"a": 'split on (",") first'}),
    ],
)
def test_broken_punctuation_with_one_reading(text, value):
    assert same(checked(text, True).value, value)


@pytest.mark.parametrize(
    "written",
    [
        *("1,250", "1,250.50", "12,5", "1 200", "1, 250", "$5", "5%", "5 kg", "1/2", "7 // 2"),
        *("3\n * 4", "007", "0x1F", "1.", "1_000", "NaN", "undefined", "high", "(5)", "(1,200)"),
        *("1e9999999", "1e" + "9" * 30, "9" * 5000, "...", "[0] * 3", "f(1, 2)", "{1, 2}"),
        *('"a" + "b"', '"a:"+x+"!"', '"f(" + x + ")"', '"yes" or "no"', '"a" "b"', '""a""'),
        *('"27" monitor"', '"5" # nails"', '"say ""hi"" now"', '"lost', '"x {"k": "v"} y"'),
        *('["a" "b"]', '["a"\n"b"]', "[1 2]", "[1,,2]", "[1,050]", "[1][0]", '["a, "b"]', "[1, 2}"),
        *('["a", ...]', '["a", "..."]', '["a" // 12 more\n]', '["a", /* rest omitted */]'),
        *('{"k": 1, ...}', '{"k": 1, "k": true}', '{"k": 1, "...": "..."}', '"\\ud83d"'),
        '["a", #urgent,\n "b"]',
        *("5 // assumed\n", '"x" // replace with the real id\n', "'dogs' bowl'", '“a"'),
        *('"___"', '"<full name>"', '"{{name}}"', '"[insert date]"', '"string"'),
    ],
)
def test_what_is_not_one_value_is_refused_and_never_salvaged(written):
    result = checked(f'{{"first": true, "it": {written},\n "last": "z"}}', True)
    assert not result.ok
    assert "it" not in result.salvage
    assert result.salvage.items() <= {"first": True, "last": "z"}.items()


@pytest.mark.parametrize("value", ["<br>", "<a@b.example>", "wait...", "__init__", "N/A", "a < b"])
def test_text_that_only_resembles_a_placeholder_stands(value):
    assert checked({"it": value}, True).value == {"it": value}


def test_a_placeholder_that_the_schema_lists_is_a_value():
    assert checked('{"it": "<none>"}', record(it={"enum": ["<none>"]})).ok


def test_a_comment_on_its_own_line_doubts_the_next_value():
    assert checked('{"a": 1,\n // a guess\n "b": 2}', True).salvage == {"a": 1}


def test_doubled_braces_in_a_string_of_a_template_are_ambiguous():
    assert not checked('{{"a": "Hi {{name}}!"}}', True).ok


def fenced(body):
    return checked(f'```json\n{{"it": "{body}"}}\n```', record(it=TEXT))


@pytest.mark.parametrize(
    ("body", "value"),
    [
        (r"a\nb\tc \u00e9 \ud83d\ude00 \\ \/", "a\nb\tc é 😀 \\ /"),
        (r"\\frac{1}{2} C:\\new", r"\frac{1}{2} C:\new"),
        (r"Q:\u201cWhy\u201d", "Q:“Why”"),
        (r"Plan B:\n1. Wait", "Plan B:\n1. Wait"),
        (r"x = 1\ni = 2", "x = 1\ni = 2"),
        (r"^\d+\.\w$", r"^\d+\.\w$"),
        (r"it\'s", "it's"),
        (r"\frac{1}{2} \times \beta", r"\frac{1}{2} \times \beta"),
        (r"\sqrt{2} \neq \theta\nSo \underline{x}", "\\sqrt{2} \\neq \\theta\nSo \\underline{x}"),
        (r"\frac{a}{b} \to \nu", r"\frac{a}{b} \to \nu"),
        (r"$\alpha \\mapsto b$", r"$\alpha \mapsto b$"),
        (r"\begin{cases}a \\ b\end{cases}", r"\begin{cases}a \\ b\end{cases}"),
        (r"C:\users\new\table.txt", r"C:\users\new\table.txt"),
        (r"See C:\Program Files\temp", r"See C:\Program Files\temp"),
    ],
)
def test_backslashes_with_one_reading(body, value):
    assert fenced(body).value == {"it": value}


@pytest.mark.parametrize(
    "body",
    [
        *(r"C:\new\table.txt", r"open D:\temp now", r"docs\Reports\new", r"dir\file.txt"),
        *(r"\\server\share", r"\bword\d", r"x \ne y", r"$\nu$", r"caf\xe9", "a\\\nb"),
        r"reports\new\totals.txt",
        r"print('it\'s')",
        r"\begin{matrix}a\\bc\end{matrix}",
    ],
)
def test_backslashes_with_two_readings_are_refused(body):
    assert isinstance(fenced(body).draft["it"], Gap)


def test_strict_json_is_read_as_json_where_an_escape_only_might_be_something_else():
    text = r'{"it": "Plan B:\nnone"}'
    assert checked(text, True).value == the_long_way(text, True).value == {"it": "Plan B:\nnone"}


def test_mending_never_passes_on_a_form_feed_made_of_latex():
    assert not checked(r'{"it": "\frac{1}{2}", "n": 1}', record(it=TEXT, n=TEXT)).ok


@pytest.mark.parametrize("body", [r"\frac{1}{2}", r"C:\Scans\new", 'the "big" one'])
def test_a_judgement_scores_too_low_for_high_risk(body):
    assert fenced(body).confidence < 0.9
