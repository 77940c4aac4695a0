"""Aligning a value with its schema, and filling in what is known."""

from copy import deepcopy
from decimal import Decimal

import pytest
from pydantic import BaseModel, field_validator

import mendgate
from mendgate.mending import Gap, Stage
from mendgate.values.exact import same
from mendgate.values.faults import FaultKind
from tests.mending.schemas import BOOLEAN, INTEGER, NUMBER, ORDER, PAYMENT, TEXT, list_of, record
from tools.fuzz.promises import checked

NULLABLE = {"anyOf": [INTEGER, {"type": "null"}]}


@pytest.mark.parametrize(
    ("written", "schema", "value"),
    [
        ('"-42"', NULLABLE, -42),
        ('"19.90"', NUMBER, Decimal("19.90")),
        ('"42"', {"anyOf": [INTEGER, NUMBER]}, 42),
        ('"42"', {"anyOf": [INTEGER, {"const": "auto"}]}, 42),
        ('"42"', {"type": ["string", "integer"]}, "42"),
        ('"FALSE"', BOOLEAN, False),
        *((digits, TEXT, digits) for digits in ("1e3", "1.25e1", "-0", "3.10", "007")),
        ('"In Progress"', {"enum": ["in_progress", "done"]}, "in_progress"),
        ('"inProgress"', {"enum": ["IN-PROGRESS"]}, "IN-PROGRESS"),
        ('"ab-"', {"enum": ["AB+", "AB-"]}, "AB-"),
        ("high", {"enum": ["low", "high"]}, "high"),
        ('"[\\"1\\", 2]"', list_of(INTEGER), [1, 2]),
        ('"[1]"', {"anyOf": [TEXT, list_of(INTEGER)]}, "[1]"),
        ('["1", 2]', {"items": [INTEGER, TEXT]}, [1, "2"]),
        ('{"x": "1"}', {"additionalProperties": INTEGER}, {"x": 1}),
        ('{"User-ID": "1"}', {"allOf": [record(user_id=INTEGER)]}, {"user_id": 1}),
    ],
)
def test_form_is_aligned(written, schema, value):
    assert same(checked(f'{{"it": {written}}}', record(it=schema)).value, {"it": value})


@pytest.mark.parametrize(
    ("written", "schema"),
    [
        *(
            (f'"{text}"', NUMBER)
            for text in ("007", "1,050", "1.250", "12e3", "5 kg", "", "NaN", "٤")
        ),
        *((f'"{text}"', NULLABLE) for text in ("null", "N/A", "3.7")),
        *((text, BOOLEAN) for text in ('"yes"', '"1"', "0")),
        *((text, TEXT) for text in ("null", "true", "unknown", '["a"]')),
        ("007", INTEGER),
        ("42", {"anyOf": [{"type": "integer", "maximum": 10}, TEXT]}),
        ('"42"', {"anyOf": [{"type": "string", "maxLength": 1}, INTEGER]}),
        ('"Ab"', {"enum": ["ab", "AB"]}),
        ('"A-"', {"enum": ["A", "B"]}),
        ('"1-2"', {"enum": ["12", "1_2"]}),
        ('"re-sign"', {"enum": ["resign"]}),
        ('"mW"', {"enum": ["MW", "kW"]}),
        ("None", {"enum": ["none"]}),
        ('"a, b"', list_of(TEXT)),
        ('"[1, 2"', list_of(INTEGER)),
        ('"[1] and more"', list_of(INTEGER)),
        ('{"_id": 1}', record(id=INTEGER)),
        ('{"a": 1, "extra": 2}', record(a=INTEGER)),
        ("{}", record(a={"type": "integer", "default": 1})),
        ('{"a": "1", "b": "2"}', {"anyOf": [record(a=INTEGER, b=TEXT), record(a=TEXT, b=INTEGER)]}),
    ],
)
def test_meaning_is_never_changed(written, schema):
    assert not checked(f'{{"it": {written}}}', record(it=schema)).ok


@pytest.mark.parametrize("first", ["dry_run", "DryRun"])
def test_two_keys_that_fold_to_one_are_rivals(first):
    result = checked(f'{{"{first}": true, "dryRun": false}}', record(dry_run=BOOLEAN))
    assert result.draft["dry_run"] == Gap("")
    assert result.salvage == {}


@pytest.mark.parametrize(("method", "ref"), [("card", 17), ("bank", "17")])
@pytest.mark.parametrize("written", ["17", '"17"'])
def test_the_tag_chooses_the_branch(method, ref, written):
    text = f'{{"Method": "{method.upper()}", "ref": {written}, "amount": 5}}'
    assert checked(text, PAYMENT).value == {"method": method, "ref": ref, "amount": 5}


def test_an_edit_has_the_final_path():
    text = '{"result": {"ID": \'A\', "qty": "2"}}'
    edits = {edit.kind: edit for edit in checked(text, ORDER).edits}
    assert edits["key_style"].path == ("id",)
    assert edits["quotes"].before == "'"
    number = edits["string_to_number"]
    assert (number.path, number.before, number.after) == (("qty",), '"2"', "2")


def test_repeated_edits_are_collapsed():
    (quotes,) = checked(str(["x"] * 500), True).edits
    assert quotes.count == 500
    edits = checked(str([None] * 500), True).edits
    assert len(edits) == 20
    assert sum(edit.count for edit in edits) == 500
    assert "480 more" in edits[-1].after


def test_a_parsed_value_is_aligned_and_not_mutated():
    given = {"ID": 7, "qty": "2", "tags": ["a"]}
    before = deepcopy(given)
    result = checked(given, ORDER)
    assert result.value == {"id": "7", "qty": 2, "tags": ["a"]}
    assert given == before
    assert result.value["tags"] is not given["tags"]


@pytest.mark.parametrize("value", [3.1, float("nan"), b"A", "\ud800"])
def test_a_parsed_value_without_a_written_form_is_not_made_a_string(value):
    assert checked({"id": value, "qty": 1}, ORDER).salvage == {"qty": 1}


def test_context_and_const_fill_only_absent_required_fields():
    schema = record("note", v={"const": 2}, id=TEXT, qty=INTEGER, note=TEXT)
    result = checked('{"qty": 1}', schema, context={"id": "A", "qty": 9, "note": "x"})
    assert result.value == {"qty": 1, "v": 2, "id": "A"}
    assert {e.path: e.stage for e in result.edits} == {("v",): Stage.CONST, ("id",): Stage.CONTEXT}


def test_nested_fields_are_filled_only_from_their_own_place_in_the_context():
    schema = record(buyer=record(id=TEXT, name=TEXT))
    text = '{"buyer": {"name": "Ann"}}'
    assert not checked(text, schema, context={"id": "order-1"}).ok
    assert checked(text, schema, context={"buyer": {"id": "B"}}).value["buyer"]["id"] == "B"


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        "Done.",
        '{"error": "x"}',
        '{"qty": 1,',
        '{"qty": 1, "id": null}',
        '{"qty": 1, "ref": "B"}',
    ],
)
def test_context_does_not_stand_in_for_the_model(text):
    result = checked(text, {**ORDER, "additionalProperties": True}, context={"id": "A", "qty": 1})
    assert not result.ok
    assert not result.edits


def test_an_invalid_context_value_leaves_the_field_missing():
    (fault,) = checked('{"id": "A"}', ORDER, context={"qty": "many"}).errors
    assert fault.kind is FaultKind.MISSING


def test_const_never_chooses_a_branch():
    assert not checked('{"ref": 17, "amount": 5}', PAYMENT).ok


class Dose(BaseModel):
    drug: str
    mg: Decimal
    days: int

    @field_validator("drug")
    @classmethod
    def known(cls, drug):
        if drug == "elixir":
            raise ValueError("not in the formulary")
        return drug.upper()


def test_a_pydantic_model_checks_but_does_not_change_the_value():
    result = checked("{'drug': 'urea', 'mg': 0.10, 'days': '3'}", Dose)
    assert repr(result.value) == repr({"drug": "urea", "mg": Decimal("0.10"), "days": 3})


@pytest.mark.parametrize("rest", [', "days": 3}', "}", ', "da'])
def test_a_field_that_a_model_rejects_is_not_salvaged(rest):
    result = checked('{"drug": "elixir", "mg": 1' + rest, Dose)
    assert "drug" not in result.salvage
    assert result.salvage["mg"] == 1


LINE = {"properties": {"unit_price": NUMBER}}
OPEN_ORDER = {
    "type": "object",
    "properties": {
        "order_id": TEXT,
        "discount_pct": NUMBER,
        "tags": {"type": "array", "items": TEXT},
        "line": {"anyOf": [{"type": "object", **LINE}, {"type": "null"}]},
        "env": {"properties": {"path": TEXT}, "additionalProperties": TEXT},
    },
    "required": ["order_id"],
}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('"Discount_Pct": 15,', {"discount_pct": 15}),
        ('"discountPct": "15"', {"discount_pct": 15}),
        ('"line": {"Unit Price": 4}', {"line": {"unit_price": 4}}),
        ('"env": {"PATH": "/bin"}, "Note": 1', {"env": {"PATH": "/bin"}, "Note": 1}),
        ('"discount_pct": null, "line": null', {"line": None}),
        ('"Discount_Pct": null', {}),
        ('"line": {"unit_price": null}', {"line": {}}),
        ('"tags": {"item": ["a"]}', {"tags": ["a"]}),
        ('"Discount_Pct": "lots"', None),
        ('"Discount_Pct": 15, "discount_pct": 5', None),
        ('"tags": [null]', None),
        ('"tags": {"removed": ["a"]}', None),
        ('"tags": {"item": ["a"], "more": true}', None),
    ],
)
def test_an_optional_field_is_mended_as_a_required_one_is(written, meant):
    result = checked(f'{{"order_id": "A7", {written}}}', OPEN_ORDER)
    assert result.value == {"order_id": "A7", **meant} if meant is not None else not result.ok


@pytest.mark.parametrize("ending", ["}", ",}"])
def test_a_restyled_key_does_not_give_way_to_a_models_default(ending):
    class Order(BaseModel):
        order_id: str
        discount_pct: int = 0

    outcome = mendgate.repair(Order, '{"order_id": "A7", "Discount_Pct": 15' + ending)
    assert outcome.value.discount_pct == 15


@pytest.mark.parametrize(
    ("text", "mends"),
    [("{} %s", True), ("```json\n{}\n%s\n```", True), ("%s{}", False), ("Example: {}%s", False)],
)
def test_an_empty_object_is_dropped_only_just_before_the_answer(text, mends):
    assert checked(text % '{"order_id": "A7"}', OPEN_ORDER).ok is mends
