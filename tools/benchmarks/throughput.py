"""Records a second through a backlog, and processor time for each."""

import sys
from collections import Counter, defaultdict
from contextlib import ExitStack
from statistics import median

from tools.benchmarks import rig
from tools.benchmarks.workload import FAULTS, failures
from tools.harness.commands import eventually

MENDGATE, TWO_WORKERS, CEILING = "mendgate", "mendgate, two workers", "ceiling"
FRAMEWORKS = {"Quix Streams": "on_quix.py", "FastStream": "on_faststream.py"}


def contenders():
    """Each one's commands, and its backlog as a multiple of the base, so that all run as long."""
    found = {
        CEILING: (lambda: [[sys.executable, rig.HERE / "ceiling.py"]], 8),
        MENDGATE: (lambda: [rig.worker()], 2),
        TWO_WORKERS: (lambda: [rig.worker(), rig.worker()], 3),
    }
    for name, script in FRAMEWORKS.items():
        for validator, scale in (("jsonschema", 0.5), ("jsonschema-rs", 1)):
            command = rig.peer(script, validator)
            found[f"{name}, {validator}"] = (lambda command=command: [command], scale)
    return found


def one_round(bootstrap, folder, commands, count):
    """Start-up is left out: the clock runs from a fifth of the backlog to its end."""
    with rig.topics(bootstrap, folder, count) as stack, ExitStack() as alive:
        stack.alter("repair-audit", "message.timestamp.type", "LogAppendTime")
        processes = [alive.enter_context(rig.running(stack, command)) for command in commands]
        _, first = rig.audited(stack, processes, count // 5)
        spent = -sum(map(rig.cpu_seconds, processes))
        _, last = rig.audited(stack, processes, count * 9 // 10)
        spent += sum(map(rig.cpu_seconds, processes))
        rig.audited(stack, processes, count)
        entries = eventually(lambda: len(e := stack.read("repair-audit")) >= count and e)
    assert len(entries) == len({entry.key or entry.value for entry in entries}) == count
    if "run" in commands[0]:
        expected = Counter(FAULTS[fault][1] for _, _, fault in failures(count))
        assert Counter(entry.json["route"] for entry in entries) == expected
    times = sorted(entry.timestamp for entry in entries)
    counted = sum(moment > times[count // 5] for moment in times)
    written = sum(len(entry.value) for entry in entries) / count
    return counted / (times[-1] - times[count // 5]), spent / (last - first) * 1e6, written


def measure(bootstrap, folder, base, rounds, only=None):
    """Prints the table, and the ratios of records for each CPU second."""
    results = defaultdict(list)
    chosen = {name: c for name, c in contenders().items() if not only or name in only}
    for _ in range(rounds):
        for name, (commands, scale) in chosen.items():
            results[name].append(one_round(bootstrap, folder, commands(), int(base * scale)))
    rates = {name: median(rate for rate, _, _ in runs) for name, runs in results.items()}
    print("| Program | Records a second | Range | CPU µs a record | Bytes an audit entry |")
    for name, runs in results.items():
        each, cpu, written = zip(*runs, strict=True)
        spread = f"{min(each):,.0f} to {max(each):,.0f}"
        print(
            f"| {name} | {rates[name]:,.0f} | {spread} | {median(cpu):,.0f} | {written[0]:,.0f} |"
        )
    costs = {name: median(cpu for _, cpu, _ in runs) for name, runs in results.items()}
    for validator in ("jsonschema", "jsonschema-rs"):
        peers = [cost for name, cost in costs.items() if name.endswith(validator)]
        if peers and MENDGATE in costs:
            times = min(peers) / costs[MENDGATE]
            print(f"For each CPU second, {times:.2f} times the best framework with {validator}")
