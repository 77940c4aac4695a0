"""Each answer that a failure has had since its latest restart, as mending reads it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from mendgate.gate.lazy import lazy
from mendgate.gate.outputs.reported import ProducerErrors
from mendgate.gate.policy import PolicyTerms
from mendgate.mending import Edit, Gap, Mended, Stage, mend
from mendgate.mending.align.taught import MendingHints
from mendgate.mending.pipeline import as_written
from mendgate.records.failure import Attempt, OutputFailure
from mendgate.schema import Schema
from mendgate.values.exact import Json, as_text, same
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.limits import TooLargeError
from mendgate.values.paths import ABSENT, Path, leaves, value_at
from mendgate.values.text import shorten

NOT_IN_SOURCE = "NOT_IN_SOURCE"
"""What a repair model gives for a field that the source does not hold."""

# These say that a container stops early, not that what it holds so far is wrong.
_STOPS = (FaultKind.CUT_OFF, FaultKind.SYNTAX)
_FILLS = (Stage.CONTEXT, Stage.CONST)
# With the whole answer blamed, no change from it is drift, and each new value needs its grounds.
_SUPERSEDED = Fault(FaultKind.REPORTED, (), "the producer's library asked again", "a new answer")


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
    read_second: Callable[[], Mended] | None = None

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
    def was_read_twice(self) -> bool:
        return self.read_second is not None

    @lazy
    def second(self) -> Json:
        """The draft of its second reading, or ABSENT."""
        return _draft_by(self.read_second) if self.read_second else ABSENT

    @lazy
    def declined(self) -> set[Path]:
        """The places of which the model said that the source lacks them."""
        said = self.text if self.reply is None else self.reply
        if not (self.number and declines(as_text(said))):
            return set()
        draft = _draft_by(lambda: as_written(said))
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

    def has(self, kind: FaultKind) -> bool:
        return any(fault.kind is kind for fault in self.faults)

    @lazy
    def filled(self) -> dict[Path, Edit]:
        """The fields that mending filled in."""
        return {edit.path: edit for edit in self.mended.edits if edit.stage in _FILLS}


class Reader:
    """Reads the answers of one failure."""

    def __init__(self, failure: OutputFailure, schema: Schema, terms: PolicyTerms) -> None:
        self._failure, self._schema, self._lessons = failure, schema, _lessons(failure, terms)
        self.reported = ProducerErrors(failure, schema, self._mend)
        self._producers = self._read_producers()
        self.first = self._producers[0]

    def round(self) -> list[Answer]:
        failure = self._failure
        if not failure.history:
            return self._producers
        restart, attempts = failure.round
        number = len(failure.history or ()) - len(attempts)
        if restart is None or self._is_the_producers(restart.model_response):
            start = self._producers  # A text is as cut off as it was, so keep its finish_reason.
        else:
            start = [self.attempted(restart, number)]
        return [*start, *(self.attempted(a, n) for n, a in enumerate(attempts, number + 1))]

    def _read_producers(self) -> list[Answer]:
        """The first output, and the attempts that the producer's library made."""
        failure = self._failure
        answers = [self._read(failure.output, failure.finish_reason, 0)]
        if not (attempts := failure.library_attempts):
            return answers
        answers += [
            replace(self.attempted(attempt, number), by_library=True)
            for number, attempt in enumerate(attempts, 1)
        ]
        kept = max((answer.number for answer in answers if answer.readable), default=0)
        superseded = [replace(a, faults=(*a.faults, _SUPERSEDED)) for a in answers[:kept]]
        return superseded + answers[kept:]

    def _is_the_producers(self, text: Json) -> bool:
        failure = self._failure
        return text is None or same(text, failure.output) or same(text, failure.reported_output)

    def attempted(self, attempt: Attempt, number: int) -> Answer:
        if attempt.model_response is not None:
            answer = self._read(attempt.model_response, attempt.finish_reason, number)
        else:
            note = shorten(attempt.error_message or attempt.error_type or "no cause given", 200)
            gave = f"the attempt gave no text ({note})"
            fault = Fault(FaultKind.UNREADABLE, (), gave, "an answer")
            answer = Answer("", Mended(errors=(fault,)), (fault,), number, note)
        answer.reply = attempt.raw_response
        if attempt.second_response is not None:
            ending = attempt.second_finish_reason and as_text(attempt.second_finish_reason)
            answer.read_second = lambda: self.mend_reply(attempt.second_response, ending)
        return answer

    def mend_reply(self, text: Json, finish_reason: str | None) -> Mended:
        """A reply for some of the fields, so nothing is filled in."""
        return self._mend(text, finish_reason, fill=False)

    def _read(self, text: Json, finish_reason: str | None, number: int) -> Answer:
        mended = self._mend(text, finish_reason)
        faults = mended.errors
        if self._failure.errors and mended.draft is not ABSENT:
            faults += tuple(self.reported.standing(mended))
        return Answer(text, mended, faults, number)

    def _mend(self, text: Json, finish_reason: str | None, *, fill: bool = True) -> Mended:
        return mend(
            text,
            self._schema,
            finish_reason=finish_reason,
            context=self._failure.context if fill else None,
            name=self._failure.name,
            tool=self._failure.tool,
            lessons=self._lessons,
        )


def _lessons(failure: OutputFailure, terms: PolicyTerms) -> MendingHints | None:
    if not (terms.locale or failure.locale or terms.aliases or terms.normalisers):
        return None
    return MendingHints(terms.locale_of(failure), terms.aliases, terms.normalisers)


def fails_alike(a: Answer, b: Answer) -> bool:
    """The same errors on the same values. A library that repeated itself is no repair loop."""
    if b.by_library:
        return False
    if {(f.kind, f.path) for f in a.faults} != {(f.kind, f.path) for f in b.faults}:
        return False
    if not (a.readable and b.readable):
        return as_text(a.text).split() == as_text(b.text).split() and a.note == b.note
    return all(same(value_at(a.draft, f.path), value_at(b.draft, f.path)) for f in a.faults)


def declines(text: Json) -> bool:
    """The model's word that the source does not say, however it is spelled."""
    return isinstance(text, str) and NOT_IN_SOURCE in re.sub("[ -]", "_", text.upper())


def _draft_by(read: Callable[[], Mended]) -> Json:
    try:
        return read().draft
    except TooLargeError:
        return ABSENT


def is_whole(value: Json) -> bool:
    return value is not ABSENT and not isinstance(value, Gap)
