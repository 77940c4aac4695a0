"""The trial of two groups on the same topics, as in a blue-green deployment.

Its scenes have the form of those in peers.py.
"""

import json
import os
import time
from collections import Counter
from pathlib import Path

from tools.harness.samples import call

WAYS = ("multiplied", "lost", "unsaid")
BLINDFOLD = "import mendgate.worker.rivals as rivals\nrivals._of_role = lambda *_: []\n"
"""As a sitecustomize.py, it makes workers that see no other group, for the checks to fail on."""
_BUDGET = 3
_PATIENCE = 120
_ROOT = Path(__file__).parents[2]


def refuse(task):
    """The workers' repairer. Its tool is down for good."""
    with Path("calls").open("a") as calls:
        calls.write(f"{task.id}\n")
    raise ConnectionRefusedError


def a_second_group_starts(stack, failures=20, path=_ROOT):
    """`path` is where the workers look for modules first."""
    blue = _start(stack, "blue", path).ready()
    green = _start(stack, "green", path)
    _wait(lambda: green.popen.poll() is not None or green.get("/readyz")[0] == 200)
    doctor = stack.spawn("doctor", "--json", env={"MENDGATE_GROUP": f"{stack.group}-green"})
    names = _fail(stack, range(failures))
    doctor.popen.wait(_PATIENCE)
    checks = [json.loads(line) for line in doctor.log.splitlines() if line.startswith("{")]
    failed = "".join(check["message"] for check in checks if check["status"] == "failed")
    for place, text in (("doctor", failed), ("log", green.log)):
        if f"{stack.group}-blue" not in text:
            yield "unsaid", place
    yield from _counted(stack, names, blue, green)


def two_groups_start_at_once(stack, failures=20):
    workers = [_start(stack, "blue"), _start(stack, "green")]
    yield from _counted(stack, _fail(stack, range(failures)), *workers)


def the_group_is_renamed_and_renamed_back(stack, failures=20):
    names = []
    for turn, colour in enumerate(("blue", "green", "blue")):
        worker = _start(stack, colour)
        names += _fail(stack, range(turn * failures, (turn + 1) * failures))
        worker.stop()
    yield from _counted(stack, names)


SCENES = (a_second_group_starts, two_groups_start_at_once, the_group_is_renamed_and_renamed_back)


def _start(stack, colour, path=_ROOT):
    stack.apply(2).configure(f"policy.backoff = 0\npolicy.budget = {_BUDGET}")
    group = ("--group", f"{stack.group}-{colour}")
    env = {"PYTHONPATH": os.pathsep.join(map(str, [path, _ROOT]))}
    return stack.worker(*group, "--repairer", f"{__name__}:refuse", env=env)


def _fail(stack, numbers):
    """Publish failing calls, and wait until a person has each."""
    names = [f"call-{number}" for number in numbers]
    stack.produce(*(call(id=name, status=503, idempotent=True) for name in names))
    _wait(lambda: _held(stack).keys() >= {*names})
    return names


def _counted(stack, names, *workers):
    for worker in workers:
        worker.popen.terminate()
        worker.popen.wait(_PATIENCE)
    held, calls = _held(stack), Counter((stack.folder / "calls").read_text().split())
    for name in names:
        if held[name] > 1 or calls[name] > _BUDGET:
            yield "multiplied", name
        elif not held[name]:
            yield "lost", name


def _held(stack):
    return Counter(record.header("mendgate-id") for record in stack.read("human-review"))


def _wait(condition):
    """If it never comes, the counts say what is wrong."""
    deadline = time.monotonic() + _PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.5)
