"""How many attempts a failure may have, and how many it has had.

Every doubt resolves towards fewer attempts, which is why every failure ends.
"""

import re
from dataclasses import dataclass

from mendgate.gate.policy import PolicyTerms
from mendgate.records import headers
from mendgate.records.envelope import Headers
from mendgate.records.failure import Attempt, Failure, ToolFailure

_COUNT = re.compile(r"\s*([0-9]{1,100})\s*")
_HIGHEST = 1_000_000_000


@dataclass(slots=True, unsafe_hash=True)
class Budget:
    allowed: int
    spent: int
    closed: str | None = None
    """Why the budget counts as spent whatever the numbers say."""

    @property
    def remains(self) -> bool:
        return self.closed is None and self.spent < self.allowed

    @property
    def why_spent(self) -> str:
        if not (self.closed or self.allowed):
            return "the budget is 0"
        return self.closed or f"{self.spent} of {self.allowed} attempts are spent"


NO_BUDGET = Budget(0, 0)


def read_budget(failure: Failure, incoming: Headers, terms: PolicyTerms, now: float) -> Budget:
    says_more = incoming or failure.history or failure.attempts or failure.expires_at
    if not says_more and failure.attempts_allowed is None:
        return Budget(min(terms.budget, terms.max_budget), 0)
    budgets, counts = _counts(incoming, headers.BUDGET), _counts(incoming, headers.ATTEMPTS)
    if failure.attempts_allowed is not None:
        budgets.append(failure.attempts_allowed)
    counts += [failure.attempts or 0, _attempts_in(failure.round[1])]

    asked = min((n for n in budgets if n >= 0), default=terms.budget)
    allowed = min(asked, terms.max_budget)
    # The call that a person approves is the rest of the attempt that proposed its arguments.
    unfinished = isinstance(failure, ToolFailure) and failure.awaits_approval
    spent = min(max(counts), _HIGHEST) - unfinished
    if min(budgets + counts) < 0:
        return Budget(allowed, max(spent, allowed), "a budget counter is unreadable or negative")
    if failure.is_untaken:
        return Budget(allowed, spent, "no repairer took its repair")
    if failure.expires_at and failure.expires_at.timestamp() <= now:
        return Budget(allowed, spent, f"the failure expired at {failure.expires_at.isoformat()}")
    if len(failure.restarts) > terms.max_restarts:
        return Budget(allowed, spent, f"it was restarted more than {terms.max_restarts} times")
    return Budget(allowed, spent)


def _attempts_in(entries: list[Attempt]) -> int:
    """One lookup for each call is free."""
    free = (e.lookup and not (n and entries[n - 1].lookup) for n, e in enumerate(entries))
    return len(entries) - sum(map(bool, free))


def _counts(incoming: Headers, name: str) -> list[int]:
    """The number in each header of this name, or -1 where it holds none."""
    matches = map(_COUNT.fullmatch, headers.texts(incoming, name))
    return [int(match[1]) if match else -1 for match in matches]
