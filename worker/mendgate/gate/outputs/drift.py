"""Drift: a value that was whole and valid in an earlier answer has changed or vanished."""

from collections.abc import Iterator
from dataclasses import dataclass

from mendgate.gate.evidence.answer import Answer, is_under, is_whole
from mendgate.gate.evidence.supplies import whole_items
from mendgate.gate.lazy import lazy
from mendgate.mending.outcome import Gap, without_gaps
from mendgate.schema import Schema
from mendgate.schema.places import type_of
from mendgate.values.exact import Json, as_text, same
from mendgate.values.faults import FaultKind
from mendgate.values.paths import ABSENT, Path, leaves
from mendgate.values.text import quote

DROPPED = 0.7
"""The score of an answer that leaves out an invalid optional field, or a repeated row."""


@dataclass(frozen=True, slots=True)
class Change:
    path: Path
    before: str
    after: str
    drift: bool
    """False where what vanished was invalid, so that dropping it is a way to repair it."""


@dataclass
class Comparison:
    """What `later` changed or dropped of what `earlier` had settled.

    Under a place that a validator `refused`, any member may be the culprit. There values may
    change, lists may grow and an exact repeat may go. Each new value needs evidence instead.
    """

    earlier: Answer
    later: Answer
    refused: set[Path]
    schema: Schema

    def at(self, path: Path, old: Json, new: Json) -> Iterator[Change]:
        if isinstance(new, Gap) or (new is ABSENT and path[:-1] in self.later.mended.unclosed):
            return  # Not there yet. The answer has a fault of its own for that.
        settled = is_whole(old) and not self.earlier.blames(path)
        if new is ABSENT:
            if path not in self.later.faults_at or settled:
                yield Change(path, _shown(old), "", drift=settled)
        elif isinstance(old, dict | list) and type(new) is type(old):
            yield from self._members(path, old, new)
        elif isinstance(old, list) and len(old) > 1 and not _holds_all(new, old):
            yield Change(path, f"{len(old)} items", _shown(new), drift=True)
        elif settled and not (same(old, new) or self._may_change(path, old)):
            yield Change(path, _shown(old), _shown(new), drift=True)

    def _members(self, path: Path, old: Json, new: Json) -> Iterator[Change]:
        earlier = self.earlier
        if isinstance(old, list):
            written = sum(not isinstance(item, Gap) or bool(item.written) for item in old)
            lost = len(new) < written and path not in self.later.mended.unclosed
            may_grow = path in earlier.mended.unclosed or path in earlier.faults_at
            if lost or (len(new) > len(old) and not (may_grow or self._is_open(path))):
                drift = not (lost and self._lost_only_repeats(path, old, new))
                yield Change(path, f"{written} items", f"{len(new)} items", drift)
                return
            if len(new) > len(old) and self._is_open(path):
                return  # A line that was skipped moves those after it.
        fault = earlier.faults_at.get(path)
        if fault and fault.kind is FaultKind.UNEXPECTED:
            return  # Nothing of it was settled. What replaces it needs evidence instead.
        if isinstance(old, list):
            members = [(index, *pair) for index, pair in enumerate(zip(old, new, strict=False))]
        else:
            members = [(key, item, new.get(key, ABSENT)) for key, item in old.items()]
        for step, was, now in members:
            yield from self.at((*path, step), was, now)

    def _lost_only_repeats(self, path: Path, old: list[Json], new: list[Json]) -> bool:
        was, now = (list(whole_items(a, path).values()) for a in (self.earlier, self.later))
        all_whole = (len(was), len(now)) == (len(old), len(new))
        return self._is_open(path) and all_whole and [*dict.fromkeys(was)] == [*dict.fromkeys(now)]

    def _may_change(self, path: Path, old: Json) -> bool:
        """So may the field that kept a union's branch from fitting: the branch refuses it."""
        if self._is_open(path):
            return True
        holder = path[:-1]
        was_at_fault = any(place[: len(holder)] == holder for place in self.earlier.faults_at)
        own = self.schema.place_of(self._later, path) if was_at_fault else None
        if own and old != without_gaps(old):  # Of a part of a value, only the type can be refused.
            return path in self.later.faults_at or not own.admits(type_of(old))
        return own is not None and not own.accepts(old)

    @lazy
    def _later(self) -> Json:
        return without_gaps(self.later.draft)

    def _is_open(self, path: Path) -> bool:
        return is_under(path, self.refused)


def _holds_all(new: Json, items: list[Json]) -> bool:
    """A list where none is allowed may be written another way, but not cut down to one item."""
    parts = (part for place, leaf in leaves(new) for part in (*place, leaf) if is_whole(part))
    kept = "\n".join(map(as_text, parts))
    return all(as_text(leaf) in kept for _, leaf in leaves(items) if is_whole(leaf))


def _shown(value: Json) -> str:
    if isinstance(value, Gap):
        return quote(value.written)
    if isinstance(value, dict | list) and value:
        return "an object" if isinstance(value, dict) else "a list"
    return quote(value)
