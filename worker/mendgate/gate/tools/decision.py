"""Decide a tool call, and put the ruling into words and fields."""

from collections.abc import Iterator

from mendgate.gate.budget import Budget
from mendgate.gate.instructions import fault_lines, places
from mendgate.gate.policy import PolicyTerms
from mendgate.gate.routing import UNUSABLE_RULE
from mendgate.gate.rule import Ruling, edit_entry, error_entry
from mendgate.gate.tools.calls import with_error
from mendgate.gate.tools.case import CallCase, partial_results
from mendgate.gate.tools.codes import Cause
from mendgate.gate.tools.rules import RULES
from mendgate.gate.tools.ways_back import ways_back
from mendgate.records.failure import CANCELLED, ToolFailure
from mendgate.records.names import Action, Category, Reason
from mendgate.records.result import EditEntry, PreservedContext, ToolDecision
from mendgate.schema import Schema
from mendgate.values.exact import Json
from mendgate.values.paths import ABSENT, differences, pointer
from mendgate.values.text import quote, shorten


def decide_call(
    failure: ToolFailure, parameters: Schema | None, terms: PolicyTerms, budget: Budget, now: float
) -> Ruling:
    case = CallCase(failure, parameters, terms, budget, now)
    ruling = RULES.first_match(case)
    outcome, diagnosis = case.latest.outcome, case.diagnosis
    tool = shorten(failure.tool, 100)
    edits = list(_changes(case.first.parsed_arguments, case.latest.parsed_arguments))

    category = case.first.diagnosis.category if case.succeeded else diagnosis.category
    if diagnosis.argument_fault and not (case.budget.remains or case.succeeded):
        category = Category.PERMANENT
    stated = case.succeeded or outcome.category or outcome.status is not None
    error = quote((failure if case.succeeded else outcome).error_message or "no message", 200)
    decision: ToolDecision = {
        "decision": ruling.action,
        "reason_code": ruling.reason,
        "failure_summary": f"{tool} {'first ' * case.succeeded}failed with {error}. {ruling.why}",
        "preserved_context": _preserved(failure),
        "recommended_next_steps": [
            *_next_steps(case, ruling, tool, edits),
            *ways_back(case, ruling),
        ],
        "confidence": "LOW" if category is Category.UNKNOWN else "HIGH" if stated else "MEDIUM",
        "error_category": category,
        "repair_instructions": _instructions(case, tool)
        if ruling.action is Action.REPAIR
        else None,
    }

    fields = ruling.fields = {"decision": decision, "edits": edits}
    if case.succeeded and (answer := case.latest.answer):
        fields["value" if ruling.action is Action.ACCEPT else "proposal"] = answer.result
        number = len(failure.history or ())
        fields["supplied"] = [{"path": "", "source": "attempt", "attempt": number}]
    else:
        fields["errors"] = [error_entry(fault) for fault in case.faults]
    if ruling.action is Action.REPAIR:
        mended = case.mended
        fields["arguments"] = mended.value if mended else case.latest.parsed_arguments
        edits += map(edit_entry, mended.edits if mended else ())
        if case.proposed is not None:
            edits += _changes(fields["arguments"], case.proposed)
            fields["arguments"] = case.proposed
        fields["safe_because"], ruling.wait = case.safe_because, case.wait
    return ruling


def unusable_call(failure: ToolFailure, reason: Reason, message: str) -> Ruling:
    decision: ToolDecision = {
        "decision": Action.ESCALATE,
        "reason_code": reason,
        "failure_summary": message,
        "preserved_context": _preserved(failure),
        "recommended_next_steps": [f"Check the record that {shorten(failure.tool, 100)} sends."],
        "confidence": "HIGH",
        "error_category": Category.UNKNOWN,
        "repair_instructions": None,
    }
    return Ruling(Action.ESCALATE, reason, message, UNUSABLE_RULE, {"decision": decision})


def _preserved(failure: ToolFailure) -> PreservedContext:
    outcomes = [failure, *map(with_error, failure.history or ())]
    return {
        "original_intent": failure.intent,
        "last_valid_state": partial_results(failure),
        "error_chain": [o.error_message for o in outcomes if o.error_message is not None],
    }


def _instructions(case: CallCase, tool: str) -> str:
    if not case.diagnosis.argument_fault:
        after = f", after waiting {case.wait} s" if case.wait else ""
        return f"Call {tool} again with the same arguments{after}."
    if case.proposed is not None:
        return f"Check the proposed arguments, then call {tool} with: {quote(case.proposed, 2000)}"
    if case.mended:
        return f"Call {tool} with the mended arguments: {quote(case.mended.value, 2000)}"
    said = f"It said: {quote(case.latest.outcome.error_message or '', 1000)}"
    lines = [f"Correct the arguments, then call {tool} again. {said}", fault_lines(case.faults)]
    return "\n".join(filter(None, lines))


def _next_steps(case: CallCase, ruling: Ruling, tool: str, edits: list[EditEntry]) -> list[str]:
    if ruling.action is Action.ACCEPT:
        return []
    if ruling.action is Action.REPAIR:
        return [_instructions(case, tool).partition("\n")[0]]
    cause, steps = case.diagnosis.cause, []
    if case.latest.outcome.error_type == CANCELLED:
        return [f"To have {tool} called after all, report it under a new id."]
    if ruling.reason is Reason.SEMANTIC_DRIFT:
        said = [
            f"{e['path']} from {e['before'] or 'none'} to {e['after'] or 'none'}" for e in edits
        ]
        which = f" ({shorten('; '.join(said), 600)})" if said else ""
        steps.append(f"Check the change of arguments{which} against what {tool} was meant to do.")
        if case.succeeded:
            return [*steps, f"Check in the system behind {tool} what the call did."]
    if case.in_doubt:
        steps.append(f"Check in the system behind {tool} whether the call took effect.")
    if case.diagnosis.argument_fault:
        which = f" at {places([fault.path for fault in case.faults])}" if case.faults else ""
        steps.append(f"Check the arguments{which} against what {tool} accepts.")
    elif cause is Cause.DENIED:
        steps.append(f"Check the credentials, permissions and quota that {tool} runs with.")
    elif cause in (Cause.GONE, Cause.NOT_FOUND):
        named = quote(case.latest.parsed_arguments, 120)
        steps.append(f"Check that {tool} exists, and so does what its arguments name: {named}.")
    else:
        steps.append(f"Check the health and the logs of the system behind {tool}.")
    if ruling.action is Action.FALLBACK:
        others = case.failure.alternatives or ()
        steps += [": ".join(filter(None, [f"Use {o.tool} instead", o.description])) for o in others]
    return steps


def _changes(before: Json, after: Json) -> Iterator[EditEntry]:
    """How the latest arguments differ from the first."""
    for path, *sides in differences(before, after, in_lists=False):
        was, now = ("" if value is ABSENT else quote(value, 1000) for value in sides)
        yield EditEntry(
            kind="argument_changed", path=pointer(path), before=was, after=now, confidence=0.5
        )
