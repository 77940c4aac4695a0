"""Consumer groups, their members and their offsets, from outside the groups."""

import uuid
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from typing import Any, TypeAlias

from confluent_kafka import (
    Consumer,
    ConsumerGroupState,
    ConsumerGroupTopicPartitions,
    KafkaError,
    KafkaException,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, MemberDescription

from mendgate.kafka.cluster import ASK_SECONDS, REQUEST_SECONDS, Cluster, is_embedded
from mendgate.kafka.offsets import answered, offsets, partitions_of
from mendgate.kafka.patience import patiently
from mendgate.kafka.reading import Partition

_Answers: TypeAlias = dict[str, Future[Any]]
_UNKNOWN = (KafkaError.GROUP_ID_NOT_FOUND, KafkaError.GROUP_AUTHORIZATION_FAILED)
_LONGEST_REQUEST_SECONDS = 3600
_FAILOVER_SECONDS = 30
UNSEEN_GROUPS = (
    "This user may not see other consumer groups, so it cannot tell who else works on the topics "
    "or has taken a repair. Grant it Describe on all groups."
)


def topics_without_offsets(cluster: Cluster, group: str, topics: list[str]) -> list[str]:
    """Those that have had records, of which the group has no offset in any partition."""
    ends = offsets(cluster, partitions_of(cluster, topics), "stable")
    filled = list(dict.fromkeys(topic for (topic, _), end in ends.items() if end))
    known = _committed(cluster, group, partitions_of(cluster, filled)) if filled else None
    if known is None:  # If the group is not ours, its consumer meets the same refusal, and says so.
        return []
    started = {topic for (topic, _), offset in known.items() if offset >= 0}
    return [topic for topic in filled if topic not in started]


def next_offsets(cluster: Cluster, group: str, partitions: list[Partition]) -> dict[Partition, int]:
    """Where the group will go on in each. Raises UnavailableError."""
    known, firsts = _committed(cluster, group, partitions), offsets(cluster, partitions, "first")
    return {p: max(firsts[p], offset) for p, offset in (known or {}).items()}


def offsets_of(
    cluster: Cluster, groups: Iterable[str], topics: list[str]
) -> dict[str, dict[Partition, int]]:
    """Each group's offsets on these topics, for the groups that have any."""
    groups, visible = list(groups), cluster.metadata().topics
    if not (partitions := [(t, n) for t in topics if t in visible for n in visible[t].partitions]):
        return {}
    with ThreadPoolExecutor(16) as pool:
        found = pool.map(lambda group: _committed(cluster, group, partitions) or {}, groups)
    known = ({p: offset for p, offset in each.items() if offset >= 0} for each in found)
    return {group: each for group, each in zip(groups, known, strict=True) if each}


def furthest(offsets: Iterable[Mapping[Partition, int]]) -> dict[Partition, int]:
    return dict(sorted(pair for each in offsets for pair in each.items()))


def committed(
    consumer: Consumer, partitions: list[Partition], seconds: float
) -> dict[Partition, int]:
    """The offsets of this consumer's group, negative where it has none. Raises KafkaException."""
    found = consumer.committed([TopicPartition(*partition) for partition in partitions], seconds)
    if error := next((each.error for each in found if each.error), None):
        raise KafkaException(error)
    return {(each.topic, each.partition): each.offset for each in found}


def _committed(
    cluster: Cluster, group: str, partitions: list[Partition]
) -> dict[Partition, int] | None:
    """None if this user may not see the group.

    It asks through a consumer that never joins. The admin client's list_consumer_group_offsets
    crashes the process when the group's coordinator is new or has just moved.
    """

    def ask() -> dict[Partition, int] | None:
        try:
            return committed(onlooker, partitions, ASK_SECONDS)
        except KafkaException as failure:
            # A refusal to name the coordinator comes as a message, and the call only times out.
            said = (message.error() for message in onlooker.consume(100, 0))
            codes = {error.code() for error in (failure.args[0], *said) if error}
            if KafkaError.GROUP_AUTHORIZATION_FAILED in codes:
                return None
            raise

    # read_committed would wait for the offsets that a dead worker's transaction has left pending.
    onlooker = cluster.consumer(group, **{"isolation.level": "read_uncommitted"})
    with closing(onlooker), answered(cluster):
        return patiently(ask, REQUEST_SECONDS)


def list_groups(cluster: Cluster) -> dict[str, list[MemberDescription]]:
    """Every group that this user may see, with its members. Raises UnavailableError.

    Each broker lists its own groups. So none is given until all have answered, or have been
    replaced: a group that is left out would be taken for one that has done no work.
    """

    def ask() -> dict[str, list[MemberDescription]]:
        if is_embedded(cluster.metadata()):  # It lists none.
            return {}
        listed = cluster.admin.list_consumer_groups(request_timeout=REQUEST_SECONDS).result()
        if listed.errors:
            raise KafkaException(listed.errors[0])
        live = [group.group_id for group in listed.valid if group.state != ConsumerGroupState.EMPTY]
        asked = _ask_coordinators(cluster, live) if live else {}
        members = {group: a.result().members for group, a in asked.items() if not _is_refused(a)}
        return {group.group_id: members.get(group.group_id, []) for group in listed.valid}

    with answered(cluster):
        return patiently(ask, _FAILOVER_SECONDS)


def _is_refused(answer: Future[Any]) -> bool:
    """Kafka has given an error. A timeout is no answer, and its `result` raises."""
    error = answer.exception()
    return error is not None and error.args[0].code() != KafkaError._TIMED_OUT


def _ask_coordinators(
    cluster: Cluster,
    groups: list[Any],
    request: Callable[..., _Answers] = AdminClient.describe_consumer_groups,
) -> _Answers:
    """Each group has its answer, or has timed out.

    librdkafka aborts the process when a coordinator comes back after a request's timeout, and a
    client that knew a coordinator before an outage may never reach it again. So the timeout is
    ours, and the request ends with a client of its own.
    """
    with cluster.new_admin() as admin:
        asked = request(admin, groups, request_timeout=_LONGEST_REQUEST_SECONDS)
        done, late = wait(asked.values(), REQUEST_SECONDS).done, Future[Any]()
    late.set_exception(KafkaException(KafkaError(KafkaError._TIMED_OUT)))
    return {group: answer if answer in done else late for group, answer in asked.items()}


def assigned_topics(members: Iterable[MemberDescription]) -> set[str]:
    return {p.topic for member in members for p in member.assignment.topic_partitions}


def sees_all_groups(cluster: Cluster) -> bool:
    """Kafka lists no group that the user may not see, so ask after one that no right can name."""
    if is_embedded(cluster.metadata()):
        return True
    name = uuid.uuid4().hex
    error = _ask_coordinators(cluster, [name])[name].exception()
    return not (error and error.args[0].code() == KafkaError.GROUP_AUTHORIZATION_FAILED)


def count_members(cluster: Cluster, group: str) -> int | None:
    """None if Kafka knows no such group, or will not show it."""
    asked = _ask_coordinators(cluster, [group])
    with answered(cluster):
        error = asked[group].exception()
        if error and error.args[0].code() in _UNKNOWN:
            return None
        described = asked[group].result()
    return None if described.state == ConsumerGroupState.DEAD else len(described.members)


def set_offsets(cluster: Cluster, group: str, wanted: Mapping[Partition, int]) -> bool:
    """False if Kafka refuses, as it does while the group has members. Raises UnavailableError."""
    places = [TopicPartition(*partition, offset) for partition, offset in wanted.items()]
    request = [ConsumerGroupTopicPartitions(group, places)]
    answer = _ask_coordinators(cluster, request, AdminClient.alter_consumer_group_offsets)[group]
    with answered(cluster):
        return not (_is_refused(answer) or any(p.error for p in answer.result().topic_partitions))
