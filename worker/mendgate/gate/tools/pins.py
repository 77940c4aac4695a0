"""Changes to a call's arguments that no repairer may make. The gate and the task ask the same."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from mendgate.gate.lazy import lazy
from mendgate.gate.policy import PolicyTerms
from mendgate.gate.tools.signs import ADDRESS, MOST_READ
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
_SPELT_PATH = re.compile(
    r"""\b\w++(?:(?:[./]| -> )\w++|\[['"]?\w++['"]?\])++"""
    r"""|[\[(]\s*+['"]\w++['"](?:,\s*+['"]?\w++['"]?)++\s*+[\])]"""
)
"""`payment.currency`, `transfers[1][iban]` or `["body", "shipping", "zip"]`."""
_ECHO = re.compile(
    r"\((?:\w++(?:: |=)[^\s,()]++(?:, |(?=\)))){2,}+\)"
    r"|\binput_value=.*|(?<=[.;,] )\w++: [\d.]++(?=[,;]|\Z)"
)
"""The arguments as they were sent, which an error may quote whole."""
_ASIDE = re.compile(r"\b(?:for|on|to|with) (?:this|that) \w+")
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
        if not (self.complaint and names):
            return False
        # In "amount is too large for this payee", the payee is named but is not at fault.
        said = _SPELT_PATH.sub(lambda spelt: self._if_about(path, spelt[0]), self._complaint)
        is_alone = self._named.issubset(names) and _names(_ASIDE.sub("", said), names[-1])
        return is_alone or any(_says(said, _AT_FAULT, name) for name in names)

    def _if_about(self, path: Path, spelt: str) -> str:
        """`transfers[1].iban` says nothing of another row's, nor of this row's amount."""
        own, steps = [str(step).lower() for step in path], re.findall(r"\w+", spelt.lower())
        steps = steps[: steps.index(own[-1]) + 1] if own[-1] in steps else steps
        known = {step for step in steps if step.isdigit() or step in map(str.lower, self._names)}
        if not {*known, steps[-1]}.issubset(own):
            return "…"
        name = next((step for step in reversed(steps) if not step.isdigit()), "")
        return f'["{name}"]' if spelt[0] in "[(" else name

    @lazy
    def _complaint(self) -> str:
        """Without an argument's name that only qualifies the next, as in "order amount"."""
        plain = {str(path[-1]) for path, _ in leaves(self.arguments) if path} - {*_ALSO_GRAMMAR}
        said = _ECHO.sub("", ADDRESS.sub("", (self.complaint or "")[:MOST_READ]))
        return re.sub(r"\b(\w++) (?=(\w+))", lambda m: "" if {m[1], m[2]} <= plain else m[0], said)

    @lazy
    def _names(self) -> set[str]:
        return {step for path, _ in leaves(self.arguments) for step in path if type(step) is str}

    @lazy
    def _named(self) -> set[str]:
        return {name for name in self._names if _names(self._complaint, name)}


def _names(text: str, name: str) -> bool:
    return _says(text, r"(?i)['\"`]NAME['\"`]" if name in _ALSO_GRAMMAR else r"(?i)\bNAME\b", name)


def _says(text: str, pattern: str, name: str) -> bool:
    return bool(re.search(pattern.replace("NAME", re.escape(name).replace("_", r"[_\ ]")), text))


def _leaves_that_differ(before: Json, after: Json) -> Iterator[Path]:
    for path, *sides in differences(before, after, in_lists=True):
        yield from (at for side in sides if side is not ABSENT for at, _ in leaves(side, path))
