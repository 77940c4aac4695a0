"""A pydantic type's JSON Schema, made as strict as the type, and no stricter."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_jsonable_python

from mendgate.schema.pydantic_types import (
    ALIASES,
    CONSTRAINTS,
    DECIMAL,
    KEYWORD,
    TIMES,
    is_bare_decimal,
)
from mendgate.values.exact import Json

_ANY_STRING = ("complex", "json", "multi-host-url")
_KEY_PATTERNS = {
    "int": "^[+-]?[0-9]+$",
    "float": DECIMAL,
    "decimal": DECIMAL,
    "bool": "^(true|false)$",
}


def json_schema_of(source: Any, adapter: TypeAdapter[Any]) -> Json:
    write = getattr(source, "model_json_schema", adapter.json_schema)  # A model may have its own.
    return write(schema_generator=_AsStrictAsTheTypes)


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
        elif kind in ("model-fields", "typed-dict", "dataclass-args"):
            self._add_aliases(written.get("properties", {}), schema["fields"])
        elif kind in TIMES and schema.get("tz_constraint") != "aware":
            written.pop("format", None)  # A draft's format needs a zone, and whole seconds.
        return _with_constraints(written, schema)

    def _add_aliases(self, properties: dict[str, Any], fields: Any) -> None:
        by_name = self._config.validate_by_name or self._config.populate_by_name
        named = fields.items() if isinstance(fields, dict) else ((f["name"], f) for f in fields)
        for name, field in named:
            alias = field.get("validation_alias", [])
            paths = [[alias]] if isinstance(alias, str) else alias
            keys = [path[0] for path in paths if isinstance(path, list) and len(path) == 1]
            first, *others = dict.fromkeys([*keys, name] if by_name or not keys else keys)
            if others and first in properties:
                properties[first][ALIASES] = others

    # pydantic's URL classes call these directly.
    def url_schema(self, schema: Any) -> dict[str, Any]:
        return _with_constraints(super().url_schema(schema), schema)

    def multi_host_url_schema(self, schema: Any) -> dict[str, Any]:
        return _with_constraints(super().multi_host_url_schema(schema), schema)


def _with_constraints(written: dict[str, Any], schema: Any) -> dict[str, Any]:
    kind = schema.get("type")
    limits = {key: schema[key] for key in CONSTRAINTS.get(kind, ()) if schema.get(key) is not None}
    if limits or kind in _ANY_STRING or kind in TIMES:
        written[KEYWORD] = {"type": kind, **to_jsonable_python(limits)}
    return written
