"""Bring a reading into line with the schema, where exactly one way of doing so fits.

A value that is valid is never touched, though its key may be. Nothing is added or rounded here, and
all that is dropped is a null that stands for "unset".
"""

import re
from dataclasses import replace

from mendgate.mending.align.keys import restyled
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import fold, member_meant
from mendgate.mending.syntax.bare import ISO_DATE, NUMBER, number_from
from mendgate.mending.syntax.reader import ValueReader
from mendgate.mending.syntax.strict import parse_strictly
from mendgate.mending.tree import Node, Note, Step
from mendgate.schema.places import Branch, Place
from mendgate.values.exact import same
from mendgate.values.paths import ABSENT

# "1.250" is a thousand and a quarter in much of the world, and "12e3" may well be a code.
_TWO_READINGS = r"-?[1-9][0-9]{0,2}\.[0-9]{3}|[0-9]+[eE][0-9]+"
_NUMBER = re.compile(rf"(?!(?:{_TWO_READINGS})\Z)(?:{NUMBER}|-?\.[0-9]++)")
_BOOLEANS = {"true": True, "false": False}
_NOT_WORDS = frozenset({"nan", "infinity", "inf", "undefined", "nil", "null", "none"})
_LIST_WRAPPERS = frozenset({"item", "items", "element", "elements", "entry", "list", "value"})
_ENCODED = re.compile(r'\s*+(?:```(?:json)?\s*+)?+(?=[{\["])')


def align(node: Node, place: Place, depth: int = 0) -> Node:
    return node if node.fits(place) else _Aligner().align(node, place, depth)


def decoded(node: Node, depth: int = 0) -> Node | None:
    """The object or list that a string spells out, if it is whole and nothing else is there."""
    text = node.value
    opening = _ENCODED.match(text) if isinstance(text, str) else None
    if opening is None:
        return None
    reading = ValueReader(text, opening.end(), parse_strictly(text) is not ABSENT, depth).read()
    closing = "```" if "`" in opening[0] else ""
    is_commented = any(n.kind is EditKind.UNKNOWN_COMMENT for n in reading.node.all_notes())
    if reading.lost or is_commented or text[reading.end :].strip() != closing:
        return None
    inner = reading.node if reading.node.members is not None else decoded(reading.node, depth)
    if inner is None:
        return None
    inner.offset = node.offset
    return inner.noting(*node.notes, Note(EditKind.DOUBLE_ENCODING, f'"{text}"', text))


class _Aligner:
    def __init__(self) -> None:
        # Without this, nested unions would try each part once for every way to reach it.
        self.known: dict[tuple[Node, Place], Node] = {}

    def align(self, node: Node, place: Place, depth: int) -> Node:
        if not place.parts or node.fits(place):
            return node
        if (node, place) not in self.known:
            held = isinstance(node.value, (dict, list))
            self.known[node, place] = (self.container if held else self.scalar)(node, place, depth)
        return self.known[node, place]

    def scalar(self, node: Node, place: Place, depth: int) -> Node:
        if node.is_gap and not node.bare:
            # The start of an encoded object is not the start of a string that belongs here.
            encoded = _ENCODED.match(node.written) and not place.admits("string")
            return replace(node, written="") if encoded else node
        holds_more = place.admits("object") or place.admits("array")
        if holds_more and not _is_open_to(place, "string") and (inner := decoded(node, depth)):
            return self.align(inner, place, depth)
        fits = [option for option in _conversions(node, place) if place.accepts(option.value)]
        return fits[0] if len(fits) == 1 else node

    def container(self, node: Node, place: Place, depth: int) -> Node:
        if items := _wrapped_list(node, place):
            return self.align(items, place, depth)
        branches = place.likely(node.value)
        if len(branches) == 1:
            return self.in_branch(node, branches[0], depth)
        tried = {branch: self.in_branch(node, branch, depth) for branch in branches}
        fits = [result for branch, result in tried.items() if branch.accepts(result.value)]
        if fits and node.whole:
            return fits[0] if all(same(fits[0].value, fit.value) for fit in fits) else node
        meant = [result for branch, result in tried.items() if place.decide(result.value) is branch]
        return meant[0] if len(meant) == 1 else node

    def in_branch(self, node: Node, branch: Branch, depth: int) -> Node:
        if isinstance(node.value, dict) and not node.value.keys() <= branch.declared.keys():
            node = restyled(node, branch)
        steps = branch.rejected(node.value)
        if unset := [step for step in steps if _is_unset(node, step, branch)]:
            node, steps = _without(node, unset), [step for step in steps if step not in unset]
        if not node.whole:
            # A gap counts as null to the validator, which may let it pass.
            steps += [step for step, inner in node.marked() if not inner.whole]
        inner = {s: self.align(node.member(s), branch.child(s), depth + 1) for s in steps}
        node = node.replacing(inner)
        for further in branch.triggered(node.value) if node.whole and branch.conditional else ():
            node = self.align(node, further, depth)
        return node


def _wrapped_list(node: Node, place: Place) -> Node | None:
    """What is left of XML where a list is wanted: {"item": […]}."""
    if not isinstance(node.value, dict) or len(node.value) != 1 or node.unclosed:
        return None
    ((key, held),) = node.value.items()
    wants_list = isinstance(held, list) and place.admits("array") and not place.admits("object")
    if not wants_list or fold(key) not in _LIST_WRAPPERS:
        return None
    return node.member(key).noting(*node.notes, Note(EditKind.WRAPPER, key))


def _is_unset(holder: Node, step: Step, branch: Branch) -> bool:
    """Strict modes make every field required, and so write null for one that is not set."""
    optional = step in branch.declared and step not in branch.required
    return optional and holder.value[step] is None and holder.member(step).whole


def _without(holder: Node, unset: list[Step]) -> Node:
    kept = {key: member for key, member in holder.steps() if key not in unset}
    notes = (Note(EditKind.UNSET_NULL, f'"{k}": null') for k in unset)
    return holder.holding(kept).noting(*notes)


def _is_open_to(place: Place, kind: str) -> bool:
    """If the type is right and a bound is broken, a change of type would only dodge the bound."""
    return any(branch.members is None for branch in place.admitting(kind))


def _conversions(node: Node, place: Place) -> list[Node]:
    value, written = node.value, node.written
    if node.bare and ISO_DATE.fullmatch(written):
        return [node.becoming(written, EditKind.DATE_TO_STRING)]
    if node.bare and not written.isdigit():
        member = None if written.lower() in _NOT_WORDS else member_meant(written, place)
        return [node.becoming(member, EditKind.ENUM_STYLE)] if member else []
    if written and not _is_open_to(place, "number"):
        return [node.becoming(written, EditKind.NUMBER_TO_STRING)]
    if not isinstance(value, str):
        return []
    options = []
    if member := member_meant(value, place):
        options.append(node.becoming(member, EditKind.ENUM_STYLE))
    if _is_open_to(place, "string"):
        return options
    if value.lower() in _BOOLEANS:
        options.append(node.becoming(_BOOLEANS[value.lower()], EditKind.STRING_TO_BOOLEAN))
    elif _NUMBER.fullmatch(value) and (number := number_from(value)) is not None:
        options.append(node.becoming(number, EditKind.STRING_TO_NUMBER))
    return options
