"""Which records are copies of one failure, however they came to be published twice."""

from mendgate.gate.tools.calls import parsed
from mendgate.records.failure import Failure, ToolFailure
from mendgate.values.exact import Json, fingerprint


def copy_names(failure_id: str, failure: Failure, *more: Json) -> list[str]:
    """Digests, of which copies share one: by the id and, for a call, by its idempotency key.

    An id that comes with other arguments, another tool or another output is another failure.
    Claims store these, so what goes into a call's must never change.
    """
    if not isinstance(failure, ToolFailure):
        # A value that its application has sent back is no copy of the failure that gave it.
        holds = [hold.message for hold in failure.holds]
        return [fingerprint([failure_id, failure.own_name, failure.output, *holds, *more])]
    first = parsed(failure.arguments)
    known_by = [("id", failure_id), ("key", failure.idempotency_key)]
    return [fingerprint([*name, failure.tool, first, *more]) for name in known_by if name[1]]
