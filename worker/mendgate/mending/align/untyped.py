"""Give a type to each value that its notation leaves without one, such as text between tags.

The schema gives the type, never the look: 007 and NO stay text where a string is wanted.
"""

import re

from mendgate.mending.align.aligner import decoded
from mendgate.mending.names import by_fold, fold
from mendgate.mending.syntax.bare import NUMBER, number_from
from mendgate.mending.tree import Node, Step
from mendgate.schema.places import Branch, Place, type_of
from mendgate.schema.wording import show
from mendgate.values.faults import FaultKind

_NUMBER = re.compile(NUMBER)
_LITERALS = {"true": True, "false": False, "null": None, "none": None}


def give_types(node: Node, places: list[Place], depth: int = 0) -> Node:
    """`places` are all that the node may stand at."""
    if node.members is None:
        return _typed(node, places, depth) if node.bare and node.whole else node
    branches = [branch for place in places for branch in place.likely(node.value)]
    changes = {}
    for step, inner in node.steps():
        if inner.bare or inner.members is not None:
            inside = dict.fromkeys(_child(branch, step) for branch in branches)
            if not depth and _may_be_wrapper(node, step, places):
                inside = dict.fromkeys(places)
            changes[step] = give_types(inner, list(inside), depth + 1)
    return node.replacing(changes)


def _may_be_wrapper(node: Node, step: Step, places: list[Place]) -> bool:
    if len(node.value) > 1 or isinstance(step, int) or node.member(step).members is None:
        return False
    return all(
        fold(step) not in by_fold(place.declared) and (place.declared or not place.admits("object"))
        for place in places
    )


def _child(branch: Branch, step: Step) -> Place:
    if isinstance(step, str) and step not in branch.declared:
        step = by_fold(tuple(branch.declared)).get(fold(step), [step])[0]
    return branch.child(step)


def _typed(node: Node, places: list[Place], depth: int) -> Node:
    text = Node(node.value, node.offset, notes=node.notes)
    other = _other_reading(text, depth)
    if other is None:
        return text
    may_be_text = any(
        place.accepts(text.value) or _is_only_text(place) for place in places if place.branches
    )
    if any(place.admits(type_of(other.value)) for place in places):
        if not may_be_text or text.value == "null":
            return other
    elif text.value != "null":
        return text
    message = f"found {show(text.value)} without quotes, and it may or may not be a string"
    return text.as_gap(FaultKind.AMBIGUOUS, message)


def _is_only_text(place: Place) -> bool:
    return all(branch.types == frozenset({"string"}) for branch in place.branches)


def _other_reading(text: Node, depth: int) -> Node | None:
    written = text.value.strip()
    if written.lower() in _LITERALS:
        return Node(_LITERALS[written.lower()], text.offset, notes=text.notes)
    if _NUMBER.fullmatch(written) and (number := number_from(written)) is not None:
        return Node(number, text.offset, written, text.notes)
    return decoded(text, depth) if written.startswith(("{", "[")) else None
