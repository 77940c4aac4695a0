"""Keeping users' text short where it is quoted."""

from mendgate.values.exact import Json, dumps


def shorten(text: str, most: int) -> str:
    """At most `most` characters, with an ellipsis where the rest was."""
    return text if len(text) <= most else text[: most - 1] + "…"


def quote(value: Json, most: int = 80) -> str:
    return shorten(dumps(value).decode(), most)
