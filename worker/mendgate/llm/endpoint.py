"""One chat completion over HTTP, within one deadline and one size."""

import asyncio
import re
import time
import zlib
from urllib.parse import quote

import httpx

from mendgate.errors import MendgateError
from mendgate.llm.chat import ChatRequest, Completion, LlmError, Trouble, completion_of
from mendgate.llm.troubles import refusal, status_of
from mendgate.reading.messages import ResponseError
from mendgate.reading.responses import RequestFailedError, envelope_of, tokens_in
from mendgate.records.reading import MAX_RECORD_BYTES
from mendgate.settings import Settings
from mendgate.values.exact import Json, dumps, loads
from mendgate.values.times import seconds_to_wait
from mendgate.waiting import Stop, background_loop

MAX_REPLY_BYTES = MAX_RECORD_BYTES
"""As sent, and once decompressed. No record could hold more."""

_ERROR_BYTES = 64 << 10
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class Endpoint:
    """httpx times each read alone, so a request runs as a task, which one deadline can end."""

    def __init__(self, settings: Settings) -> None:
        key = settings.model_api_key.get_secret_value().strip() if settings.model_api_key else ""
        own = {name: v.get_secret_value().strip() for name, v in settings.model_headers.items()}
        self._format, self._extra = settings.model_format, settings.model_body
        self._timeout, self._url = settings.model_timeout, httpx.URL(str(settings.model_url))
        self._secrets = [*filter(None, [key]), *(text for text in own.values() if len(text) > 7)]
        headers = httpx.Headers({"Authorization": f"Bearer {key}"} if key else {})
        headers.update(own)
        headers.update({"Content-Type": "application/json", "Accept-Encoding": "gzip"})
        self._http = httpx.AsyncClient(
            headers=headers,
            timeout=httpx.Timeout(None, connect=10),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
        )

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._http.aclose(), background_loop())

    def complete(self, request: ChatRequest, stop: Stop | None = None) -> Completion:
        """Raises LlmError, or StoppedError."""
        if self._http.is_closed:
            raise MendgateError("The client is closed.")
        posting = self._post(self._address(request.model), dumps(self._body(request)))
        answer = asyncio.run_coroutine_threadsafe(posting, background_loop())
        try:
            response, data = (stop or Stop()).result(answer)
        except (TimeoutError, httpx.TimeoutException):
            raise LlmError(Trouble.DOWN, "it timed out") from None
        except (httpx.HTTPError, zlib.error) as error:
            cause = self._hidden(str(error) or type(error).__name__)
            raise LlmError(Trouble.DOWN, f"the connection failed ({cause})") from None
        if not response.is_success:
            raise self._refusal(response.status_code, response, data or b"")
        if data is None:
            raise LlmError(Trouble.REJECTED, f"its reply is larger than {MAX_REPLY_BYTES:,} bytes")
        try:
            body = loads(data)
            if (envelope := envelope_of(body)) is None:
                raise ResponseError("is no chat completion")
            said = envelope.read()
        except RequestFailedError as failed:
            raise self._refusal(status_of(failed.error), response, data) from None
        except (ValueError, ResponseError) as error:
            why = error if isinstance(error, ResponseError) else "is no chat completion"
            raise LlmError(Trouble.DOWN, f"its answer {why}") from None
        if said.finish_reason == "error":
            raise self._refusal(502, response, data)
        return completion_of(said, request, tokens_in(body))

    async def _post(self, url: httpx.URL, body: bytes) -> tuple[httpx.Response, bytes | None]:
        async with (
            asyncio.timeout(self._timeout),
            self._http.stream("POST", url, content=body) as response,
        ):
            return response, await _read(response)

    def _address(self, model: str) -> httpx.URL:
        """Azure has the model's name in the path, and the API's version in the query."""
        path, mark, query = self._url.raw_path.decode().partition("?")
        base = path.rstrip("/").removesuffix("/chat/completions")
        base = re.sub("(?:%7B|{)model(?:%7D|})", quote(model, safe=""), base)
        return self._url.copy_with(raw_path=f"{base}/chat/completions{mark}{query}".encode())

    def _body(self, request: ChatRequest) -> Json:
        asked = {"model": request.model, "messages": request.messages, "stream": False}
        body = {**self._extra, **asked}
        if isinstance(request.schema, dict) and self._format != "none":
            described = {"json_schema": {"name": "answer", "schema": request.schema}}
            extra = described if self._format == "json_schema" else {}
            body["response_format"] = {"type": self._format, **extra}
        return body

    def _refusal(self, status: int, response: httpx.Response, data: bytes) -> LlmError:
        wait = seconds_to_wait(response.headers.get("Retry-After", ""), time.time())
        text = self._hidden(data[:_ERROR_BYTES].decode(errors="replace"))
        return refusal(status, text, wait or 0)

    def _hidden(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return text


async def _read(response: httpx.Response) -> bytes | None:
    """None if it is too large. httpx would decompress each chunk whole, whatever it grows to."""
    data = bytearray()
    async for chunk in response.aiter_raw():
        data += chunk
        if len(data) > MAX_REPLY_BYTES:
            return None
    if response.headers.get("Content-Encoding", "").lower() not in ("gzip", "deflate"):
        return bytes(data)
    plain = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(data, MAX_REPLY_BYTES + 1)
    return plain if len(plain) <= MAX_REPLY_BYTES else None
