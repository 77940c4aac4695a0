"""Where faults are put, and what they say."""

from typing import Literal

import pytest
from pydantic import BaseModel, Field, model_validator

from mendgate.schema import compile_schema
from mendgate.schema.explain import MAX_FAULTS
from tests.mending.schemas import INTEGER, ORDER, PAYMENT, TEXT, list_of, record


def faults(schema, value):
    return {fault.path: fault.kind.value for fault in compile_schema(schema).errors(value)}


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        (
            ORDER,
            {"qty": "x", "z": 1},
            {("qty",): "invalid", ("z",): "unexpected", ("id",): "missing"},
        ),
        ({"additionalProperties": TEXT}, {"1": 1}, {("1",): "invalid"}),
        ({"anyOf": [record(a=TEXT), {"type": "null"}]}, {"a": 1}, {("a",): "invalid"}),
        (PAYMENT, {"method": "bank", "ref": 1, "amount": 1}, {("ref",): "invalid"}),
        (PAYMENT, {"method": "cash", "ref": 1, "amount": 1}, {(): "invalid"}),
        ({"oneOf": [{"type": "object"}, {}]}, {}, {(): "invalid"}),
        ({"dependentRequired": {"a": ["b"]}}, {"a": 1}, {("b",): "missing"}),
        ({"if": {"required": ["a"]}, "then": {"required": ["b"]}}, {"a": 1}, {("b",): "missing"}),
        ({"propertyNames": {"maxLength": 1}}, {"ab": 1}, {("ab",): "unexpected"}),
        ({"patternProperties": {"^n": INTEGER}}, {"n1": "x", "s": "x"}, {("n1",): "invalid"}),
        (
            {"allOf": [{"properties": {"a": TEXT}}], "unevaluatedProperties": False},
            {"a": "x", "b": 1},
            {("b",): "unexpected"},
        ),
        ({**list_of(TEXT), "uniqueItems": True}, ["a", "a", 1], {(): "invalid", (2,): "invalid"}),
        (
            {
                "$schema": "http://json-schema.org/draft-04/schema#",
                "items": TEXT,
                "contains": {"type": 3},
            },
            [1],
            {(0,): "invalid"},
        ),
        ({"contains": TEXT}, [1], {(): "invalid"}),
    ],
)
def test_each_fault_is_as_deep_as_it_can_be(schema, value, expected):
    assert faults(schema, value) == expected


@pytest.mark.parametrize(
    ("schema", "wanted"),
    [
        ({"enum": ["EUR", "USD"]}, 'one of "EUR", "USD"'),
        (
            {"anyOf": [{**INTEGER, "minimum": 1}, {"type": "null"}]},
            "an integer (at least 1), or null",
        ),
        ({**TEXT, "format": "date"}, "a string (format date, YYYY-MM-DD)"),
        (list_of(TEXT), "a list (each a string)"),
        (record(k={"const": "a"}, n=TEXT), 'an object (with "k": "a", "n")'),
    ],
)
def test_a_fault_says_what_was_found_and_what_is_allowed(schema, wanted):
    (fault,) = compile_schema(schema).errors("euros")
    assert (fault.message, fault.wanted) == ('found "euros"', wanted)


def test_faults_are_bounded_and_the_container_takes_the_rest():
    errors = compile_schema(list_of({"enum": list(range(999))})).errors(["x" * 999] * 999)
    assert len(errors) == MAX_FAULTS + 1
    assert errors[-1].path == ()
    assert max(len(fault.message + fault.wanted) for fault in errors) < 800


def test_branches_are_flattened():
    assert [b["type"] for b in compile_schema(PAYMENT).branches_at(("ref",))] == [
        "integer",
        "string",
    ]
    both = {"allOf": [{"required": ["a"], "title": "T"}, {"required": ["b"]}]}
    assert compile_schema(both).branches_at(()) == [{"required": ["a", "b"], "title": "T"}]
    assert compile_schema(both).branches_at(("a", 0)) == []


class Span(BaseModel):
    kind: Literal["span"]
    start: int
    end: int

    @model_validator(mode="after")
    def ordered(self):
        if 1 / (self.end - self.start) < 0:
            raise ValueError("end is before start")
        return self


class Point(BaseModel):
    kind: Literal["point"]


class Plan(BaseModel):
    when: Span | Point = Field(discriminator="kind")


def test_a_models_validators_give_faults_with_paths():
    (fault,) = compile_schema(Plan).errors({"when": {"kind": "span", "start": 2, "end": 1}})
    assert fault.path == ("when",)
    assert "end is before start" in fault.message


def test_a_validator_that_crashes_is_a_fault():
    assert faults(Plan, {"when": {"kind": "span", "start": 1, "end": 1}}) == {(): "invalid"}
