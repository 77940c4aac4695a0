"""One Apache Kafka process on loopback."""

import socket
import subprocess
import time

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from tools.broker.jars import classpath

CLUSTER_ID = "bWVuZGdhdGUtbG9jYWwtMQ"


def free_port():
    """For a server that is yet to start, and that sets SO_REUSEADDR, as servers do.

    The port is left in TIME_WAIT, so for a minute the system gives it to nobody who asks for any.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe:
        with socket.create_connection(address := probe.getsockname()):
            probe.accept()[0].close()
        return address[1]


QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
"""Java's options for a node that lives too briefly to repay the optimising compiler."""


class Node:
    """A broker that is its own controller, unless `properties` say otherwise."""

    def __init__(self, folder, port=None, properties=None, java_options=()):
        self.folder = folder
        self.bootstrap = f"127.0.0.1:{port or free_port()}"
        controller = f"127.0.0.1:{free_port()}"
        self.properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.bootstrap},CONTROLLER://{controller}",
            "advertised.listeners": f"PLAINTEXT://{self.bootstrap}",
            "log.dirs": folder / "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 2,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 2,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "group.consumer.min.session.timeout.ms": 6000,
            "group.consumer.session.timeout.ms": 6000,
            "group.consumer.min.heartbeat.interval.ms": 500,
            "group.consumer.heartbeat.interval.ms": 500,
            "log.index.size.max.bytes": 1 << 20,
            **(properties or {}),
        }
        self.java_options = java_options
        self.process = None

    def launch(self, *format_options):
        self.folder.mkdir(parents=True, exist_ok=True)
        config = self.folder / "server.properties"
        config.write_text("".join(f"{key}={value}\n" for key, value in self.properties.items()))
        java = ["java", "-Xmx768m", "-XX:+UseSerialGC", "-cp", classpath()]
        java += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", *self.java_options]
        with (self.folder / "log").open("ab") as log:
            if not (self.folder / "data").exists():
                tool = ["kafka.tools.StorageTool", "format", f"--cluster-id={CLUSTER_ID}"]
                tool += ["--config", config, *format_options]
                subprocess.run([*java, *tool], stdout=log, stderr=log, check=True)
            self.process = subprocess.Popen([*java, "kafka.Kafka", config], stdout=log, stderr=log)

    def wait_until_up(self, seconds=90):
        admin = AdminClient({"bootstrap.servers": self.bootstrap, "log_level": 0})
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and self.process.poll() is None:
            try:
                if admin.list_topics(timeout=1).brokers:
                    return
            except KafkaException:
                continue
        self.kill()
        raise RuntimeError(f"Kafka did not start:\n{(self.folder / 'log').read_text()[-2000:]}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.launch()
        self.wait_until_up()
        return self

    def __exit__(self, *_):
        self.kill()
