"""A model that the user's own function asks: `ask(messages, schema)`, plain or async."""

import asyncio
import copy
import inspect
import json
from collections.abc import Callable
from typing import Any, TypeAlias

from mendgate.adapters.exchange import read_answer
from mendgate.adapters.foreign import plain, writable
from mendgate.adapters.responses import body_of, tokens_in
from mendgate.adapters.tool_errors import describe, read_tool_error
from mendgate.errors import MendgateError, StoppedError
from mendgate.llm.chat import ChatRequest, Completion, LlmError, Trouble
from mendgate.llm.troubles import refusal, status_inside
from mendgate.settings import Settings
from mendgate.settings.plugins import load
from mendgate.values.exact import Json, dumps
from mendgate.waiting import Stop, in_thread

Ask: TypeAlias = Callable[[Any, Any], Any]
"""Its arguments are a list of chat messages and a JSON Schema. Each SDK has its own types."""

_OF_A_PROBE = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}


class AskError(MendgateError):
    """The function raised its `__cause__`."""


class FunctionChat:
    """For a caller who waits. Nothing is retried, since the caller's own client does that."""

    paused = None

    def __init__(self, ask: Ask, stop: Stop, loop: asyncio.AbstractEventLoop | None = None) -> None:
        """What `ask` returns is awaited on `loop`, where the caller's async client lives."""
        self._ask, self._stop, self._loop = ask, stop, loop

    def stop(self) -> None:
        self._stop.set()

    def ask(self, request: ChatRequest) -> Completion:
        """Raises MendgateError or StoppedError, or LlmError if this one record is rejected."""
        try:
            return self.complete(request)
        except LlmError as error:
            if error.trouble is Trouble.REJECTED:
                raise
            said = f"The model's response is an error: {error.summary}. {error.detail}"
            raise MendgateError(said.strip()) from None

    def complete(self, request: ChatRequest) -> Completion:
        try:
            returned = self._stop.result(in_thread(lambda: self._call(request)))
        except StoppedError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {describe(error)}".rstrip(".")
            raise AskError(f"The function that asks the model raised {cause}.") from error
        return _completion(returned, getattr(self._ask, "__name__", "ask"))

    def _call(self, request: ChatRequest) -> Any:
        schema = _OF_A_PROBE if request.schema is None else request.schema
        # Copies, which the function may change, and which the json module can write.
        schema = json.loads(dumps(schema)) if isinstance(schema, dict) else {}
        self._stop.check()
        return self._stop.awaited(self._ask(copy.deepcopy(request.messages), schema), self._loop)


class FunctionEndpoint:
    """The worker's `model_function`. Its exceptions are outages or rejections, by their status."""

    def __init__(self, settings: Settings) -> None:
        self._ask, self._timeout = model_function(settings), settings.model_timeout

    def complete(self, request: ChatRequest, stop: Stop | None = None) -> Completion:
        """Raises LlmError."""
        try:
            return FunctionChat(self._ask, Stop(self._timeout)).complete(request)
        except StoppedError:
            raise LlmError(Trouble.DOWN, "it timed out") from None
        except AskError as error:
            facts = read_tool_error(error.__cause__)
            status, said = facts.get("status"), facts["error_message"]
            if isinstance(status, int) and status >= 400:
                raise refusal(status, said, facts.get("retry_after", 0)) from None
            raise LlmError(Trouble.DOWN, f"it raised {facts['error_type']}", said) from None
        except MendgateError as error:
            raise LlmError(Trouble.DOWN, "it returned no answer", str(error)) from None


def model_function(settings: Settings) -> Ask:
    """Raises MendgateError."""
    target = settings.model_function or ""
    return checked(load(target), f'The model_function "{target}"')


def checked(ask: Ask, name: str) -> Ask:
    try:
        inspect.signature(ask).bind(None, None)
    except (TypeError, ValueError):
        raise MendgateError(f"{name} must be a function of messages and a schema.") from None
    return ask


def _completion(returned: Any, name: str) -> Completion:
    body = body_of(returned)
    if _may_be_an_error(body) and (status := status_inside(body)):
        raise refusal(status, str(body.get("error") or body["choices"][0].get("error") or ""))
    try:
        response = read_answer(returned)
        text = response.text
        text = writable(text) if isinstance(text, str) else dumps(plain(text)).decode()
    except (MendgateError, TypeError, ValueError, RecursionError) as error:
        why = f" {error}" if isinstance(error, MendgateError) and returned is not None else ""
        raise MendgateError(
            f"The function that asks the model returned {type(returned).__name__}. It must "
            f"return text, a Reply or a provider's whole response.{why}"
        ) from None
    return Completion(text, response.finish_reason, tokens_in(body), model=response.model or name)


def _may_be_an_error(body: Json) -> bool:
    """A parsed answer may have a field named `error` of its own."""
    if not isinstance(body, dict):
        return False
    error = body.get("error")
    said = set(error) if isinstance(error, dict) else set()
    return "choices" in body or ("message" in said and not said.isdisjoint(("code", "type")))
