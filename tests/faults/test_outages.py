"""What a worker must not conclude from a Kafka that is slow, or gone for a while."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka import KafkaException, Producer

from mendgate.errors import MendgateError
from mendgate.kafka import cluster as cluster_module
from mendgate.kafka import delivery
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.wire import Writer
from mendgate.records.envelope import Outgoing
from mendgate.records.topology import RESULT_BYTES
from mendgate.worker import runner as runner_module
from mendgate.worker.health import Pulse
from mendgate.worker.lag import measure_lag
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles.base import Finished, Role
from mendgate.worker.runner import Runner
from tests.support.commands import eventually
from tests.support.freezing import freeze
from tests.support.stack import Stack

pytestmark = [pytest.mark.kafka, pytest.mark.xdist_group("outages")]


class Copier(Role):
    name, reads, writes = "gate", ("repair",), ("repaired",)

    def finish(self, job):
        return Finished([Outgoing("repaired", b"copy", [], None)])

    def has_room(self, in_partition, in_all):
        return True


@pytest.fixture
def stack(request, tmp_path):
    """On the shared broker, unless the test asks for a `node` to stop."""
    if "node" not in request.fixturenames:
        with Stack(request.getfixturevalue("bootstrap"), tmp_path) as stack:
            yield stack.apply(1)
        return
    node = request.getfixturevalue("node")
    with Stack(node.bootstrap, tmp_path) as stack:
        try:
            yield stack.apply(1)
        finally:
            node.process.send_signal(signal.SIGCONT)


@pytest.fixture
def transaction_ms():
    return 2000


@pytest.fixture
def running(stack, transaction_ms):
    """A role on its own thread: the event that stops it, and how it ended."""
    stop, metrics = threading.Event(), Metrics()
    settings = stack.settings(instance="one", kafka={"transaction.timeout.ms": transaction_ms})
    runner = Runner(Copier(), Cluster(settings), {"repaired": RESULT_BYTES}, metrics, stop)
    with ThreadPoolExecutor() as pool:
        ended = pool.submit(runner.run)
        try:
            eventually(lambda: stack.committed() == 0)
            yield stop, ended
        finally:
            stop.set()


@pytest.mark.slow
def test_size_limits_are_never_guessed_because_kafka_did_not_answer(node, stack, monkeypatch):
    cluster = Cluster(stack.settings())
    assert cluster.limits(["repaired"]) == {"repaired": RESULT_BYTES}
    # One broker of several has answered for the metadata, and the one asked next has not.
    monkeypatch.setattr(cluster, "metadata", lambda known=cluster.metadata(): known)  # noqa: B008
    monkeypatch.setattr(cluster_module, "REQUEST_SECONDS", 0.3)
    monkeypatch.setattr(cluster_module, "ASK_SECONDS", 0.3)
    freeze(node.process.pid)
    with pytest.raises(MendgateError, match="Cannot read the topics' settings"):
        cluster.limits(["repaired"])


def test_a_size_limit_is_kept_while_its_topic_is_gone(stack):
    limits, name = {"repaired": RESULT_BYTES}, f"{stack.prefix}repaired"
    runner = Runner(Copier(), Cluster(stack.settings()), limits, Metrics(), threading.Event())
    stack.admin.delete_topics([name])[name].result()
    eventually(lambda: name not in stack.admin.list_topics().topics)
    runner._aborted()
    assert limits == {"repaired": RESULT_BYTES}


@pytest.mark.slow
def test_a_broker_that_does_not_answer_is_not_taken_for_no_lag(node, stack):
    stack.produce(b"", b"")
    cluster, topic = Cluster(stack.settings()), f"{stack.prefix}repair"
    pulse, metrics = Pulse([topic]), Metrics()
    pulse.positions = {(topic, 0): 0}

    def measured():
        measure_lag(cluster, {"gate": pulse}, metrics)
        labels = {"role": "gate", "topic": topic}
        return pulse.connected, metrics.registry.get_sample_value("mendgate_lag", labels)

    eventually(lambda: measured() == (True, 2))
    freeze(node.process.pid)
    assert measured() == (False, 2)


@pytest.mark.slow
def test_transactions_that_time_out_are_not_blamed_on_a_twin(stack, running, monkeypatch):
    _, ended = running
    monkeypatch.setattr(runner_module, "_MOST_FENCINGS", 1)
    write = Writer.write

    def overrun(writer, records):
        monkeypatch.setattr(Writer, "write", write)
        write(writer, records)
        writer.producer.flush()
        time.sleep(2)
        stack.produce(b"behind the open transaction", topic="repaired")
        stack.wait_for(1, "repaired")

    monkeypatch.setattr(Writer, "write", overrun)
    stack.produce(b"")
    eventually(lambda: ended.done() or stack.committed())
    assert not ended.done(), ended.exception()
    assert [r.value for r in stack.read("repaired")].count(b"copy") == 1


@pytest.mark.parametrize("transaction_ms", [60_000])  # An overdue commit is blamed on nobody.
def test_a_twin_is_named(stack, running, monkeypatch):
    monkeypatch.setattr(runner_module, "_MOST_FENCINGS", 1)
    Producer({**stack.client, "transactional.id": f"{stack.group}-gate-one"}).init_transactions(30)
    stack.produce(b"")
    assert "its own --instance" in str(running[1].exception(60))


@pytest.mark.slow
@pytest.mark.parametrize("stopped", [False, True])
def test_a_fenced_role_waits_out_an_outage(node, stack, running, monkeypatch, stopped):
    stop, ended = running
    monkeypatch.setattr(delivery, "_START_SECONDS", 0.1)
    monkeypatch.setattr(delivery, "_CALL_SECONDS", 0.2)
    start, frozen, tried = delivery.Transactions.__init__, threading.Event(), threading.Event()

    def start_in_an_outage(*arguments, **options):
        freeze(node.process.pid)
        frozen.set()
        try:
            start(*arguments, **options)
        finally:
            tried.set()

    monkeypatch.setattr(delivery.Transactions, "__init__", start_in_an_outage)
    Producer({**stack.client, "transactional.id": f"{stack.group}-gate-one"}).init_transactions(30)
    stack.produce(b"")
    assert frozen.wait(60)
    monkeypatch.setattr(delivery.Transactions, "__init__", start)
    if stopped:
        stop.set()
    assert tried.wait(60 if stopped else 2) == stopped
    node.process.send_signal(signal.SIGCONT)

    if not stopped:
        eventually(lambda: ended.done() or stack.committed())
        stop.set()
    assert ended.exception(60) is None
    assert len(stack.read("repaired")) == (not stopped)


@pytest.mark.slow
def test_work_goes_on_after_the_only_broker_restarts(node, stack, running):
    """The producer still knows the coordinator by a connection that librdkafka has retired."""
    stop, ended = running
    stack.produce(b"")
    eventually(stack.committed)
    node.kill()
    node.launch()
    node.wait_until_up()

    stack.produce(b"")

    eventually(lambda: stack.committed() == 2)
    stop.set()
    assert ended.exception(60) is None
    assert len(stack.read("repaired")) == 2


def test_a_fatal_error_is_not_wiped_by_the_delivery_reports_after_it(stack):
    own = {"transactional.id": stack.group}
    writer = Writer(Cluster(stack.settings()), **own)
    writer.producer.init_transactions(30)
    writer.producer.begin_transaction()
    Producer({**stack.client, **own}).init_transactions(30)

    with pytest.raises(KafkaException) as raised:
        writer.write(Outgoing(topic, b"late", [], None) for topic in ("repaired", "repair-audit"))
        writer.flush()

    assert raised.value.args[0].fatal()
