"""Send a held failure back to the gate, with a fresh budget."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from mendgate.gate.policy import PolicyTerms
from mendgate.operations.actions.approvals import changes
from mendgate.operations.actions.drafts import (
    MARKER,
    RefusedError,
    call_case,
    new_field,
    require_arguments,
)
from mendgate.operations.actions.request import WAYS, ActionRequest
from mendgate.operations.actions.typed import for_editing
from mendgate.operations.held import Held
from mendgate.records import headers
from mendgate.records.envelope import Outgoing
from mendgate.records.failure import Failure, ToolFailure
from mendgate.records.names import Reason, UnusableError
from mendgate.records.reading import parse, validate
from mendgate.records.result import EditEntry, Result
from mendgate.records.signing import signed
from mendgate.records.topology import REPAIR
from mendgate.repairers.call_task import key_for
from mendgate.values.exact import Json, dumps, same
from mendgate.values.paths import ABSENT
from mendgate.values.times import iso_time

_COUNTERS = ("attempts", "attempts_allowed")
_STARTS = {"output": "model_response", "arguments": "arguments"}
_FIXED = ("id", "kind", "history", *_STARTS)
_NO_CORRECTION = ("id", "history", *_COUNTERS)


class Restart(NamedTuple):
    record: Outgoing
    audited: Result
    """The held result, with what the person changed."""
    checked: bool
    """The person had to make sure that the call did not take effect, and did."""


def restarted(
    held: Held, request: ActionRequest, now: float, redrives: int, signing_key: str | None
) -> Restart:
    """`redrives` is the count on the state topic, for a record that has no history to count.

    For an edit, `request.edited` are a call's arguments, already checked. Raises RefusedError.
    """
    record, most = held.record, held.terms.max_restarts
    if headers.last(record.headers, headers.PART):
        raise RefusedError("A part of the record is missing, so it can only be discarded.")
    if (len(held.failure.restarts) if held.failure else redrives) >= most:
        raise RefusedError(
            f"It has been restarted as often as policy.max_restarts allows ({most}). "
            "Raise that, or settle it another way."
        )
    document, failure, audited, start = held.document, held.failure, held.result.copy(), {}
    if request.action == "edit":
        start["arguments"] = audited["arguments"] = request.edited
        audited["edits"] = [*audited["edits"], *changes(_latest_arguments(held), request.edited)]
    elif request.action == "redrive" and request.edited is not ABSENT:
        document, start = _corrected(held, request.edited, request)
        failure = _failure(document)
        audited["edits"] = [*audited["edits"], *_corrections(held, document, start)]
    # A restart would ask for another call, where only the result has to reach the gate.
    has_result = request.edited is ABSENT and _awaits_gate(held)
    checked = not has_result and _require_safe(held, failure, request, now)
    reset = {headers.ID: held.result["id"], headers.BUDGET: None, headers.ATTEMPTS: None}
    carried, value = headers.next_hop(record.headers, reset), record.value
    if document:
        action = "redrive" if request.action == "redrive" else "retry"
        restart = {"by": request.by, "action": action, "at": iso_time(now), "note": request.note}
        added = [] if has_result else [{"restart": restart, **start}]
        history = [*(document.get("history") or ()), *added]
        fresh = {name: value for name, value in document.items() if name not in _COUNTERS}
        fresh |= {"id": held.result["id"], "attempts": 0, "history": history}
        if signing_key or request.edited is not ABSENT:
            _failure(fresh)  # What was added may have put it over a limit.
        value = dumps(signed(signing_key, fresh) if signing_key else fresh)
    return Restart(Outgoing(REPAIR, value, carried, record.key), audited, checked)


def _require_safe(held: Held, failure: Failure | None, request: ActionRequest, now: float) -> bool:
    """Whether that rests on the person's check. `failure` is with their corrections."""
    # A redriven output can still be mended, so its expiry need not stop it.
    needs_attempt = isinstance(failure, ToolFailure) or request.action == "retry"
    if needs_attempt and failure and failure.expires_at and failure.expires_at.timestamp() <= now:
        raise RefusedError(
            f"It expired at {failure.expires_at.isoformat()}, so no new attempt would be made. "
            "Settle it another way."
        )
    unknown = outcome_unknown(held) or _may_have_acted(failure, held.terms)
    if unknown and not request.checked:
        raise RefusedError(
            "The call may already have taken effect, and would be made again. Look in the "
            f"system behind the tool, then {WAYS['checked'][request.via]}."
        )
    return unknown


def _corrections(held: Held, document: Json, start: Json) -> Iterator[EditEntry]:
    before = {}
    with suppress(UnusableError):
        before = held.document or parse(held.record.value)
    after = document | {name: start[key] for name, key in _STARTS.items() if key in start}
    unchanged = dict.fromkeys(_NO_CORRECTION)
    return changes(before | unchanged, after | unchanged, "corrected_by_person")


def editable(held: Held) -> Json:
    """What a person corrects for a redrive: the masked failure, or else the record's own text."""
    if held.failure:
        return held.shown["failure"]
    with suppress(UnusableError):
        return held.mask.record({**held.result, "failure": parse(held.record.value)})["failure"]
    return held.shown["raw"]


def editable_text(held: Held) -> str:
    return for_editing(found) if isinstance(found := editable(held), dict) else found or ""


def _corrected(
    held: Held, edited: Json, request: ActionRequest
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
    for name in edited if isinstance(offered, dict) and not request.new_fields else ():
        if name not in known and name not in offered:
            raise new_field(name, known, request.via)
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


def outcome_unknown(held: Held) -> bool:
    """It is a call that must not be made twice, and may have been made once."""
    stated = held.result["decision"]["reason_code"] == Reason.OUTCOME_UNKNOWN
    return stated or (_may_have_acted(held.failure, held.terms) and not _awaits_gate(held))


def sent_key(held: Held) -> Json:
    """The idempotency key of the latest call, to look it up by. None if it had none."""
    failure = held.failure
    if not isinstance(failure, ToolFailure) or not (failure.idempotency_key or failure.history):
        return None
    key = key_for(held.result["id"], failure, _latest_arguments(held))
    return held.mask.fields(key, ("idempotency_key",))


def _latest_arguments(held: Held) -> Json:
    return (case := call_case(held.failure, held.terms)) and case.latest.parsed_arguments


def _awaits_gate(held: Held) -> bool:
    """The call has a result that the gate has not judged, since it could not use the record."""
    case = call_case(held.failure, held.terms)
    return bool(case and case.succeeded and "proposal" not in held.result)


def _may_have_acted(failure: Failure | None, terms: PolicyTerms) -> bool:
    return bool((case := call_case(failure, terms)) and case.unsafe_to_repeat)
