"""The first indexing of a long audit, and the insights pages once it is indexed.

The entries are the real gate's, for 500 failures, repeated under random ids over 90 days with 2
schemas, 4 prompt versions and 2 models.
"""

import hashlib
import os
import re
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import httpx
from confluent_kafka import Producer

from mendgate.demo.history import past_entries
from mendgate.values.exact import loads
from mendgate.values.times import iso_time
from tools.harness.commands import eventually
from tools.harness.stack import Stack

DAYS, ROUNDS = 90, 3
PAGES = (
    "/insights",
    "/insights?since=90d",
    "/insights?since=90d&by=prompt_version&a=v1-0&b=v2-1",
    "/insights?since=7d&by=model&schema=invoice",
    "/insights/failures?since=90d&ending=by_person",
    "/insights/failures?since=90d&schema=invoice&field=/total&page=50",
    "/",
)


def measure(bootstrap, folder, entries):
    with Stack(bootstrap, folder) as stack:
        failures = _fill(stack.apply(12), entries)
        started = time.monotonic()
        command = stack.spawn("insights", "--json", env={"XDG_CACHE_HOME": str(folder)})
        _, status, usage = os.wait4(command.popen.pid, 0)
        assert status == 0, command.log
        lines = command.log.splitlines()
        counted = sum(loads(line.encode())["failures"] for line in lines if line.startswith("{"))
        assert counted == failures, (counted, failures)
        size = sum(file.stat().st_size for file in Path(folder).rglob("*.sqlite"))
        print(
            f"| Index {entries:,} entries of {failures:,} failures | "
            f"{time.monotonic() - started:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU, "
            f"{usage.ru_maxrss / 1000:.0f} MB of memory, {size / 1e6:,.0f} MB on disk, "
            f"{sum(line.startswith('Indexing') for line in lines)} lines of progress |"
        )
        time_pages(stack.console())


def time_pages(console):
    with httpx.Client(base_url=console.url, trust_env=False, timeout=120) as client:
        eventually(lambda: "Still reading" not in client.get("/").text, 600)
        for page in PAGES:
            seconds = []
            for _ in range(ROUNDS):
                started = time.perf_counter()
                client.get(page).raise_for_status()
                seconds.append(time.perf_counter() - started)
            print(f"| {page} | {median(seconds) * 1000:,.0f} ms |")


def _fill(stack, entries):
    stories = defaultdict(list)
    for entry in past_entries(500, time.time()):
        value = re.sub(rb'"time":"[^"]*"', b'"time":"<time>"', entry.value)
        stories[loads(value)["id"]].append(re.sub(rb"past-\d+", b"<id>", value))
    templates, now = list(stories.values()), time.time()
    producer = Producer({**stack.client, "compression.type": "lz4", "linger.ms": 100})
    written = failures = 0
    while written < entries:
        name = hashlib.sha256(b"%d" % failures).hexdigest()[:32].encode()
        began = now - 60 - DAYS * 86_400 * (1 - written / entries) * 0.99
        version = b"-%d" % (name[2] % 2)
        for step, template in enumerate(templates[failures % 500][: entries - written]):
            value = template.replace(b"<id>", name)
            value = value.replace(b"<time>", iso_time(began + 3 * step).encode())
            value = value.replace(b'"v1"', b'"v1%s"' % version).replace(
                b'"v2"', b'"v2%s"' % version
            )
            producer.produce(stack.prefix + "repair-audit", value, name)
            written += 1
        failures += 1
        if failures % 10_000 == 0:
            producer.flush()
    assert producer.flush(120) == 0
    return failures
