"""The short trial: one broker, and each kind of fault once."""

import pytest
from confluent_kafka import Producer

from tests.support.freezing import FREEZES_BEFORE_A_COMMIT, wait_until_frozen
from tests.support.kafka import skip_without_kafka
from tools.broker.quorum import Quorum
from tools.chaos.checker import check
from tools.chaos.faults import kill_broker
from tools.chaos.ledger import TOPICS, Ledger
from tools.chaos.stories import stories
from tools.chaos.trial import Plan, Trial

pytestmark = [pytest.mark.kafka, pytest.mark.slow]


class ShortTrial(Trial):
    def _can_strike(self, fault):
        """A worker that loses its only broker halfway through its start may rightly give up."""
        started = all("partitions assigned" in each.log for each in self.fleet.working.values())
        return super()._can_strike(fault) and (started or fault is not kill_broker)


@pytest.mark.timeout(400)
def test_faults_lose_and_repeat_nothing(tmp_path):
    skip_without_kafka()
    plan = Plan(seed=1, protocol="classic", records=2000, faults=6, gap=2, timeout=4, partitions=3)
    with Quorum(tmp_path, 1) as kafka:
        report = ShortTrial(plan, kafka, tmp_path).run()

    assert report.clean, (report.found, [log.read_text()[-1000:] for log in report.crashes])
    assert len(report.struck) == plan.faults
    assert report.decisions > plan.records
    assert report.redrives > 0


def test_the_checker_finds_duplicates_when_delivery_is_at_least_once(stack):
    sent = [
        story for story in stories(3000, seed=1, longest_wait=0) if story.routes == ("repaired",)
    ]
    stack.apply(1).configure(
        'delivery = "at-least-once"\nbatch = 5\nroles = "gate"\nkafka."session.timeout.ms" = 3000'
    )
    producer = Producer(stack.client)
    for story in sent:
        producer.produce(stack.prefix + "repair", story.record, story.key)
    assert producer.flush(60) == 0
    worker = stack.worker(env=FREEZES_BEFORE_A_COMMIT)
    wait_until_frozen(worker.popen.pid)
    worker.kill()
    stack.drain(env={"MENDGATE_BATCH": "1000"})

    ledger = Ledger()
    for record in stack.read(*TOPICS):
        value = record.value.replace(stack.prefix.encode(), b"")
        ledger.add(record.topic, record.partition, record.offset, record.key, value)
    found = check(sent, ledger)
    assert found["duplicated"]
    assert not found["lost"] + found["wrong"]
