"""Several Apache Kafka nodes on loopback, each a broker and a controller."""

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from tools.broker.node import QUICK_START, Node, free_port
from tools.harness.commands import eventually


class Quorum:
    """With three nodes, every topic has three replicas, of which two must take a write."""

    def __init__(self, folder, size):
        places = {number: (free_port(), free_port()) for number in range(1, size + 1)}
        shared = {
            "controller.quorum.voters": ",".join(
                f"{number}@127.0.0.1:{controller}" for number, (_, controller) in places.items()
            ),
            "offsets.topic.replication.factor": size,
            "offsets.topic.num.partitions": 2 * size,
            "transaction.state.log.replication.factor": size,
            "transaction.state.log.num.partitions": 2 * size,
            "transaction.state.log.min.isr": size // 2 + 1,
            "min.insync.replicas": size // 2 + 1,
            # So that a node that has come back leads again, and its next death matters.
            "leader.imbalance.check.interval.seconds": 10,
        }
        self.nodes = []
        for number, (port, controller) in places.items():
            listeners = f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}"
            own = {"node.id": number, "listeners": listeners}
            self.nodes.append(Node(folder / f"kafka-{number}", port, shared | own, QUICK_START))
        self.bootstrap = ",".join(node.bootstrap for node in self.nodes)

    def whole(self):
        """Every node answers, and by its own account every replica is in sync."""
        return all(map(self._in_sync, self.nodes))

    def _in_sync(self, node):
        if node.process.poll() is not None:
            return False
        admin = AdminClient({"bootstrap.servers": node.bootstrap, "log_level": 0})
        try:
            known = admin.list_topics(timeout=1)
        except KafkaException:
            return False
        partitions = [p for topic in known.topics.values() for p in topic.partitions.values()]
        in_sync = all(len(p.isrs) == len(p.replicas) and p.leader >= 0 for p in partitions)
        return in_sync and len(known.brokers) == len(self.nodes)

    def __enter__(self):
        try:
            for node in self.nodes:
                node.launch()
            for node in self.nodes:
                node.wait_until_up()
            eventually(self.whole)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in self.nodes:
            if node.process:
                node.kill()
