"""The trial of what must not hold a worker up: slow records, a quota and a model that trickles."""

import json

from tools.broker.quotas import set_producer_quota
from tools.chaos import faults
from tools.chaos.fleet import Fleet
from tools.chaos.stories import Story
from tools.chaos.trial import Trial
from tools.harness.hazards import TARGET, hazard
from tools.harness.model import Http, ModelServer

CLIENT_ID = "chaos-workers"
_QUOTA = 20_000
_SETTINGS = f"""\
decision_timeout = 3
model_timeout = 3
schema_models.hazard = "{TARGET}"
kafka."client.id" = "{CLIENT_ID}"
"""
_ONE_HAZARD_IN = 500


def tighten_quota(trial):
    """Long enough for a transaction to time out."""
    for quota, seconds in ((_QUOTA, 2 * trial.plan.timeout), (None, 0)):
        command = set_producer_quota(trial.kafka.bootstrap, CLIENT_ID, quota)
        while command.poll() is None:
            yield 0.2
        assert command.returncode == 0
        yield seconds


def trickle_model(trial):
    trial.model.outage = Http(200, " " * 600, seconds_a_byte=1)
    yield trial.plan.timeout
    trial.model.outage = None


class StallTrial(Trial):
    def __init__(self, plan, kafka, folder, say=lambda text: None):
        super().__init__(plan, kafka, folder, say)
        with (folder / "mendgate.toml").open("a") as settings:
            settings.write(_SETTINGS)
        self.model = ModelServer(lambda asked: {"currency": "EUR"})
        self.fleet = Fleet(folder, {"MENDGATE_BOOTSTRAP": kafka.bootstrap, **self.model.env})

    def run(self):
        with self.model:
            return super().run()

    def _stories(self):
        sent = super()._stories()
        for turn, number in enumerate(range(_ONE_HAZARD_IN // 2, len(sent), _ONE_HAZARD_IN)):
            key, act = sent[number].key, ("block", "die", "spin")[turn % 3]
            sent[number] = Story(key, json.dumps(hazard(act, id=key)).encode(), ("dead-letter",))
        return sent

    def _deal(self):
        hand = [tighten_quota, trickle_model, faults.kill_worker, faults.freeze_worker]
        return (hand * self.plan.faults)[: self.plan.faults]

    def _can_strike(self, fault):
        lasts = any(lasting.__name__ == fault.__name__ for lasting in self._lasting)
        return not lasts and super()._can_strike(fault)
