"""What a worker asks at its start is answered, also by a cluster that is new or lacks a broker."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from tenacity import retry, stop_after_delay

from mendgate.kafka.cluster import Cluster
from mendgate.kafka.groups import list_groups, set_offsets
from mendgate.records.topology import RESULT_BYTES
from tests.support.commands import eventually
from tests.support.kafka import skip_without_kafka
from tests.support.records import output
from tests.support.stack import Stack
from tools.broker.node import QUICK_START, Node
from tools.broker.quorum import Quorum

pytestmark = [pytest.mark.kafka, pytest.mark.slow]

until_answered = retry(stop=stop_after_delay(60), reraise=True)

# In a process of its own, since the fault that it guards against ends the process.
MANY_GROUPS_ASK = """
import sys
from concurrent.futures import ThreadPoolExecutor
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.groups import topics_without_offsets
from mendgate.settings import Settings

cluster, topics = Cluster(Settings(bootstrap=sys.argv[1])), sys.argv[2:]
with ThreadPoolExecutor(20) as pool:
    found = pool.map(lambda n: topics_without_offsets(cluster, f"group-{n}", topics), range(200))
    print(*{topic for lacking in found for topic in lacking})
"""

ASKS_FOR_EACH_LINE = """
import sys
from mendgate.errors import UnavailableError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.groups import count_members, set_offsets
from mendgate.settings import Settings

cluster = Cluster(Settings(bootstrap=sys.argv[1]))
for line in sys.stdin:
    try:
        if line.strip() == "set":
            print(set_offsets(cluster, "other", {("no-topic", 0): 0}), flush=True)
        else:
            print(count_members(cluster, "group"), flush=True)
    except UnavailableError:
        print("unavailable", flush=True)
"""


def test_a_process_outlives_its_question_to_a_coordinator_that_is_down(node):
    command = [sys.executable, "-c", ASKS_FOR_EACH_LINE, node.bootstrap]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as asker:

        def answer(question="count"):
            print(question, file=asker.stdin, flush=True)
            return asker.stdout.readline().strip()

        def is_served():
            return (answer(), answer("set")) == ("None", "False")

        eventually(is_served)
        node.kill()
        assert [answer("set"), answer()] == ["unavailable"] * 2
        node.launch()
        node.wait_until_up()
        eventually(is_served)
        node.kill()
        assert answer() == "unavailable"
        asker.stdin.close()
        assert asker.wait(60) == 0


def test_groups_learn_that_they_have_no_offsets_before_there_is_a_coordinator(tmp_path):
    skip_without_kafka()
    slow_to_load = {"offsets.topic.num.partitions": 50}
    with (
        Node(tmp_path / "node", properties=slow_to_load, java_options=QUICK_START) as node,
        Stack(node.bootstrap, tmp_path) as stack,
    ):
        stack.apply(1).produce(output())
        topic = stack.prefix + "repair"
        command = [sys.executable, "-c", MANY_GROUPS_ASK, node.bootstrap, topic]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)

    assert (done.returncode, done.stdout.strip()) == (0, topic), done.stderr


def test_all_topics_and_groups_are_described_though_a_broker_has_died(tmp_path):
    """Kafka names any broker as its controller, so a third of these clients pick the dead one.

    It also has a third of the groups.
    """
    skip_without_kafka()
    with Quorum(tmp_path, 3) as kafka:
        settings = Stack(kafka.bootstrap, tmp_path).apply(1).settings()
        clusters = [Cluster(settings) for _ in range(30)]
        names = [clusters[0].names["repaired"]]
        groups = {f"group-{n}" for n in range(12)}
        for group in groups:
            eventually(partial(until_answered(set_offsets), clusters[0], group, {(names[0], 0): 0}))
        for cluster in clusters:
            cluster.metadata()
        kafka.nodes[0].kill()
        with ThreadPoolExecutor(len(clusters) + 1) as pool:
            listed = pool.submit(list_groups, Cluster(settings))
            limits = pool.map(lambda cluster: cluster.limits(["repaired"]), clusters[:15])
            described = pool.map(lambda cluster: cluster.describe(names, 20), clusters[15:])
            assert [*limits] == [{"repaired": RESULT_BYTES}] * 15
            assert [asked[names[0]].result().name for asked in described] == names * 15
            assert listed.result().keys() == groups
