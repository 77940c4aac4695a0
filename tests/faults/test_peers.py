"""A model, tool or lookup in trouble holds up no other, on real Kafka."""

from collections import Counter
from pathlib import Path

import pytest

from tests.support.commands import eventually
from tests.support.records import call
from tools.chaos import peers

pytestmark = pytest.mark.slow
ENV = {"PYTHONPATH": str(Path(__file__).parents[2])}
REPAIRER = ("--repairer", "tools.chaos.hanger:call")


def test_a_model_that_is_gone_is_named_and_stops_no_other_schema(stack):
    assert not [*peers.a_model_is_gone(stack, waiting=50, healthy=10, concurrency=2)]


def test_a_hung_call_stops_no_other_and_is_made_once(stack):
    assert not [*peers.a_call_hangs(stack, healthy=100, partitions=2, concurrency=2)]


def test_a_silent_tool_has_a_bounded_number_of_calls_and_a_warning(stack):
    assert not [*peers.a_tool_is_silent(stack, calls=50, healthy=10, concurrency=2)]


def test_hung_lookups_stop_no_other_tools_and_each_has_one_audit_entry(stack):
    stack.apply(1).configure('concurrency = 2\npolicy.lookup = "tools.chaos.hanger:find"')
    names = [*(f"hung-{n}" for n in range(5)), "quick-0"]
    stack.produce(*(call(id=name, tool=name[:-2], status=504) for name in names))
    stack.worker(env=ENV | {"MENDGATE_LOOKUP_TIMEOUT": "300"})
    assert [record.json["id"] for record in stack.wait_for(1, "repaired")] == ["quick-0"]

    (stack.folder / "answer").touch()
    stack.wait_for(6, "repaired")
    assert sorted((stack.folder / "calls").read_text().split()) == names
    sources = [record.json["source"] for record in stack.read("repair-audit")]
    assert sorted((s["topic"], s["offset"]) for s in sources) == [
        (stack.prefix + "repair", offset) for offset in range(6)
    ]


def test_records_that_are_set_aside_end_once_though_every_offset_is_lost(stack):
    stack.apply(1).configure("concurrency = 1\nrepairer_timeout = 1\npolicy.max_backoff = 0")
    names = [f"hung-{n}" for n in range(30)]
    stack.produce(*(call(id=name, tool="hung", status=429, idempotent=True) for name in names))
    worker = stack.worker(*REPAIRER, env=ENV)
    eventually(lambda: worker.metric("mendgate_set_aside_total") > 40)
    worker.stop()
    groups = [f"{stack.group}{role}" for role in ("", "-delay", "-tool-repairer")]
    for deleted in stack.admin.delete_consumer_groups(groups).values():
        deleted.result()

    (stack.folder / "answer").touch()
    worker = stack.worker(*REPAIRER, env=ENV)
    stack.wait_for(30, "repaired")
    eventually(lambda: "mendgate_lag" in worker.get("/metrics")[1])
    eventually(lambda: not worker.metric("mendgate_lag{"))
    worker.stop()
    stack.drain(*REPAIRER, env=ENV)
    assert Counter(record.json["id"] for record in stack.read("repaired")) == Counter(names)


def test_a_record_from_a_partition_that_is_gone_still_leaves_its_delay_topic(stack):
    origin = {"mendgate-aside": f"{stack.prefix}repair-retry-7-0"}
    stack.apply(1).produce(b"waiting", topic="repair-delay-1s", headers=origin)
    stack.worker()
    assert [record.value for record in stack.wait_for(1, "repair-retry")] == [b"waiting"]
