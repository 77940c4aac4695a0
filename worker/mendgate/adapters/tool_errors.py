"""What a failed call met, read from an exception, an HTTP response or a result.

An exception's own text can hold the request's URL, its keys and whole payloads. So known errors
are told from their parts, and of any other only the first line is kept, without its secrets.
"""

import re
import socket
import ssl
import subprocess
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from mendgate.adapters.earlier_requests import (
    earlier_errors,
    hides_its_tries,
    shows_another_request,
)
from mendgate.adapters.foreign import causes, is_a, jsonable, writable
from mendgate.adapters.http_errors import in_exception, in_response
from mendgate.adapters.scrubbing import MOST_READ, scrubbed
from mendgate.errors import AttemptError
from mendgate.gate.tools.codes import NO_CONNECTION_CODE, shows_no_connection
from mendgate.gate.tools.diagnosis import Arguments, diagnose
from mendgate.gate.tools.results import failure_in
from mendgate.records.failure import FAILED_RESULT, CallOutcome
from mendgate.values.exact import Json
from mendgate.values.text import shorten

# These raise their own error while they handle the one below it, and not from it.
_WRAPPERS = (
    "requests.RequestException",
    "botocore.BotoCoreError",
    "urllib.URLError",
    "urllib3.HTTPError",
    "stripe.APIConnectionError",
)
_FIXED_TEXTS = {
    "stripe.APIConnectionError": "The request to Stripe failed",
    "instructor.InstructorRetryException": "instructor gave up",
    "langchain_core.OutputParserException": "LangChain could not parse the answer",
}
_MILLISECONDS = re.compile(r"[0-9]{1,12}")
_BEFORE_ANY_REQUEST = (ConnectionRefusedError, socket.gaierror, ssl.SSLCertVerificationError)


def read_tool_error(error: Any, *, sent_key: bool = False) -> dict[str, Json]:
    """`error_type` and `error_message`, and whatever else of an attempt's fields it shows.

    `sent_key` says that the call had an idempotency key, which each later call will have too.
    """
    if isinstance(error, str):
        found: dict[str, Json] = {"error_message": shorten(error, MOST_READ)}
    elif isinstance(error, BaseException):
        try:
            found = _exception(error)
            if not found.get("effect") and _may_follow_an_act(error, sent_key):
                found["effect"] = "unknown"
        except Exception:  # An exception's attributes and its __str__ are anyone's code.
            found = {"error_type": type(error).__name__, "error_message": "", "effect": "unknown"}
    elif found := in_response(error):
        found["effect"] = "unknown" if _in_doubt([error], sent_key) else None
    else:
        found = _failed_result(jsonable(error))
    if not found:
        raise TypeError(
            f"This {type(error).__name__} shows no error. Pass an exception, a message, "
            "an HTTP response that failed or a result that reports a failure."
        )
    found["error_message"] = writable(found["error_message"]) or "no message"
    return {name: value for name, value in found.items() if value is not None}


def is_failure(returned: Any) -> bool:
    """Whether what a function returned is a response that failed, or a result that says so."""
    return bool(in_response(returned)) or failure_in(jsonable(returned)) is not None


def describe(error: BaseException) -> str:
    return str(read_tool_error(error)["error_message"])


def _exception(error: BaseException) -> dict[str, Json]:
    """A wrapper gives the name, and the first cause that has a status gives the facts."""
    chain = _chain(error)
    name = {"error_type": type(chain[0]).__name__}
    for cause in causes(error):
        if stated := _stated(cause):
            return name | stated
    last, message = chain[-1], _text(chain[0])
    if last is not chain[0]:
        behind = f"{type(last).__name__}: {_text(last)}".removesuffix(": ")
        message = f"{message} ({behind})".strip()
    # The outer name, such as `ConnectionError`, could as well be a loss midway.
    for cause in reversed(chain):
        if is_a(cause, "aiohttp.ConnectionTimeoutError"):  # Others mean a read by this name.
            return {"error_type": "ConnectTimeout", "error_message": message}
        if isinstance(cause, _BEFORE_ANY_REQUEST) or shows_no_connection(type(cause).__name__):
            return {"error_type": type(cause).__name__, "error_message": message}
    # The system's own error would be in the chain. A peer may quote one from behind itself.
    is_quoted = (code := NO_CONNECTION_CODE.search(message)) and code.start() > len("connect ")
    met = (*chain, *(cause.__context__ for cause in chain))
    is_relayed = is_quoted and not any(isinstance(e, OSError | BaseExceptionGroup) for e in met)
    return name | {"error_message": message, "effect": "unknown" if is_relayed else None}


def _may_follow_an_act(error: BaseException, sent_key: bool) -> bool:
    """Whether a request other than the one that failed may have acted."""
    chain = _chain(error)
    others = [] if isinstance(error, AttemptError) else [*earlier_errors(chain[0])]
    if isinstance(chain[0], BaseExceptionGroup):
        others += chain[0].exceptions
    return _in_doubt([*chain, *others], sent_key) or not all(map(_is_refusal, others))


def _in_doubt(sources: list[Any], sent_key: bool) -> bool:
    hidden = not sent_key and any(map(hides_its_tries, sources))
    return hidden or any(map(shows_another_request, sources))


def _is_refusal(error: BaseException) -> bool:
    return diagnose(CallOutcome.model_construct(**_exception(error)), Arguments()).refused


def _stated(error: Any) -> dict[str, Json]:
    if isinstance(error, AttemptError):
        said = {n: getattr(error, n) for n in ("status", "category", "retry_after", "effect")}
        said["partial_results"] = jsonable(error.partial_results)
        return said | {"error_message": shorten(str(error), 2000)}
    if is_a(error, "grpc.RpcError") and hasattr(error, "code"):
        pushback = dict(tuple(error.trailing_metadata() or ())).get("grpc-retry-pushback-ms", "")
        return {
            "error_type": "RpcError",
            "status": error.code().name,
            "error_message": scrubbed(error.details() or ""),
            "retry_after": int(pushback) / 1000 if _MILLISECONDS.fullmatch(pushback) else None,
        }
    if is_a(error, "mcp.MCPError", "mcp.McpError"):
        return {"status": error.error.code, "error_message": scrubbed(error.error.message)}
    if failure := in_exception(error):
        return failure
    status = getattr(error, "status_code", None)
    return {"status": status, "error_message": _text(error)} if isinstance(status, int) else {}


def _chain(error: BaseException) -> list[BaseException]:
    """Its causes, then the errors behind a library's wrappers."""
    chain = [*causes(error)]
    while len(chain) < 20 and is_a(last := chain[-1], *_WRAPPERS):
        if (below := last.__cause__ or last.__context__) is None:
            break
        chain.append(below)
    return chain


def _text(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        said = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:10]]
        return scrubbed("; ".join(said))
    if isinstance(error, BaseExceptionGroup):
        said = [f"{type(member).__name__}: {describe(member)}" for member in error.exceptions[:10]]
        return shorten("; ".join(said), 2000)
    if isinstance(error, subprocess.CalledProcessError):
        return f"The command ended with status {error.returncode}."
    if isinstance(error, subprocess.TimeoutExpired):
        return f"The command timed out after {error.timeout:g} s."
    if is_a(error, "requests.RequestException"):
        host = urlsplit(getattr(getattr(error, "request", None), "url", None) or "").hostname
        return f"The request{f' to {host}' if host else ''} failed"
    fixed = next((text for name, text in _FIXED_TEXTS.items() if is_a(error, name)), None)
    return fixed or scrubbed(str(error).strip().partition("\n")[0])


def _failed_result(result: Json) -> dict[str, Json]:
    if (said := failure_in(result)) is None:
        return {}
    found = {"error_type": FAILED_RESULT, "error_message": scrubbed(said)}
    return found | {"partial_results": result.get("structuredContent")}
