"""What an audit entry says of a failure apart from its content: names and counts."""

from collections.abc import Mapping
from typing import Any, NotRequired

from typing_extensions import TypedDict

from mendgate.values.exact import Json, digest

_MOST_CHARS = 200
_MOST_TOKENS = 10**9
# An id that comes again with any of these changed has failed again. Otherwise it is a copy.
_FIRST_FAILURE = ("output", "schema_ref", "prompt", "prompt_version", "model", "tool", "arguments")


class Outline(TypedDict):
    """It stands in for the payload that an entry leaves out, so that the failure is counted."""

    schema: str | None
    tool: str | None
    prompt_version: str | None
    model: str | None
    risk: str | None
    history_length: int
    attempts: int
    tokens: dict[str, int]
    edits: list[str]
    by_person: bool
    first_failure: NotRequired[str]


def outline(entry: Mapping[str, Any]) -> Outline:
    failure = entry["failure"] or {}
    history = history_of(failure)
    is_call, schema = failure.get("kind") == "tool_call", failure.get("schema")
    title = schema.get("title") if isinstance(schema, dict) else None
    spent = {str(place): tokens_in(attempt.get("usage")) for place, attempt in enumerate(history)}
    return {
        "schema": None if is_call else _name(failure.get("schema_ref") or title),
        "tool": _name(failure.get("tool")) if is_call else None,
        "prompt_version": _name(failure.get("prompt_version")),
        "model": _name(failure.get("model")),
        "risk": _name(failure.get("risk")),
        "history_length": len(history),
        "attempts": sum(not any(map(a.get, ("restart", "lookup", "library"))) for a in history),
        "tokens": {place: tokens for place, tokens in spent.items() if tokens},
        "edits": sorted({edit["kind"] for edit in entry["edits"]}),
        "by_person": any(supplied["source"] == "person" for supplied in entry["supplied"]),
        "first_failure": digest([failure.get(name) for name in _FIRST_FAILURE]),
    }


def history_of(failure: Json) -> list[dict[str, Json]]:
    """An entry's failure may have any shape, since a malformed record is audited too."""
    listed = failure.get("history") if isinstance(failure, dict) else None
    return [a if isinstance(a, dict) else {} for a in listed] if isinstance(listed, list) else []


def tokens_in(usage: Json) -> int:
    """A user's repairer may write anything as its `usage`."""
    if not isinstance(usage, dict):
        return 0
    counts = (usage.get("prompt_tokens"), usage.get("completion_tokens"))
    return sum(count for count in counts if type(count) is int and 0 < count < _MOST_TOKENS)


def _name(value: Json) -> str | None:
    is_name = value != "" and not isinstance(value, dict | list | bool | None)
    return str(value)[:_MOST_CHARS] if is_name else None
