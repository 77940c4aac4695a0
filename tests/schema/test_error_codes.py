"""Each error in a result has a code, so that nothing needs to read its message."""

import pytest

from mendgate import mend


@pytest.mark.parametrize(
    ("field", "written", "code"),
    [
        ({"enum": ["EUR", "USD"]}, '"euros"', "not_a_choice"),
        ({"anyOf": [{"enum": ["EUR"]}, {"type": "null"}]}, '"euros"', "not_a_choice"),
        ({"type": "number"}, '"many"', "wrong_type"),
        ({"type": "integer", "minimum": 1}, "2.5", "wrong_type"),
        ({"type": "integer", "minimum": 1}, "0", "out_of_range"),
        ({"type": "string", "format": "date"}, '"soon"', "wrong_format"),
        ({"type": "string", "pattern": "^a", "maxLength": 2}, '"abc"', "out_of_range"),
        ({"type": "string", "pattern": "^a", "maxLength": 2}, '"b"', "wrong_format"),
        ({"type": "array", "minItems": 1}, "[]", "out_of_range"),
        ({"type": "array", "uniqueItems": True}, "[1, 1]", "invalid"),
        ({"type": "number"}, '1, "b": 2', "unexpected_key"),
        ({"type": "number"}, '1, "a": 2', "rival_values"),
    ],
)
def test_the_code_names_the_sort_of_rule_that_is_broken(field, written, code):
    schema = {"properties": {"a": field}, "additionalProperties": False}
    assert [fault.code for fault in mend(f'{{"a": {written}}}', schema).errors] == [code]
