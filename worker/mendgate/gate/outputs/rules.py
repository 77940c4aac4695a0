"""The gate for outputs. docs/decisions.md shows these rules, in this order, as a table.

Rule a, for a record that cannot be judged at all, comes before these: see gate/decide.py.
"""

from mendgate.gate.instructions import places, summary
from mendgate.gate.outputs.case import OutputCase
from mendgate.gate.rule import Rules, Ruling
from mendgate.records.names import Action, Reason, Risk
from mendgate.values.faults import FaultKind
from mendgate.values.paths import place

RULES = Rules[OutputCase]()


def _escalate(reason: Reason, why: str) -> Ruling:
    return Ruling(Action.ESCALATE, reason, why)


@RULES.add(
    "b", "ACCEPT `VALID` (no edits) or `MENDED`; ESCALATE `SPOT_CHECK` for a share of the `trusted`"
)
def _accept(case: OutputCase) -> Ruling | None:
    """After mending it is whole and valid, no producer's error stands, it has not drifted, is
    grounded, and rule 5 does not apply."""
    if case.faults or case.unverifiable or case.drifted or case.ungrounded or case.too_unsure:
        return None
    if len(case.answers) > 1 and case.several_calls:
        return None
    number = case.latest.number - len(case.failure.restarts)  # A restart is no attempt.
    subject = "The output" if len(case.answers) == 1 else f"Attempt {number}"
    if kinds := {edit.kind: None for edit in case.latest.mended.edits}:
        why = f"{subject} is valid after mending: {', '.join(kinds).replace('_', ' ')}."
        return Ruling(Action.ACCEPT, Reason.MENDED, why)
    return Ruling(Action.ACCEPT, Reason.VALID, f"{subject} is valid as it stands.")


@RULES.add("c", "ESCALATE `REPAIR_LOOP`")
def _loop(case: OutputCase) -> Ruling | None:
    """The latest attempt has the same errors on the same values as the one before it."""
    if case.looping:
        why = f"The attempt failed just as the one before it did, at {summary(case.faults)}."
        return _escalate(Reason.REPAIR_LOOP, why)
    return None


@RULES.add("d", "ESCALATE `IRREPARABLE_STRUCTURE`")
def _irreparable(case: OutputCase) -> Ruling | None:
    """Nothing can be read from any attempt, and there is no prompt to ask again; or the output has
    several calls for one value."""
    if fault := case.several_calls:
        fix = "Report it with the schema of a list, or pick one with call=."
        why = f"The schema takes one value, and mendgate {fault.message}. {fix}"
        return _escalate(Reason.IRREPARABLE_STRUCTURE, why)
    if case.nothing_readable and not case.failure.prompt:
        why = (
            f"Nothing can be read ({case.faults[0].message}), and there is no prompt to ask again."
        )
        return _escalate(Reason.IRREPARABLE_STRUCTURE, why)
    return None


@RULES.add("1", "REPAIR `SYNTACTIC_ONLY`")
def _syntax_only(case: OutputCase) -> Ruling | None:
    """Only syntax is wrong, fewer than 2 attempts are spent, and neither rule 4 nor 5 applies."""
    early = case.budget.spent < 2 and case.budget.remains
    if case.faults and case.need is Reason.SYNTACTIC_ONLY and early and not case.too_unsure:
        return _repair(case)
    return None


@RULES.add("2", "ESCALATE `MISSING_REQUIRED_DATA`")
def _missing(case: OutputCase) -> Ruling | None:
    """A required field is missing and cannot be inferred."""
    if case.declined:
        why = f"An attempt says that the source lacks {places(case.declined)}."
        return _escalate(Reason.MISSING_REQUIRED_DATA, why)
    if case.source_is_gone:
        why = (
            f"Repairing {summary(case.faults)} needs the prompt's images or documents, which the "
            "record lacks. The client keeps them with keep_attachments=True, if they fit."
        )
        return _escalate(Reason.MISSING_REQUIRED_DATA, why)
    if case.missing:
        cut = " The text was cut off." if case.best.has(FaultKind.CUT_OFF) else ""
        why = f"Required data is missing at {places(case.missing)}, and nothing states it.{cut}"
        return _escalate(Reason.MISSING_REQUIRED_DATA, why)
    return None


@RULES.add(
    "3",
    "ESCALATE `SEMANTIC_DRIFT`, `EVIDENCE_NOT_GROUNDED` or `UNVERIFIABLE_ERROR`; REPAIR, once, "
    "if only a second reading is lacking",
)
def _untrustworthy(case: OutputCase) -> Ruling | None:
    """An attempt drifted or brought a value that is not grounded, or a producer's error without a
    path stands."""
    if case.drifted:
        first = case.drifted[0]
        why = f"An attempt changed {place(first.path)} from {first.before} to "
        return _escalate(Reason.SEMANTIC_DRIFT, f"{why}{first.after or 'nothing'}.")
    if case.to_read_again:
        why = f"A second reading may confirm {places(case.to_read_again)}."
        return Ruling(Action.REPAIR, case.need, why)
    if case.objections:
        paths = [supply.path for supply in case.objections]
        worst = min(case.objections, key=lambda supply: supply.wants_reading)
        at = f"At {place(worst.path)}, " if len(paths) > 1 else "There, "
        why = f"Evidence is lacking for {places(paths)}. {at}{worst.objection}."
        return _escalate(Reason.EVIDENCE_NOT_GROUNDED, why)
    if case.unverifiable:
        why = f"The output fits its schema, but the producer says: {case.unverifiable[0]}"
        return _escalate(Reason.UNVERIFIABLE_ERROR, why)
    return None


@RULES.add("4", "ESCALATE `RETRY_BUDGET_EXHAUSTED`")
def _spent(case: OutputCase) -> Ruling | None:
    """The budget is spent, and a repair is still needed."""
    if case.faults and not case.budget.remains:
        why = f"No attempt is left ({case.budget.why_spent}). Still wrong: {summary(case.faults)}."
        return _escalate(Reason.RETRY_BUDGET_EXHAUSTED, why)
    return None


@RULES.add("5", "ESCALATE `HIGH_RISK_LOW_CONFIDENCE`")
def _unsure(case: OutputCase) -> Ruling | None:
    """Risk is HIGH and confidence is below 0.9, or a valid value scores below the policy's
    `min_confidence`."""
    if not case.too_unsure:
        return None
    bar = "for HIGH risk" if case.risk is Risk.HIGH else "for the policy's min_confidence"
    why = f"The value is valid, but its score of {case.confidence} is too low {bar}."
    if case.faults:
        why = f"A repair would score {case.confidence}, too low {bar}. At {summary(case.faults)}."
    return _escalate(Reason.HIGH_RISK_LOW_CONFIDENCE, why)


@RULES.add("6", "PARTIAL `PARTIAL_SALVAGE_POSSIBLE`")
def _partial(case: OutputCase) -> Ruling | None:
    """Partial output is allowed and some fields are valid."""
    allowed = case.terms.allows_partial(case.failure.partial_allowed)
    if allowed and case.salvage and not case.failure.retry_requested:
        why = f"Partial output is allowed. Left out: {summary(case.faults)}."
        return Ruling(Action.PARTIAL, Reason.PARTIAL_SALVAGE_POSSIBLE, why)
    return None


@RULES.add("7", "REPAIR `SCHEMA_VIOLATION`, `TRUNCATED`, `UNREADABLE_OUTPUT` or `SYNTACTIC_ONLY`")
def _repair(case: OutputCase) -> Ruling:
    """Otherwise."""
    return Ruling(Action.REPAIR, case.need, f"Another attempt may fix {summary(case.faults)}.")
