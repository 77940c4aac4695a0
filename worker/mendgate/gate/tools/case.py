"""The facts about a failed tool call that the rules ask for."""

import math
from dataclasses import dataclass, replace

from mendgate.gate.budget import Budget
from mendgate.gate.lazy import lazy
from mendgate.gate.policy import Terms
from mendgate.gate.tools.diagnosis import Diagnosis, diagnose, is_error_status
from mendgate.mending import Mended, mend
from mendgate.records.failure import Attempt, CallOutcome, ToolFailure
from mendgate.schema import Schema
from mendgate.values.exact import Json, same
from mendgate.values.faults import Fault, FaultKind

MAX_WAIT = 86_400
"""Seconds. A call that asks for a longer wait goes to a person instead."""


@dataclass(frozen=True)
class Call:
    """One call of the tool, with the arguments that it was made with."""

    outcome: CallOutcome
    arguments: Json
    tool: str
    parameters: Schema | None

    @lazy
    def checked(self) -> Mended | None:
        """The arguments against the tool's schema, if the record has both."""
        if self.parameters is None or self.arguments is None:
            return None
        return mend(self.arguments, self.parameters, name=self.tool)

    @lazy
    def diagnosis(self) -> Diagnosis:
        checked = self.checked
        return diagnose(self.outcome, bool(checked and (checked.errors or checked.edits)))

    def repeats(self, earlier: "Call") -> bool:
        return (
            self.diagnosis.argument_fault
            and earlier.diagnosis.argument_fault
            and same(self.parsed_arguments, earlier.parsed_arguments)
            and self.outcome.error_message == earlier.outcome.error_message
        )

    @lazy
    def parsed_arguments(self) -> Json:
        """The arguments as a value where they are strict JSON text, else as they are."""
        if not isinstance(self.arguments, str):
            return self.arguments
        read = mend(self.arguments, True)
        return read.draft if read.ok and not read.edits else self.arguments


class CallCase:
    def __init__(
        self,
        failure: ToolFailure,
        parameters: Schema | None,
        terms: Terms,
        budget: Budget,
        now: float,
    ) -> None:
        self.failure, self.terms, self.risk = failure, terms, terms.risk_of(failure)
        self.first = Call(failure, failure.arguments, failure.tool, parameters)
        self.calls = [self.first]
        """The last two calls since the latest restart."""
        self.latest = self.first
        """The call to judge. After a restart, the one before it, with the arguments to use."""
        for entry in failure.history or ():
            arguments = self.latest.arguments if entry.arguments is None else entry.arguments
            outcome = self.latest.outcome if entry.restart else entry
            self.latest = Call(outcome, arguments, failure.tool, parameters)
            self.calls = [] if entry.restart else [*self.calls[-1:], self.latest]
        self.diagnosis = self.latest.diagnosis
        self.wait = self._wait(budget.spent)
        self.budget = self._within_time(budget, now)

    @property
    def restarted(self) -> bool:
        """A person has given leave to call again, and no call has been made since."""
        return not self.calls

    @property
    def succeeded(self) -> bool:
        outcome = self.latest.outcome
        return (
            isinstance(outcome, Attempt)
            and "result" in outcome.model_fields_set
            and not (outcome.error_message or outcome.error_type or outcome.category)
            and not is_error_status(outcome.status)
            and not (isinstance(outcome.result, dict) and outcome.result.get("isError") is True)
        )

    @property
    def mended(self) -> Mended | None:
        """The mended arguments, if mending them is allowed, needed and sure enough."""
        checked = self.latest.checked
        least = self.terms.least_confidence(self.risk)
        if checked and checked.ok and checked.edits and self.terms.mend:
            return checked if checked.confidence >= least else None
        return None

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
