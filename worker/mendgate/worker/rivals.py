"""Groups of another name that do a role's work on the same topics, now or earlier.

Each group gets every record, so two at once would multiply the work at each hop. One after the
other is a change of name, and the later goes on where the earlier stopped.
"""

import random
import time
from collections.abc import Callable, Iterable

import structlog
from confluent_kafka.admin import MemberDescription

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import CLIENT_ID, Cluster
from mendgate.kafka.groups import assigned_topics, furthest, list_groups, offsets_of, set_offsets
from mendgate.kafka.offsets import has_records, offsets, partitions_of
from mendgate.records.topology import AUDIT, group_of, read_by
from mendgate.worker.roles.base import Role

_DEAD_MEMBER_SECONDS = {"classic": 15, "consumer": 50}
"""Kafka counts a worker that was killed as a member until its session has timed out."""


def rivalry(cluster: Cluster, roles: Iterable[str]) -> str | None:
    """What is wrong, if such a group has members now. Raises UnavailableError."""
    groups = list_groups(cluster)
    for role in roles:
        topics = [cluster.names[topic] for topic in read_by(role)]
        for rival in filter(groups.get, _of_role(cluster, role, groups)):
            assigned = assigned_topics(groups[rival])  # Kafka shows none during a rebalance.
            if assigned.intersection(topics) if assigned else offsets_of(cluster, [rival], topics):
                return (
                    f'Workers of group "{rival}" already read "{topics[0]}", and group '
                    f'"{group_of(role, cluster.settings.group)}" would do all their work again. '
                    "Give all workers the same group, or stop those first."
                )
    return None


def refuse_rivals(cluster: Cluster, roles: list[str]) -> None:
    """Raises MendgateError."""
    patience = _DEAD_MEMBER_SECONDS.get(cluster.own.get("group.protocol", "classic"), 0)
    deadline = time.monotonic() + patience
    while trouble := rivalry(cluster, roles):
        if time.monotonic() > deadline:
            raise MendgateError(trouble)
        time.sleep(1)


def outwait_rivals(cluster: Cluster, role: Role, alive: Callable[[], None]) -> None:
    """For one that came after the start. If both have left their groups, chance picks the first."""
    if trouble := rivalry(cluster, [role.name]):
        structlog.get_logger().error("not ready", role=role.name, cause=trouble)
    while trouble:
        alive()
        time.sleep(random.uniform(0.5, 2))
        trouble = rivalry(cluster, [role.name])


def take_over(cluster: Cluster, role: Role, group: str, topics: list[str]) -> None:
    """Also for a group that has offsets of its own, as when a deployment is rolled back."""
    if not (cluster.has(AUDIT) and has_records(cluster, cluster.names[AUDIT])):
        return
    own = offsets_of(cluster, [group], topics).get(group, {})
    ends = offsets(cluster, partitions_of(cluster, topics), "stable")
    if all(own.get(partition, 0) >= end for partition, end in ends.items()):
        return
    others = offsets_of(cluster, _of_role(cluster, role.name, list_groups(cluster)), topics)
    # Another system's topic may be read by a deployment that has other topics of its own.
    earlier = {g: at for g, at in others.items() if {t for t, _ in at} - {*role.reads_foreign}}
    wanted = furthest([own, *earlier.values()])
    if wanted != own and set_offsets(cluster, group, wanted):
        names = ", ".join(f'"{name}"' for name in earlier)
        structlog.get_logger().warning(f'Group "{group}" goes on where {names} stopped.')


def _of_role(cluster: Cluster, role: str, groups: dict[str, list[MemberDescription]]) -> list[str]:
    """A gate's group may have any name, and so may one that only archives or watches `repair`."""
    others = [group for group in groups if group != group_of(role, cluster.settings.group)]
    if role != "gate":
        return [group for group in others if group.endswith(group_of(role, ""))]
    return [
        group
        for group in others
        if group_of("delay", group) in groups
        or any(member.client_id == CLIENT_ID for member in groups[group])
    ]
