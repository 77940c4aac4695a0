"""The trial of peers in trouble: a model that is gone, one hung call, and a tool that is silent.

Each scene takes a harness Stack, and yields what it finds wrong as pairs of a way and a detail.
"""

import time
from collections import Counter
from pathlib import Path

from tools.harness.model import Http, ModelServer, completion
from tools.harness.samples import BAD_ENUM, INVOICE, call, output

WAYS = ("held up", "unbounded", "unsaid", "lost", "duplicated", "budget spent", "called twice")
_PATIENCE = 120
"""Well under the 300 s after which a hung call is given up."""
_ENV = {"PYTHONPATH": str(Path(__file__).parents[2])}
_REPAIRER = ("--repairer", "tools.chaos.hanger:call")


class _Models(ModelServer):
    """The model "retired" answers 404 for as long as it `is_gone`."""

    is_gone = True

    def answer(self, asked):
        if self.is_gone and asked.body["model"] == "retired":
            return Http(404)
        return completion('{"currency": "EUR"}')


def a_model_is_gone(stack, waiting=600, healthy=50, concurrency=32):
    stack.apply(1).configure(f'concurrency = {concurrency}\npolicy.schemas.old.model = "retired"')
    old = [
        output(BAD_ENUM, id=f"old-{n}", schema=INVOICE | {"title": "old"}) for n in range(waiting)
    ]
    new = [output(BAD_ENUM, id=f"new-{n}") for n in range(healthy)]
    with _Models() as models:
        stack.produce(*old, *new)
        worker = stack.worker(env=models.env)
        yield from _going_on(stack, healthy)
        for place, text in (("readyz", worker.get("/readyz")[1]), ("log", worker.log)):
            if "retired" not in text:
                yield "unsaid", place
        models.is_gone = False
        yield from _ending(stack, worker, [*old, *new])


def a_call_hangs(stack, healthy=8000, partitions=12, concurrency=32):
    """It is not idempotent, so it is claimed. The others outnumber what a worker holds."""
    stack.apply(partitions).configure(f"concurrency = {concurrency}")
    hung, others = _calls("hung", 1, idempotent=False), _calls("quick", healthy)
    stack.produce(*hung)
    worker = stack.worker(*_REPAIRER, env=_ENV)
    _wait(lambda: _made(stack))
    for partition in range(partitions):
        stack.produce(*others[partition::partitions], partition=partition, key=b"%d" % partition)
    yield from _going_on(stack, healthy)
    (stack.folder / "answer").touch()
    yield from _ending(stack, worker, [*hung, *others])
    yield from (("called twice", name) for name, count in _made(stack).items() if count > 1)


def a_tool_is_silent(stack, calls=200, healthy=50, concurrency=32):
    """Its calls are given up after a second, and their threads stay."""
    stack.apply(2).configure(f"concurrency = {concurrency}\nrepairer_timeout = 1")
    worker = stack.worker(*_REPAIRER, env=_ENV).ready()
    at_rest, hung, others = _threads(worker), _calls("hung", calls), _calls("quick", healthy)
    stack.produce(*hung)
    if not _wait(lambda: "hung" in worker.get("/readyz")[1] and "not answered" in worker.log, 30):
        yield "unsaid", "warning"
    stack.produce(*others)
    yield from _going_on(stack, healthy)
    if (in_flight := sum(n for name, n in _made(stack).items() if "hung" in name)) > concurrency:
        yield "unbounded", f"{in_flight}-calls"
    # A call has two threads. The Kafka clients open a few of their own as they go.
    if (more := _threads(worker) - at_rest) > 2 * concurrency + 30:
        yield "unbounded", f"{more}-threads"
    (stack.folder / "answer").touch()
    yield from _ending(stack, worker, [*hung, *others], timeouts=concurrency)


SCENES = (a_model_is_gone, a_call_hangs, a_tool_is_silent)


def _calls(tool, count, idempotent=True):
    fields = {"tool": tool, "status": 429, "retry_after": 0, "idempotent": idempotent}
    return [call(id=f"{tool}-{n}", **fields) for n in range(count)]


def _going_on(stack, healthy):
    if not _wait(lambda: len(stack.read("repaired")) >= healthy):
        yield "held up", f"{healthy - len(stack.read('repaired'))}-of-{healthy}"


def _ending(stack, worker, failures, timeouts=0):
    """Once the peer is back, each failure is repaired once, at the cost of the calls it made."""
    _wait(lambda: len(stack.read("repaired")) >= len(failures))
    if not _wait(lambda: worker.get("/readyz")[0] == 200, 20):
        yield "unsaid", "ready-again"
    worker.stop()
    results = [record.json for record in stack.read("repaired")]
    counts = Counter(result["id"] for result in results)
    yield from (("lost", failure["id"]) for failure in failures if not counts[failure["id"]])
    yield from (("duplicated", name) for name, count in counts.items() if count > 1)
    if (spent := sum(result["attempts"] - 1 for result in results)) > timeouts:
        yield "budget spent", f"{spent}-attempts"


def _made(stack):
    calls = stack.folder / "calls"
    return Counter(calls.read_text().split() if calls.exists() else ())


def _threads(worker):
    return len([*Path(f"/proc/{worker.popen.pid}/task").iterdir()])


def _wait(condition, seconds=_PATIENCE):
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(1)
    return met
