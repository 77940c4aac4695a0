"""What the poll loop asks of its consumer."""

from unittest.mock import Mock, call

from confluent_kafka import TopicPartition

from mendgate.worker.backlog import Lane
from mendgate.worker.health import Pulse
from mendgate.worker.intake import Intake


def test_a_resumed_partition_is_woken_by_a_seek_to_its_next_record():
    role, consumer, ids = Mock(), Mock(), Mock(recreated=lambda _: [])
    intake = Intake(role, consumer, ids, Pulse(["repair"]), Mock(), Mock(), None)
    intake.backlog.lanes |= {("repair", 0): Lane(read_to=7, started=True), ("repair", 1): Lane()}
    for role.has_room.return_value in (False, True, True):
        intake.throttle()

    assert [made[0] for made in consumer.method_calls] == ["subscribe", "pause", "resume", "seek"]
    assert consumer.seek.call_args == call(TopicPartition("repair", 0))
    assert consumer.seek.call_args.args[0].offset == 7
