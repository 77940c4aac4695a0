"""What the application's own gate has held stays held, until a person restarts it.

That gate may have had validators, attachments or a policy that this one lacks. Its word can only
add caution, so it needs no signature.
"""

from mendgate.gate.rule import Ruling
from mendgate.records.failure import ProducerError
from mendgate.records.names import Action, Reason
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


def held(ruling: Ruling, hold: ProducerError) -> Ruling:
    reason = next(
        (known for known in HOLD_REASONS if known == hold.held), Reason.UNVERIFIABLE_ERROR
    )
    if ruling.reason is reason:
        return ruling
    why = shorten(hold.message or "The application held it.", 2000)
    return Ruling(Action.ESCALATE, reason, why, HELD_RULE)
