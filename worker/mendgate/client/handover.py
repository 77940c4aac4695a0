"""The report of a failure that was first decided in the application's own process.

The worker decides it again, and may lack the application's validators, its policy and its
attachments. So the record itself says what must not change.
"""

from itertools import pairwise

from mendgate.adapters.objections import objection
from mendgate.client.failures import build_report
from mendgate.client.local import LocalRepair
from mendgate.client.outputs import with_attachments_that_fit
from mendgate.errors import UnavailableError
from mendgate.gate.decide import schema_of
from mendgate.gate.evidence.answer import Answer
from mendgate.gate.outputs.answers import Reader
from mendgate.gate.routing import UNUSABLE_RULE
from mendgate.records.envelope import Outgoing
from mendgate.records.failure import OutputFailure
from mendgate.records.names import Action, Kind, Reason, UnusableError
from mendgate.records.result import explanation
from mendgate.values.exact import Json
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.paths import pointer

_REFUSED = "The application's validators refuse the latest answer."


def handover(repair: LocalRepair, *, keep_attachments: bool) -> Outgoing:
    fields = with_attachments_that_fit(repair.fields, keep=keep_attachments)
    fields["history"] = repair.history or None
    options = repair.options.copy()
    decided = repair.decided
    if decided and decided.ruling.rule == UNUSABLE_RULE:  # The worker may know the schema.
        return build_report(Kind.OUTPUT, fields, options)

    failure = OutputFailure.model_validate(fields)
    try:
        _, schema = schema_of(failure, repair.decider.catalogue)
    except (UnusableError, UnavailableError):
        return build_report(Kind.OUTPUT, fields, options)
    terms = decided.subject.terms if decided else repair.decider.settings.policy.terms_for(failure)
    answers, made = Reader(failure, schema, terms).round(), len(failure.round[1])
    reported = answers[: len(failure.library_attempts) + 1][-1]
    latest = next((answer for answer in reversed(answers) if answer.readable), reported)
    errors = [*(fields["errors"] or ()), *_refusals(reported)]
    action = decided and decided.result["decision"]["decision"]
    hold = None
    if decided and action is Action.ESCALATE:
        hold = decided.result["decision"]["reason_code"], explanation(decided.result)
    elif latest is not reported and _refusals(latest):
        hold = Reason.UNVERIFIABLE_ERROR, _REFUSED
    elif action is Action.ACCEPT and any(map(_refusals, answers)):
        # Without the validators, the worker would take what they had changed for drift.
        refused = {
            later.number: [pointer(fault.path) for fault in _by_validators(answer)]
            for answer, later in pairwise(answers)
        }
        entries = enumerate(repair.history, 1)
        fields["history"] = [entry | {"refused": refused.get(n) or None} for n, entry in entries]
        errors = []
    elif action is Action.PARTIAL:
        fields["partial_allowed"] = True
    if hold:
        why = {"path": [], "message": hold[1]}
        errors += [{**error, "held": hold[0]} for error in (why, *_refusals(latest))]
    if hold or action is Action.ACCEPT:
        options["budget"] = made
    return build_report(Kind.OUTPUT, fields | {"errors": errors or None}, options)


def _refusals(answer: Answer) -> list[Json]:
    """What a pydantic model's own validators said, as a producer's errors."""
    return [objection(fault.message, fault.path) for fault in _by_validators(answer)]


def _by_validators(answer: Answer) -> list[Fault]:
    return [f for f in answer.faults if f.by_validator and f.kind is not FaultKind.REPORTED]
