"""Failures that the gate holds, and the records that it writes for them."""

from confluent_kafka import Producer

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.gate.policy import Policy
from mendgate.gate.publication import Publisher
from mendgate.operations.actions.planner import Planner
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.held import read_held
from mendgate.records.envelope import Incoming, Position
from mendgate.settings import Settings
from tests.support.records import (
    BAD_ENUM,
    GOOD,
    NO_LIMITS,
    NO_TOTAL,
    NOW,
    PROMPT,
    call,
    output,
    verdict_on,
)

DRIFTED = output(BAD_ENUM, GOOD.replace("418.65", "481.65"), prompt=PROMPT)
INCOMPLETE = output(NO_TOTAL)
SPENT = output(BAD_ENUM, prompt=PROMPT, risk="LOW", attempts=3)
UNKNOWN = output(schema_ref="invoice")
HELD_CALL = call(status=429, risk="HIGH")
GONE_CALL = call(status=404, risk="LOW", idempotent=True)
TIMED_OUT = call(error_message="Read timed out")

CARD = "4111 1111 1111 1234"
PAYMENT = {
    "title": "payment",
    "type": "object",
    "properties": {
        "payer": {"type": "object", "properties": {"card_number": {"type": "string"}}},
        "memo": {"type": "string"},
        "total": {"type": "number"},
    },
    "required": ["payer", "total"],
}
PRIVATE = output(
    f'{{"payer": {{"card_number": "{CARD}"}}, "memo": "paid by {CARD} today"}}',
    schema=PAYMENT,
    prompt="Extract the payment. It was made with 4111-1111-1111-1234 in Lyon.",
)
MASKING = '[policy.schemas.payment]\nmask = ["card_number"]\n'


def published(failure, headers=(), **policy):
    """The outcome and the audit entry."""
    return Publisher(NO_LIMITS, "v").records(verdict_on(failure, headers, **policy))[1]


def held(failure, headers=(), key=b"k", catalogue=None, **policy):
    outcome = published(failure, headers, catalogue=catalogue, **policy)[0]._replace(key=key)
    record = Incoming(outcome.value, outcome.headers, outcome.key, timestamp=NOW)
    return read_held(Position(str(outcome.topic), 1, 7), record, Policy(**policy))


def plan(
    record, action, *, limits=NO_LIMITS, now=NOW + 60, redrives=0, folder=None, key=None, **request
):
    planner = Planner(Publisher(limits, "v"), Settings().topics.actual, key)
    asked = ActionRequest(action, "ada", **request)
    return planner.plan(record, asked, now, "r1", redrives, None, FolderCatalogue(folder))


def named(failure, *ids):
    return [{**failure, "id": name} for name in ids]


def hold(stack, *failures, timestamp=0, key=None, **policy):
    """Put on the queues and in the audit what the gate would, with no worker to wait for."""
    producer = Producer(stack.client)
    for failure in failures:
        for record in published(failure, **policy):
            topic, headers = stack.prefix + record.topic, list(record.headers)
            producer.produce(topic, record.value, key, 0, headers=headers, timestamp=timestamp)
    assert producer.flush(60) == 0
