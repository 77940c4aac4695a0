"""What protocols say of a failed call: statuses, exception types, and systems' and services' codes.

These alone can prove that a call was refused before it acted.
"""

import re
from enum import Enum, auto

from mendgate.gate.tools.signs import lower_words


class Cause(Enum):
    DENIED = auto()
    """Authentication, permission or quota."""
    GONE = auto()
    NOT_FOUND = auto()
    """As GONE, but said only in words, which is too little to abandon a call on."""
    REJECTED = auto()
    ARGUMENTS = auto()
    THROTTLED = auto()
    UNAVAILABLE = auto()
    BROKEN = auto()
    """It may pass, but it may have struck midway."""
    TIMED_OUT = auto()


_NO_CONNECTION = "ECONNREFUSED ENOTFOUND EAI_AGAIN"
# HTTP codes, gRPC codes by number and by name, and JSON-RPC codes. Their ranges do not overlap.
_STATUSES = {
    Cause.DENIED: "401 402 403 407 7 16 PERMISSION_DENIED UNAUTHENTICATED",
    Cause.GONE: "404 410 5 NOT_FOUND",
    Cause.REJECTED: "405 406 411 412 413 414 415 451 501 505 -32601 "
    "6 9 12 ALREADY_EXISTS FAILED_PRECONDITION UNIMPLEMENTED",
    Cause.ARGUMENTS: "400 422 -32600 -32602 -32700 3 11 INVALID_ARGUMENT OUT_OF_RANGE",
    Cause.THROTTLED: "423 425 429 529 8 RESOURCE_EXHAUSTED",
    Cause.UNAVAILABLE: f"503 521 523 525 526 14 UNAVAILABLE {_NO_CONNECTION}",
    Cause.BROKEN: "500 502 520 -32603 1 10 13 15 CANCELLED ABORTED INTERNAL DATA_LOSS",
    Cause.TIMED_OUT: "408 504 522 524 -32001 4 DEADLINE_EXCEEDED",
}
CAUSES = {code: cause for cause, codes in _STATUSES.items() for code in codes.split()}
REFUSING = {"400", "422", "423", "425", "429", "529", "3", "INVALID_ARGUMENT"}
REFUSING.update(_NO_CONNECTION.split())

_HTTP_NAMES = {
    "BAD_REQUEST": "400",
    "UNAUTHORIZED": "401",
    "PAYMENT_REQUIRED": "402",
    "FORBIDDEN": "403",
    "UNPROCESSABLE_ENTITY": "422",
    "TOO_MANY_REQUESTS": "429",
    "SERVICE_UNAVAILABLE": "503",
    "GATEWAY_TIMEOUT": "504",
}
_NO_CONNECTION_TYPE = re.compile(
    r"""(connection\ refused | gaierror | name\ resolution | unknown\ host | new\ connection
    | (http\ (host\ )?)?connect(\ timeout)? | (net::)?open\ timeout | pool\ timeout
    | endpoint\ connection | client\ connector(\ \w+)? | ssl\ cert\ verification | ssl\ handshake)
    (\ error|\ exception)?""",
    re.VERBOSE,
)
NO_CONNECTION_CODE = re.compile(
    rf"\b({_NO_CONNECTION.replace(' ', '|')})\b|\bconnect E(TIMEDOUT|(HOST|NET)UNREACH)\b"
    r"|\[(Errno (111|-2|-3)|WinError 10061)\]|\[Errno 61\] Connection refused"
)
"""The system's error code, as Node and Python print it."""
RATE_LIMIT_CODE = re.compile(
    r"""(?ix) \b( throttling(exception)? | (request)?throttled(exception)? | slow_?down
    | (too_?many_?requests | request_?limit_?exceeded | provisioned_?throughput_?exceeded
      | (user)?rate_?limit_?(exceeded|ed)?) _?(exception|error)? )\b"""
)
"""The codes of AWS, Google, GitHub, Slack, Stripe and the model providers."""


def status_code(status: int | str | None) -> str:
    """503, "HTTP 503", "ServiceUnavailable" and "StatusCode.UNAVAILABLE" all name a code."""
    text = "" if status is None else str(status).strip()[:200]
    if number := re.match(r"(?i)(?:http(?:/[\d.]+)?[ _]?)?(-?\d+)(?: |$)", text):
        return number[1]
    first = text.partition(" ")[0].rpartition(".")[2]
    for form in (text, first):
        name = lower_words(form).upper().replace(" ", "_")
        if name in CAUSES or name in _HTTP_NAMES:
            return _HTTP_NAMES.get(name, name)
    return first.upper()


def is_error_status(status: int | str | None) -> bool:
    return not re.fullmatch(r"|0|OK|2\d\d", status_code(status))


def code_part(message: str) -> str:
    """Where a service's code may stand: in botocore's brackets, or else in any word but prose."""
    slot = re.match(r"An error occurred \((\w+)\)", message)
    return slot[1] if slot else re.sub(r'(?<!")\b[a-z]+\b', "", message)


def shows_a_connection(message: str) -> bool:
    """It opens with a peer's reply: a JSON body, or a status of gRPC or Connect RPC.

    Connect RPC calls all its errors ConnectError, as Guzzle does those of cURL.
    """
    opening = re.match(r"(?:\d\d? |\[)?(\w+)[:\]] ", message)
    status = opening[1].upper() if opening else ""
    is_a_status = status == "UNKNOWN" or CAUSES.get(status) not in (None, Cause.UNAVAILABLE)
    return is_a_status or bool(re.match(r'\[unavailable\]|\{\s*"|cURL error (?![67]:)', message))


def shows_no_connection(error_type: str) -> bool:
    """httpx's ConnectError and ConnectTimeout, aiohttp's ClientConnectorError, and their like."""
    return bool(_NO_CONNECTION_TYPE.fullmatch(lower_words(error_type)))
