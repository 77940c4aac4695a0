"""The raw text and the finish reason in a provider's response."""

import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from mendgate.adapters.foreign import is_a
from mendgate.errors import MendgateError
from mendgate.mending import is_cut_off
from mendgate.mending.extract.responses import contents_in
from mendgate.mending.syntax.endings import has_ended
from mendgate.mending.tree import NoAnswerError
from mendgate.records.result import Usage
from mendgate.values.exact import Json, dumps
from mendgate.values.paths import ABSENT, leaves, value_at

_LANGCHAIN_REASONS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_CHOICE = {"message", "delta"}
# An already parsed answer is an object too, so a response must have every place of one row.
_SIGNS = (
    (("stopReason",), ("output", "message", "role")),  # Bedrock Converse
    (("candidates", 0, "content", "parts"),),  # Gemini
    (("candidates", 0, "finishReason"),),
    (("candidates", 0, "finish_reason"),),
    (("promptFeedback", "blockReason"),),
    (("prompt_feedback", "block_reason"),),
    (("done",), ("model",), ("message", "role")),  # Ollama's chat
    (("done",), ("model",), ("response",), ("created_at",)),  # Ollama's generate
    (("done",), ("done_reason",), ("response",)),
    (("finish_reason",), ("message", "role")),  # Cohere
)
_MODEL_NAMES = ("model", "modelVersion", "model_version")
_TOKEN_COUNTS = (
    ("usage", "prompt_tokens", "completion_tokens"),
    ("usage", "input_tokens", "output_tokens"),
    ("usage", "inputTokens", "outputTokens"),
    ("usageMetadata", "promptTokenCount", "candidatesTokenCount"),
    ("usage_metadata", "prompt_token_count", "candidates_token_count"),
    ("usage_metadata", "input_tokens", "output_tokens"),
    (None, "prompt_eval_count", "eval_count"),
)


@dataclass(frozen=True)
class Reply:
    """A new output, with what its provider said of it."""

    text: str
    finish_reason: str | None = None
    model: str | None = None
    second_response: Any = None
    """A blind reading of the same fields from the source alone: text, a value or a Reply."""


@dataclass(frozen=True, slots=True)
class Response:
    text: Json
    finish_reason: str | None = None
    model: str | None = None
    tools: tuple[str | None, ...] = ()
    """If the text is the arguments of calls: the tools that were called."""


def read_response(response: Any) -> Response | None:
    """None for what is no provider's response. Raises MendgateError if it hides the text."""
    if is_a(response, "langchain_core", "AIMessage"):
        return _langchain(response)
    if isinstance(response, Reply):
        return Response(response.text or "", response.finish_reason, response.model)
    body = body_of(response)
    if not isinstance(body, dict):
        return None
    if isinstance(value_at(body, ("choices", 0)), dict) and _CHOICE & body["choices"][0].keys():
        return _chat_completion(body)
    if body.get("object") == "response" and isinstance(body.get("output"), list):
        return _openai_response(body)
    if body.get("type") == "message" and "stop_reason" in body:
        calls = [(b.get("name"), b["input"]) for b in body["content"] if b["type"] == "tool_use"]
        return from_parts(calls, words(body["content"]), [body["stop_reason"]], body.get("model"))
    if any(all(value_at(body, place) is not ABSENT for place in places) for places in _SIGNS):
        return _as_mending_reads_it(body)
    return None


def body_of(response: Any) -> Json:
    return response.model_dump(warnings=False) if isinstance(response, BaseModel) else response


def tokens_in(body: Json) -> Usage:
    """Zero where the response does not say."""
    for holder, *names in _TOKEN_COUNTS:
        asked, given = (value_at(body, (holder, name) if holder else (name,)) for name in names)
        if type(asked) is int and type(given) is int:
            return {"prompt_tokens": asked, "completion_tokens": given}
    return {"prompt_tokens": 0, "completion_tokens": 0}


def from_parts(
    calls: list[tuple[str | None, Json]],
    text: str,
    reasons: Iterable[str | None],
    model: str | None,
) -> Response:
    """Several calls stay side by side, so that mending refuses to choose between them."""
    given = [reason for reason in reasons if reason]
    reason = next(filter(is_cut_off, given), given[0] if given else None)
    if not calls:
        return Response(text, reason, model)
    texts = [call if isinstance(call, str) else _written_again(call, reason) for _, call in calls]
    parsed = any(not isinstance(call, str) for _, call in calls)
    if parsed and not (has_ended(reason) or is_cut_off(reason)):
        reason = f"incomplete ({reason})"  # Parsed arguments cannot show for themselves.
    return Response("\n".join(texts), reason, model, tuple(name for name, _ in calls))


def words(content: Any) -> str:
    """The text of a message's content, without its images, files and reasoning."""
    if content is None or isinstance(content, str):
        return content or ""
    parts = (part.get("text") if isinstance(part, Mapping) else part for part in content)
    return "".join(part for part in parts if isinstance(part, str))


def _chat_completion(body: dict[str, Any]) -> Response:
    choices = body["choices"]
    if len(choices) != 1 or not choices[0].get("message"):
        what = "is one chunk of a stream" if len(choices) == 1 else f"has {len(choices)} choices"
        raise MendgateError(
            f"The completion {what}, so it is not one whole answer. "
            "Pass the answer's text as the output, with its finish_reason."
        )
    message = choices[0]["message"]
    functions = [call.get("function") for call in message.get("tool_calls") or ()]
    calls = [(f["name"], f["arguments"]) for f in [*functions, message.get("function_call")] if f]
    refusal = message.get("refusal")
    reasons = ["refusal" if refusal else None, choices[0].get("finish_reason")]
    text = words(message.get("content")) or refusal or ""
    return from_parts(calls, text, reasons, body.get("model"))


def _openai_response(body: dict[str, Any]) -> Response:
    items = body["output"]
    calls = [(i["name"], i["arguments"]) for i in items if i["type"] == "function_call"]
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    refusal = "".join(part.get("refusal") or "" for part in parts)
    status = body.get("status")
    reasons = [
        "refusal" if refusal else None,
        (body.get("incomplete_details") or {}).get("reason"),
        status if status in (None, "completed") else "incomplete",
    ]
    return from_parts(calls, words(parts) or refusal, reasons, body.get("model"))


def _as_mending_reads_it(body: dict[str, Any]) -> Response:
    model = next((body[name] for name in _MODEL_NAMES if isinstance(body.get(name), str)), None)
    try:
        contents = contents_in(body)
    except NoAnswerError as error:
        raise MendgateError(
            f"The response is not one whole answer: mendgate {error.message}. "
            "Pass the answer's text as the output, with its finish_reason."
        ) from None
    if contents:
        return from_parts([*contents.calls], "".join(contents.texts), [contents.ending], model)
    # Gemini leaves the content out when it blocks an answer, or cannot parse a call.
    said = (value_at(body, ("candidates", 0, name)) for name in ("finishReason", "finish_reason"))
    reason = next((getattr(r, "value", r) for r in said if isinstance(r, str)), "blocked")
    return Response("", reason, model)


def _langchain(message: Any) -> Response:
    """`tool_calls` is no source: LangChain closes what was cut, and parses numbers as floats."""
    extra, said = message.additional_kwargs, message.response_metadata
    functions = [call["function"] for call in extra.get("tool_calls") or ()]
    raw = [
        (chunk["name"], chunk["args"] or "") for chunk in getattr(message, "tool_call_chunks", ())
    ]
    raw = raw or [(function["name"], function["arguments"]) for function in functions]
    if message.tool_calls and not raw:
        raise MendgateError(
            "LangChain kept this tool call's arguments only as it parsed them, which can hide a "
            'cut-off and round numbers. Use with_structured_output(method="json_schema"), or '
            "stream the answer and pass the sum of its chunks."
        )
    calls = raw or [(call["name"], call["args"] or "") for call in message.invalid_tool_calls]
    reasons = ["refusal" if extra.get("refusal") else None, *map(said.get, _LANGCHAIN_REASONS)]
    text = words(message.content) or extra.get("refusal") or ""
    return from_parts(calls, text, reasons, said.get("model_name"))


def _written_again(arguments: Json, finish_reason: str | None) -> str:
    """Some providers send a call's arguments as an object, so there never was a text to keep."""
    if finish_reason is None:
        raise MendgateError(
            "The response holds parsed arguments and no finish reason, which can hide a cut-off. "
            "Report a response that has ended."
        )
    if any(isinstance(value, float) and _may_be_rounded(value) for _, value in leaves(arguments)):
        raise MendgateError(
            "The library parsed a number in this answer as a float, and may have rounded it. "
            "Pass the raw text as the output, with its finish_reason."
        )
    return dumps(arguments).decode()


def _may_be_rounded(number: float) -> bool:
    digits = Decimal(repr(number)).normalize().as_tuple().digits
    return not math.isfinite(number) or len(digits) > sys.float_info.dig
