"""Send a held failure back to the gate, with a fresh budget."""

from contextlib import suppress

from mendgate.operations.actions.drafts import (
    MARKER,
    RefusedError,
    new_field,
    require_arguments,
)
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.held import Held
from mendgate.records import headers
from mendgate.records.envelope import Outgoing
from mendgate.records.failure import Failure
from mendgate.records.names import UnusableError
from mendgate.records.reading import parse, validate
from mendgate.records.signing import signature
from mendgate.records.topology import REPAIR
from mendgate.values.exact import Json, dumps, same
from mendgate.values.paths import ABSENT
from mendgate.values.times import iso_time

_COUNTERS = ("attempts", "attempts_allowed")
_STARTS = {"output": "model_response", "arguments": "arguments"}
_FIXED = ("id", "kind", "history", *_STARTS)


def restarted(
    held: Held,
    request: ActionRequest,
    now: float,
    redrives: int,
    signing_key: str | None,
    arguments: Json = ABSENT,
) -> Outgoing:
    """`redrives` is the count on the state topic, for a record that has no history to count."""
    record, most = held.record, held.terms.max_restarts
    if headers.last(record.headers, headers.PART):
        raise RefusedError("A part of the record is missing, so it can only be discarded.")
    if (len(held.failure.restarts) if held.failure else redrives) >= most:
        raise RefusedError(
            f"It has been restarted as often as policy.max_restarts allows ({most}). "
            "Raise that, or settle it another way."
        )
    document, start = held.document, {} if arguments is ABSENT else {"arguments": arguments}
    if request.action == "redrive" and request.edited is not ABSENT:
        document, start = _corrected(held, request.edited, request.new_fields)
    reset = {headers.ID: held.result["id"], headers.BUDGET: None, headers.ATTEMPTS: None}
    carried = headers.next_hop(record.headers, reset)
    if not document:
        return Outgoing(REPAIR, record.value, carried, record.key)
    action = "redrive" if request.action == "redrive" else "retry"
    restart = {"by": request.by, "action": action, "at": iso_time(now), "note": request.note}
    history = [*(document.get("history") or ()), {"restart": restart, **start}]
    fresh = {name: value for name, value in document.items() if name not in _COUNTERS}
    fresh |= {"id": held.result["id"], "attempts": 0, "history": history}
    if signing_key:
        restart["signature"] = signature(signing_key, _failure(fresh))
    return Outgoing(REPAIR, dumps(fresh), carried, record.key)


def editable(held: Held) -> Json:
    """What a person corrects for a redrive: the masked failure, or else the record's own text."""
    if held.failure:
        return held.shown["failure"]
    with suppress(UnusableError):
        return held.mask.record({**held.result, "failure": parse(held.record.value)})["failure"]
    return held.shown["raw"]


def _corrected(
    held: Held, edited: Json, new_fields: bool
) -> tuple[dict[str, Json], dict[str, Json]]:
    """The first failure never changes, so a new output or new arguments go in the restart."""
    if not isinstance(edited, dict):
        raise RefusedError("The edited record is not a JSON object.")
    typed, edited = edited, _unmasked(held, edited)
    try:
        failure = _failure(edited)
    except RefusedError:
        if not held.mask:
            raise
        _failure(typed)  # Its message quotes only what the person has seen.
        raise RefusedError("The edited record is no failure, at a field that is hidden.") from None
    known = [field.alias or name for name, field in type(failure).model_fields.items()]
    offered = editable(held)
    for name in edited if isinstance(offered, dict) and not new_fields else ():
        if name not in known and name not in offered:
            raise new_field(name, known)
    if held.failure is None:
        return edited, {}
    if type(failure) is not type(held.failure):
        raise RefusedError("The edited record is of another kind. Submit it as a new failure.")
    first = held.document
    start = {
        key: edited[name]
        for name, key in _STARTS.items()
        if name in edited and not same(edited[name], first.get(name))
    }
    if "arguments" in start:
        require_arguments(start["arguments"], first.get("arguments"))
    if start.get("model_response", "") is None:
        raise RefusedError("The corrected output is null. Write its text, or leave it as it was.")
    kept = {name: first[name] for name in _FIXED if name in first}
    return {name: value for name, value in edited.items() if name not in _FIXED} | kept, start


def _unmasked(held: Held, edited: dict[str, Json]) -> dict[str, Json]:
    offers = [shown for shown in map(editable, held.views) if isinstance(shown, dict)]
    restored = dict(edited)
    for name, value in edited.items():
        if any(same(value, shown.get(name, ABSENT)) for shown in offers):
            restored[name] = (held.document or parse(held.record.value))[name]
        elif MARKER.search(dumps(value).decode()):
            raise RefusedError(
                f'"{name}" was changed, and still holds a mask. Leave the field exactly as it '
                "was shown, or write all of it with its real values."
            )
    return restored


def _failure(document: dict[str, Json]) -> Failure:
    try:
        return validate(parse(dumps(document)))
    except UnusableError as error:
        raise RefusedError(str(error).replace("The record", "The edited record", 1)) from None
