"""What a failed call met, read from an exception, an HTTP response or an MCP result.

An exception's own text can hold the request's URL, its keys and whole payloads. So known errors
are told from their parts, and of any other only the first line is kept, without its secrets.
"""

import math
import re
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import ValidationError

from mendgate.adapters.foreign import causes, is_a, plain, writable
from mendgate.adapters.responses import words
from mendgate.errors import AttemptError
from mendgate.gate.tools.diagnosis import diagnose
from mendgate.records.failure import CallOutcome
from mendgate.records.names import Category
from mendgate.values.exact import Json
from mendgate.values.text import shorten
from mendgate.values.times import seconds_to_wait

_MOST_CHARS = 500
_MOST_READ = 10_000
_SECRET_NAME = r"(?:key|token|secret|passw(?:or)?d|signature|sig|auth|authorization|cookie)"
_URL = re.compile(r"\b([a-z][a-z0-9+]{1,30}://)(?:[^\s/]*@)?([^\s/?#'\"]*)[^\s'\"]*")
_SECRET = re.compile(
    rf"(\bBearer |{_SECRET_NAME}(?:=|['\"]: ?['\"]))[^\s&'\"]{{4,}}|\bsk-[\w*-]{{8,}}",
    re.IGNORECASE,
)


def read_tool_error(error: Any) -> dict[str, Json]:
    """`error_type` and `error_message`, and whatever else of an attempt's fields it shows."""
    if isinstance(error, str):
        found: dict[str, Json] = {"error_message": shorten(error, _MOST_READ)}
    elif isinstance(error, BaseException):
        try:
            found = _exception(error)
        except Exception:  # An exception's attributes and its __str__ are anyone's code.
            found = {"error_type": type(error).__name__, "error_message": ""}
    else:
        found = _mcp_result(error) or _http(error)
    if not found:
        raise TypeError(
            f"This {type(error).__name__} shows no error. Pass an exception, a message, "
            "an HTTP response that failed or an MCP result with isError."
        )
    found["error_message"] = writable(found["error_message"]) or "no message"
    return {name: value for name, value in found.items() if value is not None}


def is_error_result(result: Any) -> bool:
    """MCP reports a failed tool in a response that succeeded."""
    if isinstance(result, Mapping):
        return result.get("isError") is True
    if type(result).__name__ != "CallToolResult":
        return False
    return any(getattr(result, name, None) is True for name in ("is_error", "isError"))


def describe(error: BaseException) -> str:
    return str(read_tool_error(error)["error_message"])


def _exception(error: BaseException) -> dict[str, Json]:
    """A wrapper gives the name, and the first cause that has a status gives the facts."""
    chain = [*causes(error)]
    name = {"error_type": type(chain[0]).__name__}
    for cause in chain:
        if stated := _stated(cause):
            return name | stated
    last = _network_cause(chain)
    message = _text(chain[0])
    if last is not chain[0]:
        behind = f"{type(last).__name__}: {_text(last)}".removesuffix(": ")
        message = f"{message} ({behind})".strip()
    if isinstance(last, ConnectionRefusedError):  # `ConnectionError` could be a loss midway.
        return {"error_type": type(last).__name__, "error_message": message}
    if not _doubt(chain[0], message):
        # What is left out may be the only sign that the call must not be made again.
        message += next(filter(None, (_doubt(cause, str(cause)) for cause in chain)), "")
    return name | {"error_message": message}


def _doubt(error: BaseException, message: str) -> str:
    """Words by which the gate knows that the call may have taken effect, if it may."""
    met = CallOutcome(error_type=type(error).__name__, error_message=writable(message[:_MOST_READ]))
    diagnosis = diagnose(met, arguments_fail_schema=False)
    if diagnosis.category is Category.TIMEOUT:
        return " [timed out]"
    return " [connection lost, or internal error]" if diagnosis.may_have_acted else ""


def _stated(error: Any) -> dict[str, Json]:
    if isinstance(error, AttemptError):
        said = {name: getattr(error, name) for name in ("status", "category", "retry_after")}
        said["partial_results"] = plain(error.partial_results)
        return said | {"error_message": shorten(str(error), 2000)}
    if is_a(error, "grpc", "RpcError") and hasattr(error, "code"):
        pushback = dict(tuple(error.trailing_metadata() or ())).get("grpc-retry-pushback-ms", "")
        return {
            "error_type": "RpcError",
            "status": error.code().name,
            "error_message": _clean(error.details() or ""),
            "retry_after": _number(pushback) and int(pushback) / 1000,
        }
    if is_a(error, "mcp", "MCPError") or is_a(error, "mcp", "McpError"):
        return {"status": error.error.code, "error_message": _clean(error.error.message)}
    if found := _http(getattr(error, "response", None)):
        return found
    status = getattr(error, "status_code", None)
    return {"status": status, "error_message": _text(error)} if isinstance(status, int) else {}


def _network_cause(chain: list[BaseException]) -> BaseException:
    """requests raises while it handles urllib3's error, and not from it."""
    last = chain[-1]
    if any(is_a(error, "requests", "RequestException") for error in chain):
        for _ in range(10):
            last = last.__cause__ or last.__context__ or last
            if isinstance(last, OSError):
                break
    return last


def _text(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        said = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:10]]
        return _clean("; ".join(said))
    if isinstance(error, BaseExceptionGroup):
        said = [f"{type(member).__name__}: {describe(member)}" for member in error.exceptions[:10]]
        return shorten("; ".join(said), 2000)
    if isinstance(error, subprocess.CalledProcessError):
        return f"The command ended with status {error.returncode}."
    if isinstance(error, subprocess.TimeoutExpired):
        return f"The command timed out after {error.timeout:g} s."
    if is_a(error, "requests", "RequestException"):
        host = urlsplit(getattr(getattr(error, "request", None), "url", None) or "").hostname
        return f"The request{f' to {host}' if host else ''} failed"
    if is_a(error, "instructor", "InstructorRetryException"):
        return "instructor gave up"
    if is_a(error, "langchain_core", "OutputParserException"):
        return "LangChain could not parse the answer"
    return _clean(str(error).strip().partition("\n")[0])


def _http(response: Any) -> dict[str, Json]:
    """httpx, requests and the SDKs built on them agree on these names."""
    status = getattr(response, "status_code", None)
    if not isinstance(status, int) or status < 300:
        return {}
    body, host = "", None
    with suppress(Exception):  # A streamed body may be unread, and a made-up response bare.
        host = urlsplit(str(response.url)).hostname
        body = _without_credentials(response.text[:_MOST_READ], response.request)
    summary = f"HTTP {status}{f' from {host}' if host else ''}"
    return {
        "status": status,
        "error_message": _clean(f"{summary}: {body}" if body.strip() else summary),
        "retry_after": _wait(getattr(response, "headers", {}).get("Retry-After", "")),
    }


def _without_credentials(body: str, request: Any) -> str:
    """Servers quote the key that they refuse."""
    sent = [*request.headers.items(), *parse_qsl(urlsplit(str(request.url)).query)]
    for name, value in sent:
        secret = str(value).rpartition(" ")[2]
        if len(secret) >= 6 and re.search(_SECRET_NAME, name, re.IGNORECASE):
            body = body.replace(secret, "[hidden]")
    return body


def _wait(retry_after: str) -> int | None:
    seconds = seconds_to_wait(retry_after, time.time())
    return None if seconds is None else math.ceil(seconds)


def _number(text: object) -> int | None:
    return int(text) if isinstance(text, str) and re.fullmatch(r"[0-9]{1,12}", text) else None


def _mcp_result(result: Any) -> dict[str, Json]:
    if not is_error_result(result):
        return {}
    fields = plain(result)
    return {
        "error_message": _clean(" ".join(words([part]) for part in fields.get("content") or ())),
        "partial_results": fields.get("structuredContent"),
    }


def _clean(text: str) -> str:
    text = _URL.sub(r"\1\2", " ".join(text[:_MOST_READ].split()))
    return shorten(_SECRET.sub(r"\1[hidden]", text), _MOST_CHARS)
