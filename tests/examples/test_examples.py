"""Each example as its own process, against a worker and a model on loopback."""

import os
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from tests.client.invoices import called, said
from tests.support.records import GOOD, NO_TOTAL, exact
from tools.harness.gateway import Gateway

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(model, mendgate_client):
    def run(name, *arguments):
        command = ["sh" if name.endswith(".sh") else sys.executable, EXAMPLES / name]
        command += arguments or ["small"]
        env = {**os.environ, "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none"}
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_instructor(run, model):
    model.says(called(NO_TOTAL), called(GOOD.replace("EUR", "eur")))
    assert exact(run("extract_with_instructor.py").stdout) == {**exact(GOOD), "total": "418.65"}


@pytest.mark.mendgate(repairer="examples.agent_loop:call_again", policy={"backoff": 0})
@pytest.mark.parametrize("arguments", ['{"item": "K-12"}', "{'item': 'K-12',}"])
def test_agent_loop(run, model, arguments):
    def agent(asked):
        last = asked.body["messages"][-1]
        return said(last["content"]) if last["role"] == "tool" else called(arguments, name="stock")

    model.script = agent
    assert exact(run("agent_loop.py").stdout) == {"item": "K-12", "left": 41}


@pytest.mark.skipif(not shutil.which("kcat"), reason="needs kcat")
def test_kcat(run, mendgate_client):
    key, topic, result = run("kcat.sh").stdout.split(" ", 2)
    assert topic == "repaired"
    assert '"value":{"invoice_id":"A-7","total":418.60}' in result
    (outcome,) = mendgate_client.outcomes(id=key)
    assert outcome.value["total"] == Decimal("418.60")


@pytest.mark.mendgate(
    repairer="examples.pay_with_stripe:charge_again",
    policy={"backoff": 0, "pinned": ["amount"], "lookup": "examples.pay_with_stripe:find_charge"},
)
def test_pay_with_stripe(run, monkeypatch):
    events = ["throttle", "fail", "charge and hang up"]
    with Gateway(lambda _, number: events[number - 1]) as gateway:
        monkeypatch.setenv("STRIPE_API_BASE", gateway.url)
        monkeypatch.setenv("STRIPE_API_KEY", "sk_test_none")
        done = run("pay_with_stripe.py", "17", "ada", "pm_card", "4850")
    assert (done.stdout, len(gateway.charges["ada"])) == ("paid pi_ada_1\n", 1)
    assert gateway.keys == ["order-17"] * 3
