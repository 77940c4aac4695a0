"""The built-in repairer for outputs: ask a model for the fields at fault, then ask again, blind."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from mendgate.deciding.decider import Decider
from mendgate.deciding.tasks import Value
from mendgate.gate.policy import PolicyTerms
from mendgate.llm.chat import Chat, ChatRequest, Completion, LlmError, chat_messages
from mendgate.llm.prompts import Prompt, load_prompt
from mendgate.records.names import UnusableError
from mendgate.repairers.due import DueRepair, Entry
from mendgate.repairers.steps import Question, Steps, take


class LlmRepairer:
    """It asks the model itself, and hands each step that runs a schema to the decider."""

    def __init__(self, decider: Decider, chat: Chat) -> None:
        self._decider, self._settings, self._chat = decider, decider.settings, chat
        self._repair_prompt = load_prompt("repair", self._settings.prompts)
        self._reading_prompt = load_prompt("second-reading", self._settings.prompts)

    @property
    def paused(self) -> str | None:
        return self._chat.paused

    def stop(self) -> None:
        self._chat.stop()

    def attempt(self, due: DueRepair) -> Entry:
        terms = self._settings.policy.terms_for(due.failure)
        if not terms.send_to_model:  # The policy has changed since the gate decided.
            return {"error_type": "Forbidden", "error_message": "The policy keeps it from a model."}
        try:
            entry = self._first_reading(due, terms)
            chosen = terms.second_reading
            if self._settings.second_reading if chosen is None else chosen:
                entry |= self._second_reading(due, terms, entry)
        except UnusableError as error:
            return {"error_type": error.reason, "error_message": f"In the repairer: {error}"}
        return entry

    def _first_reading(self, due: DueRepair, terms: PolicyTerms) -> Entry:
        last = due.result["attempts"] >= due.result["budget"]
        usual = terms.model or self._settings.model or ""
        model = (terms.fallback_model if last else None) or usual
        prompt, question = self._repair_prompt, self._take(due, terms, Steps.first_question)
        entry: Entry = {
            "model": model,
            "prompt_version": prompt.version,
            "recovery_prompt_used": f"{prompt.text}\n\n{question.message}",
        }
        try:
            completion = self._ask(model, prompt, question)
        except LlmError as error:
            why = f"The model answers others, but here {error.summary}. {error.detail}"
            return entry | {"error_type": "ModelRejected", "error_message": why.strip()}
        entry |= {"raw_response": completion.text, "usage": completion.usage}
        entry["model"] = completion.model or model
        if completion.refusal:
            return entry | {"error_type": "ModelRefused", "error_message": completion.refusal}
        return entry | self._take(due, terms, Steps.merged, completion)

    def _second_reading(self, due: DueRepair, terms: PolicyTerms, first: Entry) -> Entry:
        """A request that fails is a reading that gives nothing, so the gate holds the value."""
        if not (question := self._take(due, terms, Steps.second_question, first)):
            return {}
        model = terms.second_model or self._settings.second_model or first["model"]
        try:
            completion = self._ask(model, self._reading_prompt, question)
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

    def _ask(self, model: str, prompt: Prompt, question: Question) -> Completion:
        messages = chat_messages(prompt.text, question.message, question.attachments)
        return self._chat.ask(ChatRequest(model, messages, question.schema))

    def _take(
        self, due: DueRepair, terms: PolicyTerms, step: Callable[..., Value], *given: Any
    ) -> Value:
        return self._decider.run([partial(take, step, due, terms, given)])[0]
