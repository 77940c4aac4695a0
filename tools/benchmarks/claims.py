"""Starts and guarded calls, on a topic that holds 45 days of claims."""

import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles

from confluent_kafka import Producer

from mendgate import Client
from mendgate.kafka.acts import SNAPSHOT_RECORDS
from mendgate.records.claims import act_id
from mendgate.values.exact import dumps
from tools.harness.commands import eventually
from tools.harness.stack import Stack

DAY, DAYS = 86_400, 45
FIRST_CALL = """
import sys, mendgate
with mendgate.Client(sys.argv[1], prefix=sys.argv[2]) as client:
    client.tool(key="order", name="pay")(lambda order: print(flush=True))(sys.argv[3])
"""


def measure(bootstrap, folder, count):
    """Only the last day's claims are guarded acts, since a guard has forgotten any before."""
    with Stack(bootstrap, folder) as stack:
        stack.apply(1).configure('repairer = "builtins:repr"\noperations.index_folder = "index"')
        daily, now = count // DAYS, time.time()
        _fill(stack, count - daily, now - (DAYS - 0.1) * DAY, now - DAY, guarded=False)
        _first_call(stack, "The first guarded call ever, from the start of its process")
        _fill(stack, daily, now - DAY, now, guarded=True)
        _first_call(stack, "A new process, with a whole day to read")
        _fill(stack, SNAPSHOT_RECORDS * 3 // 4, now, now, guarded=True)
        _first_call(stack, "A new process, when the next snapshot is due")
        _calls(stack)
        for name in ("A worker's first start, until it is ready", "Its restart"):
            started, worker = time.monotonic(), stack.worker("--role", "repairer")
            eventually(lambda worker=worker: worker.get("/readyz")[0] == 200, 1200)
            print(f"| {name} | {time.monotonic() - started:.1f} s |")
            worker.stop()
        size = sum(file.stat().st_size for file in (folder / "index").iterdir())
        print(f"| Its index | {size / 1e6:.0f} MB |")


def _fill(stack, count, start, end, *, guarded):
    producer = Producer({**stack.client, "compression.type": "lz4", "batch.size": 100_000})
    for number in range(count):
        when = start + (end - start) * number / count
        token, name = uuid.uuid4().hex, uuid.uuid4().hex
        key, attempt = f"order-{number}", {"result": {"charge": name}, "arguments": {"n": number}}
        claim = {"type": "claim", "token": token, "names": [name]}
        answer = {"type": "answer", "token": token, "refused": False, "attempt": attempt}
        if guarded:
            key = act_id(name[:24], number, when)
            claim["turn"] = {"after": None, "time": int(when)}
            answer |= {"act": key, "until": int(when + DAY)}
        for record in (claim, answer):
            topic = stack.prefix + "repair-claims"
            producer.produce(topic, dumps(record), key, 0, timestamp=int(when * 1000))
        if number % 10_000 == 0:
            producer.flush()
    assert producer.flush(60) == 0


def _first_call(stack, name):
    command = [sys.executable, "-c", FIRST_CALL, stack.bootstrap, stack.prefix, name]
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        print(f"| {name} | {time.monotonic() - started:.1f} s |")


def _calls(stack, count=2000):
    with Client(stack.bootstrap, prefix=stack.prefix) as client:
        pay = client.tool(key="order", name="pay")(lambda order: order)

        def timed(order):
            started = time.perf_counter()
            pay(order)
            return (time.perf_counter() - started) * 1000

        timed("warm")
        for name in ("A new act", "The same act again"):
            took = [timed(number) for number in range(count // 4)]
            slow = quantiles(took, n=100)[-1]
            print(f"| {name}, median and 99th percentile | {median(took):.1f}, {slow:.0f} ms |")
        started = time.monotonic()
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(timed, range(count, 2 * count)))
        print(f"| New acts, on 16 threads | {count / (time.monotonic() - started):,.0f} a second |")
