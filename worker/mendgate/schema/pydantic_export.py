"""A pydantic model's JSON Schema, made as strict as the model's types."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_jsonable_python

from mendgate.schema.pydantic_types import CONSTRAINTS, DECIMAL, KEYWORD, is_bare_decimal
from mendgate.values.exact import Json

_ANY_STRING = ("complex", "json", "multi-host-url")
_KEY_PATTERNS = {
    "int": "^[+-]?[0-9]+$",
    "float": DECIMAL,
    "decimal": DECIMAL,
    "bool": "^(true|false)$",
}


def json_schema_of(model: type[BaseModel]) -> Json:
    return model.model_json_schema(schema_generator=_AsStrictAsTheTypes)


class _AsStrictAsTheTypes(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> dict[str, Any]:
        written, kind = super().generate_inner(schema), schema.get("type")
        if kind == "decimal" and is_bare_decimal(written):
            written["anyOf"][1]["pattern"] = DECIMAL
        elif kind == "union" and is_bare_decimal(written):
            written["anyOf"].reverse()  # `float | str` must not pass for a Decimal.
        elif kind == "dict" and (
            keys := _KEY_PATTERNS.get(schema.get("keys_schema", {}).get("type"))
        ):
            written["propertyNames"] = {"pattern": keys}
        return _with_constraints(written, schema)

    # pydantic's URL classes call these directly.
    def url_schema(self, schema: Any) -> dict[str, Any]:
        return _with_constraints(super().url_schema(schema), schema)

    def multi_host_url_schema(self, schema: Any) -> dict[str, Any]:
        return _with_constraints(super().multi_host_url_schema(schema), schema)


def _with_constraints(written: dict[str, Any], schema: Any) -> dict[str, Any]:
    kind = schema.get("type")
    limits = {key: schema[key] for key in CONSTRAINTS.get(kind, ()) if schema.get(key) is not None}
    if limits or kind in _ANY_STRING:
        written[KEYWORD] = {"type": kind, **to_jsonable_python(limits)}
    return written
