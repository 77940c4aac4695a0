"""Ask the model, and wait out whatever is not the record's fault.

Short trouble is retried. After that one caller probes with a tiny request, while the others who
want that model wait. If the probe works at once, time after time, then it is this record that the
model fails on.
"""

import copy
import math
import random
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, Self

from mendgate.errors import MendgateError
from mendgate.llm.caps import Cap, Use
from mendgate.llm.chat import ChatRequest, Completion, LlmError, Trouble, chat_messages
from mendgate.llm.endpoint import Endpoint
from mendgate.llm.formats import RefusedSchemas
from mendgate.llm.function import FunctionEndpoint
from mendgate.records.result import Usage
from mendgate.settings import Settings
from mendgate.waiting import Stop

TRIES = 4
STRIKES = 3
THROTTLED_STRIKES = 10
"""For a 429 that does not say that tokens are what it counts."""
_LONGEST_PROBE_WAIT = 15

Observer = Callable[[str, Usage | None], None]
SpanMaker = Callable[[str, str], AbstractContextManager[dict[str, Any]]]
"""Given a name and a kind, a block that fills in the span's attributes."""


@dataclass
class _Health:
    probing: threading.Lock = field(default_factory=threading.Lock)
    outage: str | None = None
    recoveries: int = 0


class LlmClient:
    def __init__(
        self,
        settings: Settings,
        observe: Observer = lambda *_: None,
        *,
        patient: bool = True,
        span: SpanMaker = lambda *_: nullcontext({}),
    ) -> None:
        """A client that is not `patient` raises MendgateError where it would have paused."""
        self._endpoint = (FunctionEndpoint if settings.model_function else Endpoint)(settings)
        self._observe, self._patient, self._span = observe, patient, span
        self._drops_schemas = not settings.model_function
        self.address = settings.model_function or settings.shown_model_url
        self._backoff = settings.model_backoff
        self._requests = Cap(settings.model_requests_per_minute, 60)
        self._tokens = Cap(settings.model_tokens_per_hour, 3600)
        self._server: dict[str, Any] = {"gen_ai.provider.name": "function"}
        if url := settings.model_url:  # The conventions name the API here, whoever serves it.
            self._server = {"gen_ai.provider.name": "openai"}
            self._server |= {"server.address": url.host, "server.port": url.port}
        self._refused = RefusedSchemas()
        self._largest: dict[str, int] = {}
        """For each model, the tokens of the largest request that it has answered."""
        self._stopping, self._abandoning = Stop(), Stop()
        self._health: dict[str, _Health] = {}
        """For each model, since one may be gone while the others answer."""
        self._over_tokens: set[int] = set()

    @property
    def paused(self) -> str | None:
        """Why requests are waiting, if they are."""
        outages = "; ".join(filter(None, [each.outage for each in self._health.copy().values()]))
        return outages or ("the cap on tokens an hour is met" if self._over_tokens else None)

    def stop(self) -> None:
        """Callers that are waiting get StoppedError."""
        self._stopping.set()

    def close(self) -> None:
        if isinstance(self._endpoint, Endpoint):
            self._endpoint.close()

    def until(self, stop: Stop) -> Self:
        """For one caller, whose `stop` also ends a request in flight. The caps stay shared."""
        own = copy.copy(self)
        own._stopping = own._abandoning = stop
        own._health = {}
        return own

    def ask(self, request: ChatRequest) -> Completion:
        """Raises LlmError only if the model rejects this one record."""
        sent = replace(request, schema=None) if request in self._refused else request
        strikes, refused, health = 0, False, self._health.setdefault(request.model, _Health())
        while True:
            while health.outage and self._patient:
                self._stopping.sleep(0.1)
            recoveries = health.recoveries
            try:
                completion = self._with_retries(sent)
            except LlmError as error:
                if error.trouble is Trouble.REJECTED:
                    raise
                droppable = self._drops_schemas and sent.schema is not None
                may_be_the_schema = droppable and error.status in (400, 422, 500)
                if not (may_be_the_schema and error.trouble is Trouble.BAD_REQUEST):
                    if not self._up_for_others(request.model, error, recoveries):
                        continue
                    strikes += 1
                    if strikes >= self._strikes_for(request, error):
                        raise
                if may_be_the_schema:
                    # Servers refuse schemas that they cannot enforce. The prompt holds it too.
                    sent, refused = replace(request, schema=None), True
                continue
            if refused:
                self._refused.add(request)
            elif sent.schema is not None:
                self._refused.note_enforced(request)
            return completion

    def probe(self, model: str) -> None:
        """Raises LlmError unless the model answers."""
        self._once(ChatRequest(model, chat_messages("Reply with the word OK.", "OK?")))

    def describe(self, error: LlmError) -> str:
        return f"the model at {self.address} is unavailable: {error.summary}"

    def _strikes_for(self, request: ChatRequest, error: LlmError) -> float:
        """The rounds that a request may fail, while probes succeed, before it is blamed."""
        if error.trouble is not Trouble.THROTTLED:
            return 1 if error.trouble is Trouble.BAD_REQUEST else STRIKES
        # No wait helps a request that is larger than the limit. One as large would not have passed.
        if error.status != 429 or request.estimated_tokens <= self._largest.get(request.model, 0):
            return math.inf
        return STRIKES if _counts_tokens(error) else THROTTLED_STRIKES

    def _with_retries(self, request: ChatRequest) -> Completion:
        for tries in range(TRIES - 1):
            try:
                return self._once(request)
            except LlmError as error:
                if error.trouble not in (Trouble.THROTTLED, Trouble.DOWN):
                    raise
                backoff = min(self._backoff * 2**tries, 30) + random.uniform(0, self._backoff)
                self._stopping.sleep(backoff + error.retry_after)
        return self._once(request)

    def _up_for_others(self, model: str, error: LlmError, recoveries: int) -> bool:
        """Return once the model answers: True if it answered the first probe."""
        health = self._health[model]
        with health.probing:
            if health.recoveries != recoveries:
                return False  # Another caller has waited out the outage that this one met.
            probes, wait = 0, self._backoff
            while True:
                if probes or error.trouble is Trouble.THROTTLED:
                    health.outage = f'{self.describe(error)} (model "{model}")'
                    if not self._patient and (probes or not _counts_tokens(error)):
                        raise MendgateError(f"T{health.outage[1:]}.")
                    self._stopping.sleep(max(wait, error.retry_after))
                    wait = min(wait * 2, _LONGEST_PROBE_WAIT)
                probes += 1
                try:
                    self.probe(model)
                except LlmError as latest:
                    if latest.trouble is not Trouble.REJECTED:
                        error = latest
                        continue
                was_out, health.outage = health.outage, None
                health.recoveries += was_out is not None
                return probes == 1

    def _once(self, request: ChatRequest) -> Completion:
        use = self._within_caps(tokens := request.estimated_tokens)
        with self._span(f"chat {request.model}", "CLIENT") as span:
            span |= {"gen_ai.operation.name": "chat", "gen_ai.request.model": request.model}
            span |= self._server
            try:
                completion = self._endpoint.complete(request, self._abandoning)
            except LlmError as error:
                use.amount, span["error.type"] = 0, str(error.trouble)
                self._observe(error.trouble, None)
                raise
            usage = completion.usage
            span["gen_ai.response.finish_reasons"] = [*filter(None, [completion.finish_reason])]
            span["gen_ai.usage.input_tokens"] = usage["prompt_tokens"]
            span["gen_ai.usage.output_tokens"] = usage["completion_tokens"]
        use.amount = usage["prompt_tokens"] + usage["completion_tokens"] or use.amount
        self._largest[request.model] = max(self._largest.get(request.model, 0), tokens)
        self._observe("answered", usage)
        return completion

    def _within_caps(self, tokens: int) -> Use:
        self._stopping.sleep(0)
        while (use := self._tokens.take(tokens)) is None:
            self._over_tokens.add(threading.get_ident())
            self._stopping.sleep(0.5)
        self._over_tokens.discard(threading.get_ident())
        while self._requests.take(1) is None:
            self._stopping.sleep(0.1)
        return use


def _counts_tokens(error: LlmError) -> bool:
    return error.status == 429 and "token" in error.detail.lower()
