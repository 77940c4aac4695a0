"""Topics with a backlog, the programs that work on it, and what Linux says that they used."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import OffsetSpec

from tools.benchmarks.workload import SCHEMA, failures
from tools.broker.jars import CACHE
from tools.broker.node import free_port
from tools.harness.commands import MENDGATE
from tools.harness.stack import Stack

HERE = Path(__file__).parent
PARTITIONS = 12


@cache
def peers_python():
    folder, wanted = CACHE / "peers", HERE / "peers" / "requirements.txt"
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    python = folder / "bin" / "python"
    install = [python, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    subprocess.run([*install, "-r", wanted], check=True)
    return python


def worker():
    return [*MENDGATE, "run", "--schemas", ".", "--metrics-port", str(free_port())]


def peer(script, validator, *arguments):
    return ["env", f"VALIDATOR={validator}", peers_python(), HERE / "peers" / script, *arguments]


@contextmanager
def topics(bootstrap, folder, backlog=0):
    (folder / "invoice.json").write_text(json.dumps(SCHEMA))
    with Stack(bootstrap, folder) as stack:
        stack.apply(PARTITIONS)
        producer = Producer({**stack.client, "compression.type": "lz4", "batch.size": 100_000})
        for number, (name, value, _) in enumerate(failures(backlog)):
            producer.produce(stack.prefix + "repair", value, name)
            if number % 10_000 == 0:
                producer.flush()
        assert producer.flush(60) == 0
        yield stack


@contextmanager
def running(stack, command):
    with (
        (stack.folder / "log").open("ab") as log,
        subprocess.Popen(
            command, env=os.environ | stack.env, cwd=stack.folder, stdout=log, stderr=log
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def audited(stack, processes, count):
    """The time at which the audit topic has `count` offsets, and how many it has by then."""
    name = stack.prefix + "repair-audit"
    ends = {TopicPartition(name, number): OffsetSpec.latest() for number in range(PARTITIONS)}
    deadline = time.monotonic() + 60 + count / 100
    while time.monotonic() < deadline and all(process.poll() is None for process in processes):
        # A topic that was only just made may have no leader yet.
        answers = [end for end in stack.admin.list_offsets(ends).values() if not end.exception()]
        offsets = sum(end.result().offset for end in answers)
        if offsets >= count:
            return time.monotonic(), offsets
        time.sleep(0.1)
    raise RuntimeError(f"It stopped early:\n{(stack.folder / 'log').read_text()[-2000:]}")


def cpu_seconds(process):
    """Of the process and its children, those that have ended too."""
    ticks = sum(int(field) for _, fields in _family(process) for field in fields[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def peak_megabytes(process):
    """The sum of each process's own peak, so a page that two of them share counts twice."""
    statuses = ((folder / "status").read_text() for folder, _ in _family(process))
    return sum(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) for status in statuses) / 1000


def _family(process):
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            fields = (folder / "stat").read_text().rpartition(")")[2].split()
            if process.pid in (int(folder.name), int(fields[1])):
                yield folder, fields
