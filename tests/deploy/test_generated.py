import sys

import yaml

from mendgate.settings import Settings
from tests.deploy.files import DEPLOY, ROOT, run
from tools.generate.deploy.kafka_resources import kafka_users


def generate(folder, *flags):
    run(sys.executable, "-m", "tools.generate.deploy", "--out", folder, *flags, cwd=ROOT)
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def test_the_generated_files_are_up_to_date(tmp_path):
    generated = generate(tmp_path)
    assert len(generated) == 4
    for name, text in generated.items():
        assert (DEPLOY / name).read_text() == text, f"deploy/{name} is stale. Run: make generate"


def test_topics_and_rights_follow_the_settings(tmp_path):
    config = tmp_path / "mendgate.toml"
    config.write_text(
        'group = "billing"\n[topics]\nprefix = "eu."\npartitions = 3\nreplication = 1\n'
        '[topics.names]\ndead-letter = "All_DLQ"'
    )
    generated = generate(tmp_path / "out", "--config", config, "--runbook", "https://wiki.test/run")

    topics = [topic["spec"] for topic in yaml.safe_load_all(generated["strimzi/topics.yaml"])]
    names = {topic["topicName"] for topic in topics}
    assert {"eu.repair", "All_DLQ"} < names
    assert {(topic["partitions"], topic["replicas"]) for topic in topics} == {(3, 1)}
    assert "min.insync.replicas" not in generated["strimzi/topics.yaml"]
    for user in yaml.safe_load_all(generated["strimzi/users.yaml"]):
        for acl in user["spec"]["authorization"]["acls"]:
            kind, name = acl["resource"]["type"], acl["resource"]["name"]
            if name == "*":
                assert (kind, acl["operations"]) == ("group", ["Describe"])
            else:
                assert name in names if kind == "topic" else name.startswith("billing")
    assert "https://wiki.test/run#lag-is-growing" in generated["kubernetes/alerts.yaml"]


def test_only_a_deployment_with_webhooks_gets_rights_for_them():
    def readable(settings):
        users = {user["metadata"]["name"]: user for user in kafka_users([], settings)}
        return {
            acl["resource"]["name"]
            for acl in users["mendgate-worker"]["spec"]["authorization"]["acls"]
        }

    hooked = Settings(webhooks={"default": {"url": "http://h", "format": "slack"}})
    assert readable(hooked) - readable(Settings()) == {
        "human-review",
        "dead-letter",
        "mendgate-notify-",
    }
