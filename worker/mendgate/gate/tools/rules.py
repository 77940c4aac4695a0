"""The gate for tool calls. docs/gates.md shows this list as a table."""

from mendgate.gate.rule import Rule, Ruling
from mendgate.gate.tools.case import CallCase, partial_results
from mendgate.gate.tools.diagnosis import Cause
from mendgate.records.names import Action, Category, Reason, Risk


def _succeeded(case: CallCase) -> Ruling | None:
    if case.succeeded:
        return Ruling(Action.ACCEPT, Reason.VALID, "The latest attempt returned a result.")
    return None


def _permanent(case: CallCase) -> Ruling | None:
    diagnosis = case.diagnosis
    if case.restarted or diagnosis.category is not Category.PERMANENT or diagnosis.argument_fault:
        return None
    nothing_to_keep = case.risk is Risk.LOW and partial_results(case.failure) is None
    if diagnosis.cause is Cause.GONE and nothing_to_keep:
        return Ruling(Action.ABANDON, Reason.PERMANENT_ERROR, "What it asked for is gone.")
    return Ruling(Action.ESCALATE, Reason.PERMANENT_ERROR, "The error is permanent.")


def _may_have_acted(case: CallCase) -> Ruling | None:
    if case.diagnosis.may_have_acted and not (case.failure.idempotent or case.restarted):
        why = "The call is not idempotent and may have taken effect."
        return Ruling(Action.ESCALATE, Reason.OUTCOME_UNKNOWN, why)
    return None


def _loop(case: CallCase) -> Ruling | None:
    if len(case.calls) > 1 and case.latest.repeats(case.calls[-2]):
        why = "The same arguments met the same fault twice running."
        return Ruling(Action.ESCALATE, Reason.REPAIR_LOOP, why)
    return None


def _retry(case: CallCase) -> Ruling | None:
    if not case.budget.remains:
        return None
    if case.diagnosis.argument_fault:
        return Ruling(Action.REPAIR, Reason.INVALID_ARGUMENTS, "The arguments are at fault.")
    why = "A person asked for another call." if case.restarted else "The error may pass."
    return Ruling(Action.REPAIR, Reason.RETRYABLE_ERROR, why)


def _fall_back(case: CallCase) -> Ruling | None:
    unclear = case.diagnosis.category in (Category.TIMEOUT, Category.UNKNOWN)
    if unclear and case.failure.alternatives and not case.diagnosis.argument_fault:
        why = f"No attempt is left ({case.budget.why_spent}), but there is another way."
        return Ruling(Action.FALLBACK, Reason.RETRY_BUDGET_EXHAUSTED, why)
    return None


def _give_up(case: CallCase) -> Ruling:
    why = f"No attempt is left: {case.budget.why_spent}."
    return Ruling(Action.ESCALATE, Reason.RETRY_BUDGET_EXHAUSTED, why)


RULES: tuple[Rule[CallCase], ...] = (
    Rule("1", "The latest attempt has a `result` and no error", "ACCEPT `VALID`", _succeeded),
    Rule(
        "2",
        "The error is PERMANENT, and no argument fault",
        "ESCALATE `PERMANENT_ERROR`; ABANDON if the status says that the thing is gone, "
        "risk is LOW and no attempt has partial results",
        _permanent,
    ),
    Rule(
        "3",
        "The call is not idempotent and may have taken effect",
        "ESCALATE `OUTCOME_UNKNOWN`",
        _may_have_acted,
    ),
    Rule(
        "4",
        "The same arguments met the same argument fault twice running",
        "ESCALATE `REPAIR_LOOP`",
        _loop,
    ),
    Rule(
        "5",
        "Budget remains",
        "REPAIR `RETRYABLE_ERROR` after a backoff, or `INVALID_ARGUMENTS` at once",
        _retry,
    ),
    Rule(
        "6",
        "The error is TIMEOUT or UNKNOWN, and an alternative is given",
        "FALLBACK `RETRY_BUDGET_EXHAUSTED`",
        _fall_back,
    ),
    Rule("7", "Otherwise", "ESCALATE `RETRY_BUDGET_EXHAUSTED`", _give_up),
)
