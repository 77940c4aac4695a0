"""The schema that travels in a record refuses what the model refuses for its types."""

from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from ipaddress import IPv4Network
from typing import Annotated

import pydantic
import pytest
from pydantic import Field, ValidationError, create_model

from mendgate.schema import InvalidSchemaError, compile_schema
from mendgate.values.exact import dumps

PRICE = Annotated[Decimal, Field(gt=0, max_digits=5, decimal_places=2)]
UUID = "123e4567-e89b-{}2d3-a456-426614174000"


@pytest.mark.parametrize(
    ("kind", "valid", "invalid"),
    [
        (Decimal, ["1299.00", "-.5", 3], ["$1,299.00", "abc", "", "NaN"]),
        (list[Decimal] | None, [["1"], None], [["1 EUR"]]),
        (PRICE, ["999.99", Decimal("0.10")], ["-5", "0.001", Decimal("0.001"), 1000]),
        (float | str, ["abc", 1], [None]),
        (pydantic.UUID4, [UUID.format(4)], [UUID.format(1), "abc"]),
        (pydantic.HttpUrl, ["https://a.example/"], ["ftp://a.example/", "mailto:a@b.example"]),
        (pydantic.PostgresDsn, ["postgres://a.example/b"], ["abc"]),
        (pydantic.IPvAnyAddress, ["::1"], ["localhost"]),
        (IPv4Network, ["10.0.0.0/8"], ["10.0.0.1/8"]),
        (Annotated[date, Field(gt=date(2020, 1, 1))], ["2027-01-01"], ["2019-01-01"]),
        (Annotated[timedelta, Field(le=timedelta(days=1))], ["PT1H"], ["P2D"]),
        (Fraction, ["1/3"], ["a third"]),
        (complex, ["1+2j"], ["abc"]),
        (pydantic.Base64Bytes, ["YQ=="], ["a"]),
        (pydantic.Json, ["[1]"], ["[1"]),
        (pydantic.StrictInt, [1], [Decimal("1.0")]),
        (dict[int, str], [{"1": "a"}], [{"one": "a"}]),
    ],
)
def test_it_agrees_with_the_model(kind, valid, invalid):
    model = create_model("Form", field=kind)
    travelled = compile_schema(compile_schema(model).document)
    for value in valid:
        model.model_validate_json(dumps({"field": value}))
        assert travelled.errors({"field": value}) == []
    for value in invalid:
        with pytest.raises(ValidationError):
            model.model_validate_json(dumps({"field": value}))
        assert travelled.errors({"field": value})[0].path[0] == "field"


def test_a_decimal_is_recognised_in_a_schema_that_pydantic_wrote_unaided():
    model = create_model("Bill", net_total=Decimal, tip=(Decimal | None, None))
    schema = compile_schema(model.model_json_schema())
    assert schema.errors({"net_total": "12.50"}) == []
    faults = schema.errors({"net_total": "$1,299.00", "tip": "abc"})
    assert [fault.path for fault in faults] == [("net_total",), ("tip",)]
    either = {"properties": {"a": {"anyOf": [{"type": "number"}, {"type": "string"}]}}}
    assert compile_schema(either).errors({"a": "abc"}) == []


@pytest.mark.parametrize("shown", [Field("pending"), Field(examples=[1.5, "<0.3"])])
def test_a_default_or_an_example_shows_that_a_field_is_no_decimal(shown):
    model = create_model("Lab", level=(float | str, shown), fee=(Decimal, Decimal("1.50")))
    faults = compile_schema(model.model_json_schema()).errors({"level": "trace", "fee": "free"})
    assert [fault.path for fault in faults] == [("fee",)]


def test_a_schema_that_marks_its_decimals_has_no_others():
    exported = create_model("Lab", level=float | str, fee=Decimal).model_json_schema()
    # As pydantic 2.12 writes it.
    exported["properties"]["fee"]["anyOf"][1]["pattern"] = r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$"
    faults = compile_schema(exported).errors({"level": "n/a", "fee": "n/a"})
    assert [fault.path for fault in faults] == [("fee",)]


@pytest.mark.parametrize("fragment", [{"type": "function-plain"}, {"type": "date", "gt": "x"}, 5])
def test_a_record_can_name_only_the_plain_types(fragment):
    with pytest.raises(InvalidSchemaError):
        compile_schema({"x-pydantic": fragment})
