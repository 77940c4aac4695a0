"""The worker as an operator sees it, on real Kafka."""

import json
import socket
import time

import pytest
from confluent_kafka import Producer

from tests.support.commands import eventually
from tests.support.records import BAD_ENUM, INVOICE, MENDABLE, encode, output


def test_metrics_health_and_logs(stack):
    worker = stack.apply().worker(env={"MENDGATE_LOG_LEVEL": "debug"}).ready()
    stack.produce(output(id="a"), output(BAD_ENUM), output(BAD_ENUM, MENDABLE))
    eventually(lambda: worker.metric("mendgate_record_age_seconds_count") == 3)

    assert worker.metric('mendgate_decisions_total{reason="MENDED",route="repaired"}') == 2
    assert worker.metric("mendgate_returns_total") == 1
    assert worker.metric("mendgate_attempts_sum") == 1
    assert worker.metric("mendgate_decide_seconds_count") == 3
    assert worker.metric("mendgate_deciding_process_resident_memory_bytes") > 0
    eventually(lambda: 'mendgate_lag{role="gate"' in worker.get("/metrics")[1])
    assert json.loads(worker.get("/healthz")[1])["roles"]["gate"] == "ready"
    worker.stop()

    lines = [json.loads(line) for line in worker.log.splitlines()]
    assert any("repair-retry is yours to consume" in line["event"] for line in lines)
    assert any(line.get("id") == "a" and line["route"] == "repaired" for line in lines)
    assert "418.65" not in worker.log


@pytest.mark.slow
def test_a_trickle_of_records_shares_transactions(stack):
    stack.apply(1).worker().ready()
    producer, started = Producer({**stack.client, "linger.ms": 0}), time.monotonic()
    for _ in range(400):
        producer.produce(stack.prefix + "repair", encode(output()))
        producer.flush()
        time.sleep(0.005)
    results = stack.wait_for(400, "repaired")

    # Each transaction ends with a marker, which takes an offset.
    markers = results[-1].offset + 1 - len(results)
    assert markers <= (time.monotonic() - started) / 0.03


@pytest.mark.slow
def test_the_brake_pauses_and_lets_go_once_the_schema_is_there(stack):
    (stack.folder / "schemas").mkdir()
    stack.apply(1).configure('schemas = "schemas"\n[brake]\nshare = 0.2\nwindow = 50')
    stack.produce(*[output(schema_ref="invoice")] * 100)

    left = stack.run_until_idle(status=1)
    assert "the brake is on, for UNKNOWN_SCHEMA" in left.stderr.splitlines()[-1]
    assert len(stack.read("dead-letter")) == stack.committed() == 10

    worker = stack.worker()
    eventually(lambda: worker.metric('mendgate_paused{role="gate"}'))
    assert worker.get("/readyz")[0] == 503
    assert worker.get("/healthz")[0] == 200
    eventually(lambda: worker.metric('mendgate_lag{role="gate"') == 80)

    (stack.folder / "schemas" / "invoice.json").write_text(json.dumps(INVOICE))
    assert len(stack.wait_for(80, "repaired")) == 80
    assert len(stack.read("dead-letter")) == 20
    worker.ready()


def test_without_the_brake_every_unknown_schema_is_dead_lettered(stack):
    stack.apply(1).produce(*[output(schema_ref="invoice")] * 300)
    stack.drain()
    assert len(stack.read("dead-letter")) == 300


def test_a_missing_topic_is_one_message(stack):
    stack.apply()
    name = stack.prefix + "human-review"
    stack.admin.delete_topics([name])[name].result()
    eventually(lambda: name not in stack.admin.list_topics().topics)

    assert stack.run_until_idle(status=1, process=True).stderr == (
        f'Topic "{name}" does not exist on {stack.bootstrap}. '
        f"Create it with: mendgate topics apply --prefix {stack.prefix}\n"
    )


def test_a_metrics_port_in_use_is_one_message(stack):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = stack.apply(1).command("run", "--metrics-port", port, status=1, process=True)
    (line,) = done.stderr.splitlines()
    assert "--metrics-port" in line
