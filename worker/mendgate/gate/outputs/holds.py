"""What the application's own gate has held stays held, until a person restarts it.

That gate may have had validators, attachments or a policy that this one lacks. Its word can only
add caution, so it needs no signature.
"""

from typing import Any

from mendgate.gate.rule import Ruling
from mendgate.records.failure import OutputFailure, ProducerError
from mendgate.records.names import Action, Reason
from mendgate.records.result import ErrorEntry
from mendgate.values.faults import ErrorCode
from mendgate.values.paths import path_in, pointer
from mendgate.values.text import shorten

HELD_RULE = "application"
HOLD_REASONS = (
    Reason.REPAIR_LOOP,
    Reason.IRREPARABLE_STRUCTURE,
    Reason.MISSING_REQUIRED_DATA,
    Reason.SEMANTIC_DRIFT,
    Reason.EVIDENCE_NOT_GROUNDED,
    Reason.RETRY_BUDGET_EXHAUSTED,
    Reason.HIGH_RISK_LOW_CONFIDENCE,
    Reason.SPOT_CHECK,
)


def standing_holds(failure: OutputFailure) -> list[ProducerError]:
    """The first says why it was held. The others are what validators said of the last answer."""
    return [] if failure.restarts else failure.holds


def held(ruling: Ruling, hold: ProducerError) -> Ruling:
    reason = next(
        (known for known in HOLD_REASONS if known == hold.held), Reason.UNVERIFIABLE_ERROR
    )
    if ruling.reason is reason:
        return ruling
    why = shorten(hold.message or "The application held it.", 2000)
    return Ruling(Action.ESCALATE, reason, why, HELD_RULE)


def withhold_refused(fields: dict[str, Any], refusals: list[ProducerError], draft: Any) -> None:
    """A value that the application refuses is nothing to approve."""
    paths = [path_in(draft, refusal.path or "") for refusal in refusals]
    for path, refusal in zip(paths, refusals, strict=True):
        if all(error["path"] != pointer(path) for error in fields["errors"]):
            message = shorten(refusal.message or "invalid", 500)
            code = ErrorCode.PRODUCERS_RULE
            fields["errors"].append(ErrorEntry(path=pointer(path), code=code, message=message))
    refused = {path[:1] for path in paths}
    salvage = fields.pop("salvage", {})
    kept = {} if () in refused else {k: v for k, v in salvage.items() if (k,) not in refused}
    fields |= {"salvage": kept} if kept else {}
    fields["decision"]["valid_fields"] = list(kept) or None
    fields.pop("proposal", None)
