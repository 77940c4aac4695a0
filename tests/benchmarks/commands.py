"""Whole commands by the wall clock, start-up included."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from tests.benchmarks import rig
from tests.benchmarks.workload import SCHEMA, failures

ROUNDS = 11
MENDGATE = Path(sys.executable).with_name("mendgate")


def measure(folder, file):
    if file is None:
        file = folder / "failures.jsonl"
        file.write_bytes(b"\n".join(value for _, value, _ in failures(1000)))
    (folder / "invoice.json").write_text(json.dumps(SCHEMA))
    file = file.resolve()
    commands = {
        "mendgate --help": [MENDGATE, "--help"],
        "mendgate check": [MENDGATE, "check", file, "--json", "--schemas", "."],
        "json_repair, jsonschema": rig.peer("on_file.py", "jsonschema", file),
        "json_repair, jsonschema-rs": rig.peer("on_file.py", "jsonschema-rs", file),
    }
    rounds = [[_seconds(command, folder) for command in commands.values()] for _ in range(ROUNDS)]
    for name, seconds in zip(commands, zip(*rounds, strict=True), strict=True):
        print(f"| {name} | {median(seconds) * 1000:,.0f} ms |")


def _seconds(command, folder):
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started
