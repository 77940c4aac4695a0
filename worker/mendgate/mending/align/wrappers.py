"""One needless layer around the answer: a lone key, a list of one, or a tool call's envelope."""

from mendgate.mending import remarks
from mendgate.mending.align.aligner import decoded
from mendgate.mending.extract.relevance import shares_a_key
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import fold, words
from mendgate.mending.tree import Flaw, NoAnswerError, Node, Note, container
from mendgate.mending.validate.placeholders import echoes_schema
from mendgate.schema import Schema
from mendgate.schema.wording import show
from mendgate.values.faults import FaultKind

_ARGUMENTS = ("arguments", "parameters", "args", "input")
_SCALARS = ("string", "number", "boolean")
_NEUTRAL = frozenset(
    {
        *_ARGUMENTS,
        *("properties", "result", "results", "data", "output", "response", "answer", "json"),
        *("value", "values", "items", "payload", "object", "fields", "root", "finalanswer"),
    }
)


def known_names(schema: Schema, name: str | None) -> set[str]:
    titles = [branch.merged.get("title") for branch in schema.root.branches]
    return {fold(known) for known in (name, *titles) if isinstance(known, str) and known}


def check_tool(called: str, schema: Schema, name: str | None) -> None:
    names = known_names(schema, name)
    if names and fold(called.removeprefix("functions.")) not in names:
        raise NoAnswerError(FaultKind.UNREADABLE, f"found a call to another tool, {show(called)}")


def unwrap(node: Node, schema: Schema, name: str | None, *, strict: bool) -> Node:
    """Strict JSON that is valid keeps its layers, but may still be a call to another tool."""
    if echoes_schema(node.value, schema):
        raise NoAnswerError(FaultKind.UNREADABLE, "found the schema itself, not an answer")
    inner = _unwrapped(node, schema, name)
    cut = inner.flaw if inner.is_gap else None
    if cut and cut.kind is FaultKind.CUT_OFF and not any(map(schema.root.admits, _SCALARS)):
        raise NoAnswerError(*cut)
    return node if strict and node.fits(schema.root) else inner


def _unwrapped(node: Node, schema: Schema, name: str | None) -> Node:
    root = schema.root
    if isinstance(node.value, str) and not root.admits("string"):
        node = decoded(node) or node
    if isinstance(node.value, list):
        if len(node.value) != 1 or node.unclosed or root.admits("array"):
            return node
        only = node.member(0)
        if _arguments_key(only, schema):
            return _from_envelope(only.noting(*node.notes), schema, name)
        if shares_a_key(only.value, schema):
            return only.noting(*node.notes, Note(EditKind.WRAPPER, "[", "", node.offset))
        return node
    fields = node.value
    if not isinstance(fields, dict) or (not root.declared and root.admits("object")):
        return node
    stray = "function" in fields and "function" not in root.declared
    if stray and _is_labelled(node, {"function"}):
        call = node.member("function")
        if _arguments_key(call, schema):
            return _from_envelope(_lifted(call, node), schema, name)
    if "name" in fields and _arguments_key(node, schema):
        return _from_envelope(node, schema, name)
    if len(fields) == 1 and not shares_a_key(fields, schema):
        return _from_lone_key(node, schema, name)
    return node


def _is_labelled(node: Node, content: set[str]) -> bool:
    """Whether all that it holds besides `content` is the bookkeeping of a tool call."""
    labelled = node.value.get("type", "function") in ("function", "tool_use", "function_call")
    return labelled and node.value.keys() - content <= {"type", "id", "call_id"}


def _arguments_key(node: Node, schema: Schema) -> str | None:
    if not isinstance(node.value, dict) or not isinstance(node.value.get("name"), str):
        return None
    keys = (key for key in _ARGUMENTS if key in node.value and key not in schema.root.declared)
    key = next(keys, None)
    if key is None or not _is_labelled(node, {"name", key}):
        return None
    held = decoded(node.member(key)) or node.member(key)
    return key if held.is_gap or isinstance(held.value, dict) else None


def _from_envelope(node: Node, schema: Schema, name: str | None) -> Node:
    called = node.value["name"]
    check_tool(called, schema, name)
    inner = node.member(_arguments_key(node, schema) or "")
    kind = EditKind.ENVELOPE if known_names(schema, name) else EditKind.UNKNOWN_WRAPPER
    return _lifted(inner, node).noting(Note(kind, called, "", node.offset))


def _from_lone_key(node: Node, schema: Schema, name: str | None) -> Node:
    (key,) = node.value
    inner = node.member(key)
    root = schema.root
    names = known_names(schema, name)
    trusted = fold(key) in _NEUTRAL or fold(key) in names
    # Where the tool is known, a name such as cancel_order is more likely another tool's.
    if not trusted and (remarks.loaded_name(words(key)) or (name and len(words(key)) > 1)):
        return node
    if not root.admits("string"):
        inner = decoded(inner) or inner
    if isinstance(inner.value, dict):
        fits = shares_a_key(inner.value, schema)
    elif isinstance(inner.value, list):
        fits = root.admits("array") and not root.admits("object")
    else:
        fits = trusted and inner.whole and not root.admits("object") and root.accepts(inner.value)
    if not fits or (node.unclosed and inner.members is None):
        return node
    kind = EditKind.WRAPPER if trusted else EditKind.UNKNOWN_WRAPPER
    return _lifted(inner, node).noting(Note(kind, key, "", node.offset))


def _lifted(inner: Node, wrapper: Node) -> Node:
    """What was wrong with the wrapper stays wrong with its content."""
    inner = (decoded(inner) or inner) if isinstance(inner.value, str) else inner
    others = [member for _, member in wrapper.steps() if member.offset != inner.offset]
    flaw = wrapper.flaw or next((other.flaw for other in others if other.flaw), None)
    if flaw is None and wrapper.unclosed and inner.whole:
        flaw = Flaw(FaultKind.CUT_OFF, "the wrapper around the answer is not closed")
    if flaw and inner.members is None:
        inner = inner.as_gap(*flaw)
    elif flaw and inner.members is not None:
        inner = container(inner.members, inner.offset, inner.notes, flaw)
    return inner.noting(*wrapper.notes)
