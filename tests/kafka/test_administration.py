"""`topics apply`, `submit` and `doctor`, on real Kafka."""

import json
from concurrent.futures import Future

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException
from confluent_kafka.admin import ConfigResource

from mendgate.errors import UnavailableError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.offsets import offsets, partitions_of
from mendgate.kafka.topics import apply_topics
from mendgate.records import topology
from tests.support.commands import eventually, json_lines
from tests.support.records import output


def findings(stack, status=0):
    checks = json_lines(stack.command("doctor", "--json", status=status))
    return {(check["name"], check["status"]): check["message"] for check in checks}


def test_apply_creates_the_topology_once(stack):
    def statuses(*flags):
        return {
            row["status"] for row in json_lines(stack.command("topics", "apply", "--json", *flags))
        }

    assert statuses("--dry-run") == {"would create"}
    assert statuses() == {"created"}
    assert statuses() == {"exists"}
    known = stack.admin.list_topics().topics
    for topic in topology.TOPICS:
        resource = ConfigResource("topic", stack.prefix + topic.name)
        config = stack.admin.describe_configs([resource])[resource].result()
        assert {name: config[name].value for name in topic.config} == topic.config
        assert len(known[resource.name].partitions) == 12


def test_apply_waits_for_a_broker_that_is_slow_to_create_and_to_list(stack, monkeypatch):
    cluster = Cluster(stack.settings())
    before, create, metadata = cluster.metadata(), cluster.admin.create_topics, cluster.metadata
    stale = iter([before] * 5)

    def timing_out(topics, **options):
        late = Future()
        late.set_exception(KafkaException(KafkaError(KafkaError.REQUEST_TIMED_OUT)))
        return dict.fromkeys(create(topics, **options), late)

    monkeypatch.setattr(cluster.admin, "create_topics", timing_out)
    monkeypatch.setattr(cluster, "metadata", lambda: next(stale, None) or metadata())
    applied = apply_topics(cluster)
    assert {(topic.status, topic.partitions) for topic in applied} == {("created", 2)}


def sizes(cluster):
    limits = {
        name: int(c["max.message.bytes"]) for name, c in cluster.configs(cluster.names).items()
    }
    return limits.pop("repair"), limits.pop("repaired")


def test_a_cap_on_records_is_used_by_apply_and_by_the_worker(stack):
    stack.env["MENDGATE_KAFKA__MESSAGE_MAX_BYTES"] = "8388608"
    stack.command("topics", "apply", "--partitions", 1)
    assert sizes(Cluster(stack.settings())) == (4 << 20, 8 << 20)
    stack.produce(output())
    stack.worker()
    assert stack.wait_for(1, "repaired")


@pytest.mark.parametrize(
    ("said", "cap"),
    [
        (
            "Config property 'max.message.bytes' with value '16777216' exceeded max limit of {}.",
            8388000,
        ),
        ("Not allowed.", 8 << 20),
        ("Not allowed.", 2 << 20),
    ],
)
def test_apply_finds_the_cap_of_a_cluster_that_refuses_more(stack, monkeypatch, said, cap):
    cluster = Cluster(stack.settings(1))
    admin = cluster.admin

    class WithAPolicy:
        def __getattr__(self, name):
            return getattr(admin, name)

        def create_topics(self, topics, **options):
            refused = Future()
            refusal = KafkaError(KafkaError.POLICY_VIOLATION, said.format(cap))
            refused.set_exception(KafkaException(refusal))
            fit = [t for t in topics if int(t.config["max.message.bytes"]) <= cap]
            made = admin.create_topics(fit, **options) if fit else {}
            return {topic.topic: refused for topic in topics} | made

    monkeypatch.setattr(Cluster, "admin", WithAPolicy())
    apply_topics(cluster)
    assert sizes(cluster) == (min(4 << 20, cap), cap)


def test_an_overridden_name_is_used_as_it_is(stack):
    stack.configure(f'[topics]\npartitions = 1\nnames.repaired = "{stack.prefix}clean"')
    stack.command("topics", "apply")
    stack.produce(output())
    stack.drain()
    assert stack.read("clean")[0].json["route"] == "repaired"


def test_submit_lifts_headers_and_key_and_passes_junk_on(stack):
    line = json.dumps(output(headers={"mendgate-budget": 1, "team": "é"}, key="k"))
    done = stack.apply(1).command("submit", "-", stdin=f"{line}\njunk\n")
    assert "stdin:2: The record is not JSON" in done.stderr

    assert "Published 2 records" in done.stdout
    first, second = stack.read("repair")
    assert (first.key, first.json) == (b"k", output())
    assert first.headers == [("mendgate-budget", b"1"), ("team", "é".encode())]
    assert second.value == b"junk"


def test_submit_says_how_far_it_got(stack):
    stack.apply(1).alter("repair", "max.message.bytes", 5000)
    lines = [json.dumps(output(meta="x" * size)) for size in (1, 9000, 1)]
    done = stack.command("submit", "-", stdin="\n".join(lines), status=1)

    assert "Stopped at stdin:2" in done.stderr
    assert "The 1 before it are published" in done.stderr
    assert len(stack.read("repair")) == 1


def test_doctor_names_each_fix(stack):
    assert "mendgate topics apply" in findings(stack, status=1)["topics", "failed"]

    stack.apply(1).alter("dead-letter", "retention.ms", 1000000)
    found = findings(stack)
    assert "Set retention.ms=-1" in found["topic settings", "warning"]
    assert "mendgate run" in found["workers", "warning"]
    assert "budget to 0" in found["repairers", "warning"]

    stack.worker().ready()
    repairer = Consumer({**stack.client, "group.id": f"{stack.group}-mine"})
    repairer.subscribe([stack.prefix + "repair-retry"])
    eventually(lambda: repairer.poll(0.1) or repairer.assignment())
    found = findings(stack)
    repairer.close()
    assert ("workers", "ok") in found
    assert f"{stack.group}-mine" in found["repairers", "ok"]


def test_doctor_names_a_state_topic_that_an_earlier_release_made(stack):
    stack.apply(1).alter("repair-state", "max.compaction.lag.ms", 2**63 - 1)
    assert "Set max.compaction.lag.ms=604800000" in findings(stack)["topic settings", "warning"]


def test_offsets_wait_for_a_partition_that_is_between_leaders(stack, monkeypatch):
    stack.apply(1).produce(b"one")
    cluster, partition = Cluster(stack.settings()), (stack.prefix + "repair", 0)

    def leaderless(*_, **__):
        monkeypatch.undo()
        raise KafkaException(KafkaError(KafkaError.NOT_LEADER_FOR_PARTITION))

    monkeypatch.setattr(cluster.admin, "list_offsets", leaderless)

    assert offsets(cluster, [partition], "end") == {partition: 1}


def test_a_topic_that_has_gone_is_named(stack):
    with pytest.raises(UnavailableError, match=f'Topic "{stack.prefix}repair" is gone'):
        partitions_of(Cluster(stack.settings()), [f"{stack.prefix}repair"])
