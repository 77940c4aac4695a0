"""One chat completion over HTTP, and whose fault it is when there is none."""

import time

import httpx

from mendgate.llm.chat import ChatRequest, Completion, LlmError, Trouble
from mendgate.records.result import Usage
from mendgate.settings import Settings
from mendgate.values.exact import Json, dumps, loads
from mendgate.values.text import shorten
from mendgate.values.times import seconds_to_wait

MAX_RETRY_AFTER = 60

_RECORD_WORDS = (
    "context_length",
    "context length",
    "context size",
    "context window",
    "too long",
    "content_filter",
    "content_policy",
)


class Endpoint:
    def __init__(self, settings: Settings) -> None:
        key = settings.model_api_key.get_secret_value().strip() if settings.model_api_key else ""
        self._key, self._format, self._extra = key, settings.model_format, settings.model_body
        self._url = str(settings.model_url).rstrip("/").removesuffix("/chat/completions")
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(settings.model_timeout, connect=min(settings.model_timeout, 10)),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
        )

    def complete(self, request: ChatRequest) -> Completion:
        """Raises LlmError."""
        try:
            response = self._http.post(
                f"{self._url}/chat/completions",
                content=dumps(self._body(request)),
                headers={"Content-Type": "application/json"},
            )
        except httpx.TimeoutException:
            raise LlmError(Trouble.DOWN, "it timed out") from None
        except httpx.HTTPError as error:
            cause = self._hidden(str(error) or type(error).__name__)
            raise LlmError(Trouble.DOWN, f"the connection failed ({cause})") from None
        if not response.is_success:
            raise self._failure(response)
        try:
            return _completion(loads(response.content))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise LlmError(Trouble.DOWN, "its answer is no chat completion") from None

    def _body(self, request: ChatRequest) -> Json:
        asked = {"model": request.model, "messages": request.messages, "stream": False}
        body = {**self._extra, **asked}
        if isinstance(request.schema, dict) and self._format != "none":
            described = {"json_schema": {"name": "answer", "schema": request.schema}}
            extra = described if self._format == "json_schema" else {}
            body["response_format"] = {"type": self._format, **extra}
        return body

    def _failure(self, response: httpx.Response) -> LlmError:
        status, text = response.status_code, self._hidden(response.text)
        detail, said = shorten(" ".join(text.split()), 500), text.lower()
        if "insufficient_quota" in said or status == 402:
            return LlmError(Trouble.DENIED, f"the quota is spent (HTTP {status})", detail)
        # A request that is larger than a minute's allowance gets 429 however long it waits.
        too_large = status == 413 or (status == 429 and "request too large" in said)
        if status in (429, 503, 529) and not too_large:
            summary = f"it is overloaded or limiting requests (HTTP {status})"
            return LlmError(Trouble.THROTTLED, summary, detail, _retry_after(response))
        if too_large or (status in (400, 422, 500) and any(w in said for w in _RECORD_WORDS)):
            return LlmError(Trouble.REJECTED, f"it rejects this record (HTTP {status})", detail)
        if status in (408, 409) or status >= 500:
            return LlmError(
                Trouble.DOWN, f"it failed (HTTP {status})", detail, _retry_after(response)
            )
        if status in (400, 422):
            summary = f"it refuses the request (HTTP {status}); check model and model_body"
            return LlmError(Trouble.BAD_REQUEST, summary, detail)
        fix = "MENDGATE_MODEL_API_KEY" if status in (401, 403) else "model_url and model"
        return LlmError(Trouble.DENIED, f"it answers HTTP {status}; check {fix}", detail)

    def _hidden(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _completion(body: Json) -> Completion:
    choice, counted = body["choices"][0], body.get("usage") or {}
    message, reason = choice["message"], choice.get("finish_reason")
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    if not isinstance(content, str):
        raise TypeError
    usage: Usage = {
        "prompt_tokens": max(int(counted.get("prompt_tokens") or 0), 0),
        "completion_tokens": max(int(counted.get("completion_tokens") or 0), 0),
    }
    refusal = message.get("refusal") or ("filtered" if reason == "content_filter" else None)
    return Completion(content, reason and str(reason), usage, refusal and str(refusal))


def _retry_after(response: httpx.Response) -> float:
    asked = seconds_to_wait(response.headers.get("Retry-After", ""), time.time())
    return min(asked or 0, MAX_RETRY_AFTER)
