"""One fuzzing input, as a text, a schema and a finish reason. `python -m tools.fuzz` drives it."""

from mendgate.schema import compile_schema
from mendgate.values.exact import loads, same
from mendgate.values.limits import TooLargeError
from tools.fuzz.promises import alike, checked, the_long_way

RECORD = {
    "title": "book",
    "type": "object",
    "properties": {
        "a": {"type": "string"},
        "b": {"type": ["integer", "null"]},
        "c_d": {"enum": ["in_progress", "1", True]},
        "e": {"type": "array", "items": {"anyOf": [{"$ref": "#"}, {"type": "number"}]}},
    },
}
SCHEMAS = [
    compile_schema(schema)
    for schema in (
        True,
        RECORD,
        {**RECORD, "required": ["a"], "additionalProperties": False},
        {"type": "array", "items": {"type": "string"}},
        {"type": ["number", "boolean"]},
        {"type": "array", "items": {"type": "object"}},
    )
]
FINISH_REASONS = [None, "stop", "length"]


def run(data):
    if not data:
        return
    schema = SCHEMAS[data[0] % len(SCHEMAS)]
    finish_reason = FINISH_REASONS[data[0] // len(SCHEMAS) % len(FINISH_REASONS)]
    text = data[1:].decode(errors="surrogateescape")
    try:
        result = checked(text, schema, finish_reason=finish_reason)
    except TooLargeError:
        return
    assert alike(result, the_long_way(text, schema, finish_reason=finish_reason))
    assert not (result.ok and finish_reason == "length")
    if result.ok and schema is SCHEMAS[0]:
        try:
            strict = loads(data[1:])
        except ValueError:
            return
        assert same(strict, result.value)
