"""Create the topology's topics. What exists is left as it is."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import ConfigResource, ResourceType
from confluent_kafka.cimpl import NewTopic

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import REQUEST_SECONDS, Cluster, is_embedded
from mendgate.kafka.patience import patiently
from mendgate.records.reading import MAX_RECORD_BYTES
from mendgate.records.topology import RESULT_BYTES, TOPICS, Topic
from mendgate.settings.spelling import did_you_mean

_SIZE = "max.message.bytes"
_SMALLEST_CAP = 1_000_000
_APPEAR_SECONDS = 120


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
            _create(cluster, missing, before.brokers)
        _wait_for_topics(cluster)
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


def _wait_for_topics(cluster: Cluster) -> None:
    """A busy broker lists a topic long after it has agreed to create it."""
    try:
        patiently(lambda: cluster.require(cluster.names), _APPEAR_SECONDS, kind=MendgateError)
    except MendgateError:
        raise MendgateError(
            f"Kafka at {cluster.settings.bootstrap} has agreed to create the topics, but does not "
            f"list them all after {_APPEAR_SECONDS} s. Check the brokers with: mendgate doctor"
        ) from None


def _create(cluster: Cluster, topics: list[Topic], brokers: Collection[int]) -> None:
    """A hosted cluster refuses a size above its cap, and no request asks what the cap is."""
    wanted = cluster.settings.topics
    replication = wanted.replication or min(len(brokers), 3)
    durable = {"min.insync.replicas": "2"} if replication >= 3 else {}
    cap = min(RESULT_BYTES, cluster.record_limit, _brokers_cap(cluster, min(brokers)))
    left = {cluster.names[topic.name]: topic for topic in topics}
    while left:
        new = [
            NewTopic(name, wanted.partitions, replication, config=_within(cap, topic) | durable)
            for name, topic in left.items()
        ]
        refusal = ""
        for name, future in cluster.admin.create_topics(
            new, request_timeout=_APPEAR_SECONDS
        ).items():
            try:
                future.result()
            except KafkaException as error:
                code, said = error.args[0].code(), error.args[0].str()
                if _may_be_the_size(code, said) and cap > _SMALLEST_CAP:
                    refusal = said
                    continue
                # A broker that says that it timed out goes on creating the topic.
                if code not in (KafkaError.TOPIC_ALREADY_EXISTS, KafkaError.REQUEST_TIMED_OUT):
                    raise MendgateError(f'Cannot create topic "{name}": {said}') from None
            del left[name]
        stated = [n for n in map(int, re.findall(r"\d{7,9}", refusal)) if _SMALLEST_CAP <= n < cap]
        cap = max(stated, default=max(cap // 2, _SMALLEST_CAP))


def _within(cap: int, topic: Topic) -> dict[str, str]:
    return topic.config | {_SIZE: str(min(int(topic.config[_SIZE]), cap))}


def _may_be_the_size(code: int, said: str) -> bool:
    return code == KafkaError.POLICY_VIOLATION or _SIZE in said


def _brokers_cap(cluster: Cluster, broker: int) -> int:
    """A limit that has been raised this far is meant as a cap. Kafka's 1 MiB is only a default."""
    resource = ConfigResource(ResourceType.BROKER, str(broker))
    asked = cluster.admin.describe_configs([resource], request_timeout=REQUEST_SECONDS)
    try:
        limit = int(asked[resource].result()["message.max.bytes"].value)
    except (KafkaException, KeyError):  # Hosted clusters keep their brokers' settings hidden.
        return RESULT_BYTES
    return limit if limit >= MAX_RECORD_BYTES else RESULT_BYTES
