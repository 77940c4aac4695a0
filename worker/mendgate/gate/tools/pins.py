"""Changes to a call's arguments that no repairer may make. The gate and the task ask the same."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from mendgate.gate.lazy import lazy
from mendgate.gate.policy import PolicyTerms
from mendgate.gate.tools.blame import Blame
from mendgate.mending import mend
from mendgate.records.failure import ToolFailure
from mendgate.records.names import Risk
from mendgate.values.exact import Json, same
from mendgate.values.paths import ABSENT, Path, covers, differences, leaves, pointer, value_at


@dataclass
class Pins:
    """What one attempt may change of the arguments that it starts from."""

    failure: ToolFailure
    terms: PolicyTerms
    arguments: Json
    failing: Collection[str]
    """The pointers of the arguments that fail the tool's schema."""
    complaint: str | None
    """The last error's message, if that was an argument fault."""

    def broken_by(self, changed: Json) -> list[str]:
        """The names of the pinned arguments that differ in `changed`."""
        if same(self.arguments, changed):
            return []
        terms = self.terms
        touched = [*_leaves_that_differ(self.arguments, changed)] if terms.pinned else []
        # Where the arguments are a text, any part of it could be the pinned one.
        broken = [
            pin
            for pin in terms.pinned
            if any(not path or covers([pin], path, any_depth=False) for path in touched)
        ]
        if terms.is_idempotent(self.failure) and terms.risk_of(self.failure) is not Risk.HIGH:
            return broken
        paths = [path for path in self._changes(changed) if not self.is_free(path)]
        names = (".".join(map(str, path)) or "the arguments" for path in paths)
        return list(dict.fromkeys([*broken, *names]))

    def _changes(self, changed: Json) -> list[Path]:
        """Of a text that was at fault, only what can be read is pinned."""
        before = self.arguments
        if isinstance(before, str):
            read = mend(before, True, is_request=True)
            if not read.ok and self.complaint is not None:
                known = {name: value_at(changed, (name,)) for name in read.salvage}
                return [path for path, *_ in differences(read.salvage, known, in_lists=True)]
            before = read.draft if read.ok else before
        found = () if before is None else differences(before, changed, in_lists=True)
        return [path for path, *_ in found]

    def is_free(self, path: Path) -> bool:
        """The schema or the error faults it, or the policy frees it."""
        if any(f"{pointer(path)}/".startswith(f"{place}/") for place in self.failing if place):
            return True
        if covers(self.terms.unpinned, path, any_depth=False):
            return True
        return self._blame.falls_on(path)

    @lazy
    def _blame(self) -> Blame:
        return Blame(self.complaint or "", self.arguments)


def _leaves_that_differ(before: Json, after: Json) -> Iterator[Path]:
    for path, *sides in differences(before, after, in_lists=True):
        yield from (at for side in sides if side is not ABSENT for at, _ in leaves(side, path))
