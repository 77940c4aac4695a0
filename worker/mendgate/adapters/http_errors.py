"""A failed HTTP exchange, wherever a client library keeps its status, headers and body."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from mendgate.adapters.foreign import is_a
from mendgate.adapters.scrubbing import MOST_READ, scrubbed, without_credentials
from mendgate.records.names import Category
from mendgate.values.exact import Json
from mendgate.values.times import seconds_to_wait

# Google's RetryInfo, as JSON and as protobuf prints it.
_RETRY_DELAY = re.compile(
    r"""retry_?delay ['"]?: \s* ['"] (\d{1,9} (?:\.\d+)?) s
      | retry_delay \s* \{ \s* seconds: \s* (\d{1,9})""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(slots=True)
class HttpFailure:
    status: int
    headers: Any = field(default_factory=dict)
    body: str = ""
    url: str = ""

    def fields(self) -> dict[str, Json]:
        """For an attempt."""
        headers = {str(name).lower(): str(value) for name, value in (self.headers or {}).items()}
        host, body = urlsplit(self.url).hostname, self.body[:MOST_READ].strip()
        summary = f"HTTP {self.status}{f' from {host}' if host else ''}"
        return {
            "status": self.status,
            "error_message": scrubbed(f"{summary}: {body}" if body else summary),
            "retry_after": self._wait(headers),
            "category": self._category(headers.get("stripe-should-retry")),
        }

    def _wait(self, headers: Mapping[str, str]) -> int | None:
        now, reset = time.time(), headers.get("x-ratelimit-reset", "")
        seconds = seconds_to_wait(headers.get("retry-after", ""), now)
        if seconds is None and (delay := _RETRY_DELAY.search(self.body[:MOST_READ])):
            seconds = float(delay[1] or delay[2])
        spent = headers.get("x-ratelimit-remaining") == "0" and self.status in (403, 429)
        if seconds is None and spent and re.fullmatch(r"[0-9]{10}", reset):  # GitHub's way.
            seconds = max(int(reset) - now, 1)
        return None if seconds is None else math.ceil(seconds)

    def _category(self, should_retry: str | None) -> Category | None:
        """Stripe also says no after a server error, though that call may have been made."""
        if should_retry == "false":
            return Category.UNKNOWN if self.status >= 500 else Category.PERMANENT
        return Category.TRANSIENT if should_retry == "true" else None


def in_response(response: Any) -> HttpFailure | None:
    """httpx, requests and the SDKs built on them agree on these names."""
    status = getattr(response, "status_code", None)
    if is_a(response, "aiohttp", "ClientResponse") or is_a(response, "urllib3", "BaseHTTPResponse"):
        status = response.status
    if not isinstance(status, int) or status < 300:
        return None
    failure = HttpFailure(status, getattr(response, "headers", None))
    with suppress(Exception):  # A streamed body may be unread, and a made-up response bare.
        failure.url, request = str(response.url), response.request
        body = response.text[:MOST_READ]
        failure.body = without_credentials(body, request.headers, str(request.url))
    return failure


def in_exception(error: Any) -> HttpFailure | None:
    if is_a(error, "stripe", "StripeError") and error.http_status:
        unreadable = error.json_body is None
        said = "The reply is not JSON." if unreadable else error.user_message or ""
        return HttpFailure(error.http_status, error.headers, _joined(error.code, said))
    if is_a(error, "botocore", "ClientError"):
        about, said = error.response.get("ResponseMetadata", {}), error.response.get("Error", {})
        body = _joined(said.get("Code"), said.get("Message"))
        status = about.get("HTTPStatusCode")
        return HttpFailure(status, about.get("HTTPHeaders"), body) if status else None
    if is_a(error, "github", "GithubException"):
        return HttpFailure(error.status, error.headers, _joined(error.message, error.data))
    if is_a(error, "aiohttp", "ClientResponseError") and error.status:
        return HttpFailure(error.status, error.headers, error.message, str(error.request_info.url))
    if is_a(error, "urllib", "HTTPError"):
        return HttpFailure(error.code, error.headers, _peek(error), error.filename or "")
    if is_a(error, "googleapiclient", "HttpError"):
        return HttpFailure(error.resp.status, error.resp, error.content.decode(errors="replace"))
    if found := in_response(getattr(error, "response", None)):
        return found
    if is_a(error, "google", "GoogleAPICallError") or is_a(error, "google", "APIError"):
        body = _joined(error.message, error.details or None)
        return HttpFailure(int(error.code), body=body) if error.code else None
    return None


def _joined(*parts: object) -> str:
    return ": ".join(str(part) for part in parts if part)


def _peek(error: Any) -> str:
    """What has come of urllib's body. Reading would take it from the caller."""
    with suppress(Exception):
        return str(error.fp.peek(MOST_READ).decode(errors="replace"))
    return ""
