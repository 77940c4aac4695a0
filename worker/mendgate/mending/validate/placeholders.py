"""Values that pass a schema but say nothing: a template's blanks, and the schema itself."""

from mendgate.mending.blanks import ELLIPSES, is_blank, may_be_blank
from mendgate.mending.tree import Node
from mendgate.schema import Schema
from mendgate.schema.wording import show
from mendgate.values.exact import Json
from mendgate.values.faults import FaultKind
from mendgate.values.paths import Path, leaves

_TYPE_WORDS = frozenset({"string", "number", "integer", "boolean", "object", "array"})
_SCHEMA_WORDS = frozenset({"type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const"})


def without_blanks(node: Node, schema: Schema, path: Path = ()) -> Node:
    """Turn each blank into a gap, unless the schema lists it as a value."""
    value = node.value
    if isinstance(value, str):
        key = next((step for step in reversed(path) if isinstance(step, str)), "")
        if is_blank(value, key) and not _listed(value, schema, path):
            return node.as_gap(FaultKind.INVALID, f"found the placeholder {show(value)}")
        return node
    changes = {}
    for step, inner in node.marked():
        kept = inner
        kind = type(inner.value)
        if kind is dict or kind is list or (kind is str and may_be_blank(inner.value)):
            kept = without_blanks(inner, schema, (*path, step))
        if step in ELLIPSES:
            kept = kept.as_gap(FaultKind.INVALID, "found an ellipsis for a key")
        if kept is not inner:
            changes[step] = kept
    if not changes or isinstance(value, dict):
        return node.replacing(changes)
    # A blank may stand for any number of items, so the positions of later ones are unknown.
    items = [changes.get(step, inner) for step, inner in node.steps()]
    blanks = [int(step) for step, item in changes.items() if item.is_gap]
    shortened = node.holding(items[: blanks[0] + 1] if blanks else items)
    shortened.unclosed |= bool(blanks)
    return shortened


def is_template(node: Node) -> bool:
    """Whether there is nothing in it but blanks and the names of types."""
    if node.is_gap:
        return is_blank(node.written) or node.written in _TYPE_WORDS
    if not node.whole and node.members:
        return all(is_template(inner) for _, inner in node.steps())
    return all(
        isinstance(leaf, str) and (is_blank(leaf) or leaf in _TYPE_WORDS)
        for _, leaf in leaves(node.value)
    )


def echoes_schema(value: Json, schema: Schema) -> bool:
    if not isinstance(value, dict) or "properties" not in value:
        return False
    fields = value["properties"]
    return (
        isinstance(fields, dict)
        and "properties" not in schema.root.declared
        and bool(fields.keys() & schema.root.declared)
        and all(isinstance(f, dict) and f.keys() & _SCHEMA_WORDS for f in fields.values())
        and (value.get("type") == "object" or not schema.root.accepts(fields))
    )


def _listed(text: str, schema: Schema, path: Path) -> bool:
    branches = schema.branches_at(path)
    return any(text in branch.get("enum", ()) or branch.get("const") == text for branch in branches)
