"""Needless layers around the answer: a lone key, a list of one, or a tool call's envelope."""

from mendgate.mending.align.aligner import decoded
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import shares_a_key
from mendgate.mending.placeholders import echoes_schema
from mendgate.mending.target import Standing, Target
from mendgate.mending.tree import Flaw, NoAnswerError, Node, Note, container
from mendgate.schema.places import Place
from mendgate.values.exact import dumps
from mendgate.values.faults import FaultKind

_NAMES = ("name", "tool", "tool_name", "function", "function_name", "action", "recipient_name")
_ARGUMENTS = ("arguments", "parameters", "args", "input", "params", "tool_input", "action_input")
_BOOKKEEPING = frozenset({"type", "id", "call_id", "tool_call_id", "toolUseId", "index"})
_SCALARS = ("string", "number", "boolean")
_MAX_LAYERS = 4


def unwrap(node: Node, target: Target, *, strict: bool) -> Node:
    """Strict JSON that is valid keeps its layers, unless neutral ones hide the schema's fields.

    It may still be a call to another tool.
    """
    if echoes_schema(node.value, target.root):
        raise NoAnswerError(FaultKind.UNREADABLE, "found the schema itself, not an answer")
    inner = _unwrapped(node, target)
    cut = inner.flaw if inner.is_gap else None
    if cut and cut.kind is FaultKind.CUT_OFF and not any(map(target.root.admits, _SCALARS)):
        raise NoAnswerError(*cut)
    if inner is node or not (strict and node.fits(target.root)):
        return inner
    is_sure = all(n.kind is not EditKind.UNKNOWN_WRAPPER and n.before != "[" for n in inner.notes)
    return inner if is_sure and shares_a_key(inner.value, target.root) else node


def _unwrapped(node: Node, target: Target, layers: int = _MAX_LAYERS) -> Node:
    """The node itself, unless removing whole layers arrives at an attempt at the answer."""
    root = target.root
    if isinstance(node.value, str) and not root.admits("string"):
        node = decoded(node) or node
    fields = node.value
    if layers and isinstance(fields, list):
        return _from_lone_item(node, target, layers - 1)
    if not layers or not isinstance(fields, dict) or fields.keys() <= root.declared:
        return node
    inner = _from_envelope(node, target, layers - 1)
    may_hold_call = "function" in fields and "function" not in root.declared
    if not inner and may_hold_call and _is_labelled(node, "function"):
        call = _lifted(node.member("function"), node, "function")
        inner = _from_envelope(call, target, layers - 1)
    return inner or _from_lone_key(node, target, layers - 1)


def _from_lone_item(node: Node, target: Target, layers: int) -> Node:
    if len(node.value) != 1 or node.unclosed or target.items:
        return node
    only = node.member(0)
    inner = _unwrapped(only, target, layers) if isinstance(only.value, dict) else only
    if inner is only and not shares_a_key(only.value, target.root):
        return node
    return inner.noting(*node.notes, Note(EditKind.WRAPPER, "["))


def _is_labelled(node: Node, *content: str) -> bool:
    """Whether all that it holds besides `content` is the bookkeeping of a tool call."""
    kinds = ("function", "tool_use", "function_call", "tool_call")
    labelled = node.value.get("type", "function") in kinds
    finished = ("status",) if node.value.get("status") == "completed" else ()
    return labelled and node.value.keys() - content - {*finished} <= _BOOKKEEPING


def _from_envelope(node: Node, target: Target, layers: int) -> Node | None:
    """The arguments, if the node is a call."""
    fields, root = node.value, target.root
    if not isinstance(fields, dict) or _takes_any_object(root):
        return None
    called = next((key for key in _NAMES if isinstance(fields.get(key), str)), None)
    key = next((key for key in _ARGUMENTS if key in fields and key not in root.declared), None)
    if called is None or key is None or not _is_labelled(node, called, key):
        return None
    if called in root.declared and (called != "name" or key == "params"):
        return None
    inner = decoded(node.member(key)) or node.member(key)
    if not (inner.is_gap or isinstance(inner.value, dict) or inner.value in ("", None)):
        return None
    kind = EditKind.ENVELOPE if target.check_tool(fields[called]) else EditKind.UNKNOWN_WRAPPER
    if inner.whole and inner.value in ("", None):
        note = Note(EditKind.EMPTY_ARGUMENTS, dumps(inner.value).decode(), "{}")
        inner = container({}, inner.offset, (note,))
    inner = _unwrapped(_lifted(inner, node, key), target, layers)
    return inner.noting(Note(kind, fields[called]))


def _takes_any_object(root: Place) -> bool:
    """With no fields declared, a call may itself be the value that is wanted."""
    return not root.declared and any(
        "properties" not in branch.merged and branch.merged.get("additionalProperties") is not False
        for branch in root.admitting("object")
    )


def _from_lone_key(node: Node, target: Target, layers: int) -> Node:
    root = target.root
    takes_any_key = not root.declared and root.admits("object")
    if len(node.value) != 1 or takes_any_key or shares_a_key(node.value, root):
        return node
    (key,) = node.value
    inner = node.member(key)
    standing = target.of_wrapper(key)
    neutral = standing is Standing.NEUTRAL
    is_argument = any(note.kind is EditKind.CALL for note in node.notes)
    if standing is Standing.LOADED or (is_argument and not neutral):
        return node
    if not root.admits("string"):
        inner = decoded(inner) or inner
    deeper = _unwrapped(inner, target, layers)
    if deeper is not inner and deeper.members is not None:
        fits = True
    elif isinstance(inner.value, dict):
        fits = shares_a_key(inner.value, root)
    elif isinstance(inner.value, list):
        fits = target.wants_list
    else:
        fits = neutral and inner.whole and not root.admits("object") and root.accepts(inner.value)
    if not fits or (node.unclosed and inner.members is None):
        return node
    kind = EditKind.WRAPPER if neutral else EditKind.UNKNOWN_WRAPPER
    note = Note(kind, key, words="" if neutral else key, leading=True)
    return _lifted(deeper, node, key).noting(note)


def _lifted(inner: Node, wrapper: Node, key: str) -> Node:
    """What was wrong with the wrapper stays wrong with its content."""
    inner = decoded(inner) or inner
    others = [member for step, member in wrapper.steps() if step != key]
    flaw = wrapper.flaw or next((other.flaw for other in others if other.flaw), None)
    if flaw is None and wrapper.unclosed and inner.whole:
        flaw = Flaw(FaultKind.CUT_OFF, "the wrapper around the answer is not closed")
    return (inner.with_flaw(flaw) if flaw else inner).noting(*wrapper.notes)
