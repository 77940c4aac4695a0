"""Weeks of made-up failures, decided by the real gate and settled by a scripted reviewer."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.demo.flow import SCHEMAS
from mendgate.gate.decide import decide
from mendgate.gate.policy import Policy
from mendgate.gate.publication import Publisher
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.wire import Writer
from mendgate.operations.actions.planner import Planner
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.held import QUEUES, read_held
from mendgate.records.envelope import Incoming, Outgoing, Position
from mendgate.records.names import Route
from mendgate.records.topology import AUDIT, RESULT_BYTES
from mendgate.settings import Settings
from mendgate.values.exact import Json, dumps, loads

_REVIEWER = "demo"
_FAILURES, _DAYS = 240, 20
_DAY = 86_400
_PUBLISHER = Publisher(defaultdict(lambda: RESULT_BYTES), "demo")
_CATALOGUE = FolderCatalogue(SCHEMAS)
_PLANNER = Planner(_PUBLISHER, defaultdict(str, {queue: queue for queue in QUEUES}))
# How often each version of the prompt fails in each way. The second has cured the fences.
_FAULTS = {
    "v1": {"fence": 9, "cut": 2, "euros": 2, "comma": 1, "drift": 1, "no total": 1, "dose": 2},
    "v2": {"fence": 1, "cut": 4, "euros": 3, "comma": 4, "drift": 1, "no total": 1, "dose": 2},
}


@dataclass(frozen=True, slots=True)
class Story:
    failure: dict[str, Json]
    answer: str | None = None
    """An attempt's."""
    chosen: Json = None
    """The reviewer's value. Without one they reject the record."""


def write_history(settings: Settings) -> None:
    writer = Writer(Cluster(settings))
    writer.write(past_entries(_FAILURES, time.time()))
    writer.flush()


def past_entries(count: int, now: float) -> Iterator[Outgoing]:
    """The audit entries of that many failures. All are settled, and older than a day."""
    random = Random(7)
    for number in range(count):
        version = "v2" if random.random() < 2 * number / count - 0.5 else "v1"
        (fault,) = random.choices(list(_FAULTS[version]), list(_FAULTS[version].values()))
        story = _story(fault, f"A-{2000 + number}", random.randrange(1100, 9900))
        model = random.choice(("small-model", "small-model", "large-model"))
        story.failure.update(id=f"past-{number}", prompt_version=version, model=model)
        began = now - _DAY * (1.5 + _DAYS * (1 - (number + random.random()) / count))
        yield from _audited(story, began, random.randrange(300, 20_000))


def _audited(story: Story, now: float, review_seconds: float) -> Iterator[Outgoing]:
    failure, policy = story.failure, Policy()
    while True:
        decided = decide(Incoming(dumps(failure)), policy=policy, catalogue=_CATALOGUE, now=now)
        outcome, entry = _PUBLISHER.records(decided)[1]
        yield entry
        if decided.result["route"] is not Route.REPAIR_RETRY:
            break
        usage = {"prompt_tokens": 620, "completion_tokens": 48}
        attempt = {"model_response": story.answer, "second_response": story.answer, "usage": usage}
        failure = dict(decided.result["failure"] or {})
        failure["history"], now = [*failure.get("history", ()), attempt], now + 2.5
    if outcome.topic == Route.HUMAN_REVIEW:
        record = Incoming(outcome.value, outcome.headers, timestamp=now)
        held = read_held(Position(str(outcome.topic), 0, 0), record, policy)
        request = ActionRequest("reject", _REVIEWER)
        if story.chosen is not None:
            request = ActionRequest("edit", _REVIEWER, edited=story.chosen)
        plan = _PLANNER.plan(held, request, now + review_seconds, "demo", 0, None, _CATALOGUE)
        yield from (record for record in plan.records if record.topic == AUDIT)


def _story(fault: str, name: str, whole: int) -> Story:
    right = f'{{"invoice_id": "{name}", "currency": "EUR", "total": {whole}.50}}'
    value, euros = loads(right.encode()), right.replace("EUR", "euros")
    prompt = f"Extract the invoice.\nInvoice {name}\nCurrency: EUR\nTotal: {whole}.50"
    invoice = {"schema_ref": "invoice", "prompt": prompt}
    # At HIGH risk the gate asks a person where it would otherwise ask a model.
    risky = invoice | {"risk": "HIGH"}
    german = f'"{whole // 1000}.{whole % 1000:03},50"'
    dose = '{"drug": "digoxin", "dose_mg": "0.125", "as_needed": False}'
    return {
        "fence": Story(invoice | {"output": f"```json\n{right[:-1]},}}\n```"}),
        "cut": Story(invoice | {"output": right[:-5], "finish_reason": "length"}, right),
        "euros": Story(risky | {"output": euros}, chosen=value),
        "comma": Story(risky | {"output": right.replace(f"{whole}.50", german)}, chosen=value),
        "drift": Story(invoice | {"output": euros}, right.replace(".50", ".05"), value),
        "no total": Story({"schema_ref": "invoice", "output": right.rpartition(",")[0] + "}"}),
        "dose": Story({"schema_ref": "prescription", "output": dose}),
    }[fault]
