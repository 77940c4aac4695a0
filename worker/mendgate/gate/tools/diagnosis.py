"""What kind of error a call met, and whether it proves that the call was refused before it acted.

Those are two questions. The category is a best reading of the status, the error type and the
message. A refusal is proved by a protocol, the policy or the reporter, and never by words.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache

from mendgate.gate.tools import codes, signs
from mendgate.gate.tools.codes import Cause
from mendgate.records.failure import CANCELLED, FAILED_RESULT, UNANSWERED, UNRECORDABLE, CallOutcome
from mendgate.records.names import Category

_FINAL = (Cause.DENIED, Cause.GONE, Cause.REJECTED)
_MIDWAY = (Cause.BROKEN, Cause.TIMED_OUT)
_CATEGORIES: dict[Cause | None, Category] = {
    **dict.fromkeys((*_FINAL, Cause.NOT_FOUND), Category.PERMANENT),
    Cause.TIMED_OUT: Category.TIMEOUT,
    None: Category.UNKNOWN,
}
_MAY_HAVE_RUN = re.compile(r"[25]\d\d|0|OK|2|UNKNOWN")
"""The statuses of a success, and of a server's own fault."""

# In order. None is a reply that could not be used, whose other words say nothing of the call.
_BY_WORDS = (
    (Cause.TIMED_OUT, signs.TIMED_OUT),
    (Cause.BROKEN, signs.BROKE),
    (None, signs.BAD_REPLY),
    (Cause.THROTTLED, signs.RATE_LIMIT),
    (Cause.DENIED, signs.DENIED),
    (Cause.UNAVAILABLE, signs.UNAVAILABLE),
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

    names: frozenset[str] = frozenset()
    fail_schema: bool = False
    unreadable: bool = False
    certain: bool = True


def diagnose(
    call: CallOutcome, arguments: Arguments, refusals: Collection[int | str] = ()
) -> Diagnosis:
    """`refusals` are the statuses that the policy takes for proof."""
    if call.error_type in (UNRECORDABLE, CANCELLED):
        return Diagnosis(Category.PERMANENT, None, False, refused=call.error_type == CANCELLED)
    if call.error_type == UNANSWERED:
        return Diagnosis(call.category or Category.UNKNOWN, None, False, refused=False)
    kind, message = ((t or "")[: signs.MOST_READ] for t in (call.error_type, call.error_message))
    status, folded = codes.status_code(call.status), message.casefold()
    named = frozenset(name for name in arguments.names if name.casefold() in folded)
    arguments = replace(arguments, names=named)
    found = _read(kind, message, status, call.category, call.retry_after is not None, arguments)
    if call.partial_results or call.effect == "unknown":
        return replace(found, refused=False)
    vouched = call.effect == "none" or (status and status in map(codes.status_code, refusals))
    return replace(found, refused=True) if vouched else found


@lru_cache(maxsize=512)  # Each decision asks again about every earlier call of its failure.
def _read(
    kind: str, message: str, status: str, stated: Category | None, waits: bool, known: Arguments
) -> Diagnosis:
    error = _Error(kind, message, status, waits, known)
    cause = error.cause()
    category = stated or _CATEGORIES.get(cause, Category.TRANSIENT)
    argument_fault = cause is Cause.ARGUMENTS or (known.fail_schema and cause not in _FINAL)
    # A 403 or a 404 ends the failure. That it had no effect only spares a person a check.
    final = category is Category.PERMANENT and codes.CAUSES.get(status) in _FINAL
    doubted = stated is Category.UNKNOWN or (stated is Category.TIMEOUT and not error.unreached)
    proved = error.proves_refusal(cause) or (final and status not in ("6", "ALREADY_EXISTS"))
    return Diagnosis(category, cause, argument_fault, refused=proved and not doubted)


class _Error:
    def __init__(self, kind: str, message: str, status: str, waits: bool, known: Arguments) -> None:
        self._raw_kind, self._raw_message = kind, message
        self._status, self._waits, self._arguments = status, waits, known
        faulted = codes.CAUSES.get(status) is Cause.ARGUMENTS
        self._kind = signs.lower_words(kind)
        self._message = signs.without_names(message, known.names, faulted)
        self._text = f"{self._kind}; {self._message}"
        # Arguments that are no JSON are the one thing that fails to parse before a call.
        self._own_bug = bool(signs.OWN_BUG.fullmatch(self._kind)) and not known.unreadable
        self.unreached = self._made_no_connection()

    def cause(self) -> Cause | None:
        cause, text = codes.CAUSES.get(self._status) or self._cause_in_words(), self._text
        waits = self._waits or bool(signs.REFILLS.search(text))
        ran = cause in _MIDWAY or self._own_bug or _MAY_HAVE_RUN.fullmatch(self._status)
        if not ran and self._is_spent(cause, waits):
            return Cause.DENIED
        if self._is_throttled(refills=cause is Cause.DENIED and waits):
            return Cause.THROTTLED
        if cause is Cause.ARGUMENTS and signs.DENIED_AS_400.search(text):
            return Cause.DENIED
        if cause is Cause.ARGUMENTS and signs.NO_SUCH_TOOL.search(text):
            return Cause.NOT_FOUND
        return cause

    def proves_refusal(self, cause: Cause | None) -> bool:
        if signs.ACTED.search(self._text) or signs.RETRIED.search(self._text):
            return False
        if self.unreached or self._status in codes.REFUSING or self._has_rate_limit_code():
            return True
        if self._status in ("503", "403") and self._waits:  # The 403 is GitHub's rate limit.
            return not self._tells_of(signs.TIMED_OUT, signs.BROKE)
        # A lenient tool may have run with arguments that fail its schema.
        status = self._status or self._quoted_status()
        ran = cause in (*_MIDWAY, Cause.UNAVAILABLE) or _MAY_HAVE_RUN.fullmatch(status)
        bad_reply = not self._arguments.unreadable and self._tells_of(signs.BAD_REPLY)
        fail = self._arguments.fail_schema and (self._arguments.certain or cause is Cause.ARGUMENTS)
        return fail and not (ran or self._own_bug or bad_reply)

    def _tells_of(self, *phrases: re.Pattern[str]) -> bool:
        return any(phrase.search(self._message) for phrase in phrases)

    def _made_no_connection(self) -> bool:
        """With a status or a result the tool was reached, so the connection was its own."""
        if self._status or self._raw_kind == FAILED_RESULT:
            return False
        if codes.shows_a_connection(self._raw_message):
            return False
        if codes.shows_no_connection(self._raw_kind):
            return True
        # Beside any other error, the code is of another request.
        code, kind, message = codes.NO_CONNECTION_CODE, self._raw_kind, self._raw_message
        if not (code.search(kind) or code.search(message)) or signs.OF_A_REPLY.search(self._kind):
            return False
        rest = signs.without_names(code.sub("", message), (), faulted=False)
        is_told = self._kind.endswith("connection error") or "connect ETIMEDOUT" in message
        texts = (rest,) if is_told else (rest, self._kind)
        others = (signs.STATUS, signs.SERVERS_FAULT, signs.BROKE, signs.TIMED_OUT)
        return not any(sign.search(text) for text in texts for sign in others)

    def _has_rate_limit_code(self) -> bool:
        """botocore's errors and Google's 403s have the service's code only in their message."""
        in_message = self._raw_kind == "ClientError" or self._status == "403"
        code, said = codes.RATE_LIMIT_CODE, codes.code_part(self._raw_message) if in_message else ""
        found = code.search(self._raw_kind) or code.search(said)
        return bool(code.fullmatch(self._status) or (found and self._status in ("", "403", "503")))

    def _is_spent(self, cause: Cause | None, waits: bool) -> bool:
        """No wait refills the account."""
        unexplained = cause is Cause.THROTTLED and not signs.RATE_LIMIT.search(self._message)
        hinted = signs.NO_QUOTA.search(self._text) or (
            unexplained and signs.MONEY.search(self._text)
        )
        return bool(signs.NO_BALANCE.search(self._text) or (hinted and not waits))

    def _is_throttled(self, *, refills: bool) -> bool:
        """Some services send a rate limit as 400 or 403, or call it a quota."""
        if not (status := self._status or self._quoted_status()):
            return refills and "quota" in self._text
        limited = signs.RATE_LIMIT.search(self._text) and signs.LIMIT_MET.search(self._text)
        return status in ("400", "403") and bool(limited or refills)

    def _quoted_status(self) -> str:
        found = signs.STATUS.search(self._message)
        return found[1] or found[2] if found else ""

    def _cause_in_words(self) -> Cause | None:
        if self.unreached:
            return Cause.TIMED_OUT if "timeout" in self._kind.split() else Cause.UNAVAILABLE
        if not self._status and (quoted := codes.CAUSES.get(self._quoted_status())):
            return Cause.NOT_FOUND if quoted is Cause.GONE else quoted
        if self._own_bug:
            return None
        texts = (self._kind, self._status.lower(), self._message)
        cause = next((c for text in texts for c, sign in _BY_WORDS if sign.search(text)), None)
        return None if _MAY_HAVE_RUN.fullmatch(self._status) and cause not in _MIDWAY else cause
