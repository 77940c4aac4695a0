"""Text for people: users' own kept short and harmless, and counts in words."""

import re

from mendgate.values.exact import Json, dumps

# Control characters, and the marks that reorder or hide text.
_UNPRINTABLE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)


def shorten(text: str, most: int) -> str:
    """At most `most` characters, with an ellipsis where the rest was."""
    return text if len(text) <= most else text[: most - 1] + "…"


def quote(value: Json, most: int = 80) -> str:
    return shorten(dumps(value).decode(), most)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
