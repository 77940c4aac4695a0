"""Close a cancelled call's held records, since nobody is left anything to decide."""

from mendgate.operations.actions.request import VERBS, ActionRequest, own_name
from mendgate.operations.queues import Queues
from mendgate.settings import Settings


def close_cancelled(settings: Settings, failure_id: str) -> int:
    """How many were closed. It needs an operator's rights. Raises MendgateError."""
    by = own_name(settings) or "cancel"
    with Queues(settings) as queues:
        queues.catch_up()
        rows = [row for row in queues.index.with_id(failure_id) if not row.resolution]
        return sum(
            handled.status == "done"
            for row in rows
            if row.summary.tool
            for handled in queues.act([row], ActionRequest(VERBS[row.queue][-1], by, "Cancelled."))
        )
