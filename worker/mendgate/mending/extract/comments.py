"""What the comments in an answer say about it. The reader notes each as unknown."""

from bisect import bisect
from functools import lru_cache

from mendgate.mending import phrases
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import split_name
from mendgate.mending.syntax.reader import Reading
from mendgate.mending.tree import Flaw, Node, Note, Step, container
from mendgate.schema.wording import clip
from mendgate.values.faults import FaultKind

_NEAR = 200


def with_comments(text: str, reading: Reading, node: Node) -> Node:
    """The reading's node, once its comments are weighed."""
    return _weighed(text, node) if reading.commented else node


def _weighed(text: str, node: Node) -> Node:
    """Make a gap of each value that a comment disowns, and vouch for the harmless comments."""
    if node.members is None:
        return node
    node = node.replacing({step: _weighed(text, inner) for step, inner in node.marked()})
    if all(note.kind is not EditKind.UNKNOWN_COMMENT for note in node.notes):
        return node
    members, flaw, notes = list(node.steps()), node.flaw, []
    starts = [inner.offset or 0 for _, inner in members]
    shown = len(members)
    for note in node.notes:
        if note.kind is EditKind.UNKNOWN_COMMENT:
            note = note._replace(words=note.before)
            line = text[max(0, (note.offset or 0) - _NEAR) : note.offset].rpartition("\n")[2]
            earlier = bisect(starts, note.offset or 0)
            beside = bool(earlier and line.strip() and not line.rstrip().endswith(":"))
            index = min(earlier - beside, len(members) - 1)
            step, inner = members[index] if members else ("", node)
            if _admits_omission(note.words, beside and isinstance(step, str)):
                message = f"a comment says that more belongs here: {clip(note.words)}"
                flaw, shown = Flaw(FaultKind.INVALID, message), min(shown, earlier)
            elif phrases.is_harmless(note.words, before=False) or _is_label(note, step, inner):
                note = note._replace(kind=EditKind.COMMENT)
            elif _disowns(note.words):
                doubt = Flaw(
                    FaultKind.INVALID, f"a comment casts doubt on this: {clip(note.words)}"
                )
                note, flaw = note._replace(words=""), flaw if beside else doubt
                if members:
                    members[index] = step, inner.as_gap(*doubt)
        notes.append(note)
    # In a list, the positions of the items after an omission are unknown.
    kept = dict(members) if isinstance(node.value, dict) else [item for _, item in members[:shown]]
    return container(kept, node.offset, tuple(notes), flaw, unclosed=node.unclosed)  # type: ignore[arg-type]


def _is_label(comment: Note, key: Step, inner: Node) -> bool:
    """It only repeats its field's name. Beside a boolean, as in "it is paid", that is a claim."""
    if isinstance(inner.value, bool) or _disowns(comment.words):
        return False
    known = frozenset({str(key).lower(), *split_name(str(key))})
    return phrases.is_harmless(comment.words, before=False, known=known)


@lru_cache(maxsize=256)
def _disowns(comment: str) -> bool:
    said = phrases.matchable(comment)
    topics = ("doubt", "unreal", "correction", "refusal")
    return "?" in said or any(phrases.says(topic, said) for topic in topics)


@lru_cache(maxsize=256)
def _admits_omission(comment: str, beside_field: bool) -> bool:
    said = phrases.matchable(comment)
    if "..." in comment or "…" in comment:
        return True
    if phrases.says("left_out", said) or phrases.says("omission", said):
        return True
    maybe = phrases.says("maybe_omission", said)
    return maybe and (not beside_field or phrases.says("members", said))
