"""Each answer that a failure has had since its latest restart, as mending reads it."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from mendgate.gate.evidence.answer import Answer
from mendgate.gate.lazy import lazy
from mendgate.gate.outputs.reported import ProducerErrors
from mendgate.gate.policy import PolicyTerms
from mendgate.mending import Mended
from mendgate.mending.align.taught import MendingHints
from mendgate.mending.pipeline import mend_in_stages
from mendgate.mending.target import target_of
from mendgate.records.failure import Attempt, OutputFailure
from mendgate.schema import Schema
from mendgate.values.exact import Json, as_text, same
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.paths import ABSENT, path_in, value_at
from mendgate.values.staged import Staged, finished
from mendgate.values.text import shorten

if TYPE_CHECKING:
    from mendgate.gate.evidence.source import FailureSource


class Reader:
    """Reads the answers of one failure."""

    def __init__(
        self,
        failure: OutputFailure,
        schema: Schema,
        terms: PolicyTerms,
        first: Mended | None = None,
    ) -> None:
        """`first` is the failure's own output, if that is mended already."""
        self._failure, self._schema, self._terms = failure, schema, terms
        # No bound method: that would make a cycle, and each record would wait for the collector.
        self._mend = partial(_mend, failure, schema, terms)
        self.reported = ProducerErrors(failure, schema, self._mend)
        first = first or self._mend(failure.output, failure.finish_reason)
        self.first = self._answer(failure.output, first, 0)
        self.first.models = (failure.model,) if failure.model else ()

    @lazy
    def source(self) -> "FailureSource":
        # Most failures mend and need no evidence, which is slow to import.
        from mendgate.gate.evidence.source import FailureSource

        return FailureSource(self._failure, self._schema, self._terms)

    def round(self) -> list[Answer]:
        failure = self._failure
        if not failure.history:
            return [self.first]
        restart, attempts = failure.round
        number = len(failure.history) - len(attempts)
        if restart is None or self._is_the_producers(restart.model_response):
            # A text is as cut off as it was, so keep its finish_reason.
            answers = [self.first]
            for earlier, attempt in enumerate(failure.library_attempts, 1):
                answers = self._followed_by(answers, attempt, earlier)
                answers[-1].by_library = True
        else:
            answers = [self.attempted(restart, number)]
        for later, attempt in enumerate(attempts, number + 1):
            answers = self._followed_by(answers, attempt, later)
        return answers

    def _followed_by(self, answers: list[Answer], attempt: Attempt, number: int) -> list[Answer]:
        """An entry that is only a second reading belongs to the last answer that can be read."""
        last = max((n for n, answer in enumerate(answers) if answer.readable), default=0)
        read, text = replace(answers[last]), attempt.model_response
        if text is not None and attempt.second_response is None and read.doubt and not read.faults:
            # Any new answer tells whether the words around this one meant another.
            attempt = Attempt(second_response=text, second_finish_reason=attempt.finish_reason)
        if isinstance(attempt.refused, list) and read.readable:
            read.faults += tuple(_refusal(read, as_text(where)) for where in attempt.refused)
            answers = [*answers[:last], read, *answers[last + 1 :]]
        is_a_reading = attempt.model_response is None and attempt.raw_response is None
        if not is_a_reading or attempt.second_response is None or read.read_second:
            return [*answers, self.attempted(attempt, number)]
        return [*answers[:last], self._with_readers(read, attempt)]

    def _is_the_producers(self, text: Json) -> bool:
        failure = self._failure
        return text is None or same(text, failure.output) or same(text, failure.reported_output)

    def attempted(self, attempt: Attempt, number: int) -> Answer:
        if attempt.model_response is not None:
            mended = self._mend(attempt.model_response, attempt.finish_reason)
            answer = self._answer(attempt.model_response, mended, number)
        else:
            note = shorten(attempt.error_message or attempt.error_type or "no cause given", 200)
            gave = f"the attempt gave no text ({note})"
            if reply := attempt.raw_response:
                gave = f"the attempt's reply did not help: {shorten(as_text(reply), 200)}"
            fault = Fault(FaultKind.UNREADABLE, (), gave, "an answer")
            answer = Answer("", Mended(errors=(fault,)), (fault,), number, note)
        answer.reply = attempt.raw_response
        answer.models = () if attempt.model else self.first.models
        return self._with_readers(answer, attempt)

    def _with_readers(self, answer: Answer, attempt: Attempt) -> Answer:
        answer.models += (attempt.model,) if attempt.model else ()
        if attempt.second_response is not None:
            ending = attempt.second_finish_reason and as_text(attempt.second_finish_reason)
            answer.read_second = lambda: self.mend_reply(attempt.second_response, ending)
            answer.second_model = as_text(attempt.second_model or "")
        return answer

    def mend_reply(self, text: Json, finish_reason: str | None) -> Mended:
        """A reply for some of the fields, so nothing is filled in."""
        return self._mend(text, finish_reason, fill=False)

    def _answer(self, text: Json, mended: Mended, number: int) -> Answer:
        faults = mended.errors
        if self._failure.errors and mended.draft is not ABSENT:
            faults += tuple(self.reported.standing(mended))
        return Answer(text, mended, faults, number, doubt=mended.doubt or self._if_made_up(mended))

    def _if_made_up(self, mended: Mended) -> str:
        if not (mended.preamble and self._failure.prompt):
            return ""
        lacks = self.source.lacks_all_of(mended.draft, mended.preamble)
        return "it may be an example, since the source has none of its values" if lacks else ""


def mending(
    failure: OutputFailure,
    schema: Schema,
    terms: PolicyTerms,
    text: Json,
    finish_reason: str | None,
    *,
    fill: bool = True,
) -> Staged[Mended]:
    """Of any of the failure's answers."""
    target, lessons = target_of(schema.root, failure.own_name, failure.tool), None
    if terms.locale or failure.locale or terms.aliases or terms.normalisers:
        lessons = MendingHints(terms.locale_of(failure), terms.aliases, terms.normalisers)
    context = failure.context if fill else None
    return mend_in_stages(text, schema, target, finish_reason, context, lessons)


def _mend(*given: Any, fill: bool = True) -> Mended:
    return finished(mending(*given, fill=fill))


def _refusal(answer: Answer, where: str) -> Fault:
    path, said = path_in(answer.draft, where), "the application's validator refused it"
    return Fault(FaultKind.REPORTED, path, said, "a value it accepts", by_validator=True)


def fails_alike(a: Answer, b: Answer) -> bool:
    """The same errors on the same values. A library that repeated itself is no repair loop."""
    if b.by_library:
        return False
    if {(f.kind, f.path) for f in a.faults} != {(f.kind, f.path) for f in b.faults}:
        return False
    if not (a.readable and b.readable):
        return as_text(a.text).split() == as_text(b.text).split() and a.note == b.note
    return all(same(value_at(a.draft, f.path), value_at(b.draft, f.path)) for f in a.faults)
