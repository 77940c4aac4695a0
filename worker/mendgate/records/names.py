"""The closed vocabularies of the wire records."""

from enum import StrEnum


class Kind(StrEnum):
    OUTPUT = "output"
    TOOL_CALL = "tool_call"


class Risk(StrEnum):
    LOW = "LOW"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"


class Category(StrEnum):
    TRANSIENT = "TRANSIENT"
    PERMANENT = "PERMANENT"
    TIMEOUT = "TIMEOUT"
    UNKNOWN = "UNKNOWN"


class Action(StrEnum):
    ACCEPT = "ACCEPT"
    PARTIAL = "PARTIAL"
    REPAIR = "REPAIR"
    ESCALATE = "ESCALATE"
    FALLBACK = "FALLBACK"
    ABANDON = "ABANDON"


class Route(StrEnum):
    REPAIRED = "repaired"
    PARTIAL_SALVAGE = "partial-salvage"
    REPAIR_RETRY = "repair-retry"
    HUMAN_REVIEW = "human-review"
    TOOL_FALLBACK = "tool-fallback"
    DEAD_LETTER = "dead-letter"


class Reason(StrEnum):
    MALFORMED_RECORD = "MALFORMED_RECORD"
    TOO_LARGE = "TOO_LARGE"
    UNKNOWN_SCHEMA = "UNKNOWN_SCHEMA"
    INVALID_SCHEMA = "INVALID_SCHEMA"
    SCHEMA_VERSION_MISMATCH = "SCHEMA_VERSION_MISMATCH"
    INTERNAL_ERROR = "INTERNAL_ERROR"
    VALID = "VALID"
    MENDED = "MENDED"
    REPAIR_LOOP = "REPAIR_LOOP"
    IRREPARABLE_STRUCTURE = "IRREPARABLE_STRUCTURE"
    SYNTACTIC_ONLY = "SYNTACTIC_ONLY"
    MISSING_REQUIRED_DATA = "MISSING_REQUIRED_DATA"
    SEMANTIC_DRIFT = "SEMANTIC_DRIFT"
    EVIDENCE_NOT_GROUNDED = "EVIDENCE_NOT_GROUNDED"
    UNVERIFIABLE_ERROR = "UNVERIFIABLE_ERROR"
    RETRY_BUDGET_EXHAUSTED = "RETRY_BUDGET_EXHAUSTED"
    HIGH_RISK_LOW_CONFIDENCE = "HIGH_RISK_LOW_CONFIDENCE"
    SPOT_CHECK = "SPOT_CHECK"
    PARTIAL_SALVAGE_POSSIBLE = "PARTIAL_SALVAGE_POSSIBLE"
    SCHEMA_VIOLATION = "SCHEMA_VIOLATION"
    TRUNCATED = "TRUNCATED"
    UNREADABLE_OUTPUT = "UNREADABLE_OUTPUT"
    PERMANENT_ERROR = "PERMANENT_ERROR"
    OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN"
    RETRYABLE_ERROR = "RETRYABLE_ERROR"
    INVALID_ARGUMENTS = "INVALID_ARGUMENTS"
    MALFORMED_DECISION = "MALFORMED_DECISION"


INTACT_REASONS = frozenset({Reason.MALFORMED_RECORD, Reason.TOO_LARGE, Reason.INTERNAL_ERROR})
"""With these, `dead-letter` gets the record's own bytes instead of a result."""


class UnusableError(Exception):
    """The record or its schema cannot be judged at all (rule a)."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.reason, str(self))
