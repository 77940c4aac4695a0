"""Signed restarts: proof that an operator, and no producer or repairer, asked for one.

A signature covers the failure's id, its first call or output, and every restart so far with its
place in the history. So the latest one vouches for those before it, and a failure that was
restarted before the key was set, or under another key, can be restarted again.
"""

import hmac

from mendgate.records.failure import Failure, ToolFailure
from mendgate.records.names import Reason, UnusableError
from mendgate.records.reading import validate
from mendgate.values.exact import Json, canonical

NO_SIGNING_KEY = (
    "The worker signs in to its cluster and has no signing_key, so any producer could restart a "
    "call in a reviewer's name. Set MENDGATE_SIGNING_KEY to one long random secret (openssl rand "
    "-hex 32) for the workers, the console and the operators' commands."
)


def signature(key: str, failure: Failure) -> str:
    """For the failure's latest restart."""
    history = failure.history or []
    restarts: list[Json] = [
        [place, entry.model_dump(exclude_none=True, exclude={"restart": {"signature"}})]
        for place, entry in enumerate(history)
        if entry.restart
    ]
    if isinstance(failure, ToolFailure):
        # With other claim numbers, or as idempotent, a copy would be leave for one more call.
        last = max((place for place, entry in enumerate(history) if entry.restart), default=0)
        claims: Json = [entry.claim for entry in history[:last]]
        safe = bool(failure.idempotent)
        first = [failure.tool, failure.arguments, failure.idempotency_key, safe, claims]
    else:
        first = [failure.output]
    return hmac.new(key.encode(), canonical([failure.id, first, restarts]), "sha256").hexdigest()


def signed(key: str, document: dict[str, Json]) -> dict[str, Json]:
    """The failure, with a new signature on its latest restart if it has one."""
    history = list(document.get("history") or ())
    for place, entry in reversed([*enumerate(history)]):
        if restart := entry.get("restart"):
            mark = {"signature": signature(key, validate(document))}
            history[place] = entry | {"restart": restart | mark}
            return document | {"history": history}
    return document


def require_signed(key: str | None, failure: Failure) -> None:
    """Raises UnusableError if there is a key, and the restarts are not as an operator left them."""
    if key is None or not (restarts := failure.restarts):
        return
    if not (given := restarts[-1].signature):
        why = "is not signed. Operators' commands and the console need the workers' signing_key"
    elif not hmac.compare_digest(given.encode(), signature(key, failure).encode()):
        why = "was altered or moved, or was signed with another signing_key"
    else:
        return
    raise UnusableError(Reason.MALFORMED_RECORD, f"A restart in the record's history {why}.")
