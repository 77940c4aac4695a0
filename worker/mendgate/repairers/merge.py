"""Merge a model's reply into the answer that failed. Only the places at fault can change."""

from mendgate.gate.evidence.answer import Answer, declines
from mendgate.mending import Gap, Mended
from mendgate.values.exact import Json, same
from mendgate.values.faults import FaultKind
from mendgate.values.paths import ABSENT, Path, leaves, value_at


class UnfinishedError(Exception):
    """Something is still not whole. Writing the rest as JSON would hide that."""


class Merge:
    def __init__(self, answer: Answer, reply: Mended) -> None:
        self._answer, self._reply = answer, reply
        at_fault = [*answer.faults_at, *answer.mended.unclosed]
        self._leads_to_fault = {path[:n] for path in at_fault for n in range(len(path) + 1)}
        self._reply_open = {path[:n] for path in reply.unclosed for n in range(len(path) + 1)}

    def value(self) -> Json:
        """Raises UnfinishedError."""
        draft = self._answer.draft
        if draft is ABSENT and isinstance(self._reply.draft, dict) and () not in self._reply_open:
            offered = {key: self._offered((key,)) for key in self._reply.draft}
            return {key: value for key, value in offered.items() if value is not ABSENT}
        return self._merged(Gap("") if draft is ABSENT else draft, (), trusted=True)

    def _merged(self, old: Json, path: Path, *, trusted: bool) -> Json:
        """`trusted` is False where the reply's list items may not be the answer's."""
        if path not in self._leads_to_fault:
            return old
        if path in self._answer.refused and isinstance(old, dict) and trusted:
            return self._revised(old, path)
        if isinstance(old, Gap) or self._answer.blames(path):
            new = self._offered(path) if trusted else ABSENT
            if new is not ABSENT:
                return new
            if isinstance(old, Gap):
                raise UnfinishedError
        new = value_at(self._reply.draft, path) if trusted else ABSENT
        if path in self._answer.mended.unclosed and (
            type(new) is not type(old) or path in self._reply_open
        ):
            raise UnfinishedError
        if isinstance(old, dict):
            return self._object(old, new if isinstance(new, dict) else None, path)
        return self._list(old, new, path) if isinstance(old, list) else old

    def _revised(self, old: dict[str, Json], path: Path) -> Json:
        """Any member of an object that a validator refused may change, and none may go."""
        new = value_at(self._reply.draft, path)
        offered = {key: self._offered((*path, key)) for key in (new if type(new) is dict else ())}
        return old | {key: value for key, value in offered.items() if value is not ABSENT}

    def _object(self, old: dict[str, Json], new: dict[str, Json] | None, path: Path) -> Json:
        faults = self._answer.faults_at
        kinds = {key: faults[*path, key].kind for key in old if (*path, key) in faults}
        unexpected = {key for key, kind in kinds.items() if kind is FaultKind.UNEXPECTED}
        dropped = unexpected - new.keys() if new is not None else set()
        merged = {
            key: self._merged(item, (*path, key), trusted=new is not None and key not in unexpected)
            for key, item in old.items()
            if key not in dropped
        }
        takes_any = bool(dropped) or path in self._answer.mended.unclosed
        for key in new or ():
            wanted = key not in old and (takes_any or (*path, key) in faults)
            if wanted and (value := self._offered((*path, key))) is not ABSENT:
                merged[key] = value
        return merged

    def _list(self, old: list[Json], new: Json, path: Path) -> Json:
        grows = path in self._answer.mended.unclosed
        fits = isinstance(new, list) and (len(new) >= len(old) if grows else len(new) == len(old))
        agrees = [fits and self._agrees(item, (*path, n)) for n, item in enumerate(old)]
        if grows and not (fits and all(agrees)):
            raise UnfinishedError
        merged = [
            # An item with nothing valid in it can be known only by its neighbours.
            self._merged(
                item, (*path, n), trusted=agrees[n] if isinstance(item, dict) else all(agrees)
            )
            for n, item in enumerate(old)
        ]
        added = [self._offered((*path, n)) for n in range(len(old), len(new))] if grows else []
        if any(item is ABSENT for item in added):
            raise UnfinishedError
        return merged + added

    def _agrees(self, old: Json, path: Path) -> bool:
        """The reply contradicts nothing that is valid in this item, so it is the same item."""
        for place, value in leaves(old, path):
            blamed = any(self._answer.blames(place[:n]) for n in range(len(path), len(place) + 1))
            new = value_at(self._reply.draft, place)
            settled = not (blamed or place in self._leads_to_fault)
            if settled and new is not ABSENT and not same(new, value):
                return False
        return True

    def _offered(self, path: Path) -> Json:
        """The reply's whole value at a place, or ABSENT."""
        value = value_at(self._reply.draft, path)
        parts = [part for _, part in leaves(value)]
        if path in self._reply_open or any(isinstance(p, Gap) or declines(p) for p in parts):
            return ABSENT
        invalid_null = value is None and any(fault.path == path for fault in self._reply.errors)
        return ABSENT if invalid_null else value
