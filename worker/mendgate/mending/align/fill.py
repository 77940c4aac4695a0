"""Fill required fields whose value is known without the model: from the context, or by `const`."""

from collections.abc import Mapping

from mendgate.mending.kinds import EditKind
from mendgate.mending.tree import Node, Note, from_value
from mendgate.schema.places import Branch, Place
from mendgate.values.exact import dumps
from mendgate.values.paths import steps_of


def fill(node: Node, place: Place, context: object, depth: int = 0) -> Node:
    """The context mirrors the value: a nested field is looked up under its parent's key."""
    value = node.value
    if not value or not isinstance(value, dict | list) or node.unclosed or node.fits(place):
        return node
    branches = place.possible(value)
    if len(branches) != 1:  # Filling in a tag would choose the branch for the model.
        return node
    branch = branches[0]
    known = context if isinstance(context, Mapping) and isinstance(value, dict) else {}
    changes = {}
    for step, item in steps_of(value):
        if isinstance(item, dict | list) and not branch.child(step).accepts(item):
            changes[step] = fill(node.member(step), branch.child(step), known.get(step), depth + 1)
    node = node.replacing(changes)
    # A key that the schema does not know may be the model's own value under another name.
    if isinstance(value, list) or not value.keys() <= branch.declared.keys():
        return node
    supplied = {
        name: field
        for name in branch.required
        if name not in value and (field := _supply(branch, name, known, depth + 1))
    }
    return node.holding(dict(node.steps()) | supplied) if supplied else node


def _supply(branch: Branch, name: str, known: Mapping[str, object], depth: int) -> Node | None:
    place = branch.child(name)
    if name in known:
        kind, node = EditKind.CONTEXT, from_value(known[name], depth)
    elif len(place.branches) == 1 and "const" in place.branches[0].merged:
        kind, node = EditKind.CONST, from_value(place.branches[0].merged["const"], depth)
    else:
        return None
    if not node.whole or not place.accepts(node.value):
        return None
    return Node(node.value, notes=(Note(kind, "", dumps(node.value).decode()),))
