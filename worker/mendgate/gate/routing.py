"""Where a decision goes.

`human-review` is for what a person can decide from the content. `dead-letter` is for what
operations must fix, or nobody needs to see.
"""

from mendgate.gate.policy import PolicyTerms
from mendgate.gate.rule import Ruling
from mendgate.records.failure import Failure, ToolFailure
from mendgate.records.names import Action, Reason, Risk, Route

UNUSABLE_RULE = "a"
JUDGE_RULE = "judge"

ROUTES = {
    Action.ACCEPT: Route.REPAIRED,
    Action.PARTIAL: Route.PARTIAL_SALVAGE,
    Action.REPAIR: Route.REPAIR_RETRY,
    Action.ESCALATE: Route.HUMAN_REVIEW,
    Action.FALLBACK: Route.TOOL_FALLBACK,
    Action.ABANDON: Route.DEAD_LETTER,
}


def route(ruling: Ruling, failure: Failure | None, terms: PolicyTerms) -> Route:
    action, reason = ruling.action, ruling.reason
    if failure is None or ruling.rule == UNUSABLE_RULE:
        return Route(terms.routes.get(reason, Route.DEAD_LETTER))
    risk = terms.risk_of(failure)
    if (risk is Risk.HIGH or failure.is_untaken) and _needs_a_person(action, failure, terms):
        return Route.HUMAN_REVIEW
    if action is Action.REPAIR and isinstance(failure, ToolFailure) and failure.awaits_approval:
        return Route.HUMAN_REVIEW
    if action not in (Action.ESCALATE, Action.ABANDON):
        return ROUTES[action]
    if reason in terms.routes:
        return Route(terms.routes[reason])
    if ruling.rule == JUDGE_RULE:
        return Route.HUMAN_REVIEW
    spent_at_low_risk = reason is Reason.RETRY_BUDGET_EXHAUSTED and risk is Risk.LOW
    if reason is Reason.IRREPARABLE_STRUCTURE or spent_at_low_risk:
        return Route.DEAD_LETTER
    return ROUTES[action]


def _needs_a_person(action: Action, failure: Failure, terms: PolicyTerms) -> bool:
    if action is Action.REPAIR:
        unsafe = isinstance(failure, ToolFailure) and not terms.is_idempotent(failure)
        return unsafe and not failure.retry_requested
    return action is not Action.ACCEPT
