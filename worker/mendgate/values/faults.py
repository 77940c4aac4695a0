"""What is wrong with a value, said so that a person or a model can act on it."""

from dataclasses import dataclass
from enum import StrEnum

from mendgate.values.paths import Path

NOT_ALLOWED = "is not an allowed key"
"""How an error tells of an UNEXPECTED fault, since a record's errors have no code."""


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
