"""Join the pieces of an answer that is longer than one reply can be.

Each piece begins with the last item in hand. That repeat shows that no item was lost or doubled.
"""

from contextlib import suppress
from typing import NamedTuple

from mendgate.mending import Gap, Mended
from mendgate.repairers.merge import UnfinishedError
from mendgate.values.exact import Json, dumps, same
from mendgate.values.faults import FaultKind
from mendgate.values.paths import ABSENT, Path, leaves, value_at

_NO_JOIN = "A piece of the answer does not begin with the last item of the piece before it."


class Progress(NamedTuple):
    value: Json
    """What is in hand. All of it is whole."""
    path: Path | None
    """The list or object in which the answer goes on. None once it has ended."""

    @property
    def size(self) -> int:
        return size_of(self.value)


def is_cut(mended: Mended) -> bool:
    """It has a beginning to go on from."""
    return bool(mended.unclosed) and any(f.kind is FaultKind.CUT_OFF for f in mended.errors)


def without_stump(draft: Json) -> Json:
    """Without the value that the text ended in."""
    if isinstance(draft, dict):
        return {key: without_stump(item) for key, item in draft.items() if not _is_stump(item)}
    if isinstance(draft, list):
        return [without_stump(item) for item in draft if not _is_stump(item)]
    return draft


def has_gap(value: Json) -> bool:
    return any(isinstance(leaf, Gap) for _, leaf in leaves(value))


def with_piece(before: Progress | None, piece: Mended) -> Progress:
    """Raises UnfinishedError."""
    cut = max(piece.unclosed, key=len) if is_cut(piece) else None
    new = without_stump(piece.draft)
    elided = any(cut is None or path != cut[: len(path)] for path in piece.unclosed)
    if new is ABSENT or elided or has_gap(new):
        raise UnfinishedError("A piece of the answer cannot be read, or leaves something out.")
    value = _joined(before.value, new, before.path or ()) if before else new
    if cut is None:
        return Progress(value, None)
    after = Progress(*_resumed(value, cut, size_of(new) // 3, in_item=False))
    if after.size <= (before.size if before else 0):
        raise UnfinishedError("A reply was cut before it added anything. Raise its token limit.")
    return after


def as_cut_off(value: Json, path: Path) -> str:
    """JSON that ends inside the list or object at `path`, as if a token limit had ended it."""
    inner = value_at(value, path[:1]) if path else ABSENT
    if not isinstance(inner, dict | list):
        return dumps(value).decode()[:-1] + ("," if value else "")
    if isinstance(value, list):
        return as_cut_off(value[:-1], ()) + as_cut_off(inner, path[1:])
    others = {key: item for key, item in value.items() if key != path[0]}
    return f"{as_cut_off(others, ())}{dumps(path[0]).decode()}:{as_cut_off(inner, path[1:])}"


def _joined(old: Json, new: Json, path: Path) -> Json:
    """What is in hand never changes. A model may also give a list from its beginning."""
    if type(new) is not type(old):
        raise UnfinishedError(_NO_JOIN)
    if isinstance(old, dict):
        inner = {key: _joined(old[key], new.get(key, {}), path[1:]) for key in path[:1]}
        return old | {key: item for key, item in new.items() if key not in old} | inner
    if path:  # The list's last item holds the join.
        for at in (0, len(old) - 1):
            with suppress(UnfinishedError, IndexError):
                return [*old[:-1], _joined(old[-1], new[at], path[1:]), *new[at + 1 :]]
    else:
        for repeated in (old[-1:], old):
            if same(new[: len(repeated)], repeated):
                return old + new[len(repeated) :]
    raise UnfinishedError(_NO_JOIN)


def _resumed(value: Json, cut: Path, large: int, *, in_item: bool) -> tuple[Json, Path]:
    """What to keep, and where to go on. `cut` leads on from here to where the piece ended.

    An unfinished item is asked for again. But an item that holds a list of more than `large` values
    would fill the next piece with its repeat, so the answer goes on inside that list.
    """
    if isinstance(value, list):
        if cut and value and not _holds_long_list(value[-1], large):
            value, cut = value[:-1], ()
        if not (value and _holds_long_list(value[-1], large)):
            return value, ()
        item, path = _resumed(value[-1], cut[1:], large, in_item=True)
        return [*value[:-1], item], (len(value) - 1, *path)
    keys = [key for key in value if _holds_long_list(value[key], large)] if in_item else cut[:1]
    if not (keys and isinstance(value.get(key := keys[-1]), dict | list)):
        return value, ()
    member, path = _resumed(value[key], cut[1:] if key in cut[:1] else (), large, in_item=in_item)
    others = {name: item for name, item in value.items() if name not in cut[:1]}
    return others | {key: member}, (key, *path)


def _holds_long_list(value: Json, large: int) -> bool:
    if isinstance(value, dict):
        return any(_holds_long_list(member, large) for member in value.values())
    return isinstance(value, list) and size_of(value) > large


def size_of(value: Json) -> int:
    return sum(leaf not in ([], {}) for _, leaf in leaves(value))


def _is_stump(value: Json) -> bool:
    return isinstance(value, Gap) and value.cut
