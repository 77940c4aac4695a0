"""The payment trial: faults strike while a gateway that honours no key counts its charges."""

import json
from contextlib import closing
from dataclasses import dataclass

from confluent_kafka.admin import AdminClient, NewPartitions

from tools.chaos import faults
from tools.chaos.fleet import Fleet
from tools.chaos.ledger import Reader
from tools.chaos.orders import ENDS, Orders, check_books, script
from tools.chaos.trial import PATIENCE, WORKERS, Trial
from tools.harness.gateway import Gateway

_SETTINGS = """\
policy.max_backoff = 1
kafka."topic.metadata.refresh.interval.ms" = 5000
policy.tools.charge-with-lookup.lookup = "tools.chaos.payer:find"
"""


@dataclass(frozen=True)
class Books:
    found: dict
    crashes: list
    struck: dict
    published: int
    accepted: int
    held: int
    """Payments of which no copy was accepted."""


def add_partitions(trial):
    topics = [NewPartitions(t, trial.plan.partitions + 2) for t in ("repair", "repair-retry")]
    admin = trial.connect()
    for future in admin.create_partitions(topics).values():
        future.result()
    yield 0


def lose_offsets(trial, *flags):
    """Kafka deletes only a group that has no members, so all workers stop first."""
    fleet = trial.fleet
    for name in list(fleet.working):
        fleet.stop_worker(name)
    while fleet.leaving or not trial.delete_groups():
        yield 0.5
    for _ in range(WORKERS):
        fleet.start_worker(None, *flags)
    while not all("partitions assigned" in worker.log for worker in fleet.working.values()):
        yield 0.5


def lose_offsets_and_replay(trial):
    yield from lose_offsets(trial, "--replay")


class PaymentTrial(Trial):
    def __init__(self, plan, kafka, folder, say=lambda text: None, *, claims=True):
        super().__init__(plan, kafka, folder, say)
        with (folder / "mendgate.toml").open("a") as settings:
            settings.write(_SETTINGS)
        self._gateway = Gateway(script(plan.seed))
        env = {"MENDGATE_BOOTSTRAP": kafka.bootstrap, "GATEWAY": self._gateway.url}
        payer = "payer" if claims else "unclaimed"
        self.fleet = Fleet(folder, env, repairer=f"tools.chaos.{payer}:charge")

    def run(self):
        plan, bootstrap = self.plan, self.kafka.bootstrap
        with self._gateway as gateway, self.fleet as fleet:
            self._run_to_end(fleet.spawn("topics", "topics", "apply"))
            with Orders(bootstrap, gateway, plan.records, plan.seed) as self._feed:
                self._suffer()
                self._stop_workers()
                self._run_to_end(
                    fleet.working.pop(fleet.start_worker("last", "--exit-when-idle", 3))
                )
        with closing(Reader(bootstrap, ENDS)) as reader:
            results = [json.loads(value) for *_, value in reader.to_end()]
        accepted = {result["id"] for result in results if result["route"] == "repaired"}
        held = {result["id"] for result in results if result["route"] == "human-review"} - accepted
        found = check_books(plan.records, gateway.charges, results)
        counts = (self._feed.published, len(accepted), len(held))
        return Books(found, fleet.crashes, self._struck, *counts)

    def connect(self):
        """One that has outlived a broker can wait minutes for a group's coordinator."""
        return AdminClient({"bootstrap.servers": self.kafka.bootstrap, "log_level": 0})

    def delete_groups(self):
        admin = self.connect()
        listed = admin.list_consumer_groups().result(PATIENCE).valid
        own = [group.group_id for group in listed if group.group_id.startswith("mendgate")]
        asked = admin.delete_consumer_groups(own, request_timeout=5) if own else {}
        return not any(future.exception() for future in asked.values())

    def _deal(self):
        kinds = [faults.kill_worker, faults.freeze_worker, faults.add_worker, faults.remove_worker]
        hand = [faults.kill_broker, *kinds * self.plan.faults][: max(self.plan.faults - 3, 0)]
        self.chance.shuffle(hand)
        hand.insert(len(hand) // 4, add_partitions)
        hand.insert(len(hand) // 2, lose_offsets)
        hand.insert(len(hand) - 1, lose_offsets_and_replay)
        return hand

    def _can_strike(self, fault):
        resets = (lose_offsets, lose_offsets_and_replay)
        if fault in (*resets, add_partitions):
            return not self._lasting and self.kafka.whole()
        resetting = any(lasting.__name__.startswith("lose_") for lasting in self._lasting)
        return not resetting and super()._can_strike(fault)

    def _keep_redriving(self):
        """A redrive is a person's leave to pay again, so there is none."""
