"""How the text ended: what a cut takes away, and when a last brace is missing or spare."""

import re

from mendgate.mending.kinds import EditKind
from mendgate.mending.names import fold
from mendgate.mending.syntax.reader import Reading
from mendgate.mending.tree import Flaw, Node, Note, Step, container
from mendgate.reading.finish_reasons import has_ended, is_cut_off
from mendgate.schema.places import Place
from mendgate.values.faults import FaultKind

_CLOSING_FENCE = re.compile(r"```[ \t\r]*+(?:\n|\Z)")
_EXTRA_CLOSER = re.compile(r"\s*+[}\]]")
_VALUE_ENDS = (*"\"'”’}])", "true", "false", "null", "True", "False", "None")
_CUT = "the provider reports that the text was cut off here"


def settle_ending(text: str, reading: Reading, finish_reason: str | None, root: Place) -> Node:
    node = reading.node
    if is_cut_off(finish_reason):
        moved_on = reading.lost and not text.rstrip().endswith(_VALUE_ENDS)
        return cut_short(node, keep_last=moved_on)
    if not reading.lost and _EXTRA_CLOSER.match(text, reading.end):
        return _before_early_close(node, root)
    if not reading.lacks_only_brace or not isinstance(node.value, dict):
        return node
    fenced = _CLOSING_FENCE.match(text, reading.end) and "```" in text[: reading.start]
    tagged = text.startswith("</tool_call>", reading.end) and "<tool_call>" in text[: reading.start]
    stopped = reading.end == len(text) and has_ended(finish_reason)
    if not (fenced or tagged or stopped) or not node.value:
        return node
    key, last = node.steps()[-1]
    if _could_close_earlier(last, root, key) and not _is_last_argument(node, last, root, key):
        message = "a closing brace is missing, and it could go in more than one place"
        return node.replacing({key: last.as_gap(FaultKind.SYNTAX, message)})
    note = Note(EditKind.LAST_BRACE, "", "}")
    return container(dict(node.steps()), node.offset, (*node.notes, note))


def cut_short(node: Node, *, keep_last: bool = False) -> Node:
    """Something upstream may have closed the text, so its last value is not known to be whole.

    With `keep_last`, a whole last value stays: the text went on past it before the cut.
    """
    if node.members is None:
        if node.flaw and node.flaw.kind is FaultKind.CUT_OFF:
            return node
        cut = node.as_gap(FaultKind.CUT_OFF, _CUT)
        if node.flaw:
            cut.written = ""  # What stood there was no value, so the real one need not begin so.
        return cut
    if not node.value or (keep_last and node.flaw):
        return node.with_flaw(Flaw(FaultKind.CUT_OFF, _CUT))
    step, last = node.steps()[-1]
    flaw_left = None if node.flaw and node.flaw.kind is FaultKind.CUT_OFF else node.flaw
    return node.replacing({step: cut_short(last, keep_last=keep_last)}).up_to(None, flaw_left)


def _before_early_close(node: Node, root: Place) -> Node:
    """In {"a": {"b": 1}, "c": 2}} the spare brace may be the one before "c". Keep what is sure."""
    steps = node.steps()
    later_are_placed, later_names, doubtful = True, set[str](), None
    for index, (step, inner) in reversed(list(enumerate(steps))):
        if index < len(steps) - 1 and type(inner.value) is type(node.value):
            inside = {fold(name) for b in root.branches for name in b.child(step).declared}
            if not (later_are_placed and inside and inside.isdisjoint(later_names)):
                doubtful = index
        later_are_placed &= step in root.declared
        later_names.add(fold(str(step)))
    if doubtful is None:
        return node
    message = "there is a closing bracket too many, and this may be what it closed too early"
    step, inner = steps[doubtful]
    return node.replacing({step: inner.as_gap(FaultKind.SYNTAX, message)}).up_to(doubtful + 1)


def _is_last_argument(call: Node, arguments: Node, root: Place, key: Step) -> bool:
    """In {"name": "f", "arguments": {"b": 1} the schema places "b", and the call has its name."""
    if list(call.value) != ["name", key] or key in root.declared:
        return False
    if not isinstance(arguments.value, dict) or not arguments.value:
        return False
    name, last = arguments.steps()[-1]
    placed = arguments.value.keys() <= root.declared and name not in ("id", "type")
    return placed and not _could_close_earlier(last, root, name)


def _could_close_earlier(node: Node, parent: Place, key: Step) -> bool:
    """In {"a": {"b": 1, "c": 2} the brace may belong before "c", unless the schema places "c"."""
    if not isinstance(node.value, dict) or not node.value:
        return False
    holders = parent.admitting("object")
    if len(holders) != 1:
        return True
    place = holders[0].child(key)
    inside, outside = set(map(fold, place.declared)), set(map(fold, parent.declared))
    if any(fold(name) not in inside or fold(name) in outside for name in node.value):
        return True
    name, last = node.steps()[-1]
    return _could_close_earlier(last, place, name)
