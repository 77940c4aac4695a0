"""Stop a failure's further calls."""

import uuid
from contextlib import closing

from mendgate.kafka.claim_index import ClaimIndex
from mendgate.kafka.claim_topic import ClaimTopic
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.offsets import offsets_since
from mendgate.records.claims import PARTITION, Cancel, began
from mendgate.records.topology import CLAIMS


def cancel_calls(cluster: Cluster, failure_id: str, by: str | None = None) -> bool:
    """True if every call that was claimed before the cancel is known to have been refused.

    No claim counts after it. Raises MendgateError, after which it is safe to cancel again.
    """
    cluster.require([CLAIMS])
    cancel: Cancel = {"type": "cancel", "token": uuid.uuid4().hex, "by": by}
    topic, key = ClaimTopic(cluster), failure_id.encode()
    topic.append(failure_id, cancel)
    start = offsets_since(cluster, [CLAIMS], since) if (since := began(failure_id)) else {}
    with closing(ClaimIndex()) as index:
        for found in topic.scan(
            start.get((topic.name, PARTITION), 0), lambda message: message.key() == key
        ):
            index.add(*found)
        return index.all_refused()
