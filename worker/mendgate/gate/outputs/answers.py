"""Each answer that a failure has had since its latest restart, as mending reads it."""

from dataclasses import dataclass
from functools import cached_property

from mendgate.mending import Edit, Gap, Mended, Stage, mend
from mendgate.records.failure import Attempt, OutputFailure, ProducerError
from mendgate.schema import Schema
from mendgate.values.exact import Json, as_text, same
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.paths import ABSENT, Path, path_in, value_at
from mendgate.values.text import shorten

# These say that a container stops early, not that what it holds so far is wrong.
_STOPS = (FaultKind.CUT_OFF, FaultKind.SYNTAX)


@dataclass(frozen=True)
class Answer:
    text: Json
    mended: Mended
    faults: tuple[Fault, ...]
    """What mending left, and the producer's errors that still stand."""
    number: int
    """Its place in `history`, from 1. The first output is 0."""
    note: str | None = None
    """The repairer's own error, where it got no text."""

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

    @cached_property
    def faults_at(self) -> dict[Path, Fault]:
        """One fault for each place, preferring one that blames what is written there."""
        ordered = sorted(self.faults, key=lambda fault: fault.kind not in _STOPS)
        return {fault.path: fault for fault in ordered}

    def blames(self, path: Path) -> bool:
        fault = self.faults_at.get(path)
        return fault is not None and fault.kind not in _STOPS

    def has(self, kind: FaultKind) -> bool:
        return any(fault.kind is kind for fault in self.faults)

    @cached_property
    def filled(self) -> dict[Path, Edit]:
        """The fields that mending filled in."""
        stages = (Stage.CONTEXT, Stage.CONST)
        return {edit.path: edit for edit in self.mended.edits if edit.stage in stages}


class Reader:
    """Reads the answers of one failure."""

    def __init__(self, failure: OutputFailure, schema: Schema) -> None:
        self._failure, self._schema = failure, schema

    @cached_property
    def first(self) -> Answer:
        return self._read(self._failure.output, self._failure.finish_reason, 0)

    def round(self) -> list[Answer]:
        restart, attempts = self._failure.round
        number = len(self._failure.history or ()) - len(attempts)
        if restart is None or restart.model_response is None:
            start = self.first
        elif same(restart.model_response, self._failure.output):
            start = self.first  # The same text is as cut off as it was, so keep its finish_reason.
        else:
            start = self._attempt(restart, number)
        return [start, *(self._attempt(a, n) for n, a in enumerate(attempts, number + 1))]

    def unplaced_errors(self) -> list[str]:
        """The producer's errors without a path, if the first output was valid as it stood."""
        messages = [message for path, message in self._reported if not path]
        first = self.first.mended if messages else None
        return messages if first and first.ok and not first.edits else []

    def _attempt(self, attempt: Attempt, number: int) -> Answer:
        if attempt.model_response is not None:
            return self._read(attempt.model_response, attempt.finish_reason, number)
        note = shorten(attempt.error_message or attempt.error_type or "no cause given", 200)
        fault = Fault(FaultKind.UNREADABLE, (), f"the attempt gave no text ({note})", "an answer")
        return Answer("", Mended(errors=(fault,)), (fault,), number, note)

    def _read(self, text: Json, finish_reason: str | None, number: int) -> Answer:
        failure = self._failure
        mended = mend(
            text,
            self._schema,
            finish_reason=finish_reason,
            context=failure.context,
            name=failure.name,
        )
        faults = mended.errors
        if failure.errors and mended.draft is not ABSENT:
            faults += tuple(self._standing(mended))
        return Answer(text, mended, faults, number)

    def _standing(self, mended: Mended) -> list[Fault]:
        """The producer's errors whose value is still the one that the producer saw."""
        known = {fault.path for fault in mended.errors}
        return [
            Fault(FaultKind.REPORTED, path, f"the producer says: {message}", "a value it accepts")
            for path, message in self._reported
            if path
            and path not in known
            and same(value_at(mended.draft, path), value_at(self._as_written, path))
        ]

    @cached_property
    def _as_written(self) -> Json:
        return mend(self._failure.output, True).draft

    @cached_property
    def _reported(self) -> list[tuple[Path, str]]:
        return [
            ((), shorten(error, 500)) if isinstance(error, str) else self._placed(error)
            for error in self._failure.errors or ()
        ]

    def _placed(self, error: ProducerError) -> tuple[Path, str]:
        path = path_in(self._as_written, error.path or "")
        return path, shorten(error.message or "invalid", 500)


def fails_alike(a: Answer, b: Answer) -> bool:
    """The same errors on the same values."""
    if {(f.kind, f.path) for f in a.faults} != {(f.kind, f.path) for f in b.faults}:
        return False
    if not (a.readable and b.readable):
        return as_text(a.text).split() == as_text(b.text).split() and a.note == b.note
    return all(same(value_at(a.draft, f.path), value_at(b.draft, f.path)) for f in a.faults)


def is_whole(value: Json) -> bool:
    return value is not ABSENT and not isinstance(value, Gap)
