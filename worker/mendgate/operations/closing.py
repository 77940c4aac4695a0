"""Close a cancelled call's held records, since nobody is left anything to decide."""

from mendgate.kafka.cluster import Cluster
from mendgate.operations.actions.request import VERBS, ActionRequest, own_name
from mendgate.operations.queues import Queues


def close_cancelled(cluster: Cluster, failure_id: str) -> int:
    """How many were closed. It needs an operator's rights. Raises MendgateError."""
    by = own_name(cluster.settings) or "cancel"
    with Queues(cluster.settings, cluster) as queues:
        queues.catch_up()
        rows = [row for row in queues.index.with_id(failure_id) if not row.resolution]
        return sum(
            handled.status == "done"
            for row in rows
            if row.summary.tool
            for handled in queues.act([row], ActionRequest(VERBS[row.queue][-1], by, "Cancelled."))
        )
