"""Which of a call's arguments an error's message puts at fault."""

import re
from dataclasses import dataclass

from mendgate.gate.lazy import lazy
from mendgate.gate.tools.signs import ADDRESS, MOST_READ
from mendgate.values.exact import Json
from mendgate.values.paths import Path, leaves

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
_PAIRS = re.compile(r"\((?:\w++(?:: |=)[^\s,()]++(?:, |(?=\)))){2,}+\)")
_ECHO = re.compile(r"\binput_value=.*|(?<=[.;,] )\w++: [\d.]++(?=[,;]|\Z)")
"""The arguments as they were sent, which an error may quote whole."""
_TWO_WORDS = re.compile(r"\b(\w++) (?=(\w+))")
_ASIDE = re.compile(r"(?<!supported )\b(?:for|on|to|with) (?:this|that) \w+")
_ALSO_GRAMMAR = ("to", "from", "in", "at", "on", "by", "for", "as", "a")


@dataclass
class Blame:
    message: str
    arguments: Json

    def falls_on(self, path: Path) -> bool:
        names = [step for step in path if isinstance(step, str)]
        if not (self.message and names):
            return False
        # In "amount is too large for this payee", the payee is named but is not at fault.
        said = _SPELT_PATH.sub(lambda spelt: self._if_about(path, spelt[0]), self._complaint)
        is_alone = self._named.issubset(names) and _mentions(_ASIDE.sub("", said), names[-1])
        return is_alone or any(_says(said, _AT_FAULT, name) for name in names)

    def _if_about(self, path: Path, spelt: str) -> str:
        """`transfers[1].iban` says nothing of another row's, nor of this row's amount."""
        own, steps = [str(step).lower() for step in path], re.findall(r"\w+", spelt.lower())
        names, is_in_a_list = {*map(str.lower, self._names)}, any(map(str.isdigit, own))
        known = {step for step in steps if step in names or (step.isdigit() and is_in_a_list)}
        steps = steps[: steps.index(own[-1]) + 1] if own[-1] in steps else steps
        if not {*known, steps[-1]}.issubset(own):
            return "…"
        name = next((step for step in reversed(steps) if not step.isdigit()), "")
        return f'["{name}"]' if spelt[0] in "[(" else name

    @lazy
    def _complaint(self) -> str:
        """Without echoes, or two names of which one qualifies the other: "email address"."""
        plain = {str(path[-1]) for path, _ in leaves(self.arguments) if path} - {*_ALSO_GRAMMAR}

        def unless_own(pairs: re.Match[str]) -> str:
            return "" if plain.issuperset(re.findall(r"(\w+)[:=]", pairs[0])) else pairs[0]

        said = _PAIRS.sub(unless_own, ADDRESS.sub("", self.message[:MOST_READ]))
        said = _ECHO.sub("", said)
        return _TWO_WORDS.sub(lambda m: m[1] if {m[1], m[2]} <= plain else m[0], said)

    @lazy
    def _names(self) -> set[str]:
        return {step for path, _ in leaves(self.arguments) for step in path if type(step) is str}

    @lazy
    def _named(self) -> set[str]:
        return {name for name in self._names if _mentions(self._complaint, name)}


def _mentions(text: str, name: str) -> bool:
    return _says(text, r"(?i)['\"`]NAME['\"`]" if name in _ALSO_GRAMMAR else r"(?i)\bNAME\b", name)


def _says(text: str, pattern: str, name: str) -> bool:
    return bool(re.search(pattern.replace("NAME", re.escape(name).replace("_", r"[_\ ]")), text))
