"""A model that the user's own function asks: `ask(messages, schema)`, plain or async."""

import copy
import inspect
import json
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from mendgate.adapters.responses import Reply, explained, read_answer
from mendgate.adapters.tool_errors import describe, read_tool_error
from mendgate.errors import MendgateError, StoppedError
from mendgate.llm.chat import ChatRequest, Completion, LlmError, Trouble, completion_of
from mendgate.llm.troubles import refusal, status_of
from mendgate.reading.responses import RequestFailedError, as_data, tokens_in
from mendgate.settings import Settings
from mendgate.settings.plugins import load
from mendgate.values.exact import dumps
from mendgate.waiting import Stop, in_thread

Ask: TypeAlias = Callable[[Any, Any], Any]
"""Its arguments are a list of chat messages and a JSON Schema. Each SDK has its own types."""

_OF_A_PROBE = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}


@dataclass(frozen=True, slots=True)
class FunctionChat:
    """For a caller who waits. Nothing is retried, since the caller's own client does that."""

    function: Ask
    stop: Stop
    name: str = ""
    """Stands for the model of an answer that names none. It defaults to the function's."""

    def ask(self, request: ChatRequest) -> Completion:
        """Raises MendgateError or StoppedError, or LlmError if this one record is rejected."""
        try:
            returned = self.stop.result(_start(self.function, request, self.stop))
        except StoppedError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {describe(error)}".rstrip(".")
            raise MendgateError(f"The function that asks the model raised {cause}.") from error
        try:
            return _completion(returned, request, self.function, self.name)
        except LlmError as error:
            if error.trouble is Trouble.REJECTED:
                raise
            said = f"The model's response is an error: {error.summary}. {error.detail}"
            raise MendgateError(said.strip()) from None


class FunctionEndpoint:
    """The worker's `model_function`. Its exceptions are outages or rejections, by their status."""

    def __init__(self, settings: Settings) -> None:
        self._ask, self._settings = model_function(settings), settings
        self._hung = set[Future[Any]]()
        """A plain function cannot be stopped."""

    def complete(self, request: ChatRequest, stop: Stop | None = None) -> Completion:
        """Raises LlmError."""
        if len(self._hung) >= 2 * self._settings.concurrency:
            raise LlmError(Trouble.DOWN, "its earlier calls have not returned")
        call = _start(self._ask, request, deadline := Stop(self._settings.model_timeout))
        try:
            returned = deadline.result(call)
        except StoppedError:
            self._hung.add(call)
            call.add_done_callback(self._hung.discard)
            raise LlmError(Trouble.DOWN, "it timed out") from None
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A function's SystemExit ends only its own call.
            facts = read_tool_error(error)
            status, said = facts.get("status"), facts["error_message"]
            if isinstance(status, int) and status >= 400:
                raise refusal(status, said, facts.get("retry_after", 0)) from None
            raise LlmError(Trouble.DOWN, f"it raised {facts['error_type']}", said) from None
        try:
            return _completion(returned, request, self._ask)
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


def _start(ask: Ask, request: ChatRequest, stop: Stop) -> Future[Any]:
    schema = _OF_A_PROBE if request.schema is None else request.schema
    # Copies, which the function may change, and which the json module can write.
    schema = json.loads(dumps(schema)) if isinstance(schema, dict) else {}
    stop.check()
    return in_thread(lambda: stop.awaited(ask(copy.deepcopy(request.messages), schema)))


def _completion(returned: Any, request: ChatRequest, ask: Ask, name: str = "") -> Completion:
    fields = request.schema.get("properties", {}) if isinstance(request.schema, dict) else {}
    try:
        with explained():
            response = read_answer(returned, fields.keys())
        completion = completion_of(response, request, tokens_in(as_data(returned)))
    except (MendgateError, TypeError, ValueError, RecursionError) as error:
        if isinstance(failed := error.__cause__, RequestFailedError):
            raise refusal(status_of(failed.error), str(failed.error)) from None
        why = f" {error}" if isinstance(error, MendgateError) and returned is not None else ""
        raise MendgateError(
            f"The function that asks the model returned {type(returned).__name__}. It must "
            f"return text, a Reply or a provider's whole response.{why}"
        ) from None
    if response.finish_reason == "error" and not isinstance(returned, Reply):
        raise refusal(502, "")
    return replace(completion, model=response.model or name or getattr(ask, "__name__", "ask"))
