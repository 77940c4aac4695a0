"""Claim, then call: a call that is not idempotent is made by one worker, once.

A failure's calls are numbered, and each attempt notes its number in the history. To make the next
one, a worker appends a claim to `repair-claims` and reads the topic up to it. It calls only if its
claim is the first for that number, and then appends the answer. Any other worker, or any other
copy of the failure, uses that answer. So every copy passes through the same answers in the same
order, and reaches a new number only once the gate has found leave for another call in the last.

None of this depends on who owns a partition, on offsets, on a record's key or on transactions.
"""

import time
import uuid
from collections.abc import Callable

from mendgate.gate.copies import copy_names
from mendgate.gate.policy import Policy
from mendgate.gate.tools.calls import Call
from mendgate.kafka.claim_index import Holder
from mendgate.kafka.claim_log import SILENT_SECONDS, ClaimLog
from mendgate.records.claims import Claim, ClaimAnswer
from mendgate.records.failure import CANCELLED, UNANSWERED, Attempt, CallOutcome, ToolFailure
from mendgate.records.names import Category
from mendgate.repairers.due import DueRepair, Entry, fitted, not_tried
from mendgate.values.exact import Json

_ROOM_AROUND_AN_ANSWER = 2000

_CANCELLED = not_tried(CANCELLED, "the failure was cancelled", Category.PERMANENT)
_LATE = not_tried("LateClaim", f"its claim took more than {SILENT_SECONDS:g} s")
_FORGOTTEN: Entry = {
    "error_type": "OlderThanClaims",
    "error_message": "Not tried: the record is older than the claims that Kafka still has, so "
    "this call may have been made before.",
    "category": Category.TIMEOUT,
    "effect": "unknown",
}
GONE: Entry = {
    "error_type": UNANSWERED,
    "error_message": "The process that claimed this call has recorded no answer. It may have "
    "made the call.",
    "category": Category.TIMEOUT,
}
_OTHER_KEY = "Not tried: this id and these arguments were also reported with another key."


class Claims:
    def __init__(self, log: ClaimLog, policy: Policy) -> None:
        self.log, self._policy = log, policy

    def attempt(self, due: DueRepair, call: Callable[[], Entry], asked: float) -> Entry:
        """`asked` is when the record that led to this attempt was written.

        Raises StoppedError or UnavailableError only if it has not called.
        """
        failure, failure_id = due.failure, due.result["id"]
        assert isinstance(failure, ToolFailure)
        if self._policy.terms_for(failure).is_idempotent(failure):
            return _CANCELLED if self.log.is_cancelled(failure_id) else call()
        number, last = last_claimed(failure)
        if last.error_type == UNANSWERED:
            # A person asked for this call, perhaps unaware that the last one has worked since.
            holder = self.log.holder(copy_names(failure_id, failure, number))
            if holder and "result" in (late := self._recorded(holder)):
                return late | {"claim": number}
        names = copy_names(failure_id, failure, number + 1)
        if holder := self.log.holder(names):
            return self._recorded(holder) | {"claim": number + 1}
        if asked < self.log.whole_since:
            return _FORGOTTEN
        return self._once(due, names, call, {"claim": number + 1})

    def answer_for(self, token: str, document: dict[str, Json], entry: Entry) -> ClaimAnswer:
        """With as much of the entry as can be recorded."""
        kept, _ = fitted(document, entry, self.log.limit - _ROOM_AROUND_AN_ANSWER)
        attempt = Attempt.model_validate(kept)
        refusals = self._policy.terms_named(None, document["tool"]).refusals
        refused = Call(attempt, attempt.arguments, "", None, refusals).refused
        return {"type": "answer", "token": token, "refused": refused, "attempt": kept}

    def _once(
        self, due: DueRepair, names: list[str], call: Callable[[], Entry], numbered: Entry
    ) -> Entry:
        failure_id, token, began = due.result["id"], uuid.uuid4().hex, time.monotonic()
        claim: Claim = {"type": "claim", "token": token, "names": names}
        unused = self.answer_for(token, due.document, _LATE | numbered)
        with self.log.claiming(failure_id, claim, unused) as holder:
            if holder and holder.token == token:
                entry = (_LATE if is_late(began) else call()) | numbered
                self.log.record(failure_id, self.answer_for(token, due.document, entry))
                return entry
        return self._recorded(holder) | numbered if holder else _CANCELLED

    def _recorded(self, holder: Holder) -> Entry:
        if holder.other_key:
            return GONE | {"error_message": _OTHER_KEY}
        return self.log.answer(holder.token) or GONE


def last_claimed(failure: ToolFailure) -> tuple[int, CallOutcome]:
    """A guard claims the first call too, as number 0."""
    claimed = [entry for entry in failure.history or () if entry.claim]
    return max((entry.claim or 0 for entry in claimed), default=0), (failure, *claimed)[-1]


def is_late(began: float) -> bool:
    """By now others may have given this process up, and a person may be deciding."""
    return time.monotonic() - began > SILENT_SECONDS
