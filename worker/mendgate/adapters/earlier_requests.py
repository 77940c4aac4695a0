"""What an HTTP client's error leaves unsaid: a redirect, an earlier try, or the reply's body.

No client puts a redirect on a connection error, aiohttp puts no body on any error, and botocore
only what it could parse. The responses are still in the frames of the traceback, so they are read
there. stripe's are not: it drops each response before it raises.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from traceback import walk_tb
from typing import Any

from mendgate.adapters.foreign import is_a
from mendgate.adapters.scrubbing import MOST_READ, without_credentials

_LONGEST_CHAIN = 30
_SEE_OTHER = (302, 303)
"""A server answers so after it has acted. With 301, 307 and 308 it only points elsewhere."""
_CLIENTS = ("requests", "httpx", "httpx2", "aiohttp", "urllib", "urllib3", "botocore")
_RESPONSES = (
    ("requests", "Response"),
    ("httpx", "Response"),
    ("httpx2", "Response"),
    ("aiohttp", "ClientResponse"),
    ("http", "HTTPResponse"),
    ("urllib3", "BaseHTTPResponse"),
    ("botocore", "AWSResponse"),
)
_FAILED_REQUESTS = (
    ("requests", "RequestException"),
    ("httpx", "HTTPError"),
    ("aiohttp", "ClientError"),
    ("urllib", "URLError"),
    ("stripe", "StripeError"),
    ("botocore", "ClientError"),
    ("botocore", "HTTPClientError"),
    ("grpc", "RpcError"),
    ("googleapiclient", "HttpError"),
    ("google", "GoogleAPICallError"),
)


def was_redirected(sources: Sequence[Any]) -> bool:
    """Whether these errors, or responses, are about a page that the request was sent on to."""
    return any(
        (getattr(hop, "status_code", None) or getattr(hop, "status", None)) in _SEE_OTHER
        for source in sources
        for response in _responses(source)
        for hop in (response, *getattr(response, "history", ()))
    )


def earlier_errors(chain: Sequence[BaseException]) -> Iterator[BaseException]:
    """The failed requests that the caller was handling when it made this one."""
    error = chain[0].__context__ if chain else None
    for _ in range(_LONGEST_CHAIN):
        if error is None:
            return
        if error not in chain and any(is_a(error, *kind) for kind in _FAILED_REQUESTS):
            yield error
        error = error.__context__


def body_left_by_aiohttp(source: Any) -> str:
    """The body, if it had come. Reading it the public way would need the event loop."""
    for response in _responses(source):
        with suppress(Exception):
            data = response._body or b"".join(response.content._buffer)
            body, request = data[:MOST_READ].decode(errors="replace"), response.request_info
            whole = response.content.is_eof() or len(data) >= MOST_READ
            if whole and response.status == source.status:
                return without_credentials(body, request.headers, str(request.url))
    return ""


def body_left_by_botocore(error: Any) -> str:
    for response in _responses(error):
        with suppress(Exception):
            return str(response._content[:MOST_READ].decode(errors="replace"))
    return ""


def _responses(source: Any) -> list[Any]:
    held = [source, getattr(source, "response", None)]
    for frame, _ in walk_tb(getattr(source, "__traceback__", None)):
        if str(frame.f_globals.get("__name__")).partition(".")[0] in _CLIENTS:
            held += [*frame.f_locals.values(), *(frame.f_locals.get("history") or ())]
    return [thing for thing in held if any(is_a(thing, *kind) for kind in _RESPONSES)]
