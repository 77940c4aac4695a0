"""Repairers and the judge in a running worker, on real Kafka."""

import json
import threading
import time
from collections import Counter

import pytest

from tests.support.commands import eventually, json_lines
from tests.support.model import Http, completion
from tests.support.records import BAD_ENUM, VALUE, call, exact, output
from tools.harness.long_answers import LimitedModel, prompt_for, rows, schema_of

TOOLS = """
def repair(task):
    with open("calls", "a") as calls:
        print(task.kind, task.attempt, file=calls)
    if task.attempt == 1:
        raise ConnectionRefusedError("not yet")
    return {"found": task.arguments["query"]}
"""


def failures(count):
    return [output(BAD_ENUM, id=str(n)) for n in range(count)]


@pytest.mark.slow
def test_many_calls_fly_on_one_partition_and_never_hold_up_the_gate(stack, model):
    go = threading.Event()
    model.script = lambda _: go.wait(60) and {"currency": "EUR"}
    worker = stack.apply(1).worker(env=model.env)
    stack.produce(*failures(700), key=b"k", headers={"team": "a"})
    eventually(lambda: model.in_flight == 32)
    stack.produce(output(id="quick"))
    assert [record.json["id"] for record in stack.wait_for(1, "repaired")] == ["quick"]
    go.set()

    repaired = stack.wait_for(701, "repaired")[1:]
    assert [record.json["id"] for record in repaired] == [str(n) for n in range(700)]
    assert {(record.key, record.header("team")) for record in repaired} == {(b"k", "a")}
    assert (model.most_in_flight, len(model.asked)) == (32, 700)
    assert worker.metric('mendgate_model_tokens_total{type="prompt"}') == 700 * 70


@pytest.mark.slow
def test_killing_a_repairer_mid_flight_loses_and_duplicates_no_outcome(stack, model):
    model.script = lambda _: time.sleep(0.3) or {"currency": "EUR"}
    stack.apply(2).configure(
        '[kafka]\n"session.timeout.ms" = 3000\n"transaction.timeout.ms" = 4000'
    )
    stack.worker("--role", "gate")
    victim = stack.worker("--role", "repairer", env=model.env)
    stack.produce(*failures(600))
    eventually(lambda: victim.metric("mendgate_repairs_total") and model.in_flight)
    stack.worker("--role", "repairer", env=model.env)
    time.sleep(1)
    victim.kill()
    assert len(stack.read("repaired")) < 600

    stack.wait_for(600, "repaired")
    stack.run_until_idle(env=model.env)
    repaired = stack.read("repaired")
    assert Counter(r.json["id"] for r in repaired) == Counter(str(n) for n in range(600))
    assert {(r.json["attempts"], len(r.json["failure"]["history"])) for r in repaired} == {(1, 1)}
    assert len(stack.read("repair-audit")) == 1200


@pytest.mark.slow
def test_a_clean_stop_lets_calls_finish_so_none_is_repeated(stack, model):
    model.script = lambda _: time.sleep(0.5) or {"currency": "EUR"}
    worker = stack.apply(1).worker("--concurrency", 8, env=model.env)
    stack.produce(*failures(24))
    eventually(lambda: model.most_in_flight == 8)
    worker.stop()
    stack.drain(env=model.env)
    assert len(stack.read("repaired")) == len(model.asked) == 24


@pytest.mark.slow
def test_an_outage_pauses_shows_costs_no_budget_and_ends_by_itself(stack, model):
    model.says({"currency": "EUR"})
    model.outage = Http(429, {"error": {"code": "insufficient_quota"}})
    worker = stack.apply(1).worker(env=model.env)
    stack.produce(*failures(50))

    eventually(lambda: worker.metric('mendgate_paused{role="output-repairer"}'))
    status, body = worker.get("/readyz")
    assert (status, worker.get("/healthz")[0]) == (503, 200)
    assert "quota" in body
    checks = json_lines(stack.command("doctor", "--json", env=model.env, status=1))
    assert [c["name"] for c in checks if c["status"] == "failed"] == ["model"]

    model.outage = None
    assert [r.json["attempts"] for r in stack.wait_for(50, "repaired")] == [1] * 50
    worker.ready()


@pytest.mark.slow
def test_a_list_of_ten_times_the_token_limit_is_finished_through_an_outage(stack, model):
    truth = {"rows": rows(300), "closing": 8123.45}
    limited = LimitedModel(truth, len(json.dumps(truth)) // 10)

    def script(asked):
        reply = limited(asked.body["messages"], None)
        model.outage = Http(503) if len(limited.requests) == 4 else None
        return completion(reply.text, reply.finish_reason)

    model.script = script
    worker, text = stack.apply(1).worker(env=model.env), json.dumps(truth)[: limited.limit]
    stack.produce(output(text, schema=schema_of(truth), prompt=prompt_for(truth)))
    eventually(lambda: worker.metric("mendgate_paused"))
    model.outage = None

    (result,) = (record.json for record in stack.wait_for(1, "repaired"))
    assert (result["value"], result["attempts"]) == (exact(json.dumps(truth)), 1)
    counts = [request.get("continue", {}).get("count", 0) for request in limited.requests]
    first, second = counts[: counts.index(0)], counts[counts.index(0) :]
    assert (first, second) == (sorted(set(first)), sorted(set(second)))


def test_a_paused_worker_stops_cleanly_and_leaves_its_records(stack, model):
    model.outage = Http(503)
    worker = stack.apply(1).worker(env=model.env)
    stack.produce(*failures(3))
    eventually(lambda: worker.metric("mendgate_paused"))
    worker.stop()
    assert stack.committed("repair-retry", group=f"{stack.group}-output-repairer") == 0


@pytest.mark.slow
def test_the_function_has_the_tool_calls_and_the_model_the_outputs(stack, model):
    model.says({"currency": "EUR"})
    (stack.folder / "tools.py").write_text(TOOLS)
    stack.apply(1).produce(call(id="call", status=429), output(BAD_ENUM, id="output"))
    stack.produce(b"junk", topic="repair-retry")
    worker = stack.worker("--repairer", "tools:repair", env=model.env)

    values = {r.json["id"]: r.json["value"] for r in stack.wait_for(2, "repaired")}
    assert values == {"call": {"found": "late"}, "output": VALUE}
    assert (stack.folder / "calls").read_text() == "tool_call 1\ntool_call 2\n"
    assert len(model.asked) == 1
    assert [record.value for record in stack.read("dead-letter")] == [b"junk"]
    assert "yours to consume" not in worker.log


def test_a_slow_judge_holds_up_nothing_and_each_record_has_one_audit_entry(stack, model):
    go = threading.Event()
    answer = {"decision": "ESCALATE", "reason_code": "MISSING_REQUIRED_DATA", "rationale": "No."}
    model.script = lambda asked: go.wait(60) and answer if asked.is_for_judge else {"currency": "?"}
    stack.apply(1).worker(env=model.env | {"MENDGATE_JUDGE": "true"})
    stack.produce(output(BAD_ENUM))
    eventually(lambda: any(asked.is_for_judge for asked in model.asked))
    stack.produce(output())
    stack.wait_for(1, "repaired")
    go.set()

    (held,) = stack.wait_for(1, "human-review")
    assert (held.header("mendgate-reason"), held.json["attempts"]) == ("MISSING_REQUIRED_DATA", 1)
    audit = [record.json for record in stack.read("repair-audit")]
    assert sorted(e["source"]["offset"] for e in audit) == [r.offset for r in stack.read("repair")]
    assert ["judge" in entry for entry in audit] == [False, False, True]


def test_a_role_that_is_not_set_up_is_refused(stack):
    assert "--repairer" in stack.apply(1).drain("--role", "repairer", status=1).stderr
