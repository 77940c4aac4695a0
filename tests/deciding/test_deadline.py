"""Validators that spin, block and crash, under `check`."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from mendgate.catalogue import open_catalogue
from mendgate.deciding.child import ChildDecider
from mendgate.errors import UnavailableError
from mendgate.records.envelope import Incoming
from mendgate.schema import compile_schema
from mendgate.settings import Settings
from tests.support.commands import MENDGATE, eventually, json_lines, mendgate
from tests.support.records import INVOICE, encode, output
from tools.harness.hazards import TARGET, hazard

ENV = {
    "MENDGATE_SCHEMA_MODELS__HAZARD": TARGET,
    "MENDGATE_DECISION_TIMEOUT": "1",
    "PYTHONPATH": str(Path(__file__).parents[2]),
}


def check(*failures, env=None):
    lines = "\n".join(map(json.dumps, failures))
    done = mendgate("check", "-", "--json", stdin=lines, env=ENV | (env or {}), process=True)
    return json_lines(done)


@pytest.mark.slow
def test_only_the_record_that_overruns_or_crashes_twice_is_set_aside(tmp_path):
    acts = ["a", "spin", "print", "die", "block", f"die-once {tmp_path / 'died'}", "z"]
    results = check(*map(hazard, acts))

    assert [result["id"] for result in results] == acts
    assert [result["decision"]["reason_code"] for result in results] == [
        *("VALID", "TOO_LARGE", "VALID", "INTERNAL_ERROR", "TOO_LARGE", "VALID", "VALID")
    ]
    assert "decision_timeout" in results[1]["decision"]["rationale"]
    assert "crashed twice" in results[3]["decision"]["rationale"]


def test_time_is_the_processors_and_memory_has_a_cap():
    """Sleeping stands for a busy machine: the clock runs, and the process does not."""
    acts = ["take 1.5", "grow 200", "z"]
    results = check(*map(hazard, acts), env={"MENDGATE_DECISION_MEMORY": "100"})

    assert [r["decision"]["reason_code"] for r in results] == ["VALID", "TOO_LARGE", "VALID"]
    assert "decision_memory" in results[1]["decision"]["rationale"]


@pytest.mark.slow
def test_a_models_reply_that_stalls_the_merge_costs_only_the_attempt(model):
    model.says({"act": "block"})
    failure = hazard("asked", output={"act": None}, prompt="Say the act: block")
    env = model.env | {"MENDGATE_POLICY__BUDGET": "1", "MENDGATE_DECISION_TIMEOUT": "0.5"}
    stalled, behind = check(failure, hazard("z"), env=env)

    assert stalled["failure"]["history"][0]["error_type"] == "TOO_LARGE"
    assert (stalled["route"], behind["route"]) == ("human-review", "repaired")


def test_the_child_ends_with_its_parent_even_while_it_spins(tmp_path):
    pid, env = tmp_path / "pid", os.environ | ENV | {"MENDGATE_DECISION_TIMEOUT": "100"}
    (tmp_path / "in.json").write_text(json.dumps(hazard(f"spin {pid}")))
    with subprocess.Popen([*MENDGATE, "check", tmp_path / "in.json"], env=env) as parent:
        try:
            status = Path("/proc", eventually(lambda: pid.exists() and pid.read_text()), "stat")
        finally:
            parent.kill()

    def has_ended():
        try:
            return ") Z " in status.read_text()
        except OSError:
            return True

    eventually(has_ended, 10)


def test_the_registrys_waits_and_outages_are_not_the_records_fault():
    class Registry:
        down = True

        def find(self, reference):
            if self.down:
                raise UnavailableError("The registry is down.")
            time.sleep(1.2)
            return reference, compile_schema(INVOICE)

    settings, registry = Settings(registry="http://127.0.0.1:1", decision_timeout=1), Registry()
    record = Incoming(encode(output(schema_ref="invoice")))
    with ChildDecider(settings, open_catalogue(settings, registry)) as child:
        with pytest.raises(UnavailableError, match="registry is down"):
            child.decide(record)
        registry.down = False
        assert child.decide(record).result["route"] == "repaired"
