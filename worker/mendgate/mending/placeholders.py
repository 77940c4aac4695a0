"""Values that pass a schema but say nothing: a template's blanks, and the schema itself."""

import re
from decimal import Decimal

from mendgate.mending.tree import Node
from mendgate.schema import Schema
from mendgate.schema.wording import show
from mendgate.values.exact import Json
from mendgate.values.faults import FaultKind
from mendgate.values.limits import MAX_DEPTH, MAX_KEY_CHARS, in_range
from mendgate.values.paths import Path, leaves

_LONGEST = 100
_HTML = "a|b|i|p|s|u|br|hr|em|li|ol|ul|td|th|tr|h[1-6]|div|span|html|head|body|img|table|script"
_BLANK = re.compile(
    r"\s*(?:_{2,}|\?{3,}|\.(?: ?\.){2,}|…+|[<\[({](?:\.{3}|…)[>\])}]"
    rf"|<(?!(?:{_HTML})>)[a-z](?:[a-z0-9 _,'|()-]|[:.](?=[ >]))*>"
    r"|(?:\[|\$?\{)(?:[a-z]+[ _]){0,3}(?:name|number|date|id|address|amount|value|email|here)[\]}]"
    r"|(?-i:YOUR_[A-Z_]+)|replace[ _]me"
    r"|\{\{ ?[\w.]+ ?\}\}|\[(?:insert|your|enter|placeholder|truncated|omitted)\b[^\]]*\]"
    r"|placeholder|etc\."
    r"|(?:your|insert)[ _][\w ]+[ _]here|(?:\.{3}|…) ?\(?(?:and )?(?:\d+ )?(?:more|etc)\b.*)\s*",
    re.IGNORECASE,
)
_SHORTENED = ("[truncated]", "(truncated)")
_NAMES_A_TYPE = re.compile(r"type|kind|format|class|return", re.IGNORECASE)
_TYPE_WORDS = frozenset({"string", "number", "integer", "boolean", "object", "array"})
_SCHEMA_WORDS = frozenset({"type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const"})


def is_blank(text: str, key: str | int = "") -> bool:
    if text == "string":
        return isinstance(key, str) and not _NAMES_A_TYPE.search(key)
    return text.endswith(_SHORTENED) or (len(text) <= _LONGEST and bool(_BLANK.fullmatch(text)))


def is_plain(value: Json, key: str | int = "", depth: int = 0) -> bool:
    """Whether a strictly parsed value is within the limits and holds nothing like a blank."""
    kind = type(value)
    if kind is str:
        return not is_blank(value, key)
    if kind is dict:
        for name, item in value.items():
            if (
                len(name) > MAX_KEY_CHARS
                or name in ("...", "…")
                or not is_plain(item, name, depth + 1)
            ):
                return False
        return depth < MAX_DEPTH
    if kind is list:
        return depth < MAX_DEPTH and all(is_plain(item, key, depth + 1) for item in value)
    return kind not in (int, Decimal) or in_range(value)


def without_blanks(node: Node, schema: Schema, path: Path = ()) -> Node:
    """Turn each blank into a gap, unless the schema lists it as a value."""
    key = next((step for step in reversed(path) if isinstance(step, str)), "")
    if isinstance(node.value, str):
        if is_blank(node.value, key) and not _listed(node.value, schema, path):
            return node.as_gap(FaultKind.INVALID, f"found the placeholder {show(node.value)}")
        return node
    if node.members is None or (len(path) < 2 and is_plain(node.value, key)):
        return node
    kept = {step: without_blanks(inner, schema, (*path, step)) for step, inner in node.steps()}
    for key in ("...", "…"):
        if key in kept:
            kept[key] = kept[key].as_gap(FaultKind.INVALID, "found an ellipsis for a key")
    if all(kept[step] is inner for step, inner in node.steps()):
        return node
    if isinstance(node.members, dict):
        return node.holding({str(key): inner for key, inner in kept.items()})
    # A blank may stand for any number of items, so the positions of later ones are unknown.
    items = list(kept.values())
    blanks = [i for i, item in enumerate(items) if item.is_gap and not node.members[i].is_gap]
    shortened = node.holding(items[: blanks[0] + 1] if blanks else items)
    shortened.unclosed |= bool(blanks)
    return shortened


def is_template(node: Node) -> bool:
    """Whether there is nothing in it but blanks and the names of types."""
    if node.is_gap:
        return is_blank(node.written) or node.written in _TYPE_WORDS
    if node.members:
        return all(is_template(inner) for _, inner in node.steps())
    return all(
        isinstance(leaf, str) and (is_blank(leaf) or leaf in _TYPE_WORDS)
        for _, leaf in leaves(node.value)
    )


def echoes_schema(value: Json, schema: Schema) -> bool:
    if not isinstance(value, dict) or "properties" in schema.root.declared:
        return False
    fields = value.get("properties")
    return (
        isinstance(fields, dict)
        and bool(fields.keys() & schema.root.declared)
        and all(isinstance(f, dict) and f.keys() & _SCHEMA_WORDS for f in fields.values())
        and (value.get("type") == "object" or not schema.root.accepts(fields))
    )


def _listed(text: str, schema: Schema, path: Path) -> bool:
    branches = schema.branches_at(path)
    return any(text in branch.get("enum", ()) or branch.get("const") == text for branch in branches)
