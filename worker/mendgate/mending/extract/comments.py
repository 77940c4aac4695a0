"""What the comments in an answer say about it. The reader notes each as unknown."""

from bisect import bisect
from functools import lru_cache

from mendgate.mending import phrases
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import split_name
from mendgate.mending.tree import Flaw, Node, Step, container
from mendgate.schema.wording import clip
from mendgate.values.faults import FaultKind

_NEAR = 200


def with_comments(text: str, node: Node) -> Node:
    """Make a gap of each value that a comment disowns, and vouch for the harmless comments."""
    if node.members is None:
        return node
    node = node.replacing({step: with_comments(text, inner) for step, inner in node.marked()})
    if all(note.kind is not EditKind.UNKNOWN_COMMENT for note in node.notes):
        return node
    members, notes, flaw = node.steps(), list(node.notes), node.flaw
    starts = [inner.offset or 0 for _, inner in members]
    shown = len(members)
    for n, note in enumerate(notes):
        if note.kind is not EditKind.UNKNOWN_COMMENT:
            continue
        words, at = note.before, note.offset
        line = text[max(0, at - _NEAR) : at].rpartition("\n")[2].strip()
        earlier = bisect(starts, at)
        beside = bool(earlier and line and not line.endswith(":"))
        index = min(earlier - beside, len(members) - 1)
        step, inner = members[index] if members else ("", node)
        notes[n] = note._replace(words=words)
        if _admits_omission(words, beside and isinstance(step, str)):
            flaw = Flaw(FaultKind.INVALID, f"a comment says that more belongs here: {clip(words)}")
            shown = min(shown, earlier)
        elif phrases.is_harmless(words, before=False) or _is_label(words, step, inner):
            notes[n] = note._replace(words=words, kind=EditKind.COMMENT)
        elif _disowns(words):
            doubt = Flaw(FaultKind.INVALID, f"a comment casts doubt on this: {clip(words)}")
            notes[n], flaw = note._replace(words=""), flaw if beside else doubt
            if members:
                members[index] = step, inner.as_gap(*doubt)
    # In a list, the positions of the items after an omission are unknown.
    kept = dict(members) if isinstance(node.value, dict) else [item for _, item in members[:shown]]
    return container(kept, node.offset, tuple(notes), flaw, unclosed=node.unclosed)


def _is_label(comment: str, key: Step, inner: Node) -> bool:
    """It only repeats its field's name. Beside a boolean, as in "it is paid", that is a claim."""
    if isinstance(inner.value, bool) or _disowns(comment):
        return False
    known = frozenset({str(key).lower(), *split_name(str(key))})
    return phrases.is_harmless(comment, before=False, known=known)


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
