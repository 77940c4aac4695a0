"""From produce to a committed result in a reader's hands, at a steady rate."""

import threading
import time
from statistics import quantiles

from confluent_kafka import Producer

from tools.benchmarks import rig
from tools.benchmarks.workload import failures

SECONDS, WARM_UP = 20, 15


def measure(bootstrap, folder, rate):
    (folder / "log").write_text("")
    records = list(failures(int(rate * (WARM_UP + SECONDS))))
    with (
        rig.topics(bootstrap, folder, backlog=1) as stack,
        rig.running(stack, rig.worker()) as worker,
        stack.follow("repaired", "repair-retry") as results,
    ):
        rig.audited(stack, [worker], 1)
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
    print(f"At {rate:,.0f} a second: p50 {cuts[49] * 1000:.0f} ms, p99 {cuts[98] * 1000:.0f} ms")


def _send(stack, records, start, rate):
    producer = Producer({**stack.client, "compression.type": "lz4"})
    for number, (name, value, _) in enumerate(records):
        if (early := start + number / rate - time.monotonic()) > 0:
            time.sleep(max(early, 0.002))
            producer.poll(0)
        producer.produce(stack.prefix + "repair", value, name)
    assert producer.flush(30) == 0
