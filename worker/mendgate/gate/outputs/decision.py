"""Decide an output, and put the ruling into words and fields."""

from mendgate.gate.budget import Budget
from mendgate.gate.instructions import fault_lines, places
from mendgate.gate.outputs.answers import mending
from mendgate.gate.outputs.case import OutputCase
from mendgate.gate.outputs.drift import DROPPED
from mendgate.gate.outputs.holds import held
from mendgate.gate.outputs.rules import RULES
from mendgate.gate.policy import PolicyTerms
from mendgate.gate.routing import UNUSABLE_RULE
from mendgate.gate.rule import Ruling, edit_entry, error_entry
from mendgate.records.failure import OutputFailure
from mendgate.records.names import Action, Reason
from mendgate.records.result import EditEntry, ErrorEntry, OutputDecision
from mendgate.schema import Schema
from mendgate.values.exact import digest
from mendgate.values.faults import ErrorCode
from mendgate.values.paths import path_in, pointer
from mendgate.values.staged import Staged
from mendgate.values.text import quote, shorten

_OPENINGS = {
    Reason.SYNTACTIC_ONLY: "Write the same values again as strict JSON.",
    Reason.SCHEMA_VIOLATION: "Correct the places below, and change no other value.",
    Reason.TRUNCATED: "The answer was cut off. Complete it, and keep the values already written.",
    Reason.UNREADABLE_OUTPUT: "Answer with one JSON value that fits the schema, and nothing else.",
}
_READ_AGAIN = (
    "Make a second reading: ask for the values again from the source alone, without showing any "
    "earlier answer, and give the reply as `second_response`."
)

_WHAT_TO_DO = {
    Reason.MALFORMED_RECORD: "Fix the producer, then redrive a corrected record.",
    Reason.TOO_LARGE: "Send a smaller record, or raise the topic's limit if that is the one hit.",
    Reason.UNKNOWN_SCHEMA: "Add the schema to the catalogue, then redrive.",
    Reason.INVALID_SCHEMA: "Correct the schema, then redrive.",
    Reason.SCHEMA_VERSION_MISMATCH: "Add that version to the catalogue, then redrive.",
    Reason.INTERNAL_ERROR: "Report this with the record, and redrive it once it is fixed.",
    Reason.REPAIR_LOOP: "Correct the value, or change the prompt or the model.",
    Reason.IRREPARABLE_STRUCTURE: "Send the prompt with such failures, so they can be asked again.",
    Reason.MISSING_REQUIRED_DATA: "Supply it from the source, or reject the record.",
    Reason.SEMANTIC_DRIFT: "Check both values against the source.",
    Reason.EVIDENCE_NOT_GROUNDED: "Check the supplied value against the source.",
    Reason.UNVERIFIABLE_ERROR: "Check the value against the producer's rule.",
    Reason.RETRY_BUDGET_EXHAUSTED: "Correct the value, or retry with a fresh budget.",
    Reason.HIGH_RISK_LOW_CONFIDENCE: "Check the source, then approve, edit or reject it.",
    Reason.SPOT_CHECK: "Check the trusted value against the source, then approve or edit it.",
}


def decide_output(
    failure: OutputFailure, schema: Schema, terms: PolicyTerms, budget: Budget, id: str
) -> Staged[Ruling]:
    first = yield from mending(failure, schema, terms, failure.output, failure.finish_reason)
    yield
    case = OutputCase(failure, schema, terms, budget, first)
    ruling = RULES.first_match(case)
    yield
    is_checked = terms.spot_check and _share(id) < terms.spot_check
    if is_checked and ruling.action is Action.ACCEPT and case.rests_on_trust:
        why = "The value would pass on the policy's trust, and this record is a spot check of it."
        ruling = Ruling(Action.ESCALATE, Reason.SPOT_CHECK, why, ruling.rule)
    if case.holds:
        ruling = held(ruling, case.holds[0])
    accepted, escalated = ruling.action is Action.ACCEPT, ruling.action is Action.ESCALATE
    salvage = {} if accepted else case.salvage
    instructions, retried = None, ruling.action is Action.REPAIR
    to_read = case.to_read_again if retried else []
    if to_read:
        instructions = f"{_READ_AGAIN} Wanted: {places(to_read)}."
    elif retried:
        instructions = f"{_OPENINGS[ruling.reason]}\n{fault_lines(case.faults)}"
    advice = escalated and (
        "Then discard this one." if case.several_calls else _WHAT_TO_DO[ruling.reason]
    )
    decision: OutputDecision = {
        "decision": ruling.action,
        "reason_code": ruling.reason,
        "confidence": case.confidence,
        "repair_instructions": instructions,
        "valid_fields": list(salvage) or None,
        "escalation_message": f"{ruling.why} {advice}" if escalated else None,
        "rationale": ruling.why,
    }
    fields = ruling.fields = {
        "decision": decision,
        "supplied": [supply.entry for supply in case.supplies if supply.entry],
        "edits": _edits(case),
        "errors": [] if accepted else _errors(case),
    }
    if accepted:
        fields["value"] = case.latest.draft
    elif case.best.mended.ok and not case.holds[1:]:  # What is refused is nothing to approve.
        fields["proposal"] = case.best.draft
    if to_read:
        fields["second_reading"] = [pointer(path) for path in to_read]
    if salvage:
        fields["salvage"] = salvage
    if not accepted and (incomplete := case.incomplete):
        fields["incomplete"] = incomplete
    return ruling


def unusable_output(reason: Reason, message: str) -> Ruling:
    decision: OutputDecision = {
        "decision": Action.ESCALATE,
        "reason_code": reason,
        "confidence": 0.0,
        "repair_instructions": None,
        "valid_fields": None,
        "escalation_message": f"{message} {_WHAT_TO_DO[reason]}",
        "rationale": message,
    }
    return Ruling(Action.ESCALATE, reason, message, UNUSABLE_RULE, {"decision": decision})


def _share(id: str) -> float:
    """From 0 to 1, evenly over ids. It is no random draw, so deciding again gives the same."""
    return int(digest(id, 8), 16) / 16**8


def _edits(case: OutputCase) -> list[EditEntry]:
    edits = [*map(edit_entry, case.best.mended.edits)] if case.terms.mend else []
    return edits + [
        EditEntry(
            kind="dropped_by_attempt",
            path=pointer(change.path),
            before=change.before,
            after="",
            confidence=DROPPED,
        )
        for change in case.changes
        if not change.drift
    ]


def _errors(case: OutputCase) -> list[ErrorEntry]:
    found = [
        (c.path, ErrorCode.DRIFTED, f"was {c.before}, and became {c.after or 'nothing'}")
        for c in case.drifted
    ]
    found += [(s.path, ErrorCode.NOT_GROUNDED, s.objection) for s in case.objections]
    found += [((), ErrorCode.PRODUCERS_RULE, f"the producer says: {m}") for m in case.unverifiable]
    if (stated := case.failure.locale) and not case.terms.locale_of(case.failure):
        advice = f'the locale {quote(stated)} is unknown, so none is used. Try "de-DE"'
        found.append(((), ErrorCode.UNKNOWN_LOCALE, advice))
    for refusal in case.holds[1:]:
        path = path_in(case.best.draft, refusal.path or "")
        if path not in (*(fault.path for fault in case.faults), *(each[0] for each in found)):
            said = shorten(refusal.message or "invalid", 500)
            found.append((path, ErrorCode.PRODUCERS_RULE, said))
    return [
        *map(error_entry, case.faults),
        *(ErrorEntry(path=pointer(path), code=code, message=said) for path, code, said in found),
    ]
