"""The facts about a failed tool call that the rules ask for."""

import math
from dataclasses import replace
from itertools import pairwise

from mendgate.gate.budget import Budget
from mendgate.gate.lazy import lazy
from mendgate.gate.policy import PolicyTerms
from mendgate.gate.tools.calls import Call, read_calls
from mendgate.gate.tools.pins import Pins
from mendgate.mending import Mended
from mendgate.records.failure import ToolFailure
from mendgate.records.result import SafeBecause
from mendgate.schema import Schema
from mendgate.values.exact import Json, same
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.paths import pointer

MAX_WAIT = 86_400
"""Seconds. A call that asks for a longer wait goes to a person instead."""


class CallCase:
    def __init__(
        self,
        failure: ToolFailure,
        parameters: Schema | None,
        terms: PolicyTerms,
        budget: Budget,
        now: float,
    ) -> None:
        self.failure, self.terms, self.risk = failure, terms, terms.risk_of(failure)
        self.first = Call(failure, failure.arguments, failure.tool, parameters)
        self._start, self.calls = read_calls(failure, parameters, terms.refusals)
        self.latest = self.calls[-1] if self.calls else self._start
        """The call to judge. After a restart, the one before it, with the arguments to use."""
        self.diagnosis = self.latest.diagnosis
        self.wait = self._wait(budget.spent)
        self.budget = self._within_time(budget, now)

    @property
    def restarted(self) -> bool:
        """A person has given leave to call again, and no call has been made since."""
        return not self.calls

    @property
    def succeeded(self) -> bool:
        return not self.restarted and self.latest.answer is not None

    @lazy
    def in_doubt(self) -> Call | None:
        """The last call since the latest restart that may have taken effect.

        A lookup that finds nothing also speaks for earlier calls with the same arguments, but not
        for a call that may yet be made.
        """
        absent: list[Json] = []
        for call in reversed(self.calls):
            absent += [call.parsed_arguments] * call.found_absent
            cleared = any(same(call.parsed_arguments, arguments) for arguments in absent)
            if not (call.refused or (cleared and not (call.may_still_act or call.answer))):
                return call
        return None

    @property
    def unsafe_to_repeat(self) -> bool:
        return not self.terms.is_idempotent(self.failure) and self.in_doubt is not None

    @property
    def safe_because(self) -> SafeBecause:
        """Why another call may be made, given that it may."""
        if self.terms.is_idempotent(self.failure):
            return "idempotent"
        return "restarted" if self.restarted else "refused" if self.latest.refused else "looked_up"

    @lazy
    def drifted(self) -> list[str]:
        """The arguments that an attempt changed, and had no leave to."""
        steps = pairwise([self._start, *self.calls])
        return list(dict.fromkeys(name for step in steps for name in self._broken_pins(*step)))

    def _broken_pins(self, before: Call, after: Call) -> list[str]:
        """Mending is no change, so an attempt may start from the mended arguments too."""
        if same(before.parsed_arguments, after.parsed_arguments):
            return []
        mended, fault = before.checked, before.diagnosis.argument_fault
        forms = [before.parsed_arguments, *([mended.value] if mended and mended.ok else [])]
        failing = [*map(pointer, before.failing)]
        complaint = before.outcome.error_message or "" if fault else None
        pins = (Pins(self.failure, self.terms, form, failing, complaint) for form in forms)
        return min((each.broken_by(after.parsed_arguments) for each in pins), key=len)

    @property
    def mended(self) -> Mended | None:
        """The mended arguments, if mending them is allowed, needed and sure enough."""
        checked = self.latest.checked
        least = self.terms.least_confidence(self.risk)
        if checked and checked.ok and checked.edits and self.terms.mend:
            return checked if checked.confidence >= least else None
        return None

    @property
    def proposed(self) -> Json:
        """The arguments that wait for a person's approval, or None."""
        proposal = self.latest.proposal
        return proposal.proposed_arguments if proposal and self.failure.awaits_approval else None

    @property
    def faults(self) -> tuple[Fault, ...]:
        checked = self.latest.checked
        if checked is None or self.mended:
            return ()
        return checked.errors + tuple(
            Fault(
                FaultKind.INVALID, edit.path, f"found {edit.before}", edit.after or "no such text"
            )
            for edit in checked.edits
        )

    def _wait(self, spent: int) -> int:
        if self.restarted:
            return 0
        backoff = min(self.terms.backoff * 2 ** min(spent, 30), self.terms.max_backoff, MAX_WAIT)
        asked = math.ceil(self.latest.outcome.retry_after or 0)
        return max(asked, 0 if self.diagnosis.argument_fault else int(backoff))

    def _within_time(self, budget: Budget, now: float) -> Budget:
        expires = self.failure.expires_at
        if budget.remains and self.wait > MAX_WAIT:
            return replace(budget, closed="the tool asks for a wait of more than a day")
        if budget.remains and expires and expires.timestamp() <= now + self.wait:
            return replace(budget, closed="the failure would expire before its next attempt")
        return budget


def partial_results(failure: ToolFailure) -> Json:
    """The latest partial results of any attempt, or None."""
    outcomes = reversed([failure, *(failure.history or ())])
    return next((o.partial_results for o in outcomes if o.partial_results is not None), None)
