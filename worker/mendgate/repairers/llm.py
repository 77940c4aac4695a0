"""The built-in repairer for outputs: ask a model for the fields at fault, then ask again, blind."""

from collections import Counter

from mendgate.gate.decide import Catalogue, schema_of
from mendgate.gate.evidence.source import FailureSource
from mendgate.gate.outputs.answers import Answer, Reader, declines
from mendgate.gate.outputs.supplies import filled, origins
from mendgate.gate.policy import PolicyTerms
from mendgate.llm.chat import Chat, ChatRequest, Completion, LlmError, chat_messages
from mendgate.llm.prompts import load_prompt
from mendgate.records.failure import Attempt, OutputFailure
from mendgate.records.names import UnusableError
from mendgate.repairers.due import DueRepair, Entry
from mendgate.repairers.merge import Merge, UnfinishedError
from mendgate.repairers.request import (
    fields_at_fault,
    reading_message,
    repair_message,
    reply_schema,
)
from mendgate.settings import Settings
from mendgate.values.exact import dumps
from mendgate.values.limits import TooLargeError
from mendgate.values.paths import Path


class LlmRepairer:
    def __init__(self, settings: Settings, catalogue: Catalogue, chat: Chat) -> None:
        self._settings, self._catalogue, self._chat = settings, catalogue, chat
        self._repair_prompt = load_prompt("repair", settings.prompts)
        self._reading_prompt = load_prompt("second-reading", settings.prompts)

    @property
    def paused(self) -> str | None:
        return self._chat.paused

    def stop(self) -> None:
        self._chat.stop()

    def attempt(self, due: DueRepair) -> Entry:
        failure = due.failure
        assert isinstance(failure, OutputFailure)
        terms = self._settings.policy.terms_for(failure)
        if not terms.send_to_model:  # The policy has changed since the gate decided.
            return {"error_type": "Forbidden", "error_message": "The policy keeps it from a model."}
        try:
            _, schema = schema_of(failure, self._catalogue)
        except UnusableError as error:
            return {"error_type": error.reason, "error_message": f"In the repairer: {error}"}
        reader = Reader(failure, schema, terms)
        source, answers = FailureSource(failure, schema, terms, reader.first), reader.round()
        entry = self._first_reading(due, source, reader, answers)
        if self._reads_twice(source) and (supplied := _supplied(entry, reader, answers)):
            entry |= self._second_reading(source, supplied, entry)
        return entry

    def _first_reading(
        self, due: DueRepair, source: FailureSource, reader: Reader, answers: list[Answer]
    ) -> Entry:
        best = next((answer for answer in reversed(answers) if answer.readable), answers[0])
        # With mending off, the worker does not rewrite the answer, so the model gives all of it.
        base = best if source.terms.mend else None
        last = due.result["attempts"] >= due.result["budget"]
        usual = source.terms.model or self._settings.model or ""
        model = (source.terms.fallback_model if last else None) or usual
        wanted = reply_schema(source.schema, fields_at_fault(source.schema, base))
        prompt, message = self._repair_prompt, repair_message(source, due, best.text, wanted)
        entry: Entry = {
            "model": model,
            "prompt_version": prompt.version,
            "recovery_prompt_used": f"{prompt.text}\n\n{message}",
        }
        messages = chat_messages(prompt.text, message, source.attachments)
        try:
            completion = self._chat.ask(ChatRequest(model, messages, wanted))
        except LlmError as error:
            why = f"The model answers others, but here {error.summary}. {error.detail}"
            return entry | {"error_type": "ModelRejected", "error_message": why.strip()}
        entry |= {"raw_response": completion.text, "usage": completion.usage}
        entry["model"] = completion.model or model
        if completion.refusal:
            return entry | {"error_type": "ModelRefused", "error_message": completion.refusal}
        return entry | _answer(completion, best, reader, merge=base is not None)

    def _reads_twice(self, source: FailureSource) -> bool:
        """A blind reading needs a source to read."""
        chosen = source.terms.second_reading
        wanted = self._settings.second_reading if chosen is None else chosen
        return wanted and bool(source.failure.prompt) and not source.is_incomplete

    def _second_reading(self, source: FailureSource, supplied: list[Path], first: Entry) -> Entry:
        """A request that fails is a reading that gives nothing, so the gate holds the value."""
        model = self._second_model(source.terms) or first["model"]
        names = dict.fromkeys(str(path[0]) if path else "" for path in supplied)
        wanted = reply_schema(source.schema, list(names))
        message = reading_message(source, wanted)
        messages = chat_messages(self._reading_prompt.text, message, source.attachments)
        try:
            completion = self._chat.ask(ChatRequest(model, messages, wanted))
        except LlmError as error:
            why = f"The second reading failed: {error.summary}. {error.detail}".strip()
            return {"second_response": "", "second_model": model, "error_message": why}
        usage = Counter[str](first["usage"])
        usage.update(completion.usage)
        return {
            "second_response": "" if completion.refusal else completion.text,
            "second_finish_reason": completion.finish_reason,
            "second_model": completion.model or model,
            "usage": dict(usage),
        }

    def _second_model(self, terms: PolicyTerms) -> str | None:
        return terms.second_model or self._settings.second_model


def _answer(completion: Completion, best: Answer, reader: Reader, *, merge: bool) -> Entry:
    """The attempt's whole output, for the gate to judge as it would anyone's."""
    declined = declines(completion.text)
    if not declined and not (merge and best.readable):
        return {"model_response": completion.text, "finish_reason": completion.finish_reason}
    note = {"error_message": "The model says that the source does not say."} if declined else {}
    try:
        reply = reader.mend_reply(completion.text, completion.finish_reason)
        return {"model_response": dumps(Merge(best, reply).value()).decode(), **note}
    except (UnfinishedError, TooLargeError):
        unfinished = {"error_message": "The model's reply does not complete the answer."}
        return {"error_type": "Unfinished", **unfinished, **note}


def _supplied(entry: Entry, reader: Reader, answers: list[Answer]) -> list[Path]:
    """The places of the values that the gate will trace to this attempt."""
    try:
        new = reader.attempted(Attempt.model_validate(entry), len(answers))
    except TooLargeError:
        return []
    found = origins([*answers, new])
    return [path for path, _, index in found if index == len(answers) and not filled(new, path)]
