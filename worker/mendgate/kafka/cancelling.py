"""Stop a failure's further calls."""

import uuid
from contextlib import closing

from confluent_kafka import KafkaError

from mendgate.kafka.claim_index import ClaimIndex
from mendgate.kafka.claim_topic import ClaimTopic
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.reading import next_message
from mendgate.records.claims import Cancel
from mendgate.records.topology import CLAIMS

_STALL_SECONDS = 30


def cancel_calls(cluster: Cluster, failure_id: str, by: str | None = None) -> bool:
    """True if every call that was claimed before the cancel is known to have been refused.

    No claim counts after it. Raises MendgateError, after which it is safe to cancel again.
    """
    cluster.require([CLAIMS])
    failure = failure_id.encode()
    cancel: Cancel = {"type": "cancel", "token": uuid.uuid4().hex, "by": by}
    topic = ClaimTopic(cluster)
    topic.append(failure, cancel)
    with closing(topic.reader()) as reader, closing(ClaimIndex()) as index:
        while (message := next_message(reader, _STALL_SECONDS)) is not None:
            wanted = message.error() or message.key() == failure
            if wanted and (record := topic.record_in(message)):
                if record == cancel:
                    return index.all_refused()
                index.add(failure, record, message.offset() or 0)
    raise topic.unavailable("read", KafkaError(KafkaError._TIMED_OUT))
