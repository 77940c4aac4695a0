"""Whether an HTTP client sent another request before the one that failed.

A refusal speaks only for the last request. One before it, which the client retried or which was
answered with a redirect, may have acted.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from traceback import walk_tb
from types import FrameType
from typing import Any

from mendgate.adapters.foreign import is_a
from mendgate.values.exact import loads

_LONGEST_CHAIN = 30
_SEE_OTHER = (302, 303)
"""A server answers so after it has acted. With 301, 307 and 308 it only points elsewhere."""
_REDIRECTING = {"SessionRedirectMixin.resolve_redirects", "HTTPRedirectHandler.http_error_302"}
_RETRYING = ("tenacity", "backoff", "stamina", "google.api_core.retry")
_HIDING = (
    "stripe.StripeError",
    "github.GithubException",
    "googleapiclient.HttpError",
    "botocore.BotoCoreError",
    "aiohttp.ClientConnectionError",
)
"""These errors are the same after one try as after several."""
_FAILED_REQUESTS = (
    *_HIDING,
    "requests.RequestException",
    "httpx.HTTPError",
    "httpx2.HTTPError",
    "aiohttp.ClientError",
    "urllib.URLError",
    "botocore.ClientError",
    "grpc.RpcError",
    "google.GoogleAPICallError",
)


def shows_another_request(source: Any) -> bool:
    """`source` is an exception or a response."""
    response, request = _part(source, "response"), _part(source, "request")
    response = source if response is None else response
    called = [frame.f_code.co_qualname for frame in _frames(source)]
    return (
        _was_retried(response, request, called)
        or _was_redirected(source, response, request, called)
        or _is_mcp_listing(request)
    )


def hides_its_tries(source: Any) -> bool:
    if is_a(source, "aiohttp.ClientResponseError", "aiohttp.ClientResponse"):
        # After a lost connection it sends any other method again, and keeps no trace of that.
        return _part(source, "request_info", "method") not in ("POST", "PATCH")
    modules = {f"{frame.f_globals.get('__name__')}." for frame in _frames(source)}
    looped = any(module.startswith(f"{name}.") for module in modules for name in _RETRYING)
    return looped or is_a(source, *_HIDING)


def earlier_errors(error: BaseException) -> Iterator[BaseException]:
    """The failed requests that the caller was handling when this error was raised."""
    for _ in range(_LONGEST_CHAIN):
        if (earlier := error.__context__) is None:
            return
        if is_a(error := earlier, *_FAILED_REQUESTS):
            yield error


def _was_retried(response: Any, request: Any, called: Sequence[str]) -> bool:
    if isinstance(response, dict):  # botocore's.
        return bool(response.get("ResponseMetadata", {}).get("RetryAttempts"))
    return bool(
        (_part(request, "headers") or {}).get("x-stainless-retry-count", "0") != "0"
        or _part(response, "raw", "retries", "history")
        or _part(response, "retries", "history")
        or called.count("HTTPConnectionPool.urlopen") > 1  # urllib3 retries by calling itself.
    )


def _was_redirected(source: Any, response: Any, request: Any, called: Sequence[str]) -> bool:
    if is_a(source, "httpx.RequestError", "httpx2.RequestError"):
        # These keep no history, but the page that a 303 points to is always fetched with GET.
        return bool(_part(request, "method") == "GET")
    hops = _part(response, "history") or ()
    statuses = [_part(hop, "status_code") or _part(hop, "status") for hop in hops]
    return any(status in _SEE_OTHER for status in statuses) or not _REDIRECTING.isdisjoint(called)


def _is_mcp_listing(request: Any) -> bool:
    """After a call has worked, an MCP client lists the tools to learn its output schema."""
    with suppress(Exception):
        return bool(loads(request.content)["method"] == "tools/list")
    return False


def _frames(source: Any) -> set[FrameType]:
    """The calls that an exception came through. Only their names are read."""
    return {frame for frame, _ in walk_tb(_part(source, "__traceback__"))}


def _part(thing: Any, *names: str) -> Any:
    """None where it is missing. httpx raises RuntimeError for a request that was never set."""
    with suppress(AttributeError, RuntimeError):
        for name in names:
            thing = getattr(thing, name)
        return thing
    return None
