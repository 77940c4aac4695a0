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

import structlog

from mendgate.errors import UnavailableError
from mendgate.gate.copies import copy_names
from mendgate.gate.policy import Policy
from mendgate.gate.tools.calls import Call
from mendgate.kafka.claim_index import Holder
from mendgate.kafka.claim_log import SILENT_SECONDS, ClaimLog
from mendgate.records.claims import Claim, ClaimAnswer
from mendgate.records.failure import CANCELLED, UNANSWERED, Attempt, ToolFailure
from mendgate.records.names import Category
from mendgate.repairers.due import DueRepair, Entry, recordable

_ROOM_AROUND_AN_ANSWER = 2000

_CANCELLED: Entry = {
    "error_type": CANCELLED,
    "error_message": "Not tried: the failure was cancelled.",
    "category": Category.PERMANENT,
}
_LATE: Entry = {
    "error_type": "LateClaim",
    "error_message": f"Not tried: its claim took more than {SILENT_SECONDS:g} s.",
    "category": Category.TRANSIENT,
    "effect": "none",
}
_FORGOTTEN: Entry = {
    "error_type": "OlderThanClaims",
    "error_message": "Not tried: the record is older than the claims that Kafka still has, so "
    "this call may have been made before.",
    "category": Category.TIMEOUT,
    "effect": "unknown",
}
_GONE = "The worker that claimed this call has recorded no answer. It may have made the call."
_OTHER_KEY = "Not tried: this id and these arguments were also reported with another key."


class Claims:
    def __init__(self, log: ClaimLog, policy: Policy) -> None:
        self.log, self._policy = log, policy

    def attempt(self, due: DueRepair, call: Callable[[], Entry], asked: float) -> Entry:
        """`asked` is when the record that led to this attempt was written.

        Raises StoppedError or UnavailableError only if it has not called.
        """
        failure, key = due.failure, due.result["id"].encode()
        assert isinstance(failure, ToolFailure)
        if self._policy.terms_for(failure).is_idempotent(failure):
            return _CANCELLED if self.log.is_cancelled(key) else call()
        claimed = [entry for entry in failure.history or () if entry.claim]
        number = max((entry.claim or 0 for entry in claimed), default=0)
        if claimed and claimed[-1].error_type == UNANSWERED:
            # A person asked for this call, perhaps unaware that the last one has worked since.
            holder = self.log.holder(copy_names(due.result["id"], failure, number))
            if holder and "result" in (late := self._recorded(holder)):
                return late | {"claim": number}
        names = copy_names(due.result["id"], failure, number + 1)
        if self.log.holder(names) is None and asked < self.log.whole_since:
            return _FORGOTTEN
        return self._once(due, names, call, number + 1)

    def _once(
        self, due: DueRepair, names: list[str], call: Callable[[], Entry], number: int
    ) -> Entry:
        key, numbered = due.result["id"].encode(), {"claim": number}
        if (holder := self.log.holder(names)) is None:
            claim: Claim = {"type": "claim", "token": uuid.uuid4().hex, "names": names}
            began = time.monotonic()
            with self.log.claiming(key, claim) as holder:
                if holder and holder.token == claim["token"]:
                    # By now others may have given this worker up, and a person may be deciding.
                    late = time.monotonic() - began > SILENT_SECONDS
                    entry = (_LATE if late else call()) | numbered
                    self._record(due, claim["token"], entry)
                    return entry
        return self._recorded(holder) | numbered if holder else _CANCELLED

    def _recorded(self, holder: Holder) -> Entry:
        found = None if holder.other_key else self.log.answer(holder.token)
        why = _OTHER_KEY if holder.other_key else _GONE
        return found or {
            "error_type": UNANSWERED,
            "error_message": why,
            "category": Category.TIMEOUT,
        }

    def _record(self, due: DueRepair, token: str, entry: Entry) -> None:
        """If this fails the attempt still goes to the gate, and only a copy of it is held."""
        kept = recordable(due, entry, self.log.limit - _ROOM_AROUND_AN_ANSWER)
        attempt = Attempt.model_validate(kept)
        refusals = self._policy.terms_for(due.failure).refusals
        refused = Call(attempt, attempt.arguments, "", None, refusals).refused
        answer: ClaimAnswer = {
            "type": "answer",
            "token": token,
            "refused": refused,
            "attempt": kept,
        }
        try:
            self.log.record(due.result["id"].encode(), answer)
        except UnavailableError as error:
            structlog.get_logger().warning("answer not recorded", cause=error.cause)
