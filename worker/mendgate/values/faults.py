"""What is wrong with a value, said so that a person or a model can act on it."""

from dataclasses import dataclass
from enum import StrEnum

from mendgate.values.paths import Path

NOT_ALLOWED = "is not an allowed key"
"""The message of an UNEXPECTED fault. An error that was stored without a code has only this."""


class FaultKind(StrEnum):
    UNREADABLE = "unreadable"
    """The text holds no answer: it is empty, prose, a refusal or reasoning alone."""
    CUT_OFF = "cut_off"
    """The text ends before the value does."""
    SYNTAX = "syntax"
    """Broken punctuation that has more than one reading, or none."""
    AMBIGUOUS = "ambiguous"
    """Rival values: differing candidates, or a key written twice with different values."""
    MISSING = "missing"
    """A required field was left out of a closed object. The path is the field's own."""
    UNEXPECTED = "unexpected"
    """A key that the schema forbids. The path is the key's own."""
    INVALID = "invalid"
    """What is written breaks the schema, or is no value (an ellipsis, arithmetic, NaN)."""
    REPORTED = "reported"
    """The producer's own validation failed here."""


class ErrorCode(StrEnum):
    """The `code` of an error in a result. It holds no user's value."""

    UNREADABLE = "unreadable"
    REFUSED = "refused"
    CUT_OFF = "cut_off"
    BROKEN_SYNTAX = "broken_syntax"
    RIVAL_VALUES = "rival_values"
    SEVERAL_CALLS = "several_calls"
    MISSING = "missing"
    UNEXPECTED_KEY = "unexpected_key"
    NOT_A_CHOICE = "not_a_choice"
    WRONG_TYPE = "wrong_type"
    WRONG_FORMAT = "wrong_format"
    OUT_OF_RANGE = "out_of_range"
    INVALID = "invalid"
    PRODUCERS_RULE = "producers_rule"
    DRIFTED = "drifted"
    NOT_GROUNDED = "not_grounded"
    UNKNOWN_LOCALE = "unknown_locale"


_CODES = {
    FaultKind.UNREADABLE: ErrorCode.UNREADABLE,
    FaultKind.CUT_OFF: ErrorCode.CUT_OFF,
    FaultKind.SYNTAX: ErrorCode.BROKEN_SYNTAX,
    FaultKind.AMBIGUOUS: ErrorCode.RIVAL_VALUES,
    FaultKind.MISSING: ErrorCode.MISSING,
    FaultKind.UNEXPECTED: ErrorCode.UNEXPECTED_KEY,
    FaultKind.INVALID: ErrorCode.INVALID,
    FaultKind.REPORTED: ErrorCode.PRODUCERS_RULE,
}


@dataclass(slots=True, unsafe_hash=True)
class Fault:
    kind: FaultKind
    path: Path
    message: str
    """What was found and why it will not do, without the path: 'found "euros"'."""
    wanted: str
    """What is allowed there, as a noun phrase: 'one of "EUR", "USD"'."""
    by_validator: bool = False
    """The user's own code refused a value that fits the JSON Schema."""
    breach: ErrorCode | None = None
    """A closer code than its kind gives, such as the sort of rule that an INVALID value breaks."""

    @property
    def code(self) -> ErrorCode:
        return self.breach or _CODES[self.kind]
