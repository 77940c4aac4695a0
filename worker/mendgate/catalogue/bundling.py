"""Put the schemas that one refers to inside it, each with the meaning that its draft gives it."""

import jsonschema_rs

from mendgate.schema.dialect import draft_of, subschemas
from mendgate.values.exact import Json

_OLD_DRAFTS = (jsonschema_rs.Draft4, jsonschema_rs.Draft6, jsonschema_rs.Draft7)
_WITHOUT_EFFECT = ("$ref", "$schema", "$defs", "definitions", "title", "description")


def bundled(document: dict[str, Json], linked: list[tuple[str, Json]]) -> Json:
    """`linked` has each name that a `$ref` uses, and its schema. All are changed in place."""
    draft = draft_of(document)
    _open_root(document, draft)
    for number, (name, schema) in enumerate(linked):
        inner = schema if isinstance(schema, dict) else {"allOf": [schema]}
        own = draft_of(inner) if "$schema" in inner else draft
        _open_root(inner, own)
        if own in _OLD_DRAFTS and draft not in _OLD_DRAFTS:
            # It will be read by the newer draft, which heeds what stands beside a $ref.
            _silence_all(inner)
            del inner["$schema"]
        named = {**inner, "id": name, "$id": name}
        document.setdefault("definitions", {})[f"registry:{number}:{name}"] = named
    return document


def _open_root(schema: dict[str, Json], draft: int) -> None:
    """Before 2019-09 a $ref silences its neighbours, and would silence the bundle's names too."""
    if draft in _OLD_DRAFTS and "$ref" in schema:
        _silence(schema)
        schema["allOf"] = [{"$ref": schema.pop("$ref")}]


def _silence_all(schema: Json) -> None:
    if isinstance(schema, dict) and "$ref" in schema:
        _silence(schema)
    for _, inner in subschemas(schema):
        _silence_all(inner)


def _silence(schema: dict[str, Json]) -> None:
    for keyword in schema.keys() - _WITHOUT_EFFECT:
        del schema[keyword]
