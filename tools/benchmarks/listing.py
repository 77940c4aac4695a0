"""Filtered lists and pages over 100,000 open dead letters, once they are indexed."""

import time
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

COUNT, ROUNDS = 100_000, 5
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


def measure(bootstrap, folder):
    with Stack(bootstrap, folder) as stack:
        _fill(stack.apply(12))
        started = time.monotonic()
        console = stack.console()
        eventually(lambda: console.metric("mendgate_open_records") == COUNT, 600)
        print(f"| Start the console and index {COUNT:,} | {time.monotonic() - started:.0f} s |")
        with httpx.Client(base_url=console.url, trust_env=False) as client:
            for page in PAGES:
                _time(page, lambda page=page: client.get(page).raise_for_status())
        cache = {"XDG_CACHE_HOME": str(folder)}
        _time(f"mendgate {' '.join(COMMAND)}", lambda: stack.command(*COMMAND, env=cache))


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


def _time(name, work):
    seconds = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    print(f"| {name} | {median(seconds) * 1000:,.0f} ms |")
