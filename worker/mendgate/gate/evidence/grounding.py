"""Where each value of the latest answer came from, and whether anything vouches for it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum

from mendgate.gate.evidence.examples import only_examples, without_examples
from mendgate.gate.evidence.source import Evidence, context_text, prompt_text
from mendgate.gate.lazy import lazy
from mendgate.gate.outputs.answers import Answer, is_whole
from mendgate.mending import Gap, Stage
from mendgate.records.failure import OutputFailure
from mendgate.records.result import Supplied
from mendgate.schema import Schema
from mendgate.values.exact import Json, as_text, same
from mendgate.values.faults import FaultKind
from mendgate.values.paths import ABSENT, Path, leaves, pointer, value_at

STATED = 0.9
"""The prompt or the context gives this value for this field."""
APPEARS = 0.8
"""The value is in the prompt, the context or the first output, but not tied to the field."""
UNPROVEN = 0.7
"""Nothing vouches for the value, and the rules ask for no proof."""

_IDENTIFIER_NAME = re.compile(
    r"(?:^|[_\-. ]|(?<=[a-z])(?=[A-Z]))(?i:id|ref|code|no|number|sku|iban|key|date|url|email)s?$"
)
_IDENTIFIER_VALUE = re.compile(r"(?=.*[\d@])\S+")


class Lack(IntEnum):
    """How an earlier answer lacked a value, from what asks least of its supplier to most."""

    UNREACHED = 1
    CUT = 2
    INVALID = 3
    GARBLED = 4
    """It stood in text that had no single reading."""
    LEFT_OUT = 5


@dataclass(frozen=True, slots=True)
class Supply:
    path: Path
    entry: Supplied
    confidence: float
    """0 for a value that needs proof and has none."""


class Grounds:
    def __init__(self, failure: OutputFailure, schema: Schema) -> None:
        self._failure, self._schema = failure, schema

    @lazy
    def prompt(self) -> Evidence:
        return Evidence(without_examples(prompt_text(self._failure.prompt)))

    def supplies(self, answers: Sequence[Answer], first: Answer) -> Iterator[Supply]:
        """The values of the last of `answers` that the first output did not give."""
        start, latest = answers[0], answers[-1]
        if latest is first:
            for path in latest.filled:
                yield _filled(latest, path)
            return
        for path, value in leaves(latest.draft):
            if not _settles(latest, path, value):
                continue
            index = next(i for i, answer in enumerate(answers) if _settles(answer, path, value))
            origin = answers[index]
            if any(path[:n] in origin.filled for n in range(len(path) + 1)):
                yield _filled(origin, path)
            elif origin is not start:
                yield self._from_attempt(path, value, answers[:index], origin.number)
            elif start is not first and not _settles(first, path, value):
                by = self._failure.restarts[-1].by
                yield Supply(path, {"path": pointer(path), "source": "person", "by": by}, 1.0)

    def _from_attempt(
        self, path: Path, value: Json, before: Sequence[Answer], number: int
    ) -> Supply:
        stated = same(value_at(self._failure.context, path), value)
        if stated or self.prompt.states(path, value):
            confidence = STATED
        else:
            confidence = min(self._unstated(path, value, answer) for answer in before)
        entry: Supplied = {
            "path": pointer(path),
            "source": "attempt",
            "attempt": number,
            "grounded": confidence >= APPEARS,
        }
        return Supply(path, entry, confidence)

    def _unstated(self, path: Path, value: Json, earlier: Answer) -> float:
        lack, old = _lack(earlier, path), value_at(earlier.draft, path)
        outside = self.prompt.holds(value) or self._context.holds(value)
        if not outside and self._is_copied(path, value, earlier):
            return 0
        if lack is Lack.CUT and not outside and as_text(value).startswith(old.written):
            return 0 if self._stops_short(value, old.written) else UNPROVEN
        if lack is Lack.INVALID and value in (None, "", [], {}):
            return UNPROVEN if _says_nothing(old) else 0
        needs_proof = lack >= Lack.GARBLED or (lack >= Lack.CUT and self._is_exact(path, value))
        if not needs_proof:
            return UNPROVEN
        if lack is Lack.GARBLED and (isinstance(value, bool) or value in (None, [], {})):
            return UNPROVEN if self._spells(value) else 0
        return APPEARS if outside or self._first_output.holds(value) else 0

    def _spells(self, literal: Json) -> bool:
        """The first output has this `true`, `false`, `null`, `[]` or `{}` somewhere."""
        written = "".join(self._first_output.text.lower().split())
        return as_text(literal) in written or str(literal).lower() in written

    def _stops_short(self, value: Json, written: str) -> bool:
        """Cut text was only closed, or a cut number was, though the prompt has one that goes on."""
        if isinstance(value, str):
            return value == written
        longer = (str(n) for n in self.prompt.numbers if n != value)
        return as_text(value) == written and any(n.startswith(written) for n in longer)

    def _is_copied(self, path: Path, value: Json, earlier: Answer) -> bool:
        """It is the prompt's example, the field's description or the words of its fault."""
        if self._is_choice(path, value) or self._first_output.holds(value):
            return False
        if self._examples.states(path, value):
            return True
        said = [as_text(b.get("description", "")) for b in self._schema.branches_at(path)]
        said += [fault.message] if (fault := earlier.faults_at.get(path)) else []
        opening = as_text(value).casefold()
        return any(" " in text and opening.startswith(text.casefold().rstrip(".")) for text in said)

    def _is_choice(self, path: Path, value: Json) -> bool:
        branches = self._schema.branches_at(path)
        choices = (choice for b in branches for choice in b.get("enum", [b.get("const", ABSENT)]))
        return isinstance(value, bool) or any(same(choice, value) for choice in choices)

    def _is_exact(self, path: Path, value: Json) -> bool:
        """A number, a date or an identifier, as opposed to a choice or free text."""
        branches = self._schema.branches_at(path)
        if self._is_choice(path, value):
            return False
        if not isinstance(value, str):
            return isinstance(value, int | Decimal)
        name = next((step for step in reversed(path) if isinstance(step, str)), "")
        return bool(
            any("format" in branch or "pattern" in branch for branch in branches)
            or _IDENTIFIER_NAME.search(name[-200:])
            or _IDENTIFIER_VALUE.fullmatch(value)
        )

    @lazy
    def _examples(self) -> Evidence:
        return Evidence(only_examples(prompt_text(self._failure.prompt)))

    @lazy
    def _context(self) -> Evidence:
        return Evidence(context_text(self._failure.context))

    @lazy
    def _first_output(self) -> Evidence:
        return Evidence(as_text(self._failure.output))


def _settles(answer: Answer, path: Path, value: Json) -> bool:
    """The answer has this very value at this place, whole and unblamed."""
    here = value_at(answer.draft, path)
    if isinstance(value, dict | list) and path in answer.mended.unclosed:
        return False
    return is_whole(here) and same(here, value) and not answer.blames(path)


def _says_nothing(old: Json) -> bool:
    """Only such a value may become null or empty. Any other would be erased."""
    written = old.written if isinstance(old, Gap) else old
    if isinstance(written, str):
        return written.strip().lower() in ("", "-", "n/a", "na", "none", "null", "nan", "unknown")
    return written in (None, [], {})


def _lack(answer: Answer, path: Path) -> Lack:
    garbled = answer.has(FaultKind.SYNTAX) or answer.has(FaultKind.AMBIGUOUS)
    if not answer.readable:
        return Lack.GARBLED if garbled else Lack.UNREACHED
    depth = max(n for n in range(len(path) + 1) if value_at(answer.draft, path[:n]) is not ABSENT)
    nearest, arrived = value_at(answer.draft, path[:depth]), depth == len(path)
    fault = answer.faults_at.get(path[:depth])
    if isinstance(nearest, Gap) and nearest.cut:
        return Lack.CUT if arrived and nearest.written else Lack.UNREACHED
    if isinstance(nearest, Gap) and not nearest.written:
        return Lack.LEFT_OUT
    if isinstance(nearest, Gap):
        return Lack.INVALID if fault and fault.kind is FaultKind.INVALID else Lack.GARBLED
    if path[:depth] in answer.mended.unclosed:
        return Lack.UNREACHED if answer.has(FaultKind.CUT_OFF) else Lack.GARBLED
    has_room = isinstance(nearest, list if path[depth:] and type(path[depth]) is int else dict)
    return Lack.LEFT_OUT if has_room and not arrived else Lack.INVALID


def _filled(answer: Answer, path: Path) -> Supply:
    edit = next(answer.filled[path[:n]] for n in range(len(path) + 1) if path[:n] in answer.filled)
    entry: Supplied = {
        "path": pointer(path),
        "source": "context" if edit.stage is Stage.CONTEXT else "schema",
    }
    return Supply(path, entry, edit.confidence)
