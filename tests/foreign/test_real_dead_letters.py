"""mendgate on the dead-letter topics of real Kafka Connect, Kafka Streams and Spring Kafka."""

import shutil
import subprocess
from pathlib import Path

import pytest
from confluent_kafka.admin import NewTopic

from tests.support.records import GOOD, INVOICE, MENDABLE, VALUE, encode, outcome
from tools.broker.jars import NoBrokerError, classpath
from tools.broker.node import free_port

HERE = Path(__file__).parent


def application(source):
    return lambda stack, *topics: [HERE / source, stack.bootstrap, *topics]


def connect(stack, source, dead_letters):
    worker = {
        "bootstrap.servers": stack.bootstrap,
        "listeners": f"http://127.0.0.1:{free_port()}",
        "key.converter": "org.apache.kafka.connect.storage.StringConverter",
        "value.converter": "org.apache.kafka.connect.json.JsonConverter",
        "value.converter.schemas.enable": "false",
        "offset.storage.file.filename": "offsets",
        "plugin.discovery": "service_load",
    }
    sink = {
        "name": source,
        "connector.class": "org.apache.kafka.connect.file.FileStreamSinkConnector",
        "file": "sink.txt",
        "topics": source,
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": dead_letters,
        "errors.deadletterqueue.context.headers.enable": "true",
    }
    for name, properties in (("worker", worker), ("sink", sink)):
        lines = "".join(f"{key}={value}\n" for key, value in properties.items())
        (stack.folder / f"{name}.properties").write_text(lines)
    return [
        "org.apache.kafka.connect.cli.ConnectStandalone",
        "worker.properties",
        "sink.properties",
    ]


SYSTEMS = {
    "connect": connect,
    "spring": application("SpringApp.java"),
    "streams": application("StreamsApp.java"),
}


@pytest.fixture(scope="module")
def java():
    if not shutil.which("javac"):
        pytest.skip("These need a JDK: apt install default-jdk-headless")
    try:
        # Streams writes dead letters from 4.2 on.
        jars = classpath(HERE / "pom.xml", "foreign", ("4.3.1", "4.2.1"))
    except NoBrokerError as error:
        pytest.skip(str(error))
    return ["java", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", jars]


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("system", SYSTEMS)
def test_dead_letters_are_mended_and_keep_their_origin(stack, java, system):
    source, dead_letters = stack.prefix + "invoices", stack.prefix + "invoices.DLT"
    created = stack.admin.create_topics([NewTopic(name, 1, 1) for name in (source, dead_letters)])
    for future in created.values():
        future.result()
    stack.apply(1).produce(GOOD, MENDABLE, GOOD[:-4], topic="invoices", key=b"k")
    with (
        (stack.folder / "java.log").open("wb") as log,
        subprocess.Popen(
            [*java, *SYSTEMS[system](stack, source, dead_letters)],
            cwd=stack.folder,
            stdout=log,
            stderr=log,
        ) as process,
    ):
        try:
            theirs, _ = stack.wait_for(2, "invoices.DLT", seconds=120)
        finally:
            process.kill()

    (stack.folder / "invoice.json").write_bytes(encode(INVOICE))
    stack.configure(f'schemas = "."\n[policy.bare."{dead_letters}"]\nschema_ref = "invoice"')
    stack.drain()

    (mended,), (cut,) = stack.read("repaired"), stack.read("human-review")
    assert (mended.json["value"], mended.key) == (VALUE, b"k")
    assert outcome(cut.json) == ("human-review", "MISSING_REQUIRED_DATA")
    assert mended.headers[: len(theirs.headers)] == theirs.headers
    origin = mended.json["failure"]["origin"]
    place = [origin[name] for name in ("system", "topic", "partition", "offset")]
    assert place == [system, source, 0, 1]
    assert origin["error_type"].endswith("Exception")
    assert origin["error_message"] in mended.json["failure"]["errors"][0]
