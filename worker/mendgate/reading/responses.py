"""Where each provider's response keeps its message, its finish reason and its counts of tokens."""

from typing import NamedTuple

from pydantic import BaseModel

from mendgate.reading.messages import Response, ResponseError, is_message
from mendgate.reading.streams import joined
from mendgate.records.result import Usage
from mendgate.values.exact import Json
from mendgate.values.paths import value_at
from mendgate.values.text import printable, shorten

_REASONS = ("finish_reason", "finishReason", "stopReason", "stop_reason", "done_reason")
_MODELS = ("model", "modelVersion", "model_version")
_ERROR_KEYS = frozenset({"error", "type", "request_id"})
# An error's body from AWS, Azure or FastAPI, or as RFC 9457 has it.
_GATEWAY_KEYS = frozenset(
    {"message", "detail", "title", "instance", "type", "__type", "code", "status", "statusCode"}
)
# The names of what was read, and of what was written. A count that another includes is left out.
_TOKENS = (
    ("prompt_tokens", "completion_tokens"),
    ("input_tokens cache_creation_input_tokens cache_read_input_tokens", "output_tokens"),
    ("inputTokens cacheWriteInputTokens cacheReadInputTokens", "outputTokens"),
    ("promptTokenCount toolUsePromptTokenCount", "candidatesTokenCount thoughtsTokenCount"),
    (
        "prompt_token_count tool_use_prompt_token_count",
        "candidates_token_count thoughts_token_count",
    ),
    ("prompt_eval_count", "eval_count"),
)


class RequestFailedError(ResponseError):
    """The provider sent `error` in place of an answer."""

    def __init__(self, error: Json) -> None:
        said = error.get("message") or error if isinstance(error, dict) else error
        super().__init__(f"says that the request failed ({printable(shorten(str(said), 200))})")
        self.error = error


class Envelope(NamedTuple):
    """A value that has the shape of a response."""

    body: dict[str, Json]
    key: str
    """Of `body`, under which the message is."""
    message: Json
    ending: dict[str, Json]
    """The object that has the finish reason."""
    sure: bool = True
    """Only a provider's whole response has this shape. An answer might have any other."""

    def read(self) -> Response:
        """Raises ResponseError."""
        body, ending = self.body, self.ending
        if error := body.get("error") or ending.get("error") or body.get("isError"):
            raise RequestFailedError(error)
        if self.key in ("choices", "candidates") and len(body[self.key]) > 1:
            raise ResponseError(f"has {len(body[self.key])} {self.key}")
        if "delta" in ending and self.message is None:
            raise ResponseError("is one chunk of a stream")
        response = Response(model=next(filter(None, (_name(body.get(k)) for k in _MODELS)), None))
        response.take(self.message)
        reasons = [ending.get(key) for key in _REASONS]
        if self.key == "output":  # OpenAI's Responses
            reasons += [value_at(body, ("incomplete_details", "reason")), body.get("status")]
        if body.get("done") is False or body.get("incomplete_details"):
            reasons.append("incomplete")
        return response.end(map(_name, reasons), whole=self.sure)


def as_data(given: object) -> Json:
    """An SDK's object, or a list of them, as dicts. Anything else stays as it is."""
    if isinstance(given, list | tuple) and any(isinstance(item, BaseModel) for item in given):
        return [*map(as_data, given)]
    return given.model_dump(warnings=False) if isinstance(given, BaseModel) else given


def envelope_of(body: Json, *, known: bool = False) -> Envelope | None:
    """What is `known` to come from an SDK may also be one block alone."""
    found = _by_shape(_unpacked(body))
    if found and (found.sure or is_message(found.message)):
        return found
    return envelope_of([body]) if known else None


def _unpacked(body: Json) -> Json:
    """The response, or the error, inside a line of a batch's results, an event or a stream."""
    match body:
        case {"custom_id": _, "response": {"body": inner, "status_code": status}}:  # OpenAI
            return inner if status == 200 else _failure(value_at(inner, ("error",)), status)
        case {"custom_id": _, "result": {"type": "succeeded", "message": inner}}:  # Anthropic
            return inner
        case {"custom_id": _, "result": {"type": "errored" | "canceled" | "expired" as status}}:
            return _failure(value_at(body, ("result", "error", "error")), status)
        case {"recordId": _, "modelOutput": inner}:  # Bedrock
            return inner
        case {"custom_id": _, "error": dict(error)}:
            return _failure(error, "error")
        case {"object": "error", "message": _} | {"type": "error", "sequence_number": _}:
            return _failure(body, "error")
        case {"response": {"object": "response"} | {"candidates": list()} as inner}:
            return inner
        case [*events]:
            return joined(events) or body
    return body


def _failure(error: Json, status: Json) -> Json:
    said = error if isinstance(error, dict) else {}
    return {"error": {"message": str(status), "status": status, **said}}


def _by_shape(body: Json) -> Envelope | None:
    match body:
        case {"choices": [{"message": dict()} | {"delta": dict()} as choice, *_]}:
            return Envelope(body, "choices", choice.get("message"), choice)
        case {"choices": [{"text": text, "finish_reason": _} as choice, *_]}:
            return Envelope(body, "choices", text, choice, "object" in body)
        case {"candidates": [{"content": {"parts": parts}} as candidate, *_]}:  # Gemini
            return Envelope(body, "candidates", parts, candidate)
        case {"candidates": [{"finishReason": _} | {"finish_reason": _} as candidate, *_]}:
            return Envelope(body, "candidates", None, candidate)
        case {"promptFeedback": {"blockReason": _}} | {"prompt_feedback": {"block_reason": _}}:
            return Envelope(body, "", None, {"finish_reason": "blocked"})
        case {"output": {"message": {"role": _} as message}}:  # Bedrock
            return Envelope(body, "output", message, body, "stopReason" in body)
        case {"output": [*items]}:  # OpenAI's Responses
            return Envelope(body, "output", items, body, body.get("object") == "response")
        case {"done": _, "response": str(text)}:  # Ollama's generate
            sure = "done_reason" in body or body.keys() >= {"model", "created_at"}
            return Envelope(body, "response", text, body, sure)
        case {"message": {"role": _} as message}:  # Ollama's chat, and Cohere
            sure = "finish_reason" in body or body.keys() >= {"model", "done"}
            return Envelope(body, "message", message, body, sure)
        case {"type": "message", "stop_reason": _}:  # Anthropic
            return Envelope(body, "content", body.get("content"), body)
        case {"error": {"message": _} as error} if body.keys() <= _ERROR_KEYS and len(error) > 1:
            return Envelope(body, "error", None, body)
        case {"choices": [], "created": _} | {"candidates": [], "usageMetadata": _}:
            return Envelope(body, "", None, {"delta": body})
        case {"type": "message_start" | "message_delta" | "content_block_delta"}:
            return Envelope(body, "", None, {"delta": body})
        case {"type": str(kind), "sequence_number": _} if kind.startswith("response."):
            return Envelope(body, "", None, {"delta": body})
        case {"type": "tool_use" | "function" | "function_call"} if (
            "id" in body or "call_id" in body
        ):
            return Envelope(body, "function", [body], {}, False)
        case {"parts": [*parts]}:
            return Envelope(body, "parts", parts, body, False)
        case {"role": _}:
            return Envelope(body, "content", body, body, False)
        case {"content": [{"type": _}, *_] as blocks}:  # MCP
            return Envelope(body, "content", blocks, body, False)
        case {"text": _}:
            return Envelope(body, "text", body, body, False)
        case {"error": str() | dict() as error} if error:  # Ollama, and gateways
            return Envelope(body, "error", "", body, False)
        case {"message": str(said)} | {"detail": str(said)} if body.keys() <= _GATEWAY_KEYS:
            return Envelope(body, "error", "", {"error": said or "no cause given"}, False)
        case [{"name": str(), "arguments": _}, {"name": str(), "arguments": _}, *_]:
            return Envelope({}, "", [{"function": call} for call in body], {}, False)
        case [*blocks] if is_message(blocks[:9]):
            return Envelope({}, "", blocks, {}, False)
    return None


def tokens_in(body: Json) -> Usage:
    """Thinking and cached tokens count too. Zero where the response does not say."""
    body = _unpacked(body)
    holders = [value_at(body, (key,)) for key in ("usage", "usageMetadata", "usage_metadata")]
    counts = next((held for held in (*holders, body) if isinstance(held, dict)), {})

    def count(names: str) -> int:
        return sum(max(n, 0) for n in map(counts.get, names.split()) if type(n) is int)

    read, written = next((row for row in _TOKENS if row[0].split()[0] in counts), ("", ""))
    asked, given = count(read), count(written)
    # Some compatible servers count thinking in the total alone.
    return {"prompt_tokens": asked, "completion_tokens": max(given, count("total_tokens") - asked)}


def _name(said: Json) -> str | None:
    """An SDK may give an enum's member, whose str() has the name of its class too."""
    return str(getattr(said, "value", said)) if isinstance(said, str) else None
