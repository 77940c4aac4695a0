"""A failed HTTP exchange, wherever a client library keeps its status, headers and body."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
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


def in_response(response: Any) -> dict[str, Json]:
    """An attempt's fields, if it failed. httpx, requests and the SDKs on them agree on names."""
    status = getattr(response, "status_code", None)
    is_urllib3 = is_a(response, "urllib3.BaseHTTPResponse")
    if is_urllib3 or is_a(response, "aiohttp.ClientResponse"):
        status = response.status
    if not isinstance(status, int) or status < 300:
        return {}
    body = url = ""
    with suppress(Exception):  # A streamed body may be unread, and aiohttp's has to be awaited.
        body = (response.data.decode(errors="replace") if is_urllib3 else response.text)[:MOST_READ]
    with suppress(Exception):  # A response need not hold its request.
        url, request = str(response.url), response.request
        body = without_credentials(body, request.headers, str(request.url))
    return _fields(status, getattr(response, "headers", None), body, url)


def in_exception(error: Any) -> dict[str, Json]:
    if is_a(error, "stripe.StripeError") and error.http_status:
        # Of a proxy's page, stripe says only that it is an invalid response.
        foreign = str(error.user_message).startswith("Invalid response")
        said = error.http_body if foreign else _joined(error.code, error.user_message)
        return _fields(error.http_status, error.headers, str(said or ""))
    if is_a(error, "botocore.ClientError"):
        about, said = error.response.get("ResponseMetadata", {}), error.response.get("Error", {})
        body = _joined(said.get("Code"), said.get("Message"))
        status = about.get("HTTPStatusCode")
        return _fields(status, about.get("HTTPHeaders"), body) if status else {}
    if is_a(error, "github.GithubException"):
        return _fields(error.status, error.headers, _joined(error.message, error.data))
    if is_a(error, "aiohttp.ClientResponseError") and error.status:
        return _fields(error.status, error.headers, error.message, str(error.request_info.url))
    if is_a(error, "urllib.HTTPError"):
        return _fields(error.code, error.headers, _peek(error), error.filename or "")
    if is_a(error, "googleapiclient.HttpError"):
        return _fields(error.resp.status, error.resp, error.content.decode(errors="replace"))
    if found := in_response(getattr(error, "response", None)):
        return found
    if is_a(error, "google.GoogleAPICallError", "google.APIError") and error.code:
        return _fields(int(error.code), None, _joined(error.message, error.details or None))
    return {}


def _fields(status: int, headers: Any, body: str, url: str = "") -> dict[str, Json]:
    headers = {str(name).lower(): str(value) for name, value in (headers or {}).items()}
    host, said = urlsplit(url).hostname, visible(body[:MOST_READ]).strip()
    summary = f"HTTP {status}{f' from {host}' if host else ''}"
    # Stripe also says no after a server error, though that call may have been made.
    after_no = Category.UNKNOWN if status >= 500 else Category.PERMANENT
    categories = {"true": Category.TRANSIENT, "false": after_no}
    return {
        "status": status,
        "error_message": scrubbed(_joined(summary, said)),
        "retry_after": _wait(status, headers, body),
        "category": categories.get(headers.get("stripe-should-retry", "")),
    }


def _wait(status: int, headers: Mapping[str, str], body: str) -> int | None:
    now, reset = time.time(), headers.get("x-ratelimit-reset", "")
    seconds = seconds_to_wait(headers.get("retry-after", ""), now)
    if seconds is None and (delay := _RETRY_DELAY.search(body[:MOST_READ])):
        seconds = float(delay[1] or delay[2])
    spent = headers.get("x-ratelimit-remaining") == "0" and status in (403, 429)
    if seconds is None and spent and re.fullmatch(r"[0-9]{10}", reset):  # GitHub's way.
        seconds = max(int(reset) - now, 1)
    return None if seconds is None else math.ceil(seconds)


def _joined(*parts: object) -> str:
    return ": ".join(str(part) for part in parts if part)


def _peek(error: Any) -> str:
    """urllib's body, if it has come. Reading would take it from the caller."""
    with suppress(Exception):
        return str(error.fp.peek(MOST_READ).decode(errors="replace"))
    return ""
