"""Changes to a call's arguments that no repairer may make. The gate and the task ask the same."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from mendgate.gate.lazy import lazy
from mendgate.gate.policy import PolicyTerms
from mendgate.gate.tools.signs import MOST_READ
from mendgate.mending import mend
from mendgate.records.failure import ToolFailure
from mendgate.records.names import Risk
from mendgate.values.exact import Json, same
from mendgate.values.paths import ABSENT, Path, covers, differences, leaves, pointer, value_at

_QUOTE = r"""['"`]?"""
_AT_FAULT = rf"""(?ix)
    (^|[.;:,\n]|\band\b) \s* (the\ )? {_QUOTE} NAME {_QUOTE}
    ( \ (is|are|must|should|cannot|may\ not|exceeds|too|has|does)\b | (?<!['"]): )
    | \b(invalid|missing|unknown|unsupported|param(eter)?|field|argument|property)\W{{1,4}} NAME\b
    | ['"] NAME ['"] (\] | :\ ?\[)
"""
"""`amount is too large`, `invalid amount`, `"loc": ["body", "amount"]`, `"amount": ["is low"]`."""
_ALSO_GRAMMAR = ("to", "from", "in", "at", "on", "by", "for", "as", "a")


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
        names = [step for step in path if isinstance(step, str)]
        return bool(self.complaint) and any(self._is_blamed(name, names) for name in names)

    def _is_blamed(self, name: str, path: list[str]) -> bool:
        """In "amount is too large for this payee", the payee is named but is not at fault."""
        if self._says(_AT_FAULT, name):
            return True
        alone = name == path[-1] and name not in _ALSO_GRAMMAR and self._named.issubset(path)
        return alone and self._says(r"(?i)\bNAME\b", name)

    @lazy
    def _named(self) -> set[str]:
        names = {step for path, _ in leaves(self.arguments) for step in path if type(step) is str}
        return {n for n in names if n not in _ALSO_GRAMMAR and self._says(r"(?i)\bNAME\b", n)}

    def _says(self, pattern: str, name: str) -> bool:
        spelt = re.escape(name).replace("_", r"[_\ ]")
        return bool(re.search(pattern.replace("NAME", spelt), (self.complaint or "")[:MOST_READ]))


def _leaves_that_differ(before: Json, after: Json) -> Iterator[Path]:
    for path, *sides in differences(before, after, in_lists=True):
        yield from (at for side in sides if side is not ABSENT for at, _ in leaves(side, path))
