"""The built-in repairer for outputs: ask a model for the fields at fault, then ask again, blind."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from mendgate.deciding.decider import Decider
from mendgate.deciding.tasks import Value
from mendgate.errors import MendgateError, StoppedError
from mendgate.gate.decide import Catalogue
from mendgate.gate.policy import PolicyTerms
from mendgate.llm.chat import Chat, Completion, LlmError
from mendgate.llm.prompts import Prompt, load_prompt
from mendgate.records.names import UnusableError
from mendgate.repairers.due import DueRepair, Entry
from mendgate.repairers.pieces import Progress
from mendgate.repairers.request import Question
from mendgate.repairers.steps import Steps

_PROMPT_CUT = (
    "The model's server cut the prompt to {:,} tokens, so the model saw only a part of the source. "
    "Raise its context window (for Ollama, OLLAMA_CONTEXT_LENGTH)."
)


class _FailedError(Exception):
    """A reading gave no whole reply."""

    def __init__(self, kind: str, why: str, **more: str) -> None:
        self.fields: Entry = {"error_type": kind, "error_message": why, **more}


@dataclass
class _Attempt:
    decider: Decider
    due: DueRepair
    terms: PolicyTerms
    entry: Entry
    progress: Progress | None = None
    """The pieces that the reading under way has added."""

    def take(self, step: Callable[..., Value], *given: Any) -> Value:
        """A step runs the user's schema, so the decider takes it."""
        return self.decider.run([partial(_take, step, self.due, self.terms, given)])[0]


def _take(
    step: Callable[..., Value], due: DueRepair, terms: PolicyTerms, given: Any, catalogue: Catalogue
) -> Value:
    return step(Steps(due, terms, catalogue), *given)


class LlmRepairer:
    def __init__(self, decider: Decider, chat: Chat, second_chat: Chat | None = None) -> None:
        """`second_chat` is another model, for second readings."""
        self._decider, self._settings = decider, decider.settings
        self._chat, self._second_chat = chat, second_chat
        self._repair_prompt = load_prompt("repair", self._settings.prompts)
        self._reading_prompt = load_prompt("second-reading", self._settings.prompts)

    def peer_for(self, due: DueRepair) -> str | None:
        """None if all attempts need the same model."""
        policy = self._settings.policy
        if not any(t.model or t.fallback_model or t.second_model for t in policy.all_terms):
            return None
        terms = policy.terms_for(due.failure)
        first, second = due.model(terms, self._settings.model), terms.second_model
        return f'model "{first}"' + (f' and model "{second}"' if second else "")

    def attempt(self, due: DueRepair, entry: Entry | None = None) -> Entry:
        """A caller who passes the `entry` to fill has what was paid for after an exception too."""
        terms = self._settings.policy.terms_for(due.failure)
        if not terms.send_to_model:  # The policy has changed since the gate decided.
            return {"error_type": "Forbidden", "error_message": "The policy keeps it from a model."}
        attempt = _Attempt(self._decider, due, terms, {} if entry is None else entry)
        try:
            if due.result.get("second_reading"):
                self._second_reading_alone(attempt)
            elif self._first_reading(attempt):
                self._second_reading(attempt, attempt.entry["model"])
        except UnusableError as error:
            return {"error_type": error.reason, "error_message": f"In the repairer: {error}"}
        return attempt.entry

    def _first_reading(self, attempt: _Attempt) -> bool:
        """False if it gave no whole reply."""
        entry, prompt = attempt.entry, self._repair_prompt
        question = attempt.take(Steps.first_question)
        entry["model"] = attempt.due.model(attempt.terms, self._settings.model)
        entry["prompt_version"] = prompt.version
        entry["recovery_prompt_used"] = f"{prompt.text}\n\n{question.text}"
        try:
            reply = self._read(attempt, self._chat, "model", prompt, question)
        except (_FailedError, MendgateError, StoppedError) as error:
            if attempt.progress:
                entry |= attempt.take(Steps.so_far, attempt.progress)
            if not isinstance(error, _FailedError):
                raise
            entry |= error.fields
            return False
        entry |= {"raw_response": reply.text, **attempt.take(Steps.merged, reply)}
        return True

    def _second_reading(self, attempt: _Attempt, usual: str) -> None:
        """One that fails is a reading that gives nothing, so the gate holds the value."""
        terms, entry, settings = attempt.terms, attempt.entry, self._settings
        wanted = settings.second_reading if terms.second_reading is None else terms.second_reading
        if not (wanted and (question := attempt.take(Steps.second_question, entry))):
            return
        entry["second_model"] = terms.second_model or settings.second_model or usual
        chat = self._second_chat or self._chat
        try:
            reply = self._read(attempt, chat, "second_model", self._reading_prompt, question)
        except _FailedError as error:
            why = f"The second reading failed. {error.fields['error_message']}"
            entry |= {"second_response": "", "error_message": why}
        else:
            entry |= {"second_response": reply.text, "second_finish_reason": reply.finish_reason}

    def _second_reading_alone(self, attempt: _Attempt) -> None:
        """The gate takes two names for two models, so they differ only if the settings say so."""
        entry, failure = attempt.entry, attempt.due.failure
        usual = attempt.terms.model or self._settings.model or ""
        self._second_reading(attempt, usual)
        if "second_response" not in entry:
            why = "No second reading was made: it is turned off, or there is no source to read."
            entry |= {"second_response": "", "error_message": why}
            return
        second = attempt.terms.second_model or self._settings.second_model
        is_another = self._second_chat or (entry["second_model"] == second != usual)
        answered = (each.model for each in reversed([failure, *(failure.history or ())]))
        first = next(filter(None, answered), usual or "ask")
        entry["model"] = first if is_another else entry["second_model"]
        entry["prompt_version"] = self._reading_prompt.version

    def _read(
        self, attempt: _Attempt, chat: Chat, who: str, prompt: Prompt, question: Question
    ) -> Completion:
        """The whole reply, in as many pieces as it takes, from the entry's model `who`."""
        entry, model = attempt.entry, attempt.entry[who]
        most = attempt.terms.max_pieces or self._settings.max_pieces
        for _ in range(most):
            request = question.to(model, prompt.text)
            try:
                reply = chat.ask(request)
            except LlmError as error:
                why = f"The model answers others, but here {error.summary}. {error.detail}"
                raise _FailedError("ModelRejected", why.strip()) from None
            usage = Counter[str](entry.get("usage"))
            usage.update(reply.usage)
            entry |= {"usage": dict(usage), who: reply.model or model}
            if reply.refusal:
                raise _FailedError("ModelRefused", reply.refusal)
            if request.was_cut(tokens := reply.usage["prompt_tokens"]):
                raise _FailedError("PromptCut", _PROMPT_CUT.format(tokens))
            after = attempt.take(Steps.after, question, reply)
            if isinstance(after, Completion):
                return after
            if isinstance(after, Exception):
                raise _FailedError("Unfinished", str(after), raw_response=reply.text)
            question, attempt.progress = after, after.progress
        raise _FailedError("Unfinished", f"The answer has more than {most} pieces (max_pieces).")
