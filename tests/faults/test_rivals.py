"""Two groups on the same topics do not multiply the work, on real Kafka."""

from contextlib import closing

import pytest
from confluent_kafka import Consumer

from mendgate.worker import rivals
from tests.support.commands import eventually, json_lines
from tests.support.records import MENDABLE, output
from tools.chaos import rivals as trial


@pytest.mark.slow
@pytest.mark.parametrize("scene", trial.SCENES, ids=lambda scene: scene.__name__)
def test_no_call_and_no_review_is_multiplied(stack, scene):
    assert not [*scene(stack, failures=3)]


@pytest.mark.slow
def test_the_trial_finds_workers_that_do_not_look_for_rivals(stack):
    (stack.folder / "sitecustomize.py").write_text(trial.BLINDFOLD)
    found = trial.a_second_group_starts(stack, failures=3, path=stack.folder)
    assert {way for way, _ in found} >= {"multiplied", "unsaid"}


@pytest.mark.slow
@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_a_new_name_goes_on_after_a_worker_that_was_killed(stack, delivery):
    stack.env["MENDGATE_DELIVERY"] = delivery
    stack.apply(1).produce(output(MENDABLE, id="old"))
    old = stack.worker().ready()
    eventually(lambda: stack.committed() == 1)
    old.kill()
    stack.produce(output(MENDABLE, id="new"))
    stack.drain("--group", f"{stack.group}-new")
    assert [record.json["id"] for record in stack.read("repaired")] == ["old", "new"]


@pytest.mark.slow
def test_a_group_that_only_archives_is_no_rival_and_moves_no_offset(stack, monkeypatch):
    monkeypatch.setattr(rivals, "_DEAD_MEMBER_SECONDS", {})
    stack.apply(1).produce(output(MENDABLE))
    stack.drain("--role", "gate")
    stack.produce(output(MENDABLE))
    own = {"group.id": f"{stack.group}-archive", "auto.offset.reset": "earliest"}
    with closing(Consumer(stack.client | own)) as archive:
        archive.subscribe([stack.prefix + "repair"])
        assert len(archive.consume(2, 30)) == 2
        archive.commit(asynchronous=False)
        stack.drain("--role", "gate")
        checks = json_lines(stack.command("doctor", "--json"))
    assert len(stack.read("repaired")) == 2
    assert [check for check in checks if check["status"] == "failed"] == []
