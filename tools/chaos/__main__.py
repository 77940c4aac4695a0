"""`make chaos`: seeded fault trials on Apache Kafka, on loopback. docs/faults.md describes them."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from tools.broker.jars import NoBrokerError
from tools.broker.quorum import Quorum
from tools.chaos.trial import Plan, Trial

TRIALS = ("classic", "consumer", "at-least-once")


def positive(text):
    if (number := int(text)) < 1:
        raise ValueError
    return number


def plan_of(name, options):
    plan = Plan(options.seed + TRIALS.index(name), name, records=options.records)
    if name != "at-least-once":
        return replace(plan, faults=options.faults)
    small = {"records": -(-options.records // 5), "faults": min(options.faults, 6)}
    return replace(plan, protocol="classic", delivery=name, **small)


def run(plan, options):
    """Whether the trial showed what it should."""
    folder, started = Path(tempfile.mkdtemp(prefix="mendgate-chaos-")), time.monotonic()

    def say(text):
        print(f"  {time.monotonic() - started:4.0f} s  {text}", flush=True)

    print(f"\n{plan.delivery}, {plan.protocol} protocol, seed {plan.seed}, logs in {folder}")
    with Quorum(folder, options.nodes) as kafka:
        report = Trial(plan, kafka, folder, say).run()
    struck = ", ".join(f"{name} {count}" for name, count in sorted(report.struck.items()))
    say(f"{report.struck.total()} faults: {struck}")
    say(f"{report.decisions:,} decisions and {report.redrives:,} redrives are committed")
    say(f"{report.rolled_back:,} more were rolled back; {report.fencings} times a role was fenced")
    for name, keys in {**report.found, "crashed": [log.name for log in report.crashes]}.items():
        print(f"  {name:12} {len(keys):7,}  {' '.join(keys[:5])}".rstrip())
    passed = report.clean
    if plan.delivery == "at-least-once":
        passed = report.found["duplicated"] and not (report.found["lost"] or report.crashes)
        print("  This mode may lose nothing, and the checker must find its duplicates.")
    print("  PASSED" if passed else f"  FAILED. The logs and Kafka's data stay in {folder}")
    if passed and not options.keep:
        shutil.rmtree(folder)
    return bool(passed)


parser = argparse.ArgumentParser(prog="python -m tools.chaos", description=__doc__)
parser.add_argument("--only", choices=TRIALS, action="append", help="default: all three trials")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--records", type=positive, default=Plan.records, help="in each trial")
parser.add_argument("--faults", type=positive, default=Plan.faults, help="in each trial")
parser.add_argument("--nodes", type=int, choices=(1, 3), default=3)
parser.add_argument("--keep", action="store_true", help="keep the logs of trials that pass, too")
options = parser.parse_args()

signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    results = [run(plan_of(name, options), options) for name in options.only or TRIALS]
except NoBrokerError as error:
    sys.exit(str(error))
except KeyboardInterrupt:
    sys.exit("Stopped.")
sys.exit(not all(results))
