"""The client on real Kafka: refused deliveries, and what the operator's commands do."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from mendgate import Client, DeliveryError
from mendgate.kafka import cluster
from mendgate.kafka.embedded import embedded_broker
from tests.client.invoices import Invoice
from tests.support.records import GOOD, INVOICE, MENDABLE, NO_TOTAL, VALUE


@pytest.fixture
def connect(stack):
    clients = []

    def connect():
        clients.append(Client(stack.bootstrap, prefix=stack.prefix))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


def statuses(outcomes):
    return sorted((outcome.id, outcome.status) for outcome in outcomes)


def test_no_broker(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        client = Client(f"127.0.0.1:{unused.getsockname()[1]}")
        with client, pytest.raises(DeliveryError, match=r'"a" is not reported. Cannot reach'):
            client.report_output(Invoice, GOOD, id="a")


@pytest.mark.slow
def test_a_broker_that_has_gone():
    with embedded_broker() as address:
        client = Client(address, timeout=3)
        ticket = client.report_output(Invoice, GOOD)
        with pytest.raises(TimeoutError, match="Check that a worker runs"):
            ticket.outcome(0.01)
    with client, pytest.raises(DeliveryError, match=r"timed out\. It may have arrived"):
        client.report_call("pay", "it failed")


CLOSING = """
import gc, os, sys, threading, time, mendgate
gc.disable()
with mendgate.Client(sys.argv[1], prefix=sys.argv[2]) as client:
    ticket = client.report_call("pay", TimeoutError())
    ticket.outcome(), ticket.cancel(), client.reviews(), list(client.outcomes())
    client.tool(key="order", name="ship")(lambda order: 1)("a")
while len(os.listdir("/proc/self/task")) > threading.active_count():
    time.sleep(0.1)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It finds Kafka's threads in /proc")
def test_closing_releases_every_connection(stack):
    stack.apply(1).worker()
    command = [sys.executable, "-c", CLOSING, stack.bootstrap, stack.prefix]
    env = {"XDG_CACHE_HOME": str(stack.folder)}
    subprocess.run(command, cwd=stack.folder, env=env, check=True, timeout=120)


def test_what_kafka_refuses_reaches_the_caller_and_can_be_submitted_later(stack, connect):
    client = connect()
    with pytest.raises(DeliveryError, match="mendgate topics apply") as caught:
        client.report_output(Invoice, MENDABLE, id="a", key="ana", budget=1)
    stack.apply().command("submit", "-", stdin=caught.value.line)
    (record,) = stack.read("repair")
    assert (record.key, record.header("mendgate-budget")) == (b"ana", "1")
    assert record.json["output"] == MENDABLE

    stack.alter("repair", "max.message.bytes", 2000)
    with pytest.raises(DeliveryError, match="too large"):
        client.report_output(Invoice, str([hash(str(n)) for n in range(2000)]))
    client.report_output(Invoice, MENDABLE)
    assert len(stack.read("repair")) == 2


@pytest.mark.slow
def test_what_people_do_reaches_whoever_waits(stack, connect):
    client = connect()
    stack.apply().alter("dead-letter", "max.message.bytes", 20_000)
    worker = stack.worker()
    reports = {
        "rejected": (Invoice, NO_TOTAL),
        "edited": (Invoice, NO_TOTAL),
        "discarded": ("no-such-schema", GOOD),
        "in-parts": (INVOICE, "[" * 50_000),
        "redriven": ("no-such-schema", GOOD),
    }
    tickets = {n: client.report_output(*report, id=n, key="ana") for n, report in reports.items()}
    unwatched = connect().report_output("no-such-schema", GOOD, id="purged")
    assert [t.outcome().status for t in tickets.values()] == ["held"] * 2 + ["dead-lettered"] * 3
    assert statuses(client.outcomes(id="in-parts")) == [("in-parts", "dead-lettered")]
    stack.wait_for(6, "repair-audit")
    (stack.folder / "value.json").write_text(GOOD)
    before = datetime.now(UTC)

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(tickets["rejected"].outcome, 120, final=True)
        following = pool.submit(list, connect().outcomes(id="discarded", wait=120))
        stack.command(
            "review", "reject", "rejected", "--by", "bo", "--note", "a duplicate", "--yes"
        )
        stack.command("review", "edit", "edited", "--file", "value.json")
        stack.command("dlq", "redrive", "redriven", "--yes")
        stack.command("dlq", "discard", "discarded", "in-parts", "purged", "--yes")
    rejected = waiting.result()
    assert (rejected.status, rejected.by, rejected.detail) == ("rejected", "bo", "a duplicate")
    assert following.result()[-1].status == "discarded"
    assert tickets["edited"].outcome(final=True).value == Invoice(**VALUE)
    assert tickets["in-parts"].outcome(final=True).status == "discarded"
    assert tickets["redriven"].outcome().status == "dead-lettered"
    stack.wait_for(13, "repair-audit")
    worker.stop()

    expected = [
        ("discarded", "discarded"),
        ("edited", "repaired"),
        ("in-parts", "discarded"),
        ("redriven", "dead-lettered"),
        ("rejected", "rejected"),
    ]
    assert statuses(client.outcomes(key="ana")) == expected
    assert statuses(client.outcomes(key="ana", since=before)) == expected
    assert statuses(client.outcomes(since=datetime.now(UTC))) == []

    stack.command("dlq", "discard", "redriven", "--yes")
    stack.command("dlq", "purge", "--yes")
    assert stack.read("dead-letter") == []
    assert statuses(client.outcomes(id="purged")) == [("purged", "discarded")]
    assert unwatched.outcome().status == "discarded"
