"""Create the topology's topics. What exists is left as it is."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.cimpl import NewTopic
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import REQUEST_SECONDS, Cluster, is_embedded
from mendgate.records.topology import TOPICS, Topic
from mendgate.settings.spelling import did_you_mean


@dataclass(frozen=True, slots=True)
class Applied:
    topic: str
    status: Literal["exists", "created", "would create"]
    partitions: int
    purpose: str


def apply_topics(cluster: Cluster, *, dry_run: bool = False) -> list[Applied]:
    before, names = cluster.metadata(), cluster.names
    missing = [topic for topic in TOPICS if names[topic.name] not in before.topics]
    if missing and not dry_run:
        if not is_embedded(before):
            _create(cluster, missing, len(before.brokers))
        until_known = Retrying(
            retry=retry_if_exception_type(MendgateError),
            stop=stop_after_delay(REQUEST_SECONDS),
            wait=wait_fixed(0.1),
            reraise=True,
        )
        until_known(cluster.require, names)
    after = cluster.metadata().topics
    planned = cluster.settings.topics.partitions
    return [
        Applied(
            name,
            "exists" if topic not in missing else "would create" if dry_run else "created",
            len(after[name].partitions) if name in after else planned,
            topic.purpose,
        )
        for topic in TOPICS
        for name in [names[topic.name]]
    ]


def require_foreign(cluster: Cluster, names: Collection[str]) -> None:
    """Other systems' topics are theirs to create."""
    known = cluster.metadata().topics if names else {}
    for name in names:
        if name not in known:
            raise MendgateError(
                f'Topic "{name}" under [policy.bare] does not exist on '
                f"{cluster.settings.bootstrap}."
                f"{did_you_mean(name, known) or ' Create it, or take its table out.'}"
            )


def _create(cluster: Cluster, topics: list[Topic], brokers: int) -> None:
    wanted = cluster.settings.topics
    replication = wanted.replication or min(brokers, 3)
    durable = {"min.insync.replicas": "2"} if replication >= 3 else {}
    new = [
        NewTopic(cluster.names[t.name], wanted.partitions, replication, config=t.config | durable)
        for t in topics
    ]
    for name, future in cluster.admin.create_topics(new, request_timeout=30).items():
        try:
            future.result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise MendgateError(
                    f'Cannot create topic "{name}": {error.args[0].str()}'
                ) from None
