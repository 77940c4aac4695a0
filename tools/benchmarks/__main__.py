"""`make bench`: mendgate beside its peers, on real Kafka. docs/measurements.md has the method."""

import argparse
import compileall
import sys
import tempfile
from pathlib import Path

from tools.benchmarks import (
    claims,
    commands,
    evidence,
    in_process,
    insights,
    latency,
    listing,
    memory,
    record_page,
    repairs,
    throughput,
    tokens,
)
from tools.harness.kafka import real_kafka

PARTS = (
    "commands",
    "in-process",
    "evidence",
    "tokens",
    "throughput",
    "latency",
    "memory",
    "repairs",
    "listing",
    "record-page",
    "insights",
    "claims",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
parser.add_argument("--only", action="append", help="a program of the throughput table")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--records", type=int, default=20_000, help="the base size of a backlog")
parser.add_argument("--rate", type=float, help="for latency. Default: a quarter of the top rate")
parser.add_argument("--baseline", default="23361e1", help="the commit to time `dlq list` beside")
parser.add_argument("--backlogs", type=int, nargs="+", default=[100_000, 1_000_000])
parser.add_argument("--entries", type=int, default=1_000_000, help="the audit's, for insights")
parser.add_argument("--claims", type=int, default=1_000_000, help="over 45 days")
parser.add_argument("--file", type=Path, help="failed outputs to time `mendgate check` on")
options = parser.parse_args()
parts = options.part or PARTS
sys.stdout.reconfigure(line_buffering=True)
# pip has done this for the peers, and does it for mendgate unless the install is editable.
compileall.compile_dir(Path(__file__).parents[2] / "worker", quiet=1)

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    if "commands" in parts:
        commands.measure(folder, options.file)
    if "in-process" in parts:
        in_process.measure()
    if "evidence" in parts:
        evidence.measure()
    if "tokens" in parts:
        tokens.measure()
    if set(parts) <= {"commands", "in-process", "evidence", "tokens"}:
        sys.exit()
    with real_kafka(folder) as bootstrap:
        if "throughput" in parts:
            throughput.measure(bootstrap, folder, options.records, options.rounds, options.only)
        if "latency" in parts:
            latency.measure(bootstrap, folder, options.rate, options.rounds, 2 * options.records)
        if "memory" in parts:
            memory.measure(bootstrap, folder, options.backlogs)
        if "repairs" in parts:
            repairs.measure(bootstrap, folder)
        if "listing" in parts:
            listing.measure(bootstrap, folder, options.baseline)
        if "record-page" in parts:
            record_page.measure(bootstrap, folder)
        if "insights" in parts:
            insights.measure(bootstrap, folder, options.entries)
        if "claims" in parts:
            claims.measure(bootstrap, folder, options.claims)
