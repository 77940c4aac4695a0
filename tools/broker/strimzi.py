"""What Strimzi's operators would make of deploy/strimzi, but with one partition and one replica."""

from pathlib import Path

import yaml
from confluent_kafka.admin import AdminClient, NewTopic, ResourcePatternType, ResourceType

CHECKOUT = Path(__file__).parents[2]
_KINDS = {
    "topic": ResourceType.TOPIC,
    "group": ResourceType.GROUP,
    "transactionalId": ResourceType.TRANSACTIONAL_ID,
}
_PATTERNS = {"literal": ResourcePatternType.LITERAL, "prefix": ResourcePatternType.PREFIXED}


def users(checkout=CHECKOUT):
    """Each user's ACLs."""
    return {
        user["metadata"]["name"]: user["spec"]["authorization"]["acls"]
        for user in _resources(checkout, "users")
    }


def create_topics(node):
    admin = AdminClient({"bootstrap.servers": node.bootstrap})
    topics = [
        NewTopic(spec["topicName"], 1, 1, config=spec["config"] | {"min.insync.replicas": "1"})
        for spec in (topic["spec"] for topic in _resources(CHECKOUT, "topics"))
    ]
    for future in admin.create_topics(topics).values():
        future.result()


def rights(acls):
    """As `SecureNode.add_user` takes them."""
    return [
        (_KINDS[on["type"]], on["name"], _PATTERNS[on["patternType"]], name.upper())
        for acl in acls
        for on in [acl["resource"]]
        for name in (operation.replace("Configs", "_Configs") for operation in acl["operations"])
    ]


def _resources(checkout, name):
    return yaml.safe_load_all((checkout / f"deploy/strimzi/{name}.yaml").read_text())
