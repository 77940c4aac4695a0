"""The guarded agents, each as its own process, with the real libraries and a loopback model."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.client.invoices import called, said
from tests.support.commands import eventually
from tools.harness.gateway import Gateway

EXAMPLES = Path(__file__).parents[2] / "examples"
ORDER = {"order_id": "17", "customer": "ada", "cents": 4850}

pytestmark = [pytest.mark.kafka, pytest.mark.slow]


@pytest.fixture
def gateway():
    """Each request meets the next of its `events`, and is charged once none is left."""
    with Gateway(lambda *_: made.events.pop(0) if made.events else "charge") as made:
        made.events = []
        yield made


@pytest.fixture
def env(stack, model, gateway):
    stack.apply(1)
    addresses = {"OPENAI_BASE_URL": model.url, "PAYMENTS_URL": gateway.url}
    return {**os.environ, **stack.env, **addresses, "OPENAI_API_KEY": "none"}


@pytest.fixture
def start(env, model):
    """The model charges ada, or bob after a decline, and then repeats what the tool told it."""

    def agent(asked):
        last = asked.body["messages"][-1]
        if last["role"] == "tool" and "declined" not in last["content"]:
            return said(last["content"].partition("\n")[0])
        customer = "bob" if last["role"] == "tool" else "ada"
        return called(json.dumps(ORDER | {"customer": customer}), name="charge")

    def start(name):
        command = [sys.executable, EXAMPLES / name, "small", "Charge order 17."]
        started.append(subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True))
        return started[-1]

    model.script, started = agent, []
    yield start
    for process in started:
        process.kill()


def printed(process):
    lines = process.communicate(timeout=120)[0].splitlines()
    assert process.returncode == 0
    return lines


@pytest.mark.parametrize(
    ("lost", "decision"),
    [
        ("charge and hang up", ["edit", "--result", "--file", "result.json"]),
        ("fail", ["retry", "--checked"]),
    ],
)
def test_pydantic_ai_is_prompted_by_a_decline_and_resumed_by_a_reviewer(
    stack, start, model, gateway, lost, decision
):
    gateway.events += ["decline", lost]
    agent = start("agent_with_pydantic_ai.py")
    (held,) = eventually(lambda: stack.read("human-review"), 90)
    assert "Your card was declined" in model.asked[-1].body["messages"][-1]["content"]

    (stack.folder / "result.json").write_text('"pi_bob_1"')
    done = stack.command("review", decision[0], held.json["id"], *decision[1:], "--by", "grace")
    assert done.returncode == 0, done.stderr
    *waiting, last = printed(agent)
    assert (set(waiting), last) == ({f"Under review: {held.json['id']}"}, "pi_bob_1")
    assert {name: len(made) for name, made in gateway.charges.items()} == {"bob": 1}
    assert len(model.asked) == 3


@pytest.mark.parametrize(
    ("event", "answer"), [("charge", "pi_ada_1"), ("charge and hang up", "Do not call the tool")]
)
def test_langgraph_resumes_from_a_checkpoint_with_no_second_call(
    start, model, gateway, event, answer
):
    gateway.events.append(event)
    first, resumed = printed(start("agent_with_langgraph.py"))
    assert answer in first == resumed
    assert (len(model.asked), gateway.requests) == (3, {"ada": 1})


def test_an_mcp_server_replays_a_result_and_tells_the_model_of_a_refusal_or_a_hold(env, gateway):
    from mcp import Client, StdioServerParameters, stdio_client

    server = StdioServerParameters(
        command=sys.executable, args=[str(EXAMPLES / "mcp_server.py")], env=env
    )
    other = ORDER | {"order_id": "18", "customer": "bob"}
    gateway.events += ["decline", "charge", "charge and hang up"]

    async def use():
        async with Client(stdio_client(server)) as session:
            (tool,) = (await session.list_tools()).tools
            assert list(tool.input_schema["properties"]) == list(ORDER)
            return [await session.call_tool("charge", o) for o in [ORDER] * 3 + [other] * 2]

    results = asyncio.run(use())
    declined, paid, replayed, held, still_held = (each.content[0].text for each in results)
    assert [each.is_error for each in results] == [True, False, False, True, True]
    assert "Your card was declined" in declined
    assert paid == replayed == "pi_ada_1"
    assert "Do not call the tool" in held == still_held
    assert gateway.requests == {"ada": 2, "bob": 1}
