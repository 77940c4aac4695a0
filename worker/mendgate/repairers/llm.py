"""The built-in repairer for outputs: ask a model for the fields at fault."""

from mendgate.gate.decide import Catalogue, schema_of
from mendgate.gate.outputs.answers import Answer, Reader
from mendgate.llm.client import LlmClient
from mendgate.llm.endpoint import ChatRequest, Completion, LlmError
from mendgate.llm.prompts import load_prompt
from mendgate.mending import mend
from mendgate.records.failure import OutputFailure
from mendgate.records.names import UnusableError
from mendgate.repairers.due import Due, Entry
from mendgate.repairers.merge import Merge, UnfinishedError, declines
from mendgate.repairers.request import reply_schema, user_message
from mendgate.schema import Schema
from mendgate.settings import Settings
from mendgate.values.exact import dumps
from mendgate.values.limits import TooLargeError


class LlmRepairer:
    def __init__(self, settings: Settings, catalogue: Catalogue, client: LlmClient) -> None:
        self._model, self._policy = settings.model or "", settings.policy
        self._catalogue, self._client = catalogue, client
        self._prompt = load_prompt("repair", settings.prompts)

    @property
    def paused(self) -> str | None:
        return self._client.paused

    def stop(self) -> None:
        self._client.stop()

    def attempt(self, due: Due) -> Entry:
        failure = due.failure
        assert isinstance(failure, OutputFailure)
        terms = self._policy.terms_for(failure)
        if not terms.send_to_model:  # The policy has changed since the gate decided.
            return {"error_type": "Forbidden", "error_message": "The policy keeps it from a model."}
        try:
            _, schema = schema_of(failure, self._catalogue)
        except UnusableError as error:
            return {"error_type": error.reason, "error_message": f"In the repairer: {error}"}
        answers = Reader(failure, schema).round()
        best = next((answer for answer in reversed(answers) if answer.readable), answers[0])
        # With mending off, the worker does not rewrite the answer, so the model gives all of it.
        base = best if terms.mend else None
        last = due.result["attempts"] >= due.result["budget"]
        model = (terms.fallback_model if last else None) or self._model
        wanted = reply_schema(schema, base)
        message = user_message(due, failure, schema, best.text, wanted)

        entry: Entry = {
            "model": model,
            "prompt_version": self._prompt.version,
            "recovery_prompt_used": f"{self._prompt.text}\n\n{message}",
        }
        try:
            completion = self._client.ask(ChatRequest(model, self._prompt.text, message, wanted))
        except LlmError as error:
            why = f"The model answers others, but here {error.summary}. {error.detail}"
            return entry | {"error_type": "ModelRejected", "error_message": why.strip()}
        entry |= {"raw_response": completion.text, "usage": completion.usage}
        if completion.refusal:
            return entry | {"error_type": "ModelRefused", "error_message": completion.refusal}
        return entry | _answer(completion, best, schema, merge=base is not None)


def _answer(completion: Completion, best: Answer, schema: Schema, *, merge: bool) -> Entry:
    """The attempt's whole output, for the gate to judge as it would anyone's."""
    declined = declines(completion.text)
    if not declined and not (merge and best.readable):
        return {"model_response": completion.text, "finish_reason": completion.finish_reason}
    note = {"error_message": "The model says that the source does not say."} if declined else {}
    try:
        reply = mend(completion.text, schema, finish_reason=completion.finish_reason)
        return {"model_response": dumps(Merge(best, reply).value()).decode(), **note}
    except (UnfinishedError, TooLargeError):
        unfinished = {"error_message": "The model's reply does not complete the answer."}
        return {"error_type": "Unfinished", **unfinished, **note}
