"""The peak resident memory of the worker's processes while they work through a backlog."""

import json

from confluent_kafka import Producer

from tools.benchmarks import rig

LARGE = {"lz4": (600, 900_000), "zstd": (150, 3_900_000), "gzip": (150, 3_900_000)}
"""For each codec, the count and the size of records that compress to almost nothing."""


def measure(bootstrap, folder, backlogs):
    for backlog in backlogs:
        with rig.topics(bootstrap, folder, backlog) as stack:
            _report(stack, backlog, f"A backlog of {backlog:,}")
    for codec, (count, size) in LARGE.items():
        with rig.topics(bootstrap, folder) as stack:
            _fill(stack, codec, count, size)
            _report(stack, count, f"{count} records of {size:,} bytes, in {codec}")


def _fill(stack, codec, count, size):
    producer = Producer({**stack.client, "compression.type": codec, "message.max.bytes": 4 << 20})
    failure = {"output": '{"a": 1,}', "schema": {"type": "object"}, "meta": "a" * size}
    for number in range(count):
        producer.produce(stack.prefix + "repair", json.dumps(failure), str(number))
        assert producer.flush(60) == 0


def _report(stack, count, name):
    with rig.running(stack, rig.worker()) as worker:
        rig.audited(stack, [worker], count)
        print(f"{name}: {rig.peak_megabytes(worker):.0f} MB at the peak")
