"""Each example as its own process, against a worker and a model on loopback."""

import json
import os
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from tests.client.invoices import called, said
from tests.support.loopback import serving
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


def on_its_own(name, **env):
    """With no broker and no worker."""
    command = [sys.executable, EXAMPLES / name, "small"]
    done = subprocess.run(command, env={**os.environ, **env}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    value, evidence = done.stdout.splitlines()
    assert exact(value) == {**exact(GOOD), "total": "418.65"}
    assert "Total: 418.65" in evidence


@pytest.mark.slow
def test_repair_with_openai(model):
    model.says(said(NO_TOTAL), said('{"total": 418.65}'))
    on_its_own("repair_with_openai.py", OPENAI_BASE_URL=model.url, OPENAI_API_KEY="none")
    assert model.asked[-1].body["response_format"]["json_schema"]["schema"]["required"] == ["total"]


@pytest.mark.slow
def test_repair_with_anthropic():
    asked = []

    def answer(_path, body, _headers):
        asked.append(json.loads(body))
        text = '{"total": 418.65}' if asked[1:] else NO_TOTAL
        about = {"id": "m", "type": "message", "role": "assistant", "model": "small"}
        said = {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
        message = {**about, **said, "usage": {"input_tokens": 9, "output_tokens": 4}}
        return 200, json.dumps(message).encode(), {"Content-Type": "application/json"}

    with serving(answer) as url:
        on_its_own("repair_with_anthropic.py", ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="none")
    assert [[m["role"] for m in request["messages"]] for request in asked] == [["user"]] * 3
    assert all(request["system"] for request in asked)


@pytest.mark.slow
def test_instructor(run, model):
    model.says(called(NO_TOTAL), called(GOOD.replace("EUR", "eur")))
    assert exact(run("extract_with_instructor.py").stdout) == {**exact(GOOD), "total": "418.65"}


@pytest.mark.mendgate(repairer="examples.agent_loop:call_again", policy={"backoff": 0})
@pytest.mark.parametrize("arguments", ['{"item": "K-12"}', "{'item': 'K-12',}"])
@pytest.mark.slow
def test_agent_loop(run, model, arguments):
    def agent(asked):
        last = asked.body["messages"][-1]
        return said(last["content"]) if last["role"] == "tool" else called(arguments, name="stock")

    model.script = agent
    assert exact(run("agent_loop.py").stdout) == {"item": "K-12", "left": 41}


@pytest.mark.skipif(not shutil.which("kcat"), reason="needs kcat")
@pytest.mark.slow
def test_kcat(run, mendgate_client):
    key, topic, result = run("kcat.sh").stdout.split(" ", 2)
    assert topic == "repaired"
    assert '"value":{"invoice_id":"A-7","total":418.60}' in result
    (outcome,) = mendgate_client.outcomes(id=key)
    assert outcome.value["total"] == Decimal("418.60")


@pytest.mark.mendgate(
    repairer="examples.pay_with_stripe:charge_again",
    policy={"backoff": 0, "lookup": "examples.pay_with_stripe:find_charge"},
)
@pytest.mark.slow
def test_pay_with_stripe(run, monkeypatch):
    events = ["throttle", "fail", "charge and hang up"]
    with Gateway(lambda _, number: events[number - 1]) as gateway:
        monkeypatch.setenv("STRIPE_API_BASE", gateway.url)
        monkeypatch.setenv("STRIPE_API_KEY", "sk_test_none")
        done = run("pay_with_stripe.py", "17", "ada", "pm_card", "4850")
    assert (done.stdout, len(gateway.charges["ada"])) == ("paid pi_ada_1\n", 1)
    assert gateway.keys == ["order-17"] * 3
