"""Limits on size and nesting. Each is far above real use, and is checked before any real work."""

MAX_OUTPUT_CHARS = 1_000_000
MAX_DEPTH = 64
MAX_SCHEMA_BYTES = 500_000
MAX_SCHEMA_DEPTH = 128


class TooLargeError(ValueError):
    """A text, value or schema is past one of the limits. The message names which."""
