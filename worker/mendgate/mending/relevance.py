"""Whether a value has anything to do with the schema, valid or not."""

from mendgate.mending.names import by_fold, fold
from mendgate.schema import Schema
from mendgate.values.exact import Json

_WRAPPER_DEPTH = 3


def shares_a_key(value: Json, schema: Schema) -> bool:
    declared = schema.root.declared
    if not isinstance(value, dict):
        return False
    return not declared.isdisjoint(value) or any(fold(key) in by_fold(declared) for key in value)


def concerns(value: Json, schema: Schema, depth: int = 0) -> bool:
    """Whether it is, or wraps, an attempt at an answer."""
    root = schema.root
    if not value or not isinstance(value, dict | list):
        return False
    if isinstance(value, list) and root.admits("array") and not root.declared:
        return True
    if isinstance(value, dict) and (shares_a_key(value, schema) or not root.declared):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return depth < _WRAPPER_DEPTH and any(concerns(item, schema, depth + 1) for item in inner)
