"""What must hold before a failure goes back to the gate, and what the audit says was changed."""

from contextlib import suppress

from mendgate.gate.budget import NO_BUDGET
from mendgate.gate.policy import PolicyTerms
from mendgate.gate.tools.case import CallCase
from mendgate.operations.actions.approvals import changes
from mendgate.operations.actions.drafts import RefusedError
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.held import Held
from mendgate.records.envelope import Outgoing
from mendgate.records.failure import Failure, ToolFailure
from mendgate.records.names import Reason, UnusableError
from mendgate.records.reading import parse, validate
from mendgate.records.result import Result
from mendgate.repairers.call_task import key_for
from mendgate.values.exact import Json
from mendgate.values.paths import ABSENT

_NO_CORRECTION = ("id", "history", "attempts", "attempts_allowed")


def outcome_unknown(held: Held) -> bool:
    """It is a call that must not be made twice, and may have been made once."""
    stated = held.result["decision"]["reason_code"] == Reason.OUTCOME_UNKNOWN
    return stated or _may_have_acted(held.failure, held.terms)


def sent_key(held: Held) -> Json:
    """The idempotency key of the latest call, to look it up by. None if it had none."""
    failure = held.failure
    if not isinstance(failure, ToolFailure) or not (failure.idempotency_key or failure.history):
        return None
    arguments = CallCase(failure, None, held.terms, NO_BUDGET, 0).latest.parsed_arguments
    return held.mask.fields(key_for(held.result["id"], failure, arguments), ("idempotency_key",))


def checked(
    held: Held, request: ActionRequest, back: Outgoing, settled: Result, now: float
) -> Result:
    """`settled`, with what the person checked and changed. Raises RefusedError."""
    document = None if request.edited is ABSENT else parse(back.value)
    failure = validate(document) if document else held.failure
    # A redriven output can still be mended, so its expiry need not stop it.
    needs_attempt = isinstance(failure, ToolFailure) or request.action == "retry"
    if needs_attempt and failure and failure.expires_at and failure.expires_at.timestamp() <= now:
        raise RefusedError(
            f"It expired at {failure.expires_at.isoformat()}, so no new attempt would be made. "
            "Settle it another way."
        )
    if outcome_unknown(held) or (document and _may_have_acted(_unrestarted(document), held.terms)):
        if not request.checked:
            flag = "" if request.in_console else ", or give --checked"
            raise RefusedError(
                "The call may already have taken effect, and would be made again. Look in the "
                f'system behind the tool, then tick "I checked" on its page{flag}.'
            )
        settled["resolution"]["checked"] = True
    if document is None:
        return settled
    start = document["history"][-1]
    if request.action == "edit" and isinstance(held.failure, ToolFailure):
        before = CallCase(held.failure, None, held.terms, NO_BUDGET, 0).latest.parsed_arguments
        edits = [*settled["edits"], *changes(before, start["arguments"])]
        return {**settled, "edits": edits, "arguments": start["arguments"]}
    for name, key in (("output", "model_response"), ("arguments", "arguments")):
        document |= {name: start[key]} if key in start else {}
    corrections = changes(
        _correctable(_as_held(held)), _correctable(document), "corrected_by_person"
    )
    return {**settled, "edits": [*settled["edits"], *corrections]}


def _may_have_acted(failure: Failure | None, terms: PolicyTerms) -> bool:
    if not isinstance(failure, ToolFailure):
        return False
    return CallCase(failure, None, terms, NO_BUDGET, 0).unsafe_to_repeat


def _unrestarted(document: dict[str, Json]) -> Failure:
    return validate(document | {"history": document["history"][:-1]})


def _as_held(held: Held) -> dict[str, Json]:
    with suppress(UnusableError):
        return held.document or parse(held.record.value)
    return {}


def _correctable(document: dict[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in document.items() if name not in _NO_CORRECTION}
