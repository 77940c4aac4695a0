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
from mendgate.gate.tools.signs import visible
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
        host, body = urlsplit(self.url).hostname, visible(self.body[:MOST_READ]).strip()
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
    is_urllib3 = is_a(response, "urllib3.BaseHTTPResponse")
    if is_urllib3 or is_a(response, "aiohttp.ClientResponse"):
        status = response.status
    if not isinstance(status, int) or status < 300:
        return None
    failure = HttpFailure(status, getattr(response, "headers", None))
    with suppress(Exception):  # A streamed body may be unread, and aiohttp's has to be awaited.
        text = response.data.decode(errors="replace") if is_urllib3 else response.text
        failure.body = text[:MOST_READ]
    with suppress(Exception):  # A response need not hold its request.
        failure.url, request = str(response.url), response.request
        failure.body = without_credentials(failure.body, request.headers, str(request.url))
    return failure


def in_exception(error: Any) -> HttpFailure | None:
    if is_a(error, "stripe.StripeError") and error.http_status:
        # Of a proxy's page, stripe says only that it is an invalid response.
        foreign = str(error.user_message).startswith("Invalid response")
        said = error.http_body if foreign else _joined(error.code, error.user_message)
        return HttpFailure(error.http_status, error.headers, str(said or ""))
    if is_a(error, "botocore.ClientError"):
        about, said = error.response.get("ResponseMetadata", {}), error.response.get("Error", {})
        body = _joined(said.get("Code"), said.get("Message"))
        status = about.get("HTTPStatusCode")
        return HttpFailure(status, about.get("HTTPHeaders"), body) if status else None
    if is_a(error, "github.GithubException"):
        return HttpFailure(error.status, error.headers, _joined(error.message, error.data))
    if is_a(error, "aiohttp.ClientResponseError") and error.status:
        return HttpFailure(error.status, error.headers, error.message, str(error.request_info.url))
    if is_a(error, "urllib.HTTPError"):
        return HttpFailure(error.code, error.headers, _peek(error), error.filename or "")
    if is_a(error, "googleapiclient.HttpError"):
        return HttpFailure(error.resp.status, error.resp, error.content.decode(errors="replace"))
    if found := in_response(getattr(error, "response", None)):
        return found
    if is_a(error, "google.GoogleAPICallError", "google.APIError"):
        body = _joined(error.message, error.details or None)
        return HttpFailure(int(error.code), body=body) if error.code else None
    return None


def _joined(*parts: object) -> str:
    return ": ".join(str(part) for part in parts if part)


def _peek(error: Any) -> str:
    """urllib's body, if it has come. Reading would take it from the caller."""
    with suppress(Exception):
        return str(error.fp.peek(MOST_READ).decode(errors="replace"))
    return ""
