"""Fill required fields whose value is known without the model: from the context, or by `const`."""

from collections.abc import Mapping

from mendgate.mending.kinds import Kind
from mendgate.mending.tree import Node, Note, from_value
from mendgate.schema.places import Branch, Place
from mendgate.values.exact import dumps


def fill(node: Node, place: Place, context: object, depth: int = 0) -> Node:
    """The context mirrors the value: a nested field is looked up under its parent's key."""
    if not node.members or node.unclosed or (node.whole and place.accepts(node.value)):
        return node
    branches = place.possible(node.value)
    if len(branches) != 1:  # Filling in a tag would choose the branch for the model.
        return node
    branch = branches[0]
    if isinstance(node.members, list):
        return node.holding([fill(v, branch.child(i), None, depth + 1) for i, v in node.steps()])
    known = context if isinstance(context, Mapping) else {}
    fields = {
        key: fill(inner, branch.child(key), known.get(key), depth + 1)
        for key, inner in node.members.items()
    }
    # A key that the schema does not know may be the model's own value under another name.
    if fields.keys() <= branch.declared.keys():
        for name in branch.required:
            if name not in fields and (supplied := _supply(branch, name, known, depth + 1)):
                fields[name] = supplied
    return node.holding(fields)


def _supply(branch: Branch, name: str, known: Mapping[str, object], depth: int) -> Node | None:
    place = branch.child(name)
    if name in known:
        kind, node = Kind.CONTEXT, from_value(known[name], depth)
    elif len(place.branches) == 1 and "const" in place.branches[0].merged:
        kind, node = Kind.CONST, from_value(place.branches[0].merged["const"], depth)
    else:
        return None
    if not node.whole or not place.accepts(node.value):
        return None
    return Node(node.value, notes=(Note(kind, "", dumps(node.value).decode()),))
