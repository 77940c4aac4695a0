"""Which parts of a result or an audit entry are mendgate's own, and which hold users' data.

What is not listed here counts as free text, so a field that is added later is withheld.
"""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from mendgate.records.failure import Attempt, OutputFailure, ToolFailure
from mendgate.records.names import Reason
from mendgate.values.exact import Json
from mendgate.values.paths import Path, steps_in

Part: TypeAlias = Literal["label", "key", "path", "fields", "schema", "text", "about"]
"""An id or a code; a field's name; a pointer; values under their names; a JSON Schema; free
text; and text that may quote a value, but is not that value."""
Change: TypeAlias = Callable[[Json, Path, Part], Json]
"""Given a part of a record, the place of the field that it belongs to, and its kind."""


def _table(**kinds: str) -> dict[str, Any]:
    return {name: kind for kind, names in kinds.items() for name in names.split()}


_PRODUCERS = _table(about="path loc message msg type ctx url")
_ATTEMPT = _table(
    ours="kind risk schema_ref tool attempts attempts_allowed attempt_number expires_at idempotent "
    "finish_reason category retry_after usage model second_model prompt_version library lookup",
    label="id status error_type",
    fields="arguments proposed_arguments context result",
    schema="schema parameters",
) | {"restart": _table(ours="by action at"), "errors": _PRODUCERS}
_FAILURE = _ATTEMPT | {"history": _ATTEMPT}
_UNREAD: dict[str, Any] = {}
"""A malformed record may be a bare answer, whose `category` or `model` is a user's value."""
_OWN_NAMES = {*OutputFailure.model_fields, *ToolFailure.model_fields, *Attempt.model_fields}
# A place in the source is of no use once values before it are hidden.
_EVIDENCE = _table(
    ours="row score found_in witness wants_witness", dropped="place second_place labelled_place"
)
_RESULT = _table(
    ours="version route attempts budget recommended_recipient source time rule versions usage "
    "omitted digests history_length outline revealed_by decided_by safe_because",
    label="id",
    fields="value proposal salvage arguments",
) | {
    "failure": _FAILURE,
    "decision": _table(ours="decision reason_code confidence error_category")
    | {"valid_fields": "key", "recommended_next_steps": {}}
    | {"preserved_context": {"error_chain": {}}},
    "errors": _table(ours="code", path="path", about="message"),
    "supplied": _table(ours="source attempt grounded by", path="path") | {"evidence": _EVIDENCE},
    "edits": _table(ours="kind confidence", path="path", about="before after"),
    "judge": _table(ours="model prompt_version usage overruled"),
    "received": _table(ours="attempts attempts_allowed value_sha256", dropped="value_base64"),
    "resolution": _table(
        ours="version topic partition offset held_at reason_code action sent_to by time receipt "
        "checked copy_sent_to",
        label="id",
    ),
}


def each_part(record: Json, change: Change) -> dict[str, Json]:
    """The record in its own shape, with each part that can hold users' data changed."""
    rest = {name: value for name, value in record.items() if name not in ("incomplete", "headers")}
    is_unread = record["decision"]["reason_code"] == Reason.MALFORMED_RECORD
    shape = _RESULT | {"failure": _UNREAD} if is_unread else _RESULT
    new: dict[str, Json] = _walk(rest, shape, (), change)
    for at, items in record.get("incomplete", {}).items():
        shown = change(items, steps_in(at), "fields")
        new.setdefault("incomplete", {})[change(at, (), "path")] = shown
    if "headers" in record:
        new["headers"] = [[name, change(text, (name,), "text")] for name, text in record["headers"]]
    return new


def _walk(value: Json, shape: Any, at: Path, change: Change) -> Json:
    """An audit entry may hold a failure of any shape. An entry with a path is about that field."""
    if isinstance(shape, str):
        return value if shape == "ours" else change(value, at, shape)  # type: ignore[arg-type]
    if isinstance(value, list | tuple):
        return [_walk(item, shape, at, change) for item in value]
    if not isinstance(value, dict):
        return change(value, at, "text")
    if "path" in shape and isinstance(where := value.get("path", value.get("loc")), str | list):
        at = steps_in(where)
    new = {}
    for name, item in value.items():
        is_users = "restart" in shape and (name in ("meta", "context") or name not in _OWN_NAMES)
        is_users |= shape is _UNREAD
        if shape.get(name) != "dropped":
            new[name] = _walk(item, shape.get(name, "text"), (name,) if is_users else at, change)
    return new
