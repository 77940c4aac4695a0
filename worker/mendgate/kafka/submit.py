"""Publish failures to `repair`."""

from collections.abc import Iterable

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.wire import Writer, within
from mendgate.records.envelope import Incoming, Outgoing
from mendgate.records.topology import REPAIR


def submit_failures(cluster: Cluster, failures: Iterable[Incoming]) -> int:
    """The number published. Raises MendgateError, which says how far it got."""
    cluster.require([REPAIR])
    limit = cluster.limits([REPAIR])[REPAIR]
    writer = Writer(cluster, **within(limit), **{"message.timeout.ms": 30_000})
    sent = 0
    for failure in failures:
        record = Outgoing(REPAIR, failure.value, failure.headers, failure.key)
        problem = failure.defect
        if record.size > limit:
            problem = (
                f'It has {record.size:,} bytes, and "{cluster.names[REPAIR]}" takes {limit:,}.'
            )
        if problem:
            writer.flush()
            raise MendgateError(
                f"Stopped at {failure.position}. {problem} The {sent:,} before it are published."
            )
        writer.write([record])
        sent += 1
        writer.producer.poll(0)
        if writer.rejected:
            break
    writer.flush()
    return sent
