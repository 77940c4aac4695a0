"""What a failed call met, read from an exception, an HTTP response or an MCP result.

An exception's own text can hold the request's URL, its keys and whole payloads. So known errors
are told from their parts, and of any other only the first line is kept, without its secrets.
"""

import re
import socket
import ssl
import subprocess
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from mendgate.adapters.earlier_requests import earlier_errors, was_redirected
from mendgate.adapters.foreign import causes, is_a, jsonable, writable
from mendgate.adapters.http_errors import HttpFailure, in_exception, in_response
from mendgate.adapters.scrubbing import MOST_READ, scrubbed
from mendgate.errors import AttemptError
from mendgate.gate.tools.diagnosis import Arguments, diagnose, doubt_in, shows_no_connection
from mendgate.gate.tools.signs import visible
from mendgate.records.failure import CallOutcome
from mendgate.values.exact import Json
from mendgate.values.text import shorten

# These raise their own error while they handle the one below it, and not from it.
_WRAPPERS = (
    ("requests", "RequestException"),
    ("botocore", "BotoCoreError"),
    ("urllib", "URLError"),
    ("urllib3", "HTTPError"),
    ("stripe", "APIConnectionError"),
)
_BEFORE_ANY_REQUEST = (ConnectionRefusedError, socket.gaierror, ssl.SSLCertVerificationError)
_TOLD_BY_THE_BODY = (400, 422, 503)
"""Services also give these for a call that has acted, or that they had passed on."""


def read_tool_error(error: Any) -> dict[str, Json]:
    """`error_type` and `error_message`, and whatever else of an attempt's fields it shows."""
    if isinstance(error, str):
        found: dict[str, Json] = {"error_message": shorten(error, MOST_READ)}
    elif isinstance(error, BaseException):
        try:
            found = _with_what_came_before(_exception(error), error)
        except Exception:  # An exception's attributes and its __str__ are anyone's code.
            found = {"error_type": type(error).__name__, "error_message": ""}
    else:
        found = _mcp_result(error) or _http(in_response(error))
        found = found and _with_what_came_before(found, error)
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
    chain += _behind_wrappers(chain[-1])
    last, message = chain[-1], _text(chain[0])
    if last is not chain[0]:
        behind = f"{type(last).__name__}: {_text(last)}".removesuffix(": ")
        message = f"{message} ({behind})".strip()
    # The outer name, such as `ConnectionError`, could as well be a loss midway.
    for cause in reversed(chain):
        if is_a(cause, "aiohttp", "ConnectionTimeoutError"):  # Others mean a read by this name.
            return {"error_type": "ConnectTimeout", "error_message": message}
        if isinstance(cause, _BEFORE_ANY_REQUEST) or shows_no_connection(type(cause).__name__):
            return {"error_type": type(cause).__name__, "error_message": message}
    whole = (f"{type(cause).__name__}: {cause}" for cause in chain)
    return name | {"error_message": _with_doubt(message, name["error_type"], *whole)}


def _with_what_came_before(found: dict[str, Json], error: Any) -> dict[str, Json]:
    """A refusal speaks only for the last request. One before it may have acted."""
    if isinstance(error, AttemptError) or not _may_be_refusal(found):
        return found
    chain = [*causes(error)] if isinstance(error, BaseException) else []
    chain += _behind_wrappers(chain[-1]) if chain and "status" not in found else []
    if was_redirected(chain or [error]):
        doubt = "after a redirect: the first request may have acted"
    elif not all(_is_refusal(_exception(earlier)) for earlier in earlier_errors(chain)):
        doubt = "after another error: an earlier request may have acted"
    else:
        return found
    return found | {"error_message": f"{found['error_message']} [{doubt}]"}


def _is_refusal(found: dict[str, Json]) -> bool:
    call = CallOutcome.model_construct(**found)
    return diagnose(call, Arguments("", frozenset(), fail_schema=False, unreadable=False)).refused


def _may_be_refusal(found: dict[str, Json]) -> bool:
    """The gate knows the arguments, so it may take a word such as "timeout" for a name."""
    return _is_refusal(found) or _is_refusal(found | {"error_message": ""})


def _with_doubt(message: str, shown: str, *left_out: str) -> str:
    """What is left out may be the only sign that the call must not be made again."""
    if doubt_in(message) or doubt_in(shown):
        return message
    doubt = next(filter(None, map(doubt_in, left_out)), None)
    return f"{message} [{doubt}]" if doubt else message


def _stated(error: Any) -> dict[str, Json]:
    if isinstance(error, AttemptError):
        said = {name: getattr(error, name) for name in ("status", "category", "retry_after")}
        said["partial_results"] = jsonable(error.partial_results)
        return said | {"error_message": shorten(str(error), 2000)}
    if is_a(error, "grpc", "RpcError") and hasattr(error, "code"):
        pushback = dict(tuple(error.trailing_metadata() or ())).get("grpc-retry-pushback-ms", "")
        return {
            "error_type": "RpcError",
            "status": error.code().name,
            "error_message": scrubbed(error.details() or ""),
            "retry_after": _number(pushback) and int(pushback) / 1000,
        }
    if is_a(error, "mcp", "MCPError") or is_a(error, "mcp", "McpError"):
        return {"status": error.error.code, "error_message": scrubbed(error.error.message)}
    if found := _http(in_exception(error)):
        return found
    status = getattr(error, "status_code", None)
    return {"status": status, "error_message": _text(error)} if isinstance(status, int) else {}


def _behind_wrappers(error: BaseException) -> list[BaseException]:
    found: list[BaseException] = []
    while len(found) < 10 and any(is_a(error, *wrapper) for wrapper in _WRAPPERS):
        if (below := error.__cause__ or error.__context__) is None:
            break
        found.append(error := below)
    return found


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
    if is_a(error, "requests", "RequestException"):
        host = urlsplit(getattr(getattr(error, "request", None), "url", None) or "").hostname
        return f"The request{f' to {host}' if host else ''} failed"
    if is_a(error, "stripe", "APIConnectionError"):
        return "The request to Stripe failed"
    if is_a(error, "instructor", "InstructorRetryException"):
        return "instructor gave up"
    if is_a(error, "langchain_core", "OutputParserException"):
        return "LangChain could not parse the answer"
    return scrubbed(str(error).strip().partition("\n")[0])


def _http(failure: HttpFailure | None) -> dict[str, Json]:
    """The message is short, so it notes whatever in the whole body speaks against a refusal."""
    if failure is None:
        return {}
    unread, failure.body = failure.unread, visible(failure.body[:MOST_READ])
    found, whole = failure.fields(), visible(failure.raw or failure.body)
    message, waits = found["error_message"], found["retry_after"] is not None
    if unread and not waits and failure.status in _TOLD_BY_THE_BODY:
        message += " [only the unread body could tell: the request may have acted]"
    elif " ".join(whole.split()) not in message and _may_be_refusal(found):
        doubted = not _is_refusal(found | {"error_message": whole})
        message += " [by the rest of its body, the request may have acted]" * doubted
    return found | {"error_message": message}


def _number(text: object) -> int | None:
    return int(text) if isinstance(text, str) and re.fullmatch(r"[0-9]{1,12}", text) else None


def _mcp_result(result: Any) -> dict[str, Json]:
    if not is_error_result(result):
        return {}
    fields = jsonable(result)
    parts = fields.get("content") or ()
    texts = (part.get("text") if isinstance(part, dict) else str(part) for part in parts)
    return {
        "error_message": scrubbed(" ".join(filter(None, texts))),
        "partial_results": fields.get("structuredContent"),
    }
