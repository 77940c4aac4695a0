"""Each record is resolved once, on real Kafka."""

import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from confluent_kafka import KafkaError, KafkaException, Producer

from mendgate.errors import MendgateError
from mendgate.kafka.cluster import Cluster
from mendgate.kafka.delivery import FencedError, Transactions
from mendgate.operations import queues as acting
from mendgate.operations.actions.progress import ActionRun
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.actions.state_lock import StateLock
from mendgate.operations.index.filters import Filter
from mendgate.operations.queues import Queues
from tests.operations.interrupting import kill_before_commit
from tests.operations.samples import DRIFTED, SPENT, UNKNOWN, hold, named
from tests.support.commands import eventually, json_lines
from tests.support.records import GOOD, INVOICE, VALUE

REPAIRER = f"def repair(task):\n    return {GOOD!r}\n"


def queues_of(stack, group=None):
    queues = Queues(stack.settings().model_copy(update={"group": group or stack.group}))
    queues.catch_up()
    return queues


def waiting(queues, queue="human-review"):
    return queues.index.rows(queue, Filter())


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_ten_thousand_dead_letters_are_each_repaired_once_though_the_redrive_is_killed(stack):
    ids = [f"f{number}" for number in range(10_000)]
    stack.apply(4).produce(*named(UNKNOWN, *ids))
    stack.drain()
    (cause,) = json_lines(stack.command("dlq", "stats", "--json"))
    assert (cause["reason"], cause["count"]) == ("UNKNOWN_SCHEMA", 10_000)
    (stack.folder / "schemas").mkdir()
    (stack.folder / "schemas" / "invoice.json").write_text(json.dumps(INVOICE))
    stack.configure('schemas = "schemas"')

    kill_before_commit(stack, 10, "dlq", "redrive", "--yes")
    assert 0 < len(stack.read("repair-state")) < 10_000
    stack.command("dlq", "redrive", "--yes")
    stack.drain()

    repaired = stack.read("repaired")
    assert Counter(record.header("mendgate-id") for record in repaired) == Counter(ids)
    assert all(record.json["value"] == VALUE for record in repaired)
    assert len(stack.read("repair-state")) == 10_000
    assert len(stack.read("repair-audit")) == 30_000
    assert json_lines(stack.command("dlq", "list", "--json")) == []


@pytest.mark.slow
def test_spent_and_drifted_records_get_a_real_new_try(stack):
    stack.apply().produce({**SPENT, "id": "spent"}, {**DRIFTED, "id": "drifted"})
    (stack.folder / "fixer.py").write_text(REPAIRER)
    env = {"MENDGATE_REPAIRER": "fixer:repair", "PYTHONPATH": str(stack.folder)}
    stack.worker(env=env)
    stack.wait_for(2, "dead-letter", "human-review")

    stack.command("dlq", "redrive", "spent")
    stack.command("review", "retry", "drifted")

    results = [record.json for record in stack.wait_for(2, "repaired")]
    assert {r["id"]: (r["value"], r["attempts"]) for r in results} == {
        "spent": (VALUE, 1),
        "drifted": (VALUE, 1),
    }


@pytest.mark.parametrize("groups", [("a", "a"), ("a", "b")], ids=["one group", "two groups"])
@pytest.mark.slow
def test_two_reviewers_who_race_give_one_outcome_and_the_loser_is_told(stack, groups):
    hold(stack.apply(), *named(DRIFTED, *"abc"))
    together = threading.Barrier(2)

    def race(queues, row, request):
        together.wait()
        return next(queues.act([row], request))

    with ExitStack() as exits, ThreadPoolExecutor(2) as pool:
        rivals = [exits.enter_context(queues_of(stack, stack.group + group)) for group in groups]
        requests = [ActionRequest("approve", "ada"), ActionRequest("edit", "bo", edited=VALUE)]
        races = [list(pool.map(race, rivals, [row] * 2, requests)) for row in waiting(rivals[0])]

    winners = {r.json["id"]: r.json["resolution"]["by"] for r in stack.wait_for(3, "repaired")}
    assert len(stack.read("repaired")) == len(stack.read("repair-state")) == 3
    for outcomes in races:
        won, lost = sorted(outcomes, key=lambda outcome: outcome.status)
        assert (won.status, lost.status) == ("done", "taken")
        assert f"by {winners[won.row.summary.id]} at" in lost.message


def test_a_write_that_slips_in_after_the_last_look_wins(stack, monkeypatch):
    """Nothing fences here, since the groups differ. Only the look at the end can save it."""
    hold(stack.apply(), DRIFTED)
    commit = Transactions.commit
    with queues_of(stack) as slow, queues_of(stack, f"{stack.group}x") as quick:
        rows = waiting(slow)

        def overtaken(self, records, only_if):
            monkeypatch.undo()
            assert next(quick.act(rows, ActionRequest("reject", "bo"))).status == "done"
            return commit(self, records, only_if=only_if)

        monkeypatch.setattr(Transactions, "commit", overtaken)
        (outcome,) = slow.act(rows, ActionRequest("approve", "ada"))

    assert outcome.status == "taken"
    assert len(stack.read("repaired", isolation="read_uncommitted")) == 1
    assert stack.read("repaired") == []


def test_a_resolution_that_reaches_a_shared_index_midway_is_not_taken_for_a_copys(
    stack, monkeypatch
):
    hold(stack.apply(1), DRIFTED)
    look_for_copies = acting._overtaken_by
    with queues_of(stack) as slow, queues_of(stack) as quick:
        rows = waiting(slow)

        def overtaken(*arguments):
            monkeypatch.setattr(acting, "_overtaken_by", look_for_copies)
            assert next(quick.act(rows, ActionRequest("reject", "bo"))).status == "done"
            return look_for_copies(*arguments)

        monkeypatch.setattr(acting, "_overtaken_by", overtaken)
        (outcome,) = slow.act(rows, ActionRequest("approve", "ada"))

    assert (outcome.status, outcome.row.state) == ("taken", "rejected by bo")


def test_a_commit_whose_answer_was_lost_is_not_made_again(stack, monkeypatch):
    hold(stack.apply(), DRIFTED)
    commit = Transactions.commit

    def unanswered(self, records, only_if):
        commit(self, records, only_if=only_if)
        raise FencedError("timed out")

    monkeypatch.setattr(Transactions, "commit", unanswered)
    with queues_of(stack) as queues:
        (outcome,) = queues.act(waiting(queues), ActionRequest("approve", "ada"))

    assert outcome.status == "done"
    assert len(stack.read("repaired", isolation="read_uncommitted")) == 1


def test_what_a_dead_writer_left_open_is_aborted_and_not_waited_for(stack):
    hold(stack.apply(), DRIFTED)
    own = {"transactional.id": f"{stack.group}-operator", "transaction.timeout.ms": 600_000}
    dead = Producer({**stack.client, **own})
    dead.init_transactions(30)
    dead.begin_transaction()
    dead.produce(stack.prefix + "repair-state", b"{}", b"key", partition=0)
    dead.flush(30)

    with queues_of(stack) as queues:
        (outcome,) = queues.act(waiting(queues), ActionRequest("reject", "ada"))

    assert outcome.status == "done"
    assert [record.json["action"] for record in stack.read("repair-state")] == ["reject"]


def test_an_unwritable_topic_leaves_the_record_open(stack):
    hold(stack.apply(), DRIFTED)
    # A compacted topic takes no record without a key.
    stack.alter("repaired", "cleanup.policy", "compact")
    with queues_of(stack) as queues:
        with pytest.raises(MendgateError, match=r"repaired.*still open"):
            list(
                queues.act(
                    waiting(queues), ActionRequest("approve", "ada"), run=(run := ActionRun())
                )
            )

        assert not run.unconfirmed
        assert stack.read("repair-state") == []
        assert next(queues.act(waiting(queues), ActionRequest("reject", "ada"))).status == "done"


@pytest.mark.slow
def test_a_redrive_covers_only_what_was_there_and_what_comes_back_is_open_again(stack):
    stack.apply().produce(*named(UNKNOWN, *"abc"))
    stack.worker()
    stack.wait_for(3, "dead-letter")

    started = time.monotonic()
    done = json_lines(stack.command("dlq", "redrive", "--yes", "--rate", 1, "--json"))

    assert time.monotonic() - started >= 2
    assert sorted(line["id"] for line in done) == [*"abc"]
    stack.wait_for(6, "dead-letter")
    listed = json_lines(stack.command("dlq", "list", "--all", "--json"))
    assert Counter(line["action"] for line in listed) == {"redrive": 3, None: 3}


def test_a_stopped_redrive_finishes_its_batch_and_says_what_is_left(stack):
    hold(stack.apply(), *named(UNKNOWN, *"abc"))
    redrive = stack.spawn("dlq", "redrive", "--yes", "--rate", 0.01)
    eventually(lambda: stack.read("repair"))

    redrive.popen.terminate()

    assert redrive.popen.wait(60) == 1
    assert "Redriven 1 record" in redrive.log
    assert "Stopped with 2 records to go" in redrive.log


def test_a_missing_right_is_no_clash_whatever_the_group_is_called(stack, monkeypatch):
    def refuse(*_, **__):
        code = KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED
        raise KafkaException(KafkaError(code, "defence-operator may not bump its epoch"))

    monkeypatch.setattr(Transactions, "_repeat", refuse)
    settings = stack.apply(1).settings().model_copy(update={"group": "defence"})
    with pytest.raises(MendgateError, match="Check the user's rights"):
        StateLock(Cluster(settings), 1_000_000).settle(dict)
