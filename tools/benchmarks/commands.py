"""Whole commands by the wall clock, start-up included."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from tools.benchmarks import rig
from tools.benchmarks.workload import SCHEMA, failures

ROUNDS = 11
MENDGATE = Path(sys.executable).with_name("mendgate")


def measure(folder, file):
    if file is None:
        file = folder / "failures.jsonl"
        file.write_bytes(b"\n".join(value for _, value, _ in failures(1000)))
    (folder / "invoice.json").write_text(json.dumps(SCHEMA))
    (folder / "first.jsonl").write_bytes(file.read_bytes().partition(b"\n")[0])
    commands = {"mendgate --help": [MENDGATE, "--help"]}
    for size, path in {"one record": "first.jsonl", "the file": file.resolve()}.items():
        commands[f"mendgate check, {size}"] = [MENDGATE, "check", path, "--json", "--schemas", "."]
        for validator in ("jsonschema", "jsonschema-rs"):
            commands[f"json_repair, {validator}, {size}"] = rig.peer("on_file.py", validator, path)
    rounds = [[_seconds(command, folder) for command in commands.values()] for _ in range(ROUNDS)]
    medians = dict(zip(commands, map(median, zip(*rounds, strict=True)), strict=True))
    for name, seconds in medians.items():
        print(f"| {name} | {seconds * 1000:,.0f} ms |")
    ours, theirs = (
        medians[f"{name}, the file"] - medians[f"{name}, one record"]
        for name in ("mendgate check", "json_repair, jsonschema")
    )
    print(f"Start-up aside, {theirs / ours:.2f} times as fast as json_repair with jsonschema")


def _seconds(command, folder):
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started
