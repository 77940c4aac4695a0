"""One answer of a model, from whatever its library returned."""

from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from mendgate.adapters.foreign import is_a, writable
from mendgate.errors import MendgateError
from mendgate.reading.messages import NoSuchCallError, Response, ResponseError
from mendgate.reading.responses import RequestFailedError, as_data, envelope_of
from mendgate.records.prompt import Call
from mendgate.values.exact import loads

_LANGCHAIN_REASONS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")


@dataclass(frozen=True)
class Reply:
    """A new output, with what its provider said of it."""

    text: str
    finish_reason: str | None = None
    model: str | None = None
    second_response: Any = None
    """A blind reading of the same fields from the source alone: text, a value or a Reply."""


def read_answer(output: Any, fields: Set[str] = frozenset()) -> Response:
    """Text or a parsed value stays as it is. `fields` are the schema's. Raises ResponseError."""
    if isinstance(output, Reply):
        return Response(output.text or "", [], output.finish_reason, output.model)
    if isinstance(output, list) and output and is_a(output[0], "langchain_core.AIMessageChunk"):
        output = output[0] + output[1:]
    if is_a(output, "langchain_core.AIMessage"):
        return _langchain(output)
    body = as_data(output)
    is_own = isinstance(output, dict) and output.keys() <= fields
    envelope = None if is_own else envelope_of(body, known=body is not output)
    # What only may be a response is left to mending, which has the schema to tell by.
    if envelope and (envelope.sure or body is not output):
        return envelope.read()
    if output is None or isinstance(output, BaseModel):
        raise MendgateError(
            f"The output is {'None' if output is None else f'a {type(output).__name__}'}, which is "
            "neither raw text nor a response that mendgate knows. Pass the whole response, or "
            "the model's text with its finish_reason."
        )
    try:
        return Response(output.decode() if isinstance(output, bytes) else output)
    except UnicodeDecodeError as error:
        raise MendgateError(f"The output is not UTF-8: {error.reason}.") from None


def picked(response: Response, call: str | int) -> Response:
    """With `call=`, the caller says that the output is a response, even as text or as a dict."""
    given = response.text
    if not response.calls and isinstance(given, str):
        with suppress(ValueError):
            given = loads(writable(given).encode())
    if not response.calls and (envelope := envelope_of(given, known=True)):
        response = envelope.read()
    return response.picking(call)


@contextmanager
def explained() -> Iterator[None]:
    """Turn a ResponseError into an error that says what to do."""
    try:
        yield
    except RequestFailedError as error:
        raise MendgateError(f"The response {error}. Call again, or use report_call.") from error
    except NoSuchCallError as error:
        raise MendgateError(f"The response {error}.") from None
    except ResponseError as error:
        raise MendgateError(
            f"The response {error}, so it is not one whole answer. "
            "Pass the answer's raw text as the output, with its finish_reason."
        ) from None


def _langchain(message: Any) -> Response:
    """`tool_calls` is no source: LangChain closes what was cut, and parses numbers as floats."""
    extra, said = message.additional_kwargs, message.response_metadata
    response = Response(str(message.text), model=said.get("model_name"))
    response.take([{"refusal": extra.get("refusal")}, extra.get("tool_calls")])
    if chunks := getattr(message, "tool_call_chunks", None):
        response.calls = [*map(_langchain_call, chunks)]
    if message.tool_calls and not response.calls:
        raise MendgateError(
            "LangChain kept this tool call's arguments only as it parsed them, which can hide a "
            'cut-off and round numbers. Use with_structured_output(method="json_schema"), or '
            "stream the answer and pass the sum of its chunks."
        )
    response.calls = response.calls or [*map(_langchain_call, message.invalid_tool_calls)]
    return response.end(map(said.get, _LANGCHAIN_REASONS))


def _langchain_call(call: Any) -> Call:
    return Call(call["name"], call["args"] or "", call.get("id"))
