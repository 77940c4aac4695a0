"""Retries that the gate of 23361e1 queued, each as the last attempt of its budget."""

import json
from pathlib import Path

import pytest

from mendgate.deciding.decider import Decider
from mendgate.records.envelope import Incoming
from mendgate.records.names import Kind
from mendgate.repairers import function
from mendgate.settings import Settings
from mendgate.worker.metrics import Metrics
from mendgate.worker.roles.pooled import Shared
from mendgate.worker.roles.repairer import RepairerRole
from mendgate.worker.tracing import Tracer
from tests.support.records import NO_LIMITS, header_list, outcome, result_of

LINES = map(json.loads, Path(__file__).with_name("queued_retries.jsonl").read_text().splitlines())
QUEUED = {n["key"]: Incoming(n["value"].encode(), header_list(n["headers"])) for n in LINES}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bare-503", ("human-review", "OUTCOME_UNKNOWN")),
        ("rate-limited", ("repair-retry", "RETRYABLE_ERROR")),
    ],
)
def test_the_gate_decides_it_again_before_any_call(monkeypatch, name, expected):
    calls = []
    monkeypatch.setattr(function, "load", lambda _: calls.append)
    repairer = function.FunctionRepairer("f", 10)
    shared = Shared(Decider(Settings(), None), NO_LIMITS, Metrics(), Tracer())
    role = RepairerRole(shared, Kind.TOOL_CALL, repairer)
    _, work = role.call_for(QUEUED[name])
    (back,) = work().records
    role.stop()

    result = result_of(back.value, back.headers)
    assert (calls, outcome(result)) == ([], expected)
    assert "history" not in result["failure"]
