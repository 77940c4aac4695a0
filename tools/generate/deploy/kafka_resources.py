"""Strimzi's topics, and a user for each role with the rights that the topology gives it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeAlias

from mendgate.operations.held import QUEUES
from mendgate.records.topology import WORKER_ROLES, group_of
from mendgate.settings import Settings

Table: TypeAlias = dict[str, Any]
Right: TypeAlias = tuple[str, str, str, str]
"""A resource's type, its name, how that name matches, and an operation."""

_REPAIRERS = ("output-repairer", "tool-repairer")
USERS = {
    "worker": WORKER_ROLES,
    "gate": ("gate",),
    "delay": ("delay",),
    "repairer": _REPAIRERS,
    "judge": ("judge",),
    "lookup": ("lookup",),
    "operator": ("operator",),
    "eraser": ("operator", "eraser"),
    "producer": ("producer",),
    "application": ("application",),
    "guard": ("guard", "application"),
}


def kafka_topics(topology: list[Table], settings: Settings) -> list[Table]:
    wanted = settings.topics
    replicas = wanted.replication or 3
    durable = {"min.insync.replicas": "2"} if replicas >= 3 else {}
    return [
        _resource(
            "KafkaTopic",
            topic["name"],
            topicName=wanted.actual[topic["name"]],
            partitions=wanted.partitions,
            replicas=replicas,
            config=topic["config"] | durable,
        )
        for topic in topology
    ]


def kafka_users(topology: list[Table], settings: Settings) -> list[Table]:
    users = []
    notifying = {"worker": (*WORKER_ROLES, "notify"), "notify": ("notify",)}
    for user, roles in (USERS | (notifying if settings.webhooks else {})).items():
        operations = defaultdict(set)
        for role in roles:
            for kind, name, pattern, operation in _rights(role, topology, settings):
                operations[kind, name, pattern].add(operation)
        acls = [
            {
                "resource": {"type": kind, "name": name, "patternType": pattern},
                "operations": sorted(allowed),
            }
            for (kind, name, pattern), allowed in sorted(operations.items())
        ]
        login, rights = {"type": "scram-sha-512"}, {"type": "simple", "acls": acls}
        users.append(_resource("KafkaUser", user, authentication=login, authorization=rights))
    return users


def _rights(role: str, topology: list[Table], settings: Settings) -> Iterator[Right]:
    """Read and Write each imply Describe. DescribeConfigs tells a writer the topic's size limit."""
    group, names = settings.group, settings.topics.actual
    for topic in topology:
        name = names[topic["name"]]
        if role == "eraser" and topic["name"] in QUEUES:
            yield from (("topic", name, "literal", o) for o in ("Write", "Delete"))
        if role in (*topic["readers"], "eraser"):
            yield "topic", name, "literal", "Read"
        if role in topic["writers"]:
            yield from (("topic", name, "literal", o) for o in ("Write", "DescribeConfigs"))
        if role == "operator":  # For `doctor`.
            yield from (("topic", name, "literal", o) for o in ("Describe", "DescribeConfigs"))
    if role in ("gate", "judge", "lookup"):
        # A repair is only asked for if it will fit on its way back.
        yield "topic", names["repair"], "literal", "DescribeConfigs"
    if role in _REPAIRERS:  # Its retention tells which repairs may have gone to a person.
        yield "topic", names["repair-retry"], "literal", "DescribeConfigs"
    for foreign in settings.policy.bare:
        if role in ("gate", "operator"):
            yield "topic", foreign, "literal", "Read" if role == "gate" else "Describe"
        elif role == "eraser":
            yield from (("topic", foreign, "literal", o) for o in ("Read", "DescribeConfigs"))

    if role in (*WORKER_ROLES, "operator"):
        # To see workers of another group, and who has taken a repair. Their names can be any.
        yield "group", "*", "literal", "Describe"
    elif role == "application":
        yield "group", f"{group}-reader", "literal", "Describe"  # For reading outside a group.
    if role in WORKER_ROLES:
        yield "group", group_of(role, group), "literal", "Read"
        yield "transactionalId", f"{group}-{role}-", "prefix", "Write"
    elif role == "notify":
        yield from (("topic", names[queue], "literal", "Read") for queue in QUEUES)
        yield "topic", names["repair"], "literal", "DescribeConfigs"  # Every worker asks.
        yield "group", group_of("notify-", group), "prefix", "Read"
    elif role == "application":
        yield "group", f"{group}-application", "prefix", "Read"
    elif role == "operator":
        yield "transactionalId", f"{group}-operator", "literal", "Write"
        yield "transactionalId", f"{group}-doctor-", "prefix", "Write"


def _resource(kind: str, name: str, **spec: Any) -> Table:
    head = {"apiVersion": "kafka.strimzi.io/v1", "kind": kind}
    return {**head, "metadata": {"name": f"mendgate-{name}"}, "spec": spec}
