"""Repairs a second in one process, on one partition, with a model that takes a second."""

import time

from tools.harness.model import ModelServer
from tools.harness.samples import BAD_ENUM, output
from tools.harness.stack import Stack

COUNT = 1000


def measure(bootstrap, folder):
    with (
        Stack(bootstrap, folder) as stack,
        ModelServer(lambda _: time.sleep(1) or {"currency": "EUR"}) as model,
    ):
        stack.apply(1).worker(env=model.env).ready()
        started = time.monotonic()
        stack.produce(*(output(BAD_ENUM, id=str(n)) for n in range(COUNT)))
        with stack.follow("repaired") as repaired:
            ids = {next(repaired).json["id"] for _ in range(COUNT)}
        seconds = time.monotonic() - started
    assert len(ids) == COUNT
    print(f"{COUNT / seconds:.1f} a second, with at most {model.most_in_flight} calls in flight")
