"""Which parts of a result or an audit entry hold users' data.

What is not listed here counts as free text, so a field that is added later is withheld.
"""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias

from mendgate.records.failure import Attempt, OutputFailure, ToolFailure
from mendgate.values.exact import Json

Part: TypeAlias = Literal["ours", "name", "keys", "path", "fields", "text"]
"""mendgate's own words; an id; a list of keys; a pointer; values under their keys; free text."""
Change: TypeAlias = Callable[[Json, str, Part], Json]
"""Given a part of a record, the pointer of the field that it belongs to, and its kind."""


def _kinds(**names: str) -> dict[str, Any]:
    return {name: kind for kind, listed in names.items() for name in listed.split()}


_RESULT = _kinds(
    ours="version route attempts budget recommended_recipient source time rule versions usage "
    "omitted digests history_length outline revealed_by",
    name="id",
    fields="value proposal salvage arguments",
    text="raw key retry_log",
)
_TABLES = {
    "decision": _kinds(ours="decision reason_code confidence error_category", keys="valid_fields"),
    "errors": _kinds(path="path"),
    "supplied": _kinds(ours="source attempt grounded by", path="path"),
    "evidence": _kinds(ours="row score found_in"),
    "edits": _kinds(ours="kind confidence", path="path"),
    "judge": _kinds(ours="model prompt_version usage overruled"),
    "received": _kinds(ours="attempts attempts_allowed value_sha256"),
    "resolution": _kinds(
        ours="version topic partition offset held_at reason_code action sent_to by time receipt "
        "checked",
        name="id",
    ),
}
_FAILURE = _kinds(
    ours="kind risk schema_ref tool attempts attempts_allowed attempt_number expires_at idempotent "
    "finish_reason category retry_after usage model prompt_version library",
    name="id",
    fields="arguments context result status error_type",
)
_RESTART = _kinds(ours="by action at")
_KNOWN = frozenset({*OutputFailure.model_fields, *ToolFailure.model_fields, *Attempt.model_fields})
SCHEMAS = ("schema", "parameters")


def each_part(record: Mapping[str, Any], change: Change) -> dict[str, Any]:
    """The record with each part that can hold users' data changed.

    Its own fields are not users' fields, so a mask on "value" or "message" leaves its shape alone.
    """
    new: dict[str, Any] = {}
    for name, value in record.items():
        if name == "failure":
            new[name] = _failure(value, change)
        elif name == "incomplete":
            new[name] = {change(at, "", "path"): change(v, at, "fields") for at, v in value.items()}
        elif name == "headers":
            new[name] = [[header, change(text, header, "text")] for header, text in value]
        elif name in _RESULT:
            new[name] = change(value, "", _RESULT[name])
        elif name in _TABLES and isinstance(value, list):
            new[name] = [_entry(name, entry, change) for entry in value]
        else:
            new[name] = _table(value, _TABLES.get(name, {}), "", change)
    new.get("received", {}).pop("value_base64", None)
    return new


def _entry(name: str, entry: Mapping[str, Any], change: Change) -> Json:
    """An edit or a supplied value quotes what stands at its path. An error only speaks of it."""
    kinds = _TABLES[name]
    if entry.get("kind") == "edited_by_person":
        kinds = kinds | {"after": "fields"}
    return _table(entry, kinds, "" if name == "errors" else entry["path"], change)


def _table(value: Json, kinds: Mapping[str, Part], at: str, change: Change) -> Json:
    """One of mendgate's own structures, which keeps its shape."""
    if isinstance(value, list | tuple):
        return [_table(item, {}, at, change) for item in value]
    if not isinstance(value, dict):
        return change(value, at, "text")
    new = {}
    for name, item in value.items():
        if name == "last_valid_state":  # It has the tool's shape, not ours.
            new[name] = change(item, "", "text")
        elif kind := kinds.get(name):
            new[name] = change(item, at if kind == "fields" else "", kind)
        else:
            new[name] = _table(item, _TABLES.get(name, {}), at, change)
    return new


def _failure(failure: Json, change: Change) -> Json:
    """A failure or one of its attempts. An audit entry may hold one of any shape."""
    if not isinstance(failure, dict):
        return change(failure, "", "text")
    new = {}
    for name, value in failure.items():
        if name == "history" and isinstance(value, list):
            new[name] = [_failure(attempt, change) for attempt in value]
        elif name == "restart":
            new[name] = _table(value, _RESTART, "", change)
        elif name == "errors" and isinstance(value, list):
            new[name] = [_producer_error(error, change) for error in value]
        else:
            at = name if name in ("status", "error_type", *SCHEMAS) or name not in _KNOWN else ""
            new[name] = change(value, at, _FAILURE.get(name, "text"))
    return new


def _producer_error(error: Json, change: Change) -> Json:
    """pydantic's errors carry the value that was refused, as `input`."""
    if not isinstance(error, dict):
        return change(error, "", "text")
    where = error.get("path", error.get("loc"))
    at = "/".join(map(str, where)) if isinstance(where, list) else str(where).replace(".", "/")
    return {name: change(v, at if name == "input" else "", "text") for name, v in error.items()}
