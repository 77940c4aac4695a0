"""Changes to a call's arguments that no repairer may make. The gate and the task ask the same."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from mendgate.gate.lazy import lazy
from mendgate.gate.policy import PolicyTerms
from mendgate.gate.tools.signs import MOST_READ
from mendgate.mending import mend
from mendgate.records.failure import ToolFailure
from mendgate.records.names import Risk
from mendgate.values.exact import Json, same
from mendgate.values.paths import ABSENT, Path, differences, leaves, pointer, value_at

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
        terms, before = self.terms, self.arguments
        broken = [p for p in terms.pinned if not same(_pinned(before, p), _pinned(changed, p))]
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
        free = [*filter(None, self.failing), *(pointer(_path(n)) for n in self.terms.unpinned)]
        if any(f"{pointer(path)}/".startswith(f"{place}/") for place in free):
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


def _path(name: str) -> Path:
    """The policy names an argument as `amount`, `payee.iban` or `/payee/iban`."""
    steps = name[1:].split("/") if name.startswith("/") else name.split(".")
    return tuple(int(step) if step.isdecimal() else step for step in steps)


def _pinned(arguments: Json, pin: str) -> Json:
    if not isinstance(arguments, dict | list):  # Any part of a text could be the pinned one.
        return arguments
    value = value_at(arguments, (pin,))
    return _at(arguments, _path(pin)) if value is ABSENT else value


def _at(value: Json, path: Path) -> Json:
    """At a list, `lines.amount` and `/lines/*/amount` mean every item's, by its position."""
    if not path:
        return value
    if not isinstance(value, list) or isinstance(path[0], int):
        return _at(value_at(value, path[:1]), path[1:])
    rest = path[1:] if path[0] == "*" else path
    found = (_at(item, rest) for item in value)
    return {index: own for index, own in enumerate(found) if own is not ABSENT} or ABSENT
