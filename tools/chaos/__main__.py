"""`make chaos`: seeded fault trials on Apache Kafka, on loopback. See docs/measurements.md."""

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
from tools.chaos import peers, rivals
from tools.chaos.agents import run_agents
from tools.chaos.payments import PaymentTrial
from tools.chaos.stalls import StallTrial
from tools.chaos.trial import Plan, Trial
from tools.harness.stack import Stack

TRIALS = (
    "classic",
    "consumer",
    "at-least-once",
    "payments",
    "payments-without-claims",
    "stalls",
    "peers",
    "rivals",
    "agents",
    "agents-unguarded",
)
IN_SCENES = {"peers": peers, "rivals": rivals}
CONTROLS = {
    "at-least-once": "duplicated",
    "payments-without-claims": "paid twice",
    "agents-unguarded": "paid twice",
}
"""Trials that show that the checker can fail, and what it must find in each."""


def positive(text):
    if (number := int(text)) < 1:
        raise ValueError
    return number


def plan_of(name, options):
    plan = Plan(options.seed + TRIALS.index(name), name, records=options.records)
    if name.startswith(("payments", "agents")):
        sizes = {"records": options.payments, "faults": min(options.faults, 12), "gap": 4}
        return Plan(options.seed, "classic", **sizes)
    if name == "stalls":
        sizes = {"records": min(options.records, 5000), "faults": min(options.faults, 8)}
        return replace(plan, protocol="classic", **sizes)
    if name != "at-least-once":
        return replace(plan, faults=options.faults)
    small = {"records": -(-options.records // 5), "faults": min(options.faults, 6)}
    return replace(plan, protocol="classic", delivery=name, **small)


def strike(name, plan, kafka, folder, say):
    """What the checker has found, by the way in which it is wrong."""
    if name.startswith("payments"):
        report = PaymentTrial(plan, kafka, folder, say, claims=name == "payments").run()
        say(f"{plan.records:,} payments were published {report.published:,} times")
        say(f"{report.accepted:,} are accepted, and {report.held:,} held")
    else:
        report = (StallTrial if name == "stalls" else Trial)(plan, kafka, folder, say).run()
        say(f"{report.decisions:,} decisions and {report.redrives:,} redrives are committed")
        say(f"{report.rolled_back:,} more were rolled back; {report.fencings} fencings")
    struck = ", ".join(f"{fault} {count}" for fault, count in sorted(report.struck.items()))
    say(f"{report.struck.total()} faults: {struck}")
    return {**report.found, "crashed": [log.name for log in report.crashes]}


def play(trial, kafka, folder, say):
    found = {way: [] for way in trial.WAYS}
    for scene in trial.SCENES:
        say(scene.__name__.replace("_", " "))
        (own := folder / scene.__name__).mkdir()
        with Stack(kafka.bootstrap, own) as stack:
            for way, detail in scene(stack):
                found[way].append(detail)
    return found


def run(name, options):
    """Whether the trial showed what it should."""
    folder, started = Path(tempfile.mkdtemp(prefix="mendgate-chaos-")), time.monotonic()
    plan = plan_of(name, options)

    def say(text):
        print(f"  {time.monotonic() - started:4.0f} s  {text}", flush=True)

    print(f"\n{name}: {plan.delivery}, {plan.protocol}, seed {plan.seed}, logs in {folder}")
    with Quorum(folder, options.nodes) as kafka:
        if name in IN_SCENES:
            found = play(IN_SCENES[name], kafka, folder, say)
        elif name.startswith("agents"):
            found = run_agents(plan, kafka, folder, say, guarded=name == "agents")
        else:
            found = strike(name, plan, kafka, folder, say)
    for way, keys in found.items():
        print(f"  {way:12} {len(keys):7,}  {' '.join(keys[:5])}".rstrip())
    passed = not any(found.values())
    if control := CONTROLS.get(name):
        passed = found[control] and not (found["lost"] or found["crashed"])
        print(f'  This mode may lose nothing, and the checker must find some "{control}".')
    print("  PASSED" if passed else f"  FAILED. The logs and Kafka's data stay in {folder}")
    if passed and not options.keep:
        shutil.rmtree(folder)
    return bool(passed)


parser = argparse.ArgumentParser(prog="python -m tools.chaos", description=__doc__)
parser.add_argument("--only", choices=TRIALS, action="append", help="default: all trials")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--records", type=positive, default=Plan.records, help="in each trial")
parser.add_argument("--payments", type=positive, default=2000, help="in each payment trial")
parser.add_argument("--faults", type=positive, default=Plan.faults, help="in each trial")
parser.add_argument("--nodes", type=int, choices=(1, 3), default=3)
parser.add_argument("--keep", action="store_true", help="keep the logs of trials that pass, too")
options = parser.parse_args()

signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    results = [run(name, options) for name in options.only or TRIALS]
except NoBrokerError as error:
    sys.exit(str(error))
except KeyboardInterrupt:
    sys.exit("Stopped.")
sys.exit(not all(results))
