"""Limits on size and nesting. Each is far above real use, and is checked before any real work."""

from decimal import Decimal

MAX_OUTPUT_CHARS = 1_000_000
MAX_DEPTH = 64
MAX_KEY_CHARS = 2_000
MAX_CANDIDATES = 2_000
MAX_IRREGULAR = 5_000
MAX_NUMBER_DIGITS = 400
MAX_SCHEMA_BYTES = 500_000
MAX_SCHEMA_DEPTH = 128
MAX_BRANCHES = 512
MAX_BACKTRACKING_CHARS = 2_000
MAX_NESTED_REPEATS = 1_000

_INTEGER_BOUND: int = 10**MAX_NUMBER_DIGITS


class TooLargeError(ValueError):
    """A text, value or schema is past one of the limits. The message names which."""


def check_depth(depth: int) -> None:
    """Call on entering a container that has `depth` containers around it."""
    if depth >= MAX_DEPTH:
        raise TooLargeError(f"The value is nested more than {MAX_DEPTH} levels deep")


def check_key(key: str) -> None:
    if len(key) > MAX_KEY_CHARS:
        raise TooLargeError(f"A key is longer than {MAX_KEY_CHARS:,} characters")


def check_irregular(count: int) -> None:
    """Each of these costs far more to read and to report than a value does."""
    if count > MAX_IRREGULAR:
        raise TooLargeError(
            f"The text holds more than {MAX_IRREGULAR:,} comments and values that are not JSON"
        )


def in_range(number: int | Decimal) -> bool:
    """Exact arithmetic on a number such as 1e999999 would stall the validator."""
    if isinstance(number, int):
        return -_INTEGER_BOUND < number < _INTEGER_BOUND
    return (
        number.is_finite()
        and abs(number.adjusted()) < MAX_NUMBER_DIGITS
        and len(str(number)) < 2 * MAX_NUMBER_DIGITS
    )
