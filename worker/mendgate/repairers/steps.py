"""The steps of a model's attempt that run the user's schema. None of them waits for a model."""

from dataclasses import replace
from functools import cached_property

from mendgate.gate.decide import Catalogue, schema_of
from mendgate.gate.evidence.answer import Answer, declines
from mendgate.gate.evidence.supplies import to_read_again
from mendgate.gate.outputs.answers import Reader
from mendgate.gate.policy import PolicyTerms
from mendgate.llm.chat import Completion
from mendgate.mending import Mended
from mendgate.records.failure import Attempt, OutputFailure
from mendgate.repairers.due import DueRepair, Entry
from mendgate.repairers.merge import Merge, UnfinishedError
from mendgate.repairers.pieces import (
    Progress,
    as_cut_off,
    has_gap,
    is_cut,
    size_of,
    with_piece,
    without_stump,
)
from mendgate.repairers.request import Question, fields_at_fault, question
from mendgate.values.exact import Json, as_text, dumps
from mendgate.values.faults import FaultKind
from mendgate.values.limits import TooLargeError
from mendgate.values.paths import ABSENT, Path, path_in, pointer, value_at

_WORTH_KEEPING = 10
"""A field that was cut off with fewer values than this is asked for whole, which is simpler."""
_WORTH_SHOWING = 100
"""Of a failed field with more values than this, the model is shown only the items at fault."""


class Steps:
    def __init__(self, due: DueRepair, terms: PolicyTerms, catalogue: Catalogue) -> None:
        failure = due.failure
        assert isinstance(failure, OutputFailure)
        _, schema = schema_of(failure, catalogue)
        self._due, self._reader = due, Reader(failure, schema, terms)
        self._source = self._reader.source

    def first_question(self) -> Question:
        source, base = self._source, self._base
        names, progress = fields_at_fault(source.schema, base), _begun(base) if base else None
        facts = {
            "examples": [turn.text or as_text(turn.calls) for turn in source.examples] or None,
            "failed_answer": self._failed(names, progress),
            "instructions": self._due.result["decision"]["repair_instructions"],
        }
        return question(source, names, facts, progress)

    def second_question(self, entry: Entry) -> Question | None:
        """For what the gate wants read again, if there is a source to read."""
        source, answers = self._source, self._answers
        if not source.failure.prompt or source.is_incomplete:
            return None
        if pointers := self._due.result.get("second_reading"):
            # The gate compares the reading with every unread value, also one that needs none.
            paths = [*to_read_again(answers), *(path_in(self._best.draft, p) for p in pointers)]
        else:
            try:
                new = self._reader.attempted(Attempt.model_validate(entry), len(answers))
            except TooLargeError:
                return None
            paths = to_read_again([*answers, new])
        by_name = all(path and isinstance(path[0], str) for path in paths)
        names = [*dict.fromkeys(str(path[0]) for path in paths)] if by_name else None
        return question(source, names, {}) if paths else None

    def after(self, asked: Question, reply: Completion) -> Question | Completion | UnfinishedError:
        """The question for the next piece, or the whole reply, or why there will be none."""
        try:
            piece = self._reader.mend_reply(reply.text, reply.finish_reason)
            if not (asked.progress or (is_cut(piece) and self._source.terms.mend)):
                return reply
            progress = with_piece(asked.progress, piece)
        except TooLargeError as error:
            return UnfinishedError(f"{error}.")
        except UnfinishedError as error:
            return error
        if progress.path is None:
            return replace(reply, text=dumps(progress.value).decode())
        # What was said of the first cut no longer holds.
        facts = {} if _is_only_cut(self._best) else asked.facts
        return question(self._source, asked.names, facts, progress)

    def merged(self, completion: Completion) -> Entry:
        """The attempt's whole output, for the gate to judge as it would anyone's."""
        declined = declines(completion.text)
        if not declined and not self._base:
            return {"model_response": completion.text, "finish_reason": completion.finish_reason}
        note = {"error_message": "The model says that the source does not say."} if declined else {}
        try:
            reply = self._reader.mend_reply(completion.text, completion.finish_reason)
            return {"model_response": dumps(Merge(self._best, reply).value()).decode(), **note}
        except (UnfinishedError, TooLargeError):
            unfinished = {"error_message": "The model's reply does not complete the answer."}
            return {"error_type": "Unfinished", **unfinished, **note}

    def so_far(self, progress: Progress) -> Entry:
        """The pieces in hand, as an answer that is still cut off. The next attempt goes on."""
        if self._base and not is_cut(self._base.mended):
            return {}
        try:
            value = Merge(self._best, Mended(progress.value)).value()
        except UnfinishedError:
            return {}
        return {"model_response": as_cut_off(value, progress.path or ()), "finish_reason": "length"}

    @cached_property
    def _answers(self) -> list[Answer]:
        return self._reader.round()

    @property
    def _best(self) -> Answer:
        return next((a for a in reversed(self._answers) if a.readable), self._answers[0])

    @property
    def _base(self) -> Answer | None:
        """With mending off, the worker does not rewrite the answer, so the model gives it all."""
        return self._best if self._source.terms.mend and self._best.readable else None

    def _failed(self, names: list[str] | None, progress: Progress | None) -> Json:
        """Only the fields at fault, unless the answer is all that the model has to go by."""
        best = self._best
        draft = without_stump(best.draft)
        if names is None or has_gap(draft) or not self._source.failure.prompt:
            return None if progress and isinstance(draft, list) else as_text(best.text)
        in_hand = progress.value if progress else ()
        paths = [f.path for f in best.faults if f.path and f.path[0] not in in_hand]
        is_long = {name: size_of(value) > _WORTH_SHOWING for name, value in draft.items()}
        places = (_item_of(path) if is_long.get(path[0]) else path[:1] for path in paths)
        shown = {pointer(place): value_at(draft, place) for place in places}
        return {place: value for place, value in shown.items() if value is not ABSENT}


def _item_of(path: Path) -> Path:
    return next((path[: n + 1] for n, step in enumerate(path) if isinstance(step, int)), path)


def _begun(answer: Answer) -> Progress | None:
    """The long field that the answer was cut off in, if nothing else is wrong with it."""
    is_object = isinstance(answer.draft, dict)
    field = max(answer.mended.unclosed, key=len, default=())[:1] if is_object else ()
    if (is_object and not field) or not _is_only_cut(answer, field):
        return None
    draft = {field[0]: answer.draft[field[0]]} if field else answer.draft
    try:
        progress = with_piece(None, replace(answer.mended, draft=draft))
    except UnfinishedError:
        return None
    return progress if progress.size >= _WORTH_KEEPING else None


def _is_only_cut(answer: Answer, within: Path = ()) -> bool:
    """Each fault there comes from the text having ended."""
    unclosed = answer.mended.unclosed
    return is_cut(answer.mended) and all(
        f.kind is FaultKind.CUT_OFF or (f.kind is FaultKind.MISSING and f.path[:-1] in unclosed)
        for f in answer.faults
        if f.path[: len(within)] == within
    )
