"""One run's topics, workers and readers on real Kafka.

It produces and reads with bare confluent-kafka clients, so it does not share mendgate's mistakes.
"""

import itertools
import os
import subprocess
import urllib.error
import urllib.request
import uuid
from contextlib import contextmanager
from dataclasses import dataclass

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaError,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    OffsetSpec,
)
from tenacity import Retrying, retry, stop_after_delay, wait_fixed

from mendgate.kafka.cluster import Cluster
from mendgate.kafka.topics import apply_topics
from mendgate.records.names import Route
from mendgate.settings import Settings
from tools.broker.node import free_port
from tools.harness.commands import MENDGATE, eventually, mendgate
from tools.harness.samples import encode, exact, header_list


@dataclass
class Record:
    topic: str
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None
    headers: list
    timestamp: float

    @property
    def json(self):
        return exact(self.value)

    def header(self, name):
        (value,) = [value for key, value in self.headers if key == name]
        return value.decode()


class Process:
    """A long-running mendgate command."""

    def __init__(self, arguments, env, log, port=None):
        self.log_file, self.port = log, port
        with log.open("wb") as sink:
            self.popen = subprocess.Popen(
                [*MENDGATE, *map(str, arguments)], env=env, stdout=sink, stderr=sink, cwd=log.parent
            )

    @property
    def log(self):
        return self.log_file.read_text()

    def get(self, path):
        """The status and body of one of its endpoints. The status is 0 until it listens."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=30) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return 0, ""

    def metric(self, sample):
        lines = self.get("/metrics")[1].splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(sample))

    def ready(self):
        eventually(lambda: self.get("/readyz")[0] == 200 or self.popen.poll() is not None)
        assert self.popen.poll() is None, self.log
        return self

    def stop(self):
        self.popen.terminate()
        assert self.popen.wait(60) == 0, self.log

    def kill(self):
        self.popen.kill()
        self.popen.wait()


class Stack:
    def __init__(self, bootstrap, folder):
        self.bootstrap, self.folder = bootstrap, folder
        self.group = f"t{uuid.uuid4().hex[:8]}"
        self.prefix = f"{self.group}."
        self.env = {
            "MENDGATE_BOOTSTRAP": bootstrap,
            "MENDGATE_GROUP": self.group,
            "MENDGATE_TOPICS__PREFIX": self.prefix,
            "MENDGATE_METRICS_HOST": "127.0.0.1",
        }
        self.client = {"bootstrap.servers": bootstrap, "log_level": 0}
        self.admin = AdminClient(self.client)
        self._processes, self._delays = [], itertools.count(60_001)

    def settings(self, partitions=2, **values):
        topics = {"prefix": self.prefix, "partitions": partitions}
        return Settings(bootstrap=self.bootstrap, group=self.group, topics=topics, **values)

    def apply(self, partitions=2):
        """Returns once each leader serves. A batch that it refused would land behind later ones."""
        self._ends([each.topic for each in apply_topics(Cluster(self.settings(partitions)))])
        return self

    @retry(stop=stop_after_delay(60), wait=wait_fixed(0.05), reraise=True)
    def _ends(self, topics, isolation=IsolationLevel.READ_UNCOMMITTED):
        """A broker lists a new topic before it serves it."""
        known = self.admin.list_topics(timeout=30).topics
        partitions = [TopicPartition(name, p) for name in topics for p in known[name].partitions]
        latest = dict.fromkeys(partitions, OffsetSpec.latest())
        asked = self.admin.list_offsets(latest, isolation_level=isolation, request_timeout=30)
        return {(p.topic, p.partition): end.result().offset for p, end in asked.items()}

    def configure(self, toml):
        """The settings file that the commands find."""
        (self.folder / "mendgate.toml").write_text(toml)

    def alter(self, topic, name, value):
        """A broker shows a setting before it is in force, but applies it before the next change."""
        self._set(topic, name, value)
        self._set(topic, "file.delete.delay.ms", next(self._delays))

    def _set(self, topic, name, value):
        entry = ConfigEntry(name, str(value), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", self.prefix + topic, incremental_configs=[entry])
        self.admin.incremental_alter_configs([resource])[resource].result()
        described = lambda: self.admin.describe_configs([resource])[resource].result()  # noqa: E731
        eventually(lambda: described()[name].value == str(value))

    def command(self, *arguments, env=None, **options):
        return mendgate(*arguments, env={**self.env, **(env or {})}, cwd=self.folder, **options)

    def spawn(self, *arguments, env=None, port=None):
        log = self.folder / f"process-{len(self._processes)}.log"
        self._processes.append(Process(arguments, os.environ | self.env | (env or {}), log, port))
        return self._processes[-1]

    def worker(self, *flags, env=None):
        port = free_port()
        return self.spawn("run", "--metrics-port", port, *flags, env=env, port=port)

    def console(self, *command, env=None):
        """A console that is ready, with its address as `url`. It asks for no printed link."""
        port = free_port()
        own = {
            "MENDGATE_OPERATIONS__USER": "ada",
            "MENDGATE_CONSOLE__SIGN_IN": "false",
            "XDG_CACHE_HOME": str(self.folder),
            **(env or {}),
        }
        process = self.spawn(*(command or ["console"]), "--port", port, env=own, port=port).ready()
        process.url = f"http://127.0.0.1:{port}"
        return process

    def produce(self, *values, topic="repair", headers=(), **options):
        errors = []
        sizes = {"message.max.bytes": 64 << 20, "batch.size": 200_000}
        producer = Producer({**self.client, **sizes, "max.in.flight": 1})
        for value in values:
            producer.produce(
                self.prefix + topic,
                encode(value),
                headers=header_list(headers),
                on_delivery=lambda error, _: error and errors.append(error),
                **options,
            )
        assert producer.flush(60) == 0
        assert not errors

    def read(self, *topics, isolation="read_committed"):
        """All that the topics hold now."""
        with self.follow(*topics, isolation=isolation, to_end=True) as records:
            return list(records)

    @contextmanager
    def follow(self, *topics, isolation="read_committed", to_end=False, seconds=60):
        """The topics' records, from the start and as they come."""
        own = {"group.id": "reader", "enable.auto.commit": False, "enable.partition.eof": to_end}
        quick = {"fetch.wait.max.ms": 10, "fetch.queue.backoff.ms": 10}
        consumer = Consumer({**self.client, **own, **quick, "isolation.level": isolation})
        names = [self.prefix + topic for topic in topics]
        left = {(n, p) for n in names for p in consumer.list_topics(n, 30).topics[n].partitions}
        consumer.assign([TopicPartition(*partition, OFFSET_BEGINNING) for partition in left])

        def records():
            while left:
                message = consumer.poll(seconds)
                assert message is not None, f"nothing came for {seconds} s"
                if message.error():
                    assert message.error().code() == KafkaError._PARTITION_EOF, message.error()
                    left.discard((message.topic(), message.partition()))
                    continue
                topic = message.topic().removeprefix(self.prefix)
                place = (topic, message.partition(), message.offset())
                content = (message.key(), message.value(), message.headers() or [])
                yield Record(*place, *content, message.timestamp()[1] / 1000)

        try:
            yield records()
        finally:
            consumer.close()

    def wait_for(self, count, *topics, seconds=60):
        """The topics' records, once there are at least `count`. Each may take `seconds` to come."""
        with self.follow(*topics, seconds=seconds) as records:
            list(itertools.islice(records, count))
        return eventually(lambda: (r := self.read(*topics)) and len(r) >= count and r, seconds)

    def outcomes(self):
        return self.read(*Route)

    def committed(self, topic="repair", partition=0, group=None):
        """The group's offset, or None."""
        consumer = Consumer({**self.client, "group.id": group or self.group})
        # A new broker has no coordinator until the first group asks for one.
        patiently = Retrying(stop=stop_after_delay(30), wait=wait_fixed(0.1), reraise=True)
        (found,) = patiently(
            consumer.committed, [TopicPartition(self.prefix + topic, partition)], 30
        )
        consumer.close()
        return found.offset if found.offset >= 0 else None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
        # After a broker was frozen, the admin client may find no controller until it asks anew.
        Retrying(stop=stop_after_delay(60), wait=wait_fixed(0.5), reraise=True)(self._delete_topics)

    def _delete_topics(self):
        own = [name for name in self.admin.list_topics(timeout=30).topics if self.prefix in name]
        for future in self.admin.delete_topics(own, request_timeout=10).values() if own else ():
            future.result()
