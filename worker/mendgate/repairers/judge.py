"""Ask a model for a second opinion. gate/opinion.py says what it may change."""

from functools import partial

from mendgate.deciding.decider import Decider
from mendgate.gate.decide import Decided
from mendgate.gate.opinion import may_be_judged, question, with_opinion
from mendgate.llm.chat import Chat, ChatRequest, LlmError, chat_messages
from mendgate.llm.prompts import load_prompt
from mendgate.records.failure import ToolFailure
from mendgate.records.result import Opinion
from mendgate.values.exact import dumps


class Judge:
    def __init__(self, decider: Decider, chat: Chat) -> None:
        self._decider, self._chat, settings = decider, chat, decider.settings
        self._model = settings.judge_model or settings.model or ""
        self._for_outputs = load_prompt("judge-output", settings.prompts)
        self._for_calls = load_prompt("judge-call", settings.prompts)

    def weigh(self, decided: Decided) -> Decided:
        if not may_be_judged(decided):
            return decided
        is_call = isinstance(decided.subject.failure, ToolFailure)
        prompt, asked = self._for_calls if is_call else self._for_outputs, question(decided)
        opinion: Opinion = {"model": self._model, "prompt_version": prompt.version}
        messages = chat_messages(prompt.text, dumps(asked).decode())
        request = ChatRequest(self._model, messages, asked["reply_schema"])
        try:
            completion = self._chat.ask(request)
        except LlmError as error:
            opinion["objection"] = f"no answer: {error.summary}"
            return with_opinion(decided, opinion, None)
        opinion["usage"] = completion.usage
        opinion["answer"] = completion.refusal or completion.text
        weighed = partial(with_opinion, opinion=opinion, finish_reason=completion.finish_reason)
        return self._decider.revise(decided, weighed)
