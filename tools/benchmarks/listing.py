"""Filtered lists and pages over 100,000 open dead letters, once they are indexed."""

import compileall
import subprocess
import time
from functools import partial
from pathlib import Path
from statistics import median

import httpx
from confluent_kafka import Producer

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.gate.decide import decide
from mendgate.gate.policy import Policy
from mendgate.gate.publication import Publisher
from mendgate.records.envelope import Incoming
from mendgate.records.topology import RESULT_BYTES, TOPICS
from tools.harness.commands import eventually
from tools.harness.samples import BAD_ENUM, PROMPT, encode, output
from tools.harness.stack import Stack

COUNT, ROUNDS = 100_000, 11
SPENT = output(BAD_ENUM, prompt=PROMPT, risk="LOW", attempts=3)
PAGES = (
    "/",
    "/dead-letter",
    "/dead-letter?page=2000",
    "/dead-letter?reason=UNKNOWN_SCHEMA&schema=schema-7",
    "/dead-letter?risk=LOW&since=1h",
    "/dead-letter?q=f77777",
    "/dead-letter?q=invoice",
    "/dead-letter/0/5000",
)
COMMAND = ("dlq", "list", "--reason", "UNKNOWN_SCHEMA", "--schema", "schema-7")


def measure(bootstrap, folder, baseline):
    with Stack(bootstrap, folder) as stack:
        _fill(stack.apply(12))
        started = time.monotonic()
        console = stack.console()
        eventually(lambda: console.metric("mendgate_open_records") == COUNT, 600)
        print(f"| Start the console and index {COUNT:,} | {time.monotonic() - started:.0f} s |")
        with httpx.Client(base_url=console.url, trust_env=False) as client:
            for page in PAGES:
                _time({page: lambda page=page: client.get(page).raise_for_status()})
        console.stop()
        ours = partial(stack.command, *COMMAND, env={"XDG_CACHE_HOME": str(folder)})
        earlier = partial(stack.command, *COMMAND, env=_checked_out(baseline, folder), timeout=600)
        # The baseline makes an index of its own here. Both end on the number of matches.
        assert ours().stdout.splitlines()[-1] == earlier().stdout.splitlines()[-1]
        now, then = _time({f"mendgate {' '.join(COMMAND)}": ours, f"At {baseline}": earlier})
        print(f"The command takes {now / then:.2f} of its time at {baseline}")


def _checked_out(commit, folder):
    """The variables with which `mendgate` is that commit's."""
    home, repository = folder / "baseline", Path(__file__).parents[2]
    home.mkdir()
    files = subprocess.check_output(["git", "archive", commit, "worker"], cwd=repository)
    subprocess.run(["tar", "x"], input=files, cwd=home, check=True)
    compileall.compile_dir(home, quiet=1)
    return {"PYTHONPATH": str(home / "worker"), "XDG_CACHE_HOME": str(home)}


def _fill(stack):
    producer = Producer({**stack.client, "compression.type": "lz4"})
    for n in range(COUNT):
        failure = output(schema_ref=f"schema-{n % 50}") if n % 4 else SPENT
        record = _dead_letter({**failure, "id": f"f{n}"})
        topic, headers = stack.prefix + record.topic, list(record.headers)
        producer.produce(topic, record.value, partition=n % 12, headers=headers)
        if n % 10_000 == 0:
            producer.flush()
    assert producer.flush(60) == 0


def _dead_letter(failure):
    record, limits = Incoming(encode(failure)), {topic.name: RESULT_BYTES for topic in TOPICS}
    verdict = decide(record, policy=Policy(), catalogue=FolderCatalogue(None), now=time.time())
    return Publisher(limits, "v").records(verdict)[1][0]


def _time(works):
    """Each one's median, of interleaved rounds."""
    rounds = [[*map(_seconds, works.values())] for _ in range(ROUNDS)]
    medians = [*map(median, zip(*rounds, strict=True))]
    for name, seconds in zip(works, medians, strict=True):
        print(f"| {name} | {seconds * 1000:,.0f} ms |")
    return medians


def _seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
