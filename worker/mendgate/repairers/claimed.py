"""Claim, then call: a call that is not idempotent is made by one worker, once.

A failure's calls are numbered, and each attempt notes its number in the history. To make the next
one, a worker appends a claim to `repair-claims` and reads the topic up to it. It calls only if its
claim is the first for that number, and then appends the answer. Any other worker, or any other
copy of the failure, uses that answer. So every copy passes through the same answers in the same
order, and reaches a new number only once the gate has found leave for another call in the last.

None of this depends on who owns a partition, on offsets, on a record's key or on transactions.
"""

import uuid
from collections.abc import Callable

from mendgate.gate.copies import copy_names
from mendgate.gate.policy import Policy
from mendgate.kafka.claim_index import Holder
from mendgate.kafka.claim_log import SILENT_SECONDS, ClaimLog
from mendgate.kafka.erasures import Erasures
from mendgate.records.claims import ClaimAnswer
from mendgate.records.failure import CANCELLED, UNANSWERED, CallOutcome, ToolFailure
from mendgate.records.names import Category
from mendgate.repairers.call_task import is_refusal
from mendgate.repairers.due import DueRepair, Entry, fitted, not_tried
from mendgate.values.exact import Json, fingerprint

_ROOM_AROUND_AN_ANSWER = 2000
_DIGEST = "arguments_digest"
"""In an answer, it stands for arguments that the policy keeps back."""

_CANCELLED = not_tried(CANCELLED, "the failure was cancelled", Category.PERMANENT)
_LATE = not_tried("LateClaim", f"its claim took more than {SILENT_SECONDS:g} s")
_FORGOTTEN: Entry = {
    "error_type": "OlderThanClaims",
    "error_message": "Not tried: the record is older than the claims that Kafka still has, so "
    "this call may have been made before.",
    "category": Category.TIMEOUT,
    "effect": "unknown",
}
_ERASED = _FORGOTTEN | {
    "error_type": "Erased",
    "error_message": "Not tried: a copy of this call has been erased, and may have been made.",
}
_SETTLED = _FORGOTTEN | {
    "error_type": "Settled",
    "error_message": "Not tried: a person has settled a copy of this call.",
}
GONE: Entry = {
    "error_type": UNANSWERED,
    "error_message": "The process that claimed this call has recorded no answer. It may have "
    "made the call.",
    "category": Category.TIMEOUT,
}
_OTHER_KEY = "Not tried: this id and these arguments were also reported with another key."


class Claims:
    def __init__(self, log: ClaimLog, policy: Policy, erasures: Callable[[], Erasures]) -> None:
        self.log, self._policy, self._erasures = log, policy, erasures

    def attempt(self, due: DueRepair, call: Callable[[], Entry], asked: float) -> Entry:
        """`asked` is when the record that led to this attempt was written.

        Raises StoppedError or UnavailableError only if it has not called.
        """
        failure, failure_id = due.failure, due.result["id"]
        assert isinstance(failure, ToolFailure)
        if self._policy.terms_for(failure).is_idempotent(failure):
            return _CANCELLED if self.log.is_cancelled(failure_id) else call()
        erasures, copies = self._erasures(), copy_names(failure_id, failure)
        if erasures.latest().keys() & copies:
            return _ERASED  # Its recorded answer is erased too.
        number, last = last_claimed(failure)
        if last.error_type == UNANSWERED:
            # A person asked for this call, perhaps unaware that the last one has worked since.
            holder = self.log.holder(copy_names(failure_id, failure, number))
            if holder and "result" in (late := self._recorded(holder, due)):
                return late | {"claim": number}
        names = copy_names(failure_id, failure, number + 1)
        if holder := self.log.holder(names):
            return self._recorded(holder, due) | {"claim": number + 1}
        if erasures.is_settled(copies):
            return _SETTLED
        if asked < self.log.whole_since:
            return _FORGOTTEN
        return self._once(due, names, call, {"claim": number + 1})

    def call(self, answer: ClaimAnswer, document: Json, call: Callable[[], Entry]) -> Entry:
        """Make a call that is claimed, and fill in its answer with as much as can be recorded."""
        answer |= {"refused": False, "attempt": GONE}
        entry = call()
        kept, _ = fitted(document, entry, self.log.limit - _ROOM_AROUND_AN_ANSWER)
        terms = self._policy.terms_named(None, document["tool"])
        refused = is_refusal(kept, terms)
        if "arguments" in kept and not terms.payload_in_audit:
            kept = dict(kept)
            kept[_DIGEST] = fingerprint(kept.pop("arguments"))
        answer |= {"refused": refused, "attempt": kept}
        return entry

    def _once(
        self, due: DueRepair, names: list[str], call: Callable[[], Entry], numbered: Entry
    ) -> Entry:
        answer = unused_answer(_LATE | numbered)
        with self.log.claiming(due.result["id"], names, answer) as may_call:
            if may_call:
                return self.call(answer, due.document, lambda: call() | numbered)
        if (holder := self.log.holder(names)) is None:
            return _CANCELLED
        is_own = holder.token == answer["token"]
        return (_LATE if is_own else self._recorded(holder, due)) | numbered

    def _recorded(self, holder: Holder, due: DueRepair) -> Entry:
        if holder.other_key:
            return GONE | {"error_message": _OTHER_KEY}
        entry, asked = dict(self.log.answer(holder.token) or GONE), due.result.get("arguments")
        if (sent := entry.pop(_DIGEST, None)) == fingerprint(asked):
            entry["arguments"] = asked
        elif sent and "result" not in entry:
            # The gate would take them for the last call's, whose faults prove nothing of this one.
            entry["effect"] = "unknown"
        return entry


def last_claimed(failure: ToolFailure) -> tuple[int, CallOutcome]:
    """A guard claims the first call too, as number 0."""
    claimed = [entry for entry in failure.history or () if entry.claim]
    return max((entry.claim or 0 for entry in claimed), default=0), (failure, *claimed)[-1]


def unused_answer(attempt: Entry) -> ClaimAnswer:
    """For a new claim, as long as no call is made under it."""
    return {"type": "answer", "token": uuid.uuid4().hex, "refused": True, "attempt": attempt}
