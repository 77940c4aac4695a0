"""One answer to a failure's prompt: the first output or an attempt, as mending reads it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from mendgate.gate.lazy import lazy
from mendgate.mending import Edit, Gap, Mended, Stage
from mendgate.mending.pipeline import as_written
from mendgate.values.exact import Json, as_text
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.limits import TooLargeError
from mendgate.values.paths import ABSENT, Path, leaves, value_at
from mendgate.values.patterns import deferred

NOT_IN_SOURCE = "NOT_IN_SOURCE"
"""What a repair model gives for a field that the source does not hold."""

# These say that a container stops early, not that what it holds so far is wrong.
_STOPS = (FaultKind.CUT_OFF, FaultKind.SYNTAX)
_FILLS = (Stage.CONTEXT, Stage.CONST)
_ESCAPE = deferred(r"\\[nrt]")
_NOT_THE_MODELS_NAME = deferred(r".*/|[-@:](?:latest|\d{4}-\d\d-\d\d|\d{8}|\d{4})\Z")
"""As in openai/gpt-4o-2024-08-06, which is gpt-4o."""


@dataclass
class Answer:
    text: Json
    mended: Mended
    faults: tuple[Fault, ...]
    """What mending left, and the producer's errors that still stand."""
    number: int
    """Its place in `history`, from 1. The first output is 0."""
    note: str | None = None
    """The repairer's own error, where it got no text."""
    by_library: bool = False
    """The producer's library asked for it, before the failure was reported."""
    reply: Json = None
    """What the model said, if a repairer merged that into `text`."""
    doubt: str = ""
    """Why the words around it may change it."""
    models: tuple[str, ...] = ()
    """What the record calls the model that gave it."""
    read_second: Callable[[], Mended] | None = None
    second_model: str = ""

    @property
    def draft(self) -> Json:
        return self.mended.draft

    @property
    def readable(self) -> bool:
        return self.draft is not ABSENT

    @property
    def valid_fields(self) -> dict[str, Json]:
        whole = self.mended.ok and isinstance(self.draft, dict)
        return self.draft if whole else self.mended.salvage

    @property
    def written(self) -> str:
        return _ESCAPE.sub("\n", as_text(self.text))

    @lazy
    def second(self) -> Mended:
        """Its second reading. One that is itself in doubt gives nothing."""
        read = _mended_by(self.read_second) if self.read_second else Mended()
        return Mended() if read.doubt else read

    def is_by_another_model(self, origin: "Answer") -> bool:
        """Of its second reading. A model with no name may be the same one."""
        names = (self.second_model, *self.models, *origin.models)
        second, *others = (_NOT_THE_MODELS_NAME.sub("", name.casefold()) for name in names)
        return bool(second and others) and second not in others

    @lazy
    def declined(self) -> set[Path]:
        """The places of which the model said that the source lacks them."""
        said = self.text if self.reply is None else self.reply
        if not (self.number and declines(as_text(said))):
            return set()
        draft = _mended_by(lambda: as_written(said)).draft
        return {path for path, value in leaves(draft) if draft is ABSENT or declines(value)}

    @lazy
    def refused(self) -> set[Path]:
        """The objects and lists that a validator refused for what they hold together."""
        return {
            fault.path
            for fault in self.faults
            if fault.by_validator and isinstance(value_at(self.draft, fault.path), dict | list)
        }

    @lazy
    def faults_at(self) -> dict[Path, Fault]:
        """One fault for each place, preferring one that blames what is written there."""
        ordered = sorted(self.faults, key=lambda fault: fault.kind not in _STOPS)
        return {fault.path: fault for fault in ordered}

    def blames(self, path: Path) -> bool:
        fault = self.faults_at.get(path)
        return fault is not None and fault.kind not in _STOPS

    def is_open(self, path: Path) -> bool:
        """It lies under a place that a validator refused, where any member may be the culprit."""
        return is_under(path, self.refused)

    def left_unset(self, path: Path) -> bool:
        """It gave null here, which mending took to mean no value."""
        return any(edit.kind == "unset_null" and edit.path == path for edit in self.mended.edits)

    def has(self, kind: FaultKind) -> bool:
        return any(fault.kind is kind for fault in self.faults)

    @lazy
    def filled(self) -> dict[Path, Edit]:
        """The fields that mending filled in."""
        return {edit.path: edit for edit in self.mended.edits if edit.stage in _FILLS}


def declines(text: Json) -> bool:
    """The model's word that the source does not say, however it is spelled."""
    return isinstance(text, str) and NOT_IN_SOURCE in re.sub("[ -]", "_", text.upper())


def _mended_by(read: Callable[[], Mended]) -> Mended:
    try:
        return read()
    except TooLargeError:
        return Mended()


def is_under(path: Path, places: set[Path]) -> bool:
    return bool(places) and any(path[:n] in places for n in range(len(path) + 1))


def is_whole(value: Json) -> bool:
    return value is not ABSENT and not isinstance(value, Gap)
