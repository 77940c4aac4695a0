"""Cut-off text, forgotten braces, salvage and limits."""

import json

import pytest

from mendgate.mending import Gap, mend
from mendgate.reading.finish_reasons import is_cut_off
from mendgate.values import limits
from mendgate.values.faults import FaultKind
from mendgate.values.paths import ABSENT
from tests.mending.schemas import INTEGER, ORDER, PAYMENT, TEXT, list_of, record
from tools.fuzz.promises import checked

CUT, MISSING = FaultKind.CUT_OFF, FaultKind.MISSING


def faults(result):
    return {fault.path: fault.kind for fault in result.errors}


@pytest.mark.parametrize(
    ("text", "draft", "expected"),
    [
        ('{"id": "A\\n\\u00', {"id": Gap("A\n", cut=True)}, {("id",): CUT, ("qty",): MISSING}),
        ('{"id": "A", "qty": 12', {"id": "A", "qty": Gap("12", cut=True)}, {("qty",): CUT}),
        ('{"id": "A", "qty": ', {"id": "A", "qty": Gap("", cut=True)}, {("qty",): CUT}),
        ('{"id": "A", "qt', {"id": "A"}, {(): CUT, ("qty",): MISSING}),
        ('{"qty": 1, "id": "A"', {"qty": 1, "id": "A"}, {(): CUT}),
    ],
)
def test_a_cut_is_reported_at_its_deepest_place(text, draft, expected):
    result = checked(text, ORDER)
    assert (result.draft, faults(result), result.unclosed) == (draft, expected, {()})


@pytest.mark.parametrize("form", ["%s", "```json\n%s\n```"])
def test_the_finish_reason_spoils_the_last_value_even_if_closed(form):
    text = form % '{"id": "A", "qty": 1, "tags": ["x", "y"]}'
    result = checked(text, ORDER, finish_reason="length")
    assert result.draft["tags"] == ["x", Gap("y", cut=True)]
    assert faults(result) == {("tags", 1): CUT}
    assert result.unclosed == {(), ("tags",)}
    assert (result.salvage, result.incomplete) == ({"id": "A", "qty": 1}, {"/tags": ["x"]})


def test_the_finish_reason_applies_to_a_parsed_value():
    assert checked({"id": "A", "qty": 1}, ORDER, finish_reason="length").salvage == {"id": "A"}


def test_the_last_value_is_the_last_one_written():
    text = '{"qty": 1, "id": "A", "qty": 1}'
    assert checked(text, ORDER, finish_reason="length").salvage == {"id": "A"}


def test_a_cut_in_encoded_json_is_not_the_start_of_a_string():
    assert checked('"{\\"id\\": \\"A', ORDER).draft is ABSENT
    assert checked('{"tags": "[\\"a', ORDER).draft == {"tags": Gap("", cut=True)}


def test_finish_reasons():
    cut = ["length", "MAX_TOKENS", "max_output_tokens", "model_length", "content_filter", "error"]
    assert all(map(is_cut_off, cut))
    assert not any(map(is_cut_off, [None, "", "stop", "end_turn", "tool_calls", "stop_sequence"]))


@pytest.mark.parametrize(
    ("text", "reason"),
    [('{"qty": 1, "id": "A"', "stop"), ('```json\n{"id": "A", "qty": 1\n```', None)],
)
def test_the_last_brace_is_added_to_text_that_visibly_ended(text, reason):
    result = checked(text, ORDER, finish_reason=reason)
    assert result.value == {"id": "A", "qty": 1}
    assert result.confidence < 0.9


@pytest.mark.parametrize(
    "text",
    ['{"id": "A", "qty": 1', '{"qty": 1, "id": "A",', '{"qty": 1, "id": "A", "tags": ["x"'],
)
def test_a_stop_does_not_close_a_number_a_comma_or_a_list(text):
    assert not checked(text, ORDER, finish_reason="stop").ok


def test_the_last_brace_needs_one_place_to_go():
    text = '{"to": {"id": "A", "note": "x"}'
    inner = record("note", id=TEXT, note=TEXT)
    assert checked(text, record(to=inner), finish_reason="stop").ok
    unsure = checked(text, record("note", to=inner, note=TEXT), finish_reason="stop")
    assert not unsure.ok
    assert unsure.salvage == {}


def test_a_spare_closer_needs_one_place_to_come_from():
    text = '{"n": 1, "to": {"id": "A"}, "note": "x"}}'
    assert checked(text, record(n=INTEGER, to=record(id=TEXT), note=TEXT)).confidence < 0.9
    for schema in (True, record(n=INTEGER, to=record("note", id=TEXT, note=TEXT), note=TEXT)):
        result = checked(text, schema)
        assert (result.ok, result.salvage) == (False, {"n": 1})


@pytest.mark.parametrize("text", ["[[1, 2], 3]]", '{"id": "A"}]', '{"a: {\n b": 1}'])
def test_a_lost_bracket_or_quote_is_not_read_past(text):
    assert not checked(text, True).ok


@pytest.mark.parametrize("indent", [None, 1])
def test_one_mark_lost_or_one_bracket_gained_never_gives_another_value(indent):
    value = {"a": "x y", "b": ["p", "q"], "c": [{"n": 1}, {"n": 2}], "d": {"e": {"f": [1]}, "g": 2}}
    text = json.dumps(value, indent=indent)
    marks = [at for at, mark in enumerate(text) if mark in '{}[],:"']
    between = [at for at in marks if text[:at].count('"') % 2 == 0]
    damaged = [text[:at] + text[at + 1 :] for at in marks]
    damaged += [text[:at] + bracket + text[at:] for at in between for bracket in "}]"]
    results = [checked(f"```json\n{broken}\n```", {"type": "object"}) for broken in damaged]
    accepted = [result.value for result in results if result.ok]
    assert accepted
    assert all(mended == value for mended in accepted)


def test_nothing_after_a_break_is_in_the_draft():
    result = checked('{"id": "A", "note": "5" nails", "qty": 3}', ORDER)
    assert result.draft.keys() == {"id", "note"}
    assert faults(result) == {("note",): FaultKind.SYNTAX, ("qty",): MISSING}
    assert result.unclosed == {()}


def test_items_after_an_ellipsis_have_no_position():
    result = checked('{"tags": ["a", ..., "z"], "id": "A", "qty": 1}', ORDER)
    assert result.draft == {"tags": ["a", Gap("...")], "id": "A", "qty": 1}
    assert (result.unclosed, result.incomplete) == ({("tags",)}, {"/tags": ["a"]})


def test_the_valid_items_of_a_spoiled_list_are_kept_apart():
    schema = record(id=TEXT, lines={**list_of(record(n=INTEGER)), "minItems": 9})
    result = checked('{"id": "A", "lines": [{"n": 1}, {"n": "x"}, {"n": 3}, {"n": 4', schema)
    assert result.salvage == {"id": "A"}
    assert result.incomplete == {"/lines": [{"n": 1}, {"n": 3}]}


def test_salvage_does_not_depend_on_an_undecided_branch():
    assert "ref" not in checked('{"ref": 17, "amount": 5, "method": "ba', PAYMENT).salvage
    assert checked('{"method": "card", "ref": 17, "am', PAYMENT).salvage["ref"] == 17


def test_salvage_does_not_depend_on_an_undecided_condition():
    schema = record(id=TEXT, qty=INTEGER, kind=TEXT) | {
        "if": {"properties": {"kind": {"const": "single"}}},
        "then": {"properties": {"qty": {"maximum": 1}}},
    }
    assert checked('{"id": "A", "qty": 5, "kind": "sin', schema).salvage == {"id": "A"}


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.mark.parametrize(
    "text",
    [
        " " * (limits.MAX_OUTPUT_CHARS + 1),
        nested(limits.MAX_DEPTH + 1),
        f"```\n{nested(limits.MAX_DEPTH + 1)}\n```",
        '{"a":' * 10_000,
        "[1] " * (limits.MAX_CANDIDATES + 1),
        f'{{"{"k" * (limits.MAX_KEY_CHARS + 1)}": 1}}',
    ],
    ids=["size", "depth", "fenced depth", "unclosed depth", "candidates", "key"],
)
def test_limits(text):
    with pytest.raises(limits.TooLargeError):
        mend(text, True)


def test_the_deepest_allowed_value_is_mended():
    assert checked(f"```\n{nested(limits.MAX_DEPTH)}\n```", True).ok


def test_a_parsed_value_that_holds_itself_is_too_large():
    endless = []
    endless.append(endless)
    with pytest.raises(limits.TooLargeError):
        mend(endless, True)
