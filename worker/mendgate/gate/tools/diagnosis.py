"""What kind of error a call met, and whether it proves that the call was refused before it acted.

Those are two questions. The category is a best reading of the status, the error type and the
message. A refusal needs one of a few proofs, and no sign against it.
"""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from mendgate.gate.tools import signs
from mendgate.gate.tools.unavailable import is_plain
from mendgate.records.failure import CANCELLED, UNANSWERED, UNRECORDABLE, CallOutcome
from mendgate.records.names import Category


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
    UNREACHED = auto()
    """No connection was made."""
    BROKEN = auto()
    """It may pass, but it may have struck midway."""
    TIMED_OUT = auto()


_PASSING = (Cause.ARGUMENTS, Cause.THROTTLED, Cause.UNAVAILABLE, Cause.UNREACHED, Cause.BROKEN)
_CATEGORIES = {**dict.fromkeys(_PASSING, Category.TRANSIENT), Cause.TIMED_OUT: Category.TIMEOUT}
_FINAL = (Cause.DENIED, Cause.GONE, Cause.REJECTED)

# HTTP codes, gRPC codes by number and by name, and JSON-RPC codes. Their ranges do not overlap.
_STATUSES = {
    Cause.DENIED: "401 402 403 407 7 16 PERMISSION_DENIED UNAUTHENTICATED",
    Cause.GONE: "404 410 5 NOT_FOUND",
    Cause.REJECTED: "405 406 411 412 413 414 415 451 501 505 -32601 "
    "6 9 12 ALREADY_EXISTS FAILED_PRECONDITION UNIMPLEMENTED",
    Cause.ARGUMENTS: "400 422 -32600 -32602 -32700 3 11 INVALID_ARGUMENT OUT_OF_RANGE",
    Cause.THROTTLED: "423 425 429 529 8 RESOURCE_EXHAUSTED",
    Cause.UNAVAILABLE: "503 14 UNAVAILABLE",
    # Cloudflare's for an origin that refused, has no route, or failed at TLS; and Node's codes.
    Cause.UNREACHED: "521 523 525 526 ECONNREFUSED ENOTFOUND EAI_AGAIN",
    Cause.BROKEN: "500 502 520 -32603 1 10 13 15 CANCELLED ABORTED INTERNAL DATA_LOSS",
    Cause.TIMED_OUT: "408 504 522 524 -32001 4 DEADLINE_EXCEEDED",
}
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
_BY_STATUS = {code: cause for cause, codes in _STATUSES.items() for code in codes.split()}
_REFUSING = {*_FINAL, Cause.ARGUMENTS, Cause.THROTTLED, Cause.UNAVAILABLE, Cause.UNREACHED}

# In order. None is a reply that could not be used, whose other words say nothing of the call.
_BY_WORDS = (
    (Cause.TIMED_OUT, signs.TIMED_OUT),
    (Cause.BROKEN, signs.LOST),
    (Cause.BROKEN, signs.BROKE),
    (None, signs.BAD_REPLY),
    (None, signs.UNREADABLE),
    (Cause.UNREACHED, signs.NO_CONNECTION),
    (Cause.THROTTLED, signs.RATE_LIMIT),
    (Cause.DENIED, signs.DENIED),
    (Cause.UNAVAILABLE, signs.UNAVAILABLE),
    (Cause.BROKEN, signs.MAY_PASS),
    (Cause.NOT_FOUND, signs.NOT_FOUND),
    (Cause.ARGUMENTS, signs.FAULT),
)


@dataclass(frozen=True, slots=True)
class Diagnosis:
    category: Category
    cause: Cause | None
    argument_fault: bool
    refused: bool
    """It is known to have had no effect."""


@dataclass(frozen=True, slots=True)
class Arguments:
    """What is known of a call's arguments, apart from its error."""

    tool: str
    names: frozenset[str]
    fail_schema: bool
    unreadable: bool


class _Said(NamedTuple):
    """All that is read of a call's outcome."""

    error_type: str | None
    error_message: str
    status: str
    category: Category | None
    waits: bool


def diagnose(call: CallOutcome, arguments: Arguments) -> Diagnosis:
    kind = call.error_type and call.error_type[: signs.MOST_READ]
    message = (call.error_message or "")[: signs.MOST_READ]
    folded = message.casefold()
    named = frozenset(name for name in arguments.names if name.casefold() in folded)
    said = _Said(kind, message, _code(call.status), call.category, bool(call.retry_after))
    return _diagnose(said, replace(arguments, names=named))


@lru_cache(maxsize=512)  # Each decision asks again about every earlier call of its failure.
def _diagnose(call: _Said, arguments: Arguments) -> Diagnosis:
    if call.error_type in (UNRECORDABLE, CANCELLED):
        return Diagnosis(Category.PERMANENT, None, False, refused=call.error_type == CANCELLED)
    if call.error_type == UNANSWERED:
        return Diagnosis(call.category or Category.UNKNOWN, None, False, refused=False)
    error = _Error(call, arguments)
    cause = error.cause()
    category = call.category or (
        _CATEGORIES.get(cause, Category.PERMANENT) if cause else Category.UNKNOWN
    )
    argument_fault = cause is Cause.ARGUMENTS or (arguments.fail_schema and cause not in _FINAL)
    refused = error.has_proof(cause) and not error.has_doubt()
    return Diagnosis(category, cause, argument_fault, refused)


def doubt_in(text: str, status: int | str | None = None) -> str | None:
    """The words of a text that speak against a refusal with this status, if any do."""
    read = signs.NEVER_FORWARDED.sub("", signs.CONNECT_TIMEOUT.sub("", signs.words(text)))
    read = signs.NOT_DONE.sub("", read)
    doubts = [signs.TIMED_OUT, signs.LOST, signs.BROKE, signs.BAD_REPLY, signs.ACTED]
    if _BY_STATUS.get(_code(status)) is Cause.ARGUMENTS and not signs.ANOTHER_PARTY.search(read):
        read = signs.ABOUT_THE_REQUEST.sub("", read)
    else:
        doubts.append(signs.UNREADABLE)
    return next((found[0] for doubt in doubts if (found := doubt.search(read))), None)


def shows_no_connection(error_type: str) -> bool:
    return bool(signs.NO_CONNECTION_TYPE.fullmatch(signs.words(error_type)))


def is_error_status(status: int | str | None) -> bool:
    code = _code(status)
    return code not in ("", "0", "OK") and not re.fullmatch(r"2\d\d", code)


class _Error:
    def __init__(self, call: _Said, arguments: Arguments) -> None:
        self._call, self._arguments = call, arguments
        self._kind = signs.words(call.error_type)
        self._status = call.status
        faulted = _BY_STATUS.get(self._status) is Cause.ARGUMENTS
        self._message, self._names_one = signs.without_names(
            call.error_message, arguments.names, faulted
        )
        self._message = signs.NEVER_FORWARDED.sub("upstream unavailable", self._message)
        if signs.CONNECT_TIMEOUT.search(self._message) or (
            self._kind.endswith("connection error") and signs.NO_CONNECTION.search(self._message)
        ):
            # The type could mean a loss midway, but the message says which it was.
            self._kind = re.sub(r".*(connection error|socket timeout exception)$", "", self._kind)
        quoted = [one or other for one, other in signs.STATUS.findall(self._message)]
        self._codes = [*filter(None, [self._status]), *quoted]
        if self._kind == "internal server error" and re.match(r"5\d\d", "".join(self._codes)):
            self._kind = ""  # It is the openai SDK's type for every 5xx.
        self._text = f"{self._kind}; {self._message}"
        self._unreached = shows_no_connection(call.error_type or "")
        # Arguments that are no JSON are the one thing that fails to parse before a call.
        self._own_bug = bool(signs.OWN_BUG.fullmatch(self._kind)) and not arguments.unreadable

    def cause(self) -> Cause | None:
        cause, text = _BY_STATUS.get(self._status) or self._cause_in_words(), self._text
        waits = self._call.waits or bool(signs.REFILLS.search(text))
        if cause in (*_REFUSING, None) and self._is_spent(cause, waits) and not self.has_doubt():
            return Cause.DENIED
        if self._is_throttled(refills=cause is Cause.DENIED and waits):
            return Cause.THROTTLED
        if cause is Cause.ARGUMENTS and signs.DENIED_AS_400.search(text):
            return Cause.DENIED
        if cause is Cause.ARGUMENTS and signs.NO_SUCH_TOOL.search(text):
            return Cause.NOT_FOUND
        return cause

    def has_proof(self, cause: Cause | None) -> bool:
        stated = self._call.category
        if stated is Category.UNKNOWN or (stated is Category.TIMEOUT and not self._unreached):
            return False
        if self._unreached or self._arguments.fail_schema or stated is Category.TRANSIENT:
            return True
        if cause is Cause.ARGUMENTS and not self._codes:
            return self._faults_the_call()
        return cause in _REFUSING or cause is Cause.NOT_FOUND

    def has_doubt(self) -> bool:
        if self._own_bug or any(_BY_STATUS.get(code) not in _REFUSING for code in self._codes):
            return True
        if _BY_STATUS.get(self._status) is Cause.THROTTLED:
            return any(sign.search(self._text) for sign in (signs.RAN_OUT, signs.THIS_ACT))
        unavailable = Cause.UNAVAILABLE in map(_BY_STATUS.get, self._codes)
        if unavailable and not is_plain(
            self._kind, self._call.error_message, waits=self._call.waits
        ):
            return True
        texts = [self._kind, self._message]
        if self._unreached:  # It was the connection that was waited for.
            texts = [signs.TIMED_OUT.sub("", text) for text in texts]
        return any(doubt_in(text, self._status) for text in texts)

    def _is_spent(self, cause: Cause | None, waits: bool) -> bool:
        """No wait refills the account."""
        unexplained = cause is Cause.THROTTLED and not signs.RATE_LIMIT.search(self._message)
        hinted = signs.NO_QUOTA.search(self._text) or (
            unexplained and signs.MONEY.search(self._text)
        )
        return bool(signs.NO_BALANCE.search(self._text) or (hinted and not waits))

    def _is_throttled(self, *, refills: bool) -> bool:
        """Some services send a rate limit as 400 or 403, or call it a quota."""
        if not self._codes:
            return refills and "quota" in self._text
        limited = signs.RATE_LIMIT.search(self._text) and signs.LIMIT_MET.search(self._text)
        return self._codes[0] in ("400", "403") and bool(limited or refills)

    def _faults_the_call(self) -> bool:
        """Words alone may as well be about a reply that failed validation, or some inner call."""
        if signs.CONVERSION.search(self._message):
            return False
        if self._kind == "type error":
            function = re.split(r"[./]", self._arguments.tool)[-1]
            return f"{function}()" in self._call.error_message
        if signs.ANY_FUNCTIONS.fullmatch(self._kind):
            return self._names_one
        plain = signs.PLAIN_TYPE.fullmatch(self._kind) and "validation error" not in self._message
        if plain and self._names_one:
            return True
        return any(map(signs.ABOUT_ARGUMENTS.search, (self._kind, self._message)))

    def _cause_in_words(self) -> Cause | None:
        if self._unreached or signs.CONNECT_TIMEOUT.search(self._message):
            timed_out = "timeout" in self._kind.split()
            return Cause.TIMED_OUT if timed_out else Cause.UNREACHED
        quoted = None if self._status else next(map(_BY_STATUS.get, self._codes), None)
        if quoted:
            return Cause.NOT_FOUND if quoted is Cause.GONE else quoted
        if self._own_bug:
            return None
        texts = (self._kind, self._message)
        cause = next((c for text in texts for c, sign in _BY_WORDS if sign.search(text)), None)
        # After a success or a server's own fault, words cannot show that the call was turned away.
        ran = re.fullmatch(r"[25]\d\d|0|OK|2|UNKNOWN", self._status)
        return None if ran and cause not in (Cause.BROKEN, Cause.TIMED_OUT) else cause


def _code(status: int | str | None) -> str:
    """503, "HTTP 503", "ServiceUnavailable" and "StatusCode.UNAVAILABLE" all name a code."""
    text = "" if status is None else str(status).strip()[:200]
    if number := re.match(r"(?i)(?:http(?:/[\d.]+)?[ _]?)?(-?\d+)(?: |$)", text):
        return number[1]
    first = text.partition(" ")[0].rpartition(".")[2]
    for form in (text, first):
        name = signs.words(form).upper().replace(" ", "_")
        if name in _BY_STATUS or name in _HTTP_NAMES:
            return _HTTP_NAMES.get(name, name)
    return first.upper()
