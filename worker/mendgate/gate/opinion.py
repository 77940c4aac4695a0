"""What the judge is asked, and what its answer may change.

It can escalate and improve wording. It cannot undo an escalation, grant budget or touch a value.
"""

import re
from dataclasses import replace
from typing import Any

from mendgate.gate.decide import Decided, conclude
from mendgate.gate.outputs.holds import HOLD_REASONS
from mendgate.gate.routing import JUDGE_RULE, UNUSABLE_RULE
from mendgate.mending import mend
from mendgate.records.failure import OutputFailure, ToolFailure
from mendgate.records.names import Action, Reason
from mendgate.records.prompt import text_of, turns_of
from mendgate.records.result import Opinion, Overruled
from mendgate.values.exact import Json
from mendgate.values.limits import TooLargeError
from mendgate.values.paths import place
from mendgate.values.text import shorten

MANUAL = "The judge's answer could not be used: manual intervention required."

_CALL_REASONS = (
    Reason.PERMANENT_ERROR,
    Reason.OUTCOME_UNKNOWN,
    Reason.REPAIR_LOOP,
    Reason.RETRY_BUDGET_EXHAUSTED,
)
_NEGATED = r"(?<!not )(?<!n't )(?<!never )(?<!no )(?<!whether it )"
_SUGGESTS_RETRY = re.compile(
    rf"{_NEGATED}\b(re-?try(?! (log|budget))|re-?run|(try|call|run)( \S+){{0,3}} again)\b", re.I
)
_CLAIMS_SUCCESS = re.compile(
    r"\b(succeeded|(completed|finished) successfully|was successful)\b", re.I
)
_QUESTIONS = re.compile(r"\b(whether|if|not|never|may|might|check|verify|confirm)\b", re.I)
_TEXT = {"type": "string", "minLength": 1, "maxLength": 2000}
_TEXT_OR_NULL = {"type": ["string", "null"], "maxLength": 2000}
_ATTEMPT_FIELDS = {"attempt_number", "model_response", "finish_reason", "error_message", "restart"}


def may_be_judged(decided: Decided) -> bool:
    """A repair has failed or the budget is spent. Never a first failure, an ACCEPT or rule a."""
    failure, budget = decided.subject.failure, decided.subject.budget
    if failure is None or decided.ruling.rule == UNUSABLE_RULE:
        return False
    if not decided.subject.terms.send_to_model:
        return False
    tried = bool(failure.round[1]) or (budget.spent > 0 and not budget.remains)
    return tried and decided.result["decision"]["decision"] is not Action.ACCEPT


def answer_schema(decided: Decided) -> Json:
    """The decision's own shape, with the choices that the judge has."""
    decision = decided.result["decision"]
    wording: dict[str, Json]
    if isinstance(decided.subject.failure, ToolFailure):
        reasons: tuple[Reason, ...] = _CALL_REASONS
        wording = {
            "failure_summary": _TEXT,
            "recommended_next_steps": {"type": "array", "items": _TEXT, "maxItems": 10},
            "confidence": {"enum": ["LOW", "MEDIUM", "HIGH"]},
            "error_category": _TEXT_OR_NULL,
            "preserved_context": {"type": ["object", "null"]},
        }
    else:
        reasons = HOLD_REASONS
        wording = {
            "rationale": _TEXT,
            "confidence": {"type": "number", "minimum": 0, "maximum": 1},
            "escalation_message": _TEXT_OR_NULL,
            "valid_fields": {"type": ["array", "null"], "items": {"type": "string"}},
        }
    return {
        "type": "object",
        "properties": {
            "decision": {"enum": sorted({decision["decision"].value, Action.ESCALATE.value})},
            "reason_code": {"enum": sorted({r.value for r in (decision["reason_code"], *reasons)})},
            "repair_instructions": _TEXT_OR_NULL,
            **wording,
        },
        "required": ["decision", "reason_code", next(iter(wording))],
        "additionalProperties": False,
    }


def question(decided: Decided) -> dict[str, Json]:
    subject, failure = decided.subject, decided.subject.failure
    assert failure is not None
    decision: Any = decided.result["decision"]
    budget = subject.budget
    if isinstance(failure, OutputFailure):
        facts = {
            "prompt": text_of(turns_of(failure.prompt)),
            "output": failure.output,
            "schema": subject.schema,
            "errors": decided.result["errors"],
            "history": [
                entry.model_dump(include=_ATTEMPT_FIELDS, exclude_none=True)
                for entry in failure.history or ()
            ],
        }
    else:
        facts = {
            "intent": failure.intent,
            "tool": failure.tool,
            "arguments": failure.arguments,
            "error_category": decision["error_category"],
            "errors": decision["preserved_context"]["error_chain"],
            "partial_results": decision["preserved_context"]["last_valid_state"],
            "conversation_summary": failure.conversation_summary,
        }
    return {
        **facts,
        "attempts_spent": budget.spent,
        "budget_left": budget.allowed - budget.spent if budget.remains else 0,
        "risk": subject.terms.risk_of(failure),
        "gate_decision": {k: v for k, v in decision.items() if k != "preserved_context"},
        "reply_schema": answer_schema(decided),
    }


def with_opinion(decided: Decided, opinion: Opinion, finish_reason: str | None) -> Decided:
    """The result once the judge's answer is weighed. Without an answer, the gate's stands."""
    if "answer" not in opinion:
        return replace(decided, opinion=opinion)
    decision: dict[str, Any] = dict(decided.result["decision"])
    before = (decision["decision"], decision["reason_code"])
    answer, objection = _read(opinion["answer"], finish_reason, decided)
    fields = dict(decided.ruling.fields)
    if objection:
        opinion = {**opinion, "objection": objection}
        decision |= _escalated(decision, Reason.MALFORMED_DECISION, MANUAL)
        fields["retry_log"] = (decided.subject.document or {}).get("history") or []
    else:
        if answer["decision"] != decision["decision"]:
            why = answer.get("rationale") or answer["failure_summary"]
            decision |= _escalated(decision, Reason(answer["reason_code"]), why)
        decision |= _reworded(decision, answer)

    fields["decision"] = decision
    action, reason = decision["decision"], decision["reason_code"]
    ruling = replace(decided.ruling, action=action, reason=reason, fields=fields)
    if (action, reason) != before:
        own: Overruled = {
            "route": decided.result["route"],
            "reason_code": before[1],
            "rule": ruling.rule,
        }
        opinion = {**opinion, "overruled": own}
        fields.pop("arguments", None)
        ruling = replace(ruling, rule=JUDGE_RULE, wait=0)
    return replace(conclude(decided.subject, ruling), opinion=opinion)


def _read(text: str, finish_reason: str | None, decided: Decided) -> tuple[Json, str | None]:
    """The answer, or what is wrong with it."""
    try:
        read = mend(text, answer_schema(decided), finish_reason=finish_reason)
    except TooLargeError as error:
        return None, str(error)
    if not read.ok:
        return None, shorten(f"{place(read.errors[0].path)}: {read.errors[0].message}", 200)
    answer = read.value
    steps = answer.get("recommended_next_steps", [])
    if answer["decision"] == Action.REPAIR and not answer.get("repair_instructions"):
        return None, "a REPAIR without instructions"
    if not decided.subject.budget.remains and any(map(_SUGGESTS_RETRY.search, steps)):
        return None, "it suggests a retry, and the budget is spent"
    sentences = re.split(r"[.\n]", "\n".join([answer.get("failure_summary", ""), *steps]))
    if any(_CLAIMS_SUCCESS.search(s) and not _QUESTIONS.search(s) for s in sentences):
        return None, "it claims success"
    return answer, None


def _escalated(decision: dict[str, Any], reason: Reason, why: str) -> dict[str, Any]:
    common = {"decision": Action.ESCALATE, "reason_code": reason, "repair_instructions": None}
    if "rationale" in decision:
        return {**common, "rationale": why, "escalation_message": why}
    step = "Read the error chain and check the tool by hand."
    return {**common, "failure_summary": why, "recommended_next_steps": [step]}


def _reworded(decision: dict[str, Any], answer: Json) -> dict[str, Any]:
    """Only text that the decision already has. The gate's instructions name each path, so stay."""
    wording = ("rationale", "escalation_message", "failure_summary", "recommended_next_steps")
    changed = {name: answer[name] for name in wording if decision.get(name) and answer.get(name)}
    own, advice = decision["repair_instructions"], answer.get("repair_instructions")
    return changed | ({"repair_instructions": f"{own}\n{advice}"} if own and advice != own else {})
