"""What `Ticket.cancel` does."""

import logging
from typing import Any

from mendgate.client.scan import Outcomes
from mendgate.errors import MendgateError
from mendgate.kafka.cancelling import cancel_calls
from mendgate.kafka.cluster import Cluster


def cancel(cluster: Cluster, failure_id: str, since: float | None) -> bool:
    """Whether it came in time."""
    refused = cancel_calls(cluster, failure_id)
    # An idempotent call leaves no claim, and nor does a lookup.
    outcomes = [*Outcomes[Any](cluster, None, failure_id, None, since, 0)]
    if not all(outcome.final for outcome in outcomes):
        from mendgate.operations.closing import close_cancelled  # Few applications need it.

        try:
            close_cancelled(cluster.settings, failure_id)
        except MendgateError as error:
            message = 'Failure "%s" is cancelled, but stays open for an operator to close. %s'
            logging.getLogger("mendgate").warning(message, failure_id, error)
    return refused and all(outcome.status not in ("repaired", "fallback") for outcome in outcomes)
