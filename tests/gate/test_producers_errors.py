"""Mending clears only the producer's errors that it explains."""

import json

import jsonschema
import jsonschema_rs
import pytest
from pydantic import BaseModel, ValidationError

import mendgate
from tests.mending.schemas import NUMBER, record

SCHEMA = record(total=NUMBER)
FENCED, QUOTED = '```json\n{"total": 90}\n```', '{"total": "90"}'
RULE = "exceeds the purchase order"


class Bill(BaseModel):
    total: float


def reason(output, error, **options):
    outcome = mendgate.repair(SCHEMA, output, errors=[error], **options)
    return outcome.result["decision"]["reason_code"]


@pytest.mark.parametrize("output", [FENCED, QUOTED, '{"total": 90,}', '{"result": {"Total": 90}}'])
@pytest.mark.parametrize(
    "error",
    [
        *(RULE, f"line 3 {RULE}", f"Position 2 {RULE}", {"message": RULE}),
        {"instancePath": "", "keyword": "withinBudget", "message": RULE},
        {"path": [], "code": "custom", "message": f"the JSON {RULE}"},
        {"instancePath": "", "keyword": "maxProperties", "message": RULE},
        f"2 errors [type=float_type, input_value=1]\n{RULE} [type=value_error, input_value=2]",
    ],
)
def test_a_rule_without_a_path_goes_to_a_person_whatever_was_mended(output, error):
    assert reason(output, error) == "UNVERIFIABLE_ERROR"


@pytest.mark.parametrize("output", [FENCED, QUOTED, '{"result": {"total": 90}}'])
@pytest.mark.parametrize(
    "error",
    [
        *({"instancePath": "/total"}, {"dataPath": ".total"}, {"instanceLocation": "#/total"}),
        *({"property": "instance.total"}, {"json_path": "$.total"}, {"field": "total"}),
        {"path": ["total"], "code": "custom"},
        {"loc": ["total"], "type": "less_than_equal"},
        {"instancePath": "/total", "keyword": "maximum"},
        {"path": "/result/total"},
    ],
)
def test_a_rule_with_a_path_stands_until_the_value_there_changes(output, error):
    errors = [error | {"message": RULE}]
    result = mendgate.repair(SCHEMA, output, errors=errors, prompt="Total: 80").result
    assert [(e["path"], e["code"]) for e in result["errors"]] == [("/total", "producers_rule")]
    options = {"errors": errors, "prompt": "Total: 80", "ask": lambda *_: '{"total": 80}'}
    assert mendgate.repair(SCHEMA, output, **options).value == {"total": 80}


def test_an_error_follows_its_key_when_that_is_restyled():
    errors = [{"path": "/Total", "message": RULE}]
    result = mendgate.repair(SCHEMA, '{"Total": 90}', errors=errors).result
    assert [error["path"] for error in result["errors"]] == ["/total"]


@pytest.mark.parametrize(
    ("output", "error"),
    [
        (FENCED, "Expecting value: line 1 column 1 (char 0)"),
        (FENCED, "Unexpected token '`', \"```json\"... is not valid JSON"),
        (FENCED, {"name": "SyntaxError", "message": "Unexpected token"}),
        (FENCED, {"type": "json_invalid", "loc": [], "msg": "expected value"}),
        (QUOTED, {"instancePath": "/total", "keyword": "type", "message": "must be number"}),
        (QUOTED, {"path": ["total"], "code": "invalid_type", "message": "Expected number"}),
        (QUOTED, {"instanceLocation": "/total", "keywordLocation": "/a/type", "message": "no"}),
        (QUOTED, {"property": "instance.total", "name": "type", "message": "is no number"}),
        ('{"Total": 90}', {"instancePath": "", "keyword": "required", "message": "no total"}),
        ('{"Total": 90}', {"loc": ["total"], "type": "missing", "msg": "Field required"}),
    ],
)
def test_a_parsers_or_a_schema_validators_error_is_cleared_by_the_edit(output, error):
    assert reason(output, error) == "MENDED"


def test_an_error_that_the_edit_does_not_answer_stands_whatever_its_sort():
    assert reason(QUOTED, "the JSON is refused at line 1") == "UNVERIFIABLE_ERROR"
    stricter = {"instancePath": "", "keyword": "required", "message": "must have 'tax'"}
    assert reason(FENCED, stricter) == "UNVERIFIABLE_ERROR"


def test_real_libraries_errors_are_cleared():
    with pytest.raises(ValidationError) as strict:
        Bill.model_validate_json(QUOTED, strict=True)
    assert reason(QUOTED, str(strict.value)) == "MENDED"
    with pytest.raises(jsonschema.ValidationError) as typed:
        jsonschema.validate(json.loads(QUOTED), SCHEMA)
    assert mendgate.repair(SCHEMA, QUOTED, error=typed.value).value == {"total": 90}
    for error in jsonschema_rs.evaluate(SCHEMA, json.loads(QUOTED)).errors():
        assert reason(QUOTED, error | {"message": error["error"]}) == "MENDED"
