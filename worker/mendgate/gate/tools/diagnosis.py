"""What kind of error a call met, read from its status, its error type and its message."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from mendgate.records.failure import UNRECORDABLE, CallOutcome
from mendgate.records.names import Category


class Cause(Enum):
    DENIED = auto()
    """Authentication, permission or quota."""
    GONE = auto()
    NOT_FOUND = auto()
    """As GONE, but said only in words, which is too little to abandon a call on."""
    REFUSED = auto()
    ARGUMENTS = auto()
    BUSY = auto()
    """Turned away before anything was done."""
    BROKEN = auto()
    """Failed midway, so the call may have taken effect."""
    TIMED_OUT = auto()


_CATEGORIES = {
    Cause.ARGUMENTS: Category.TRANSIENT,
    Cause.BUSY: Category.TRANSIENT,
    Cause.BROKEN: Category.TRANSIENT,
    Cause.TIMED_OUT: Category.TIMEOUT,
}

# HTTP codes, gRPC codes by number and by name, and JSON-RPC codes. Their ranges do not overlap.
_STATUSES = {
    Cause.DENIED: "401 402 403 407 7 16 PERMISSION_DENIED UNAUTHENTICATED",
    Cause.GONE: "404 410 5 NOT_FOUND",
    Cause.REFUSED: "405 406 411 412 413 414 415 451 501 505 -32601 "
    "6 9 12 ALREADY_EXISTS FAILED_PRECONDITION UNIMPLEMENTED",
    Cause.ARGUMENTS: "400 422 -32600 -32602 -32700 3 11 INVALID_ARGUMENT OUT_OF_RANGE",
    Cause.BUSY: "423 425 429 503 529 8 10 14 RESOURCE_EXHAUSTED ABORTED UNAVAILABLE",
    Cause.BROKEN: "500 502 520 -32603 1 13 15 CANCELLED INTERNAL DATA_LOSS",
    Cause.TIMED_OUT: "408 504 522 524 -32001 4 DEADLINE_EXCEEDED",
}
_BY_STATUS = {code: cause for cause, codes in _STATUSES.items() for code in codes.split()}

_TIMED_OUT = re.compile(r"\btimed? ?out\b|\bdeadline exceeded|\betimedout\b")
_LOST = re.compile(
    r"connection (was |has been )?(reset|aborted|lost|closed|dropped|broken|terminated)"
    r"|(lost|closed) (the )?connection|broken pipe|disconnected|socket (hang up|closed)"
    r"|\beconn(reset|aborted)\b|\bepipe\b|unexpected eof|incomplete (read|chunked)"
    r"|remote protocol error|chunked encoding error|^(read|write) error\b|stream (reset|removed)"
)
_NO_SUCH_TOOL = re.compile(r"unknown tool|not a valid tool|no such tool|tool \S+ not found")
_NO_QUOTA = re.compile(r"insufficient quota")
_STATUS_IN_TEXT = re.compile(
    r"\b(?:http(?:/[\d.]+)?|status(?: code)?|error(?: code)?)\W{1,3}(-32\d{3}|[45]\d\d)\b"
    r"|^([45]\d\d) [a-z]"
)
# In order. Whatever may have taken effect comes first, since retrying it blindly does harm.
_WORDS = (
    (Cause.TIMED_OUT, _TIMED_OUT),
    (Cause.BROKEN, _LOST),
    (Cause.BROKEN, re.compile(r"bad gateway|internal (server )?error|^(api )?connection error$")),
    (Cause.BUSY, re.compile(r"rate ?limit|too many requests|throttl")),
    (
        Cause.DENIED,
        re.compile(
            r"unauthori[sz]ed|unauthenticated|authentication|forbidden|permission|access denied"
            r"|api key|credentials|token (has )?expired|(invalid|expired) token|quota"
        ),
    ),
    (
        Cause.BUSY,
        re.compile(
            r"unavailable|overloaded|temporar|try again later|\bbusy\b|connection refused"
            r"|econnrefused|connect error|name resolution"
        ),
    ),
    (Cause.NOT_FOUND, _NO_SUCH_TOOL),
    (Cause.NOT_FOUND, re.compile(r"not found|does not exist|no such|is not defined")),
    (
        Cause.ARGUMENTS,
        re.compile(
            r"\binvalid\b|not valid|validation error|bad request|unprocessable|must be\b"
            r"|\bmissing\b|not provided|\bno [\w ]{1,40} provided|is required|required field"
        ),
    ),
)


@dataclass(frozen=True, slots=True)
class Diagnosis:
    category: Category
    cause: Cause | None
    argument_fault: bool
    may_have_acted: bool


def diagnose(call: CallOutcome, arguments_fail_schema: bool) -> Diagnosis:
    if call.error_type == UNRECORDABLE:  # It may have worked, with arguments that are not on file.
        return Diagnosis(Category.PERMANENT, None, argument_fault=False, may_have_acted=True)
    kind, message = _words(call.error_type), _words(call.error_message)
    by_status = _status_cause(call.status)
    cause = by_status or _text_cause(kind) or _text_cause(message)
    if _NO_QUOTA.search(f"{kind} {message}"):
        cause = Cause.DENIED
    elif cause is Cause.ARGUMENTS and _NO_SUCH_TOOL.search(message):
        cause = Cause.NOT_FOUND

    category = call.category or (
        _CATEGORIES.get(cause, Category.PERMANENT) if cause else Category.UNKNOWN
    )
    arguments_are_moot = cause in (Cause.DENIED, Cause.GONE, Cause.REFUSED)
    argument_fault = cause is Cause.ARGUMENTS or (arguments_fail_schema and not arguments_are_moot)
    may_have_acted = (
        category is Category.TIMEOUT
        or cause in (Cause.BROKEN, Cause.TIMED_OUT)
        or (by_status in (None, Cause.BUSY) and bool(_LOST.search(kind) or _LOST.search(message)))
        or (by_status is None and bool(_TIMED_OUT.search(message)))
    )
    return Diagnosis(category, cause, argument_fault, may_have_acted)


def is_error_status(status: int | str | None) -> bool:
    code = _code(status)
    return code not in ("", "0", "OK") and not re.fullmatch(r"2\d\d", code)


def _code(status: int | str | None) -> str:
    """503, "503 Service Unavailable" and "StatusCode.UNAVAILABLE" all name a code."""
    text = "" if status is None else str(status).strip()
    return text.partition(" ")[0].rpartition(".")[2].upper()


def _status_cause(status: int | str | None) -> Cause | None:
    return _BY_STATUS.get(_code(status))


def _text_cause(text: str) -> Cause | None:
    named = _STATUS_IN_TEXT.search(text)
    if named and (cause := _status_cause(named[1] or named[2])):
        return Cause.NOT_FOUND if cause is Cause.GONE else cause
    return next((cause for cause, pattern in _WORDS if pattern.search(text)), None)


def _words(text: str | None) -> str:
    """`httpx.ReadTimeout` and `READ_TIMEOUT` both become `read timeout`."""
    text = re.sub(r"^(\w+\.)+(?=[A-Z]\w+$)", "", (text or "")[:4000])
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_", " ", text).lower()
