"""From produce to a committed result in a reader's hands, at a steady rate."""

import threading
import time
from collections import defaultdict
from statistics import median, quantiles

from confluent_kafka import Producer

from tools.benchmarks import rig, throughput
from tools.benchmarks.workload import failures

SECONDS, WARM_UP = 15, 10
QUIX_COMMITS = (5, 0.1, 0.03)
"""Seconds: its default, Kafka Streams' default for exactly-once, and the worker's own pace."""


def measure(bootstrap, folder, rate, rounds, backlog):
    """Without a `rate`, at a quarter of the worker's top rate, which a backlog shows."""
    rate = rate or throughput.one_round(bootstrap, folder, [rig.worker()], backlog)[0] / 4
    records = list(failures(int(rate * (WARM_UP + SECONDS))))
    results = defaultdict(list)
    for _ in range(rounds):
        for name, command in _contenders():
            results[name].append(_one_round(bootstrap, folder, command, records, rate))
    print(f"| At {rate:,.0f} a second | p50, ms | p99, ms | Range of p99 |")
    for name, runs in results.items():
        p50, p99 = zip(*runs, strict=True)
        spread = f"{min(p99):,.0f} to {max(p99):,.0f}"
        print(f"| {name} | {median(p50):,.0f} | {median(p99):,.0f} | {spread} |")


def _contenders():
    yield "mendgate", rig.worker()
    for seconds in QUIX_COMMITS:
        name = f"Quix Streams, jsonschema-rs, a commit every {seconds} s"
        yield name, rig.peer("on_quix.py", "jsonschema-rs", str(seconds))


def _one_round(bootstrap, folder, command, records, rate):
    """The median and the 99th percentile, in milliseconds."""
    (folder / "log").write_text("")
    with (
        rig.topics(bootstrap, folder, backlog=1) as stack,
        rig.running(stack, command) as process,
        stack.follow("repaired", "repair-retry") as results,
    ):
        rig.audited(stack, [process], 1)
        next(results)
        start = time.monotonic()
        sender = threading.Thread(target=_send, args=(stack, records, start, rate))
        sender.start()
        arrived = {next(results).key: time.monotonic() for _ in records}
        sender.join()
    # A wait counts from when the record was due to be sent, so a late sender hides nothing.
    waits = [arrived[name.encode()] - start - n / rate for n, (name, _, _) in enumerate(records)]
    cuts = quantiles(waits[int(rate * WARM_UP) :], n=100)
    if troubles := [x for x in (folder / "log").read_text().splitlines() if '"cause"' in x]:
        print(*troubles, sep="\n")
    return cuts[49] * 1000, cuts[98] * 1000


def _send(stack, records, start, rate):
    producer = Producer({**stack.client, "compression.type": "lz4"})
    for number, (name, value, _) in enumerate(records):
        if (early := start + number / rate - time.monotonic()) > 0:
            time.sleep(max(early, 0.002))
            producer.poll(0)
        producer.produce(stack.prefix + "repair", value, name)
    assert producer.flush(30) == 0
