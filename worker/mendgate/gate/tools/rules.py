"""The gate for tool calls. docs/decisions.md shows these rules, in this order, as a table."""

from mendgate.gate.rule import Rules, Ruling
from mendgate.gate.tools.case import CallCase, partial_results
from mendgate.gate.tools.codes import Cause
from mendgate.records.failure import CANCELLED, PINNED, UNCHANGED
from mendgate.records.names import Action, Category, Reason, Risk
from mendgate.values.text import shorten

RULES = Rules[CallCase]()


@RULES.add("b", "ESCALATE `SEMANTIC_DRIFT`")
def _drifted(case: CallCase) -> Ruling | None:
    """An attempt changed a pinned argument."""
    if case.drifted:
        why = f"An attempt changed {shorten(', '.join(case.drifted), 200)}, which it may not."
        return Ruling(Action.ESCALATE, Reason.SEMANTIC_DRIFT, why)
    if case.latest.outcome.error_type == PINNED and not case.restarted:
        why = "The repairer tried to change a pinned argument."
        return Ruling(Action.ESCALATE, Reason.SEMANTIC_DRIFT, why)
    return None


@RULES.add("c", "ABANDON `PERMANENT_ERROR`")
def _cancelled(case: CallCase) -> Ruling | None:
    """The failure was cancelled."""
    if case.latest.outcome.error_type == CANCELLED:
        return Ruling(Action.ABANDON, Reason.PERMANENT_ERROR, "It was cancelled.")
    return None


@RULES.add("1", "ACCEPT `VALID`")
def _succeeded(case: CallCase) -> Ruling | None:
    """The latest attempt, or a lookup, has a `result` and no error."""
    if case.succeeded:
        found = "A lookup found its" if case.latest.lookup else "The latest attempt returned a"
        return Ruling(Action.ACCEPT, Reason.VALID, f"{found} result.")
    return None


@RULES.add(
    "2",
    "ESCALATE `PERMANENT_ERROR`; ABANDON if the status says that the thing is gone, risk is LOW "
    "and no attempt has partial results",
)
def _permanent(case: CallCase) -> Ruling | None:
    """The error is PERMANENT, and no argument fault."""
    diagnosis = case.diagnosis
    if case.restarted or diagnosis.category is not Category.PERMANENT or diagnosis.argument_fault:
        return None
    nothing_to_keep = case.risk is Risk.LOW and partial_results(case.failure) is None
    if diagnosis.cause is Cause.GONE and nothing_to_keep and not case.unsafe_to_repeat:
        return Ruling(Action.ABANDON, Reason.PERMANENT_ERROR, "What it asked for is gone.")
    return Ruling(Action.ESCALATE, Reason.PERMANENT_ERROR, "The error is permanent.")


@RULES.add("3", "ESCALATE `OUTCOME_UNKNOWN`")
def _may_have_acted(case: CallCase) -> Ruling | None:
    """The call is not idempotent, and nothing proves that it had no effect."""
    if not case.unsafe_to_repeat:
        return None
    which = "it" if case.in_doubt is case.latest else "an earlier call"
    why = f"The tool is not idempotent, and nothing proves that {which} had no effect."
    if lookup := case.latest.lookup:
        still = "It found nothing, but the call may still be under way." * case.latest.may_still_act
        why += f" A lookup did not settle it. {shorten(lookup.error_message or still, 300)}"
    return Ruling(Action.ESCALATE, Reason.OUTCOME_UNKNOWN, why.strip())


@RULES.add("4", "ESCALATE `REPAIR_LOOP`")
def _loop(case: CallCase) -> Ruling | None:
    """The same arguments met the same argument fault twice running, or would."""
    if (proposal := case.latest.proposal) and proposal.error_type == UNCHANGED:
        why = "The arguments are at fault and nothing changed them, so no call was made."
        return Ruling(Action.ESCALATE, Reason.REPAIR_LOOP, why)
    if len(case.calls) > 1 and case.latest.repeats(case.calls[-2]):
        why = "The same arguments met the same fault twice running."
        return Ruling(Action.ESCALATE, Reason.REPAIR_LOOP, why)
    return None


@RULES.add("5", "REPAIR `RETRYABLE_ERROR` after a backoff, or `INVALID_ARGUMENTS` at once")
def _retry(case: CallCase) -> Ruling | None:
    """Budget remains."""
    if not case.budget.remains:
        return None
    if case.diagnosis.argument_fault:
        why = "The arguments are at fault." + " Others are proposed." * (case.proposed is not None)
        return Ruling(Action.REPAIR, Reason.INVALID_ARGUMENTS, why)
    why = "A person asked for another call." if case.restarted else "The error may pass."
    return Ruling(Action.REPAIR, Reason.RETRYABLE_ERROR, why)


@RULES.add("6", "FALLBACK `RETRY_BUDGET_EXHAUSTED`")
def _fall_back(case: CallCase) -> Ruling | None:
    """The error is TIMEOUT or UNKNOWN, and an alternative is given."""
    unclear = case.diagnosis.category in (Category.TIMEOUT, Category.UNKNOWN)
    if unclear and case.failure.alternatives and not case.diagnosis.argument_fault:
        why = f"No attempt is left ({case.budget.why_spent}), but there is another way."
        return Ruling(Action.FALLBACK, Reason.RETRY_BUDGET_EXHAUSTED, why)
    return None


@RULES.add("7", "ESCALATE `RETRY_BUDGET_EXHAUSTED`")
def _give_up(case: CallCase) -> Ruling:
    """Otherwise."""
    why = f"No attempt is left: {case.budget.why_spent}."
    return Ruling(Action.ESCALATE, Reason.RETRY_BUDGET_EXHAUSTED, why)
