"""Which draft a schema follows, and the keywords that real schemas borrow from other drafts."""

import re
from collections.abc import Iterator
from decimal import Decimal

import jsonschema_rs

from mendgate.values.exact import Json
from mendgate.values.limits import MAX_NUMBER_DIGITS, MAX_SCHEMA_DEPTH, TooLargeError, in_range
from mendgate.values.paths import Path


class InvalidSchemaError(ValueError):
    """The schema cannot be used. The message names the cause."""


TOO_DEEP = f"The schema is nested more than {MAX_SCHEMA_DEPTH} levels deep"
_DRAFTS = {
    "draft-04/": jsonschema_rs.Draft4,
    "draft-06/": jsonschema_rs.Draft6,
    "draft-07/": jsonschema_rs.Draft7,
    "draft/2019-09/": jsonschema_rs.Draft201909,
    "draft/2020-12/": jsonschema_rs.Draft202012,
    "": jsonschema_rs.Draft202012,
}
_META_SCHEMA = re.compile(r"https?://json-schema\.org/(.*)schema#?")
_HOLD_BY_NAME = {
    *("properties", "patternProperties", "dependentSchemas", "dependencies"),
    *("$defs", "definitions"),
}
_HOLD_DIRECTLY = {
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
}
_SINCE_2019 = {
    *("dependentRequired", "dependentSchemas", "unevaluatedItems", "unevaluatedProperties"),
    *("minContains", "maxContains"),
}
_SINCE_7 = {"if", "then", "else", *_SINCE_2019}
_UNKNOWN_TO = {
    jsonschema_rs.Draft4: {"contains", "propertyNames", *_SINCE_7},
    jsonschema_rs.Draft6: _SINCE_7,
    jsonschema_rs.Draft7: _SINCE_2019,
}


def in_force(schema: Json, draft: int) -> dict[str, Json]:
    """The keywords that the draft heeds. Before 2019-09, $ref silences those beside it."""
    if not isinstance(schema, dict):
        return {}
    if draft not in _UNKNOWN_TO:
        return schema
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    return {key: held for key, held in schema.items() if key not in _UNKNOWN_TO[draft]}


def draft_of(document: Json) -> int:
    if not isinstance(document, dict) or "$schema" not in document:
        return jsonschema_rs.Draft202012
    named = str(document["$schema"])
    match = _META_SCHEMA.fullmatch(named)
    if not match or match[1] not in _DRAFTS:
        raise InvalidSchemaError(
            f'$schema "{named[:100]}" is not a known draft, and nothing is fetched. '
            "Name draft 4, 6, 7, 2019-09 or 2020-12, or leave $schema out"
        )
    return _DRAFTS[match[1]]


def check_limits(document: Json, depth: int = 0) -> None:
    if type(document) is dict or type(document) is list:
        if depth >= MAX_SCHEMA_DEPTH:
            raise TooLargeError(TOO_DEEP)
        for item in document.values() if isinstance(document, dict) else document:
            if type(item) is not str:
                check_limits(item, depth + 1)
    elif isinstance(document, int | Decimal) and not in_range(document):
        raise TooLargeError(f"The schema holds a number of more than {MAX_NUMBER_DIGITS} digits")


def subschemas(schema: Json) -> Iterator[tuple[Path, Json]]:
    """The schemas directly inside one, with the steps that lead to each."""
    if not isinstance(schema, dict):
        return
    for keyword, held in schema.items():
        if keyword in _HOLD_BY_NAME and isinstance(held, dict):
            yield from (((keyword, name), item) for name, item in held.items() if is_schema(item))
        elif keyword in _HOLD_DIRECTLY and isinstance(held, list):
            yield from (((keyword, n), item) for n, item in enumerate(held) if is_schema(item))
        elif keyword in _HOLD_DIRECTLY and is_schema(held):
            yield (keyword,), held


def is_schema(value: Json) -> bool:
    return type(value) is dict or type(value) is bool


def translate(schema: Json, draft: int) -> None:
    """Rewrite, in place, each keyword of another draft whose meaning is certain."""
    if not isinstance(schema, dict):
        return
    _translate_bound(schema, "minimum", "exclusiveMinimum", draft)
    _translate_bound(schema, "maximum", "exclusiveMaximum", draft)
    _translate_tuple(schema, draft)
    _translate_required(schema)
    if draft == jsonschema_rs.Draft4 and "const" in schema and "enum" not in schema:
        schema["enum"] = [schema["const"]]
    for _, inner in subschemas(schema):
        translate(inner, draft)


def _translate_bound(schema: dict[str, Json], plain: str, exclusive: str, draft: int) -> None:
    bound = schema.get(exclusive)
    if draft == jsonschema_rs.Draft4:
        if type(bound) in (int, Decimal) and plain not in schema:
            schema[plain], schema[exclusive] = bound, True
    elif bound is False:
        del schema[exclusive]
    elif bound is True and plain in schema:
        schema[exclusive] = schema.pop(plain)


def _translate_tuple(schema: dict[str, Json], draft: int) -> None:
    if draft == jsonschema_rs.Draft202012:
        if isinstance(schema.get("items"), list) and "prefixItems" not in schema:
            schema["prefixItems"] = schema.pop("items")
            if "additionalItems" in schema:
                schema["items"] = schema.pop("additionalItems")
    elif "prefixItems" in schema and not isinstance(schema.get("items"), list):
        if "items" in schema:
            schema["additionalItems"] = schema["items"]
        schema["items"] = schema.pop("prefixItems")


def _translate_required(schema: dict[str, Json]) -> None:
    """Draft 3 wrote `required: true` on the property itself."""
    properties = schema.get("properties")
    for name, inner in properties.items() if isinstance(properties, dict) else ():
        if isinstance(inner, dict) and isinstance(inner.get("required"), bool):
            names = schema.get("required", [])
            if isinstance(names, list) and inner.pop("required") and name not in names:
                schema["required"] = [*names, name]
