"""The steps of a model's attempt that run the user's schema. None of them waits for a model."""

from collections.abc import Callable
from typing import Any, NamedTuple

from mendgate.deciding.tasks import Value
from mendgate.gate.decide import Catalogue, schema_of
from mendgate.gate.evidence.source import FailureSource
from mendgate.gate.outputs.answers import Reader, declines
from mendgate.gate.outputs.supplies import filled, origins
from mendgate.gate.policy import PolicyTerms
from mendgate.llm.chat import Completion
from mendgate.records.failure import Attempt, OutputFailure
from mendgate.repairers.due import DueRepair, Entry
from mendgate.repairers.merge import Merge, UnfinishedError
from mendgate.repairers.request import (
    fields_at_fault,
    reading_message,
    repair_message,
    reply_schema,
)
from mendgate.values.exact import Json, dumps
from mendgate.values.limits import TooLargeError


class Question(NamedTuple):
    message: str
    attachments: list[Json]
    schema: Json


def take(
    step: Callable[..., Value],
    due: DueRepair,
    terms: PolicyTerms,
    given: tuple[Any, ...],
    catalogue: Catalogue,
) -> Value:
    return step(Steps(due, terms, catalogue), *given)


class Steps:
    def __init__(self, due: DueRepair, terms: PolicyTerms, catalogue: Catalogue) -> None:
        failure = due.failure
        assert isinstance(failure, OutputFailure)
        _, schema = schema_of(failure, catalogue)
        self._due, self._schema, self._reader = due, schema, Reader(failure, schema, terms)
        self._source = FailureSource(failure, schema, terms, self._reader.first)
        answers = self._answers = self._reader.round()
        self._best = next((answer for answer in reversed(answers) if answer.readable), answers[0])
        # With mending off, the worker does not rewrite the answer, so the model gives all of it.
        self._base = self._best if terms.mend else None

    def first_question(self) -> Question:
        wanted = reply_schema(self._schema, fields_at_fault(self._schema, self._base))
        message = repair_message(self._source, self._due, self._best.text, wanted)
        return Question(message, self._source.attachments, wanted)

    def merged(self, completion: Completion) -> Entry:
        """The attempt's whole output, for the gate to judge as it would anyone's."""
        declined = declines(completion.text)
        if not declined and not (self._base and self._base.readable):
            return {"model_response": completion.text, "finish_reason": completion.finish_reason}
        note = {"error_message": "The model says that the source does not say."} if declined else {}
        try:
            reply = self._reader.mend_reply(completion.text, completion.finish_reason)
            return {"model_response": dumps(Merge(self._best, reply).value()).decode(), **note}
        except (UnfinishedError, TooLargeError):
            unfinished = {"error_message": "The model's reply does not complete the answer."}
            return {"error_type": "Unfinished", **unfinished, **note}

    def second_question(self, entry: Entry) -> Question | None:
        """For the values that the gate will trace to this attempt, if there is a source to read."""
        source, number = self._source, len(self._answers)
        if not source.failure.prompt or source.is_incomplete:
            return None
        try:
            new = self._reader.attempted(Attempt.model_validate(entry), number)
        except TooLargeError:
            return None
        found = origins([*self._answers, new])
        paths = [path for path, _, index in found if index == number and not filled(new, path)]
        if not (names := dict.fromkeys(str(path[0]) if path else "" for path in paths)):
            return None
        wanted = reply_schema(self._schema, list(names))
        return Question(reading_message(source, wanted), source.attachments, wanted)
