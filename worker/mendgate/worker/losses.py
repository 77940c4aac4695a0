"""Report records that expired unread.

The audit entry is committed with the offset that passes the gap, so each gap is reported once.
"""

import time

import structlog

from mendgate.kafka.reading import Partition
from mendgate.records.envelope import Outgoing
from mendgate.records.loss import Loss, LossEntry
from mendgate.records.result import VERSION
from mendgate.records.topology import AUDIT
from mendgate.values.exact import dumps
from mendgate.values.times import iso_time
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles.base import Finished, Role


def report_loss(
    role: Role, group: str, metrics: Metrics, partition: Partition, start: int, end: int
) -> Finished:
    """Raises UnavailableError."""
    # A webhook's role writes nothing. Its queues never expire, and a purge is no loss.
    if not role.writes or (start := max(start, role.taken_by_others(partition))) >= end:
        return Finished(())
    topic, number = partition
    lost = Loss(
        topic=topic,
        partition=number,
        first_offset=start,
        last_offset=end - 1,
        count=end - start,
        role=role.name,
        group=group,
    )
    name, now = f"expired-{topic}-{number}-{start}", iso_time(time.time())
    entry = LossEntry(version=VERSION, id=name, time=now, rule="expired", lost=lost)

    def committed() -> None:
        metrics.expired.labels(role.name, topic).inc(end - start)
        structlog.get_logger().error("records expired unread", **lost)

    return Finished([Outgoing(AUDIT, dumps(entry))], committed)
