"""What the comments in an answer say about it. The reader notes each as unknown."""

from bisect import bisect
from functools import lru_cache
from itertools import islice

from mendgate.mending import phrases
from mendgate.mending.extract.rivals import offers_rival
from mendgate.mending.kinds import EditKind
from mendgate.mending.names import split_name
from mendgate.mending.tree import Flaw, Node, Note, Step, container, steps_of
from mendgate.reading.units import Unit, conflicts, units_in
from mendgate.schema.places import Place, type_of
from mendgate.schema.wording import clip
from mendgate.values.exact import Json
from mendgate.values.faults import FaultKind
from mendgate.values.paths import leaves, value_at
from mendgate.values.patterns import deferred

_NEAR = 200
_SHORT = 3
_FEW = 50
_OTHER_LETTERS = deferred(r"[\u0100-\u1fff\uac00-\ud7af]")
_NUMERAL = deferred(r"-?[0-9]++(?:\.[0-9]++)?+")


def weigh_comments(text: str, node: Node, place: Place) -> Node:
    """Make a gap of each value that a comment doubts, and vouch for the harmless comments."""
    if node.members is None:
        return node
    changes = {
        step: weigh_comments(text, inner, _child(place, node.value, step))
        for step, inner in node.marked()
        if inner.members is not None
    }
    node = node.replacing(changes)
    if all(note.kind is not EditKind.UNKNOWN_COMMENT for note in node.notes):
        return node
    members, flaw, notes = list(node.steps()), node.flaw, []
    starts = [inner.offset or 0 for _, inner in members]
    shown = len(members)
    for note in node.notes:
        if note.kind is EditKind.UNKNOWN_COMMENT:
            line = text[max(0, (note.offset or 0) - _NEAR) : note.offset].rpartition("\n")[2]
            earlier = bisect(starts, note.offset or 0)
            beside = bool(earlier and line.strip() and not line.rstrip().endswith(":"))
            index = min(earlier - beside, len(members) - 1)
            step, inner = members[index] if members else ("", node)
            if _admits_omission(note.before, beside and isinstance(step, str)):
                message = f"a comment says that more belongs here: {clip(note.before)}"
                flaw, shown = Flaw(FaultKind.INVALID, message), min(shown, earlier)
            elif _is_harmless(note, step) and not _contradicts(note, step, inner, node, place):
                note = note._replace(kind=EditKind.COMMENT)
            elif _doubts(note, step, inner, node, place):
                doubt = Flaw(
                    FaultKind.INVALID, f"a comment casts doubt on this: {clip(note.before)}"
                )
                flaw = flaw if beside else doubt
                if members:
                    members[index] = step, inner.as_gap(*doubt)
        notes.append(note)
    # In a list, the positions of the items after an omission are unknown.
    kept = dict(members) if isinstance(node.value, dict) else [item for _, item in members[:shown]]
    return container(kept, node.offset, tuple(notes), flaw, unclosed=node.unclosed)  # type: ignore[arg-type]


def changes_unit(said: str, value: Json, place: Place) -> bool:
    """Whether the words name a unit that goes against those of the value's numbers."""
    named = units_in(said[:_NEAR])
    if not named:
        return False
    own: set[Unit] = set()
    has_numbers = False
    for path, leaf in islice(leaves(value), _FEW):
        if type_of(leaf) == "number":
            here = place
            for depth, step in enumerate(path):
                here = _child(here, value_at(value, path[:depth]), step)
            described = (str(branch.merged.get("description", "")) for branch in here.branches)
            keys = (word for step in path for word in split_name(str(step)))
            own, has_numbers = own | units_in(" ".join([*keys, *described])), True
        elif isinstance(leaf, str) and len(leaf) < 20:
            own |= units_in(leaf)
    return has_numbers and conflicts(named, own)


def _child(place: Place, value: Json, step: Step) -> Place:
    """A wrapper has no place in the schema, so what it holds is looked up at the wrapper's."""
    branches = place.admitting(type_of(value))
    holder = next((b for b in branches if isinstance(step, int) or step in b.declared), None)
    return holder.child(step) if holder else place


def _is_harmless(comment: Note, key: Step) -> bool:
    known = frozenset({str(key).lower(), *split_name(str(key))})
    said = comment.before
    return phrases.is_harmless(said, before=False) or (
        phrases.is_harmless(said, before=False, known=known) and not _has_doubting_words(said)
    )


def _doubts(comment: Note, key: Step, inner: Node, holder: Node, place: Place) -> bool:
    said = comment.before
    if _has_doubting_words(said) or _contradicts(comment, key, inner, holder, place):
        return True
    # Beside an amount, a word or two in a language that is not known is most likely a unit.
    foreign = (
        _OTHER_LETTERS.search(said) is not None
        and len(said.split()) <= _SHORT
        and not units_in(said)
    )
    named = " ".join(split_name(str(key)))
    return foreign and type_of(inner.value) == "number" and bool(units_in(named))


def _contradicts(comment: Note, key: Step, inner: Node, holder: Node, place: Place) -> bool:
    """Whether it gives the value another unit, or offers a rival to it."""
    said, value = comment.before, inner.value
    if not inner.whole or inner is holder or (isinstance(value, str) and len(value) > _NEAR):
        return False
    beside = {
        step: item
        for step, item in islice(steps_of(holder.value), _FEW)
        if not isinstance(item, dict | list) and len(str(item)) < 20
    }
    # A string beside it may name the unit, as "currency": "EUR" does.
    field: Json = {step: item for step, item in beside.items() if isinstance(item, str)}
    field[key] = 0 if isinstance(value, str) and _NUMERAL.fullmatch(value) else value
    if changes_unit(said, field, place if isinstance(key, str) else _child(place, [], key)):
        return True
    here = _child(place, holder.value, key)
    return inner.members is None and offers_rival(said, value, here, beside | {key: value})


@lru_cache(maxsize=256)
def _has_doubting_words(comment: str) -> bool:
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
