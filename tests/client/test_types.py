"""pydantic's types mean what pydantic means."""

import dataclasses
import json
import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import UUID

import pydantic
import pytest
from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, TypeAdapter
from typing_extensions import TypedDict

import mendgate
from mendgate.schema import compile_schema

NAIVE, ZONED = '"2026-11-18T07:42:00"', '"2026-11-18T07:42:00+01:00"'
MONEY = Annotated[float, BeforeValidator(lambda text: float(text.lstrip("$").replace(",", "")))]
# Each type with texts that pydantic takes for it. The first is its usual spelling.
SCALARS = [
    (int, ["7", "-1", "12345678901234567890", "3.0", '"42"']),
    (float, ["0.1", "2", "1e-7", "12.50", '"2.5"']),
    (Decimal, ['"418.60"', "418.65", '"1_000"']),
    (bool, ["true", '"yes"', "0"]),
    (str, ['"Ada"', '""', '"2 × 3"']),
    (Any, ["0.1", "[1, null]", '{"a": 2.5}']),
    (datetime, [NAIVE, ZONED, '"2026-11-18 07:42"', '"2026-11-18"', "1795000000"]),
    (pydantic.NaiveDatetime, [NAIVE]),
    (pydantic.AwareDatetime, [ZONED, '"2026-11-18 07:42Z"']),
    (time, ['"07:42:00"', '"07:42"', '"07:42:00Z"']),
    (date, ['"2026-11-18"', '"2026-11-18T00:00:00"']),
    (timedelta, ['"PT1.5S"', '"-P1D"', "90"]),
    (UUID, ['"123e4567-e89b-42d3-a456-426614174000"', '"123e4567e89b42d3a456426614174000"']),
    (pydantic.HttpUrl, ['"https://a.example/"', '"https://a.example/über"']),
    (Literal["EUR", "USD"], ['"EUR"']),
    (int | str, ["1", '"1"']),
    (set[int], ["[1, 1]"]),
    (tuple[int, str], ['[1, "a"]']),
    (dict[int, bool], ['{"1": true}']),
    (MONEY, ['"$1,200.50"', '"12"']),
]


def generated(chance, depth=0):
    """A type, and a function that writes a text of it."""
    shape = chance.choice(
        ["model", "list"] if not depth else ["model", "list", "optional", *"....."]
    )
    if shape == "." or depth > 2:
        kind, texts = chance.choice(SCALARS)
        return kind, lambda: chance.choice(texts)
    if shape != "model":
        inner, write = generated(chance, depth + 1)
        if shape == "optional":
            return inner | None, lambda: chance.choice([write(), "null"])
        return list[inner], lambda: f"[{', '.join(write() for _ in range(chance.randrange(3)))}]"
    parts = {name: generated(chance, depth + 1) for name in chance.sample("abcde", 3)}
    fields = {
        name: Annotated[kind, Field(validation_alias=AliasChoices(name, f"{name}_too"))]
        if chance.random() < 0.2
        else kind
        for name, (kind, _) in parts.items()
    }
    keys = {name: name if fields[name] is parts[name][0] else f"{name}_too" for name in parts}
    make = chance.choice(
        [
            lambda name: pydantic.create_model(name, **fields),
            lambda name: dataclasses.make_dataclass(name, fields.items()),
            lambda name: TypedDict(name, fields),
        ]
    )
    members = [(keys[name], write) for name, (_, write) in parts.items()]
    return (
        make(f"Form{chance.randrange(10**9)}"),
        lambda: "{" + ", ".join(f'"{key}": {write()}' for key, write in members) + "}",
    )


@pytest.mark.parametrize("seed", range(60))
def test_what_pydantic_accepts_from_json_is_accepted_with_the_same_value(seed):
    chance = random.Random(seed)
    kind, write = generated(chance)
    adapter = TypeAdapter(kind)
    for text in (write() for _ in range(4)):
        outcome = mendgate.repair(kind, text)
        assert (outcome.status, outcome.value) == ("repaired", adapter.validate_json(text)), text


@pytest.mark.parametrize(("kind", "text"), [(kind, texts[0]) for kind, texts in SCALARS[:-1]])
def test_the_usual_spelling_needs_no_edit_and_no_model_in_the_worker(kind, text):
    model = pydantic.create_model("Form", field=kind)
    for schema in [model] if kind == set[int] else [model, compile_schema(model).document]:
        result = mendgate.mend(f'{{"field": {text}}}', schema)
        assert (result.ok, result.edits) == (True, ())


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        *((pydantic.NaiveDatetime, ZONED), (pydantic.AwareDatetime, NAIVE), (time, '"7 am"')),
        *((datetime, '"18 Nov"'), (float, '"NaN"'), (int, "1.5"), (bool, '"maybe"')),
    ],
)
def test_what_is_no_value_of_the_type_is_refused(kind, text):
    model = pydantic.create_model("Form", field=kind)
    for schema in (model, compile_schema(model).document):
        assert mendgate.mend(f'{{"field": {text}}}', schema).errors[0].path == ("field",)


class Order(BaseModel, validate_by_name=True):
    order_id: str = Field(validation_alias=AliasChoices("id", "orderRef", AliasPath("refs", 0)))
    total: MONEY = 0
    discount_pct: int = 0

    @pydantic.field_validator("order_id")
    @classmethod
    def _is_known(cls, name, info):
        if info.context and name not in info.context["known"]:
            raise ValueError("no such order")
        return name


@pytest.mark.parametrize("key", ['"id": "A7"', '"orderRef": "A7"', '"order_id": "A7"'])
def test_an_alias_is_known_to_a_worker_without_the_model(client, key):
    client.report_output(Order, f"{{{key},}}")
    assert Order(**client.result["value"]).order_id == "A7"


def test_a_key_in_another_style_does_not_leave_the_default():
    outcome = mendgate.repair(Order, '{"refs": ["A7"], "Discount_Pct": 15,}')
    assert (outcome.value.order_id, outcome.value.discount_pct) == ("A7", 15)


def test_a_value_that_a_validator_reads_is_not_blamed_for_another():
    assert [f.path for f in mendgate.mend('{"total": "$1,200"}', Order).errors] == [("id",)]


def test_validators_get_the_callers_context():
    text = '{"id": "A7"}'
    for known, accepted in ((["A7"], True), (["B1"], False)):
        context = {"validation_context": {"known": known}}
        assert mendgate.mend(text, Order, **context).ok is accepted
        assert (mendgate.repair(Order, text, **context).value is not None) is accepted
    assert mendgate.mend(text, Order).ok


def test_an_adapter_gives_typed_values_with_every_digit():
    outcome = mendgate.repair(
        TypeAdapter(dict[str, Decimal]), '{"a": 1.50, "b": 0.12345678901234567891,}'
    )
    assert [*map(str, outcome.value.values())] == ["1.50", "0.12345678901234567891"]


def test_pydantic_is_spared_a_deep_union_that_the_schema_has_refused():
    seen = []

    class Sum(BaseModel):
        of: "list[Sum | Product | int]"

        @pydantic.model_validator(mode="before")
        @classmethod
        def _noted(cls, value):
            seen.append(value)
            return value

    class Product(Sum):
        pass

    Sum.model_rebuild()
    value = "leaf"
    for _ in range(10):
        value = {"of": [value]}
    assert mendgate.repair(Sum, json.dumps(value)).value is None
    assert not seen
