"""The results that a reviewer publishes: the gate's own, approved, or one with their values."""

from collections.abc import Iterator
from typing import Any, cast

from mendgate.gate.evidence.rows import DIFFERS
from mendgate.gate.routing import ROUTES
from mendgate.gate.tools.results import failure_in
from mendgate.operations.actions.drafts import (
    HOLE,
    MARKER,
    RefusedError,
    call_case,
    faults_in,
    refuse_faults,
)
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.actions.typed import put
from mendgate.operations.held import Held
from mendgate.records.names import Action, Reason
from mendgate.records.result import EditEntry, Result, Supplied
from mendgate.schema import Schema
from mendgate.values.exact import Json, dumps, loads, same
from mendgate.values.faults import ErrorCode
from mendgate.values.paths import ABSENT, differences, leaves, path_in, pointer, value_at
from mendgate.values.text import quote

_HELD_ONLY = ("proposal", "salvage", "incomplete", "retry_log", "resolution")
_CONTRADICTED = (DIFFERS.name, "misread", "not_in_source", "tied_otherwise", "labelled_otherwise")
_CONTRADICTION = (
    "A result says that the call took effect, but you also said that you checked that it did not. "
    "Take one of them back."
)


def approvable(held: Held) -> str | None:
    """What approving would publish, if anything."""
    result = held.result
    if held.is_call:
        releasable = result["decision"]["decision"] in (Action.REPAIR, Action.FALLBACK)
        return "decision" if releasable else "proposal" if "proposal" in result else None
    if "proposal" in result:
        return "proposal"
    return "salvage" if result.get("salvage") and held.terms.partial_allowed != "never" else None


def disputed(held: Held) -> list[str]:
    """Where two readings differ. The proposal has the first, which is no better than the second."""
    supplied = held.shown["supplied"]
    return [one["path"] for one in supplied if one.get("evidence", {}).get("row") == DIFFERS.name]


def undecided(held: Held, offered: Json) -> Json:
    """For an editor that offers no choices: a hole for each disputed value, or end of a list.

    So is a value that drifted or that the source speaks against, which no edit sends unnoticed.
    """
    value, shown = loads(dumps(offered)), held.shown
    rows = {one["path"]: one.get("evidence", {}).get("row") for one in shown["supplied"]}
    drifted = [error["path"] for error in shown["errors"] if error.get("code") == ErrorCode.DRIFTED]
    for at in dict.fromkeys([*(at for at, row in rows.items() if row in _CONTRADICTED), *drifted]):
        here = value_at(value, path := path_in(value, at))
        if pointer(path) == at and here is not ABSENT:  # A mask may hide the field's name.
            value = put(value, path, [*here, HOLE] if isinstance(here, list) else HOLE)
    return value


def approved(held: Held, request: ActionRequest, schema: Schema | None, now: float) -> Result:
    result, what = held.result, approvable(held)
    if held.is_call:
        if what is None:
            raise RefusedError("No decision waits to be released. Retry, edit or reject the call.")
        if what == "proposal" and request.checked:
            raise RefusedError(_CONTRADICTION)
        if what == "proposal":
            return _accepted(held, result["proposal"], f"{request.by} approved the call's result.")
        return _released(held, schema, now)
    if what == "proposal" and not request.salvage:
        if not request.chosen and (places := disputed(held)):
            where = ", ".join(at or "the whole value" for at in places[:5])
            raise RefusedError(
                f"Two readings differ at {where}. Compare them, and settle this record by itself."
            )
        refuse_faults("Today the proposal", held, faults_in(result["proposal"], schema))
        return _accepted(held, result["proposal"], f"{request.by} approved the proposal.")
    if not result.get("salvage"):
        raise RefusedError("It has no such value to approve. Edit, retry or reject it.")
    if held.terms.partial_allowed == "never":
        raise RefusedError("The policy never allows a part of this. Edit, retry or reject it.")
    if request.via == "code" and not request.salvage:  # Elsewhere the person is asked first.
        raise RefusedError("It has no whole value. To send only its salvage, pass salvage=True.")
    salvage = result["salvage"]
    own = (fault for fault in faults_in(salvage, schema) if fault.path and fault.path[0] in salvage)
    refuse_faults("Today the salvage", held, own)
    why = f"{request.by} approved the salvage."
    kept = {name: value for name, value in result.items() if name in ("salvage", "incomplete")}
    return _result(held, Action.PARTIAL, Reason.PARTIAL_SALVAGE_POSSIBLE, why, kept)


def edited(held: Held, offered: Json, value: Json, by: str) -> Result:
    theirs = [path for path, leaf in leaves(value) if not same(leaf, value_at(offered, path))]
    standing = {pointer(path) for path, _ in leaves(value)} - set(map(pointer, theirs))
    supplied = [entry for entry in held.result["supplied"] if entry["path"] in standing]
    supplied += [Supplied(path=pointer(path), source="person", by=by) for path in theirs]
    edits = [*held.result["edits"], *changes(offered, value)]
    result = _accepted(held, value, f"{by} edited the value.")
    return {**result, "supplied": supplied, "edits": edits}


def reported(held: Held, request: ActionRequest) -> Result:
    """The call took effect after all, and a person gives what it returned."""
    if not held.is_call:
        raise RefusedError("Only a tool call has a result. Edit the output's value instead.")
    if request.checked:
        raise RefusedError(_CONTRADICTION)
    if request.edited is None or failure_in(request.edited):
        raise RefusedError(
            "That result does not say that the call took effect. Give what you found, such as "
            "its reference."
        )
    if MARKER.search(dumps(request.edited).decode()):
        raise RefusedError("The result holds a mask. Write the real value.")
    result = _accepted(held, request.edited, f"{request.by} gave the call's result.")
    result.pop("arguments", None)
    return {**result, "supplied": [Supplied(path="", source="person", by=request.by)]}


def _released(held: Held, parameters: Schema | None, now: float) -> Result:
    """The decision as the gate made it. A REPAIR is charged now, as it was not while held."""
    result, expires = held.result, held.failure and held.failure.expires_at
    action = Action(result["decision"]["decision"])
    if expires and expires.timestamp() <= now:
        raise RefusedError(f"The call expired at {expires.isoformat()}. Reject it.")
    on_weaker_proof = action is Action.REPAIR and "safe_because" not in result
    if on_weaker_proof and (case := call_case(held.failure, held.terms, parameters)):
        if case.unsafe_to_repeat:
            raise RefusedError(
                "Nothing proves that the call had no effect. Look in the system behind the tool, "
                "then retry the call or give its result."
            )
        result = {**result, "safe_because": case.safe_because}
    attempts = result["attempts"] + (action is Action.REPAIR)
    return {
        **result,
        "route": ROUTES[action],
        "attempts": attempts,
        "recommended_recipient": None,
        "failure": {**held.document, "attempts": attempts},
    }


def _accepted(held: Held, value: Json, why: str) -> Result:
    return _result(held, Action.ACCEPT, Reason.VALID, why, {"value": value, "errors": []})


def _result(held: Held, action: Action, reason: Reason, why: str, fields: dict[str, Any]) -> Result:
    decision: dict[str, Any] = {**held.result["decision"], "repair_instructions": None}
    decision |= {"decision": action, "reason_code": reason}
    if held.is_call:
        decision |= {"failure_summary": why, "recommended_next_steps": [], "confidence": "HIGH"}
    else:
        decision |= {"rationale": why, "escalation_message": None, "confidence": 1.0}
        decision["valid_fields"] = list(fields.get("salvage", ())) or None
    kept = {name: value for name, value in held.result.items() if name not in _HELD_ONLY}
    settled = {"route": ROUTES[action], "decision": decision, "recommended_recipient": None}
    return cast(Result, kept | settled | fields)


def changes(before: Json, after: Json, kind: str = "edited_by_person") -> Iterator[EditEntry]:
    for path, *sides in differences(before, after, in_lists=True):
        was, now = ("" if v is ABSENT or v == HOLE else quote(v, 1000) for v in sides)
        if was or now:
            yield EditEntry(kind=kind, path=pointer(path), before=was, after=now, confidence=1.0)
