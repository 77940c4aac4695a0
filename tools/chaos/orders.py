"""Seeded payments that failed, what the gateway does to each, and the check of its books."""

import json
import random
import time
from collections import defaultdict

from confluent_kafka import Producer

from tools.chaos.ledger import Reader

ENDS = ("repaired", "human-review", "dead-letter", "tool-fallback")
_EVENTS = {
    "charge": 54,
    "throttle": 15,
    "unavailable": 8,
    "fail": 4,
    "decline": 1,
    "charge and hang up": 5,
    "charge and garble": 4,
    "charge and fail": 3,
    "charge and answer 503": 3,
    "charge and answer 502": 3,
}
_REFUSED = {"error_type": "HTTPError", "error_message": "HTTP 429", "status": 429}
_LOST = {"error_type": "ConnectionResetError", "error_message": "Connection reset by peer"}


def script(seed):
    """Calls take long enough for each fault to find some under way.

    The payer's library sends a request again after a 502, and that one is throttled.
    """
    last = {}

    def event(customer, number):
        chance = random.Random(f"{seed} {customer} {number}")
        time.sleep(chance.uniform(0.05, 0.6))
        (drawn,) = chance.choices(list(_EVENTS), list(_EVENTS.values()))
        last[customer] = "throttle" if last.get(customer) == "charge and answer 502" else drawn
        return last[customer]

    return event


class Orders:
    """Sends the failures, a fifth of them twice, and watches how many have ended."""

    def __init__(self, bootstrap, gateway, count, seed):
        self.sent = self.published = 0
        self._gateway, self._count, self._chance = gateway, count, random.Random(seed)
        self._open, self._again = set(), defaultdict(list)
        self._reader = Reader(bootstrap, ENDS)
        self._producer = Producer(
            {"bootstrap.servers": bootstrap, "enable.idempotence": True, "log_level": 0}
        )

    @property
    def on_their_way(self):
        return len(self._open)

    def send_up_to(self, count):
        chance = self._chance
        for number in range(self.sent, count):
            name = f"o{number}"
            lost = chance.random() < 0.1
            if lost and chance.random() < 0.7:
                self._gateway.charge(name, 100)
            failure = {"id": name, "kind": "tool_call", **(_LOST if lost else _REFUSED)}
            failure["tool"] = chance.choice(("charge", "charge-with-lookup"))
            record = json.dumps(failure | {"arguments": {"customer": name, "amount": 100}})
            self._again[number].append((name, record))
            if chance.random() < 0.2:  # At once or much later, under the same key or another.
                due = min(number + chance.choice((0, 0, 30, 500)), self._count - 1)
                self._again[due].append((chance.choice((name, f"{name}-again")), record))
            for key, value in self._again.pop(number):
                self._producer.produce("repair", value, key)
                self.published += 1
            self._open.add(name)
            self.sent += 1

    def watch(self):
        self._producer.poll(0)
        self._open -= {json.loads(value)["id"] for *_, value in self._reader.poll()}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._producer.purge()
        self._reader.close()


def check_books(count, charges, results):
    """For each way to be wrong, the orders that are. `results` are those on `ENDS`."""
    ends = defaultdict(list)
    for result in results:
        ends[result["id"]].append(result)

    def unfounded(name):
        made = [charge["id"] for charge in charges.get(name, ())]
        return any(end["route"] == "repaired" and end["value"] not in made for end in ends[name])

    names = [f"o{number}" for number in range(count)]
    routes = {name: {end["route"] for end in ends[name]} for name in names}
    return {
        "paid twice": [name for name in names if len(charges.get(name, ())) > 1],
        "lost": [name for name in names if not routes[name]],
        "misrouted": [name for name in names if routes[name] - {"repaired", "human-review"}],
        "unfounded": list(filter(unfounded, names)),
    }
