"""From a report to its outcome, through the fixture that users get."""

import asyncio
import itertools
import os
import pickle
import subprocess
import sys
import threading
from copy import deepcopy
from datetime import date
from decimal import Decimal

import pytest
from pydantic import BaseModel

from mendgate import AttemptError, Client, Held, MendgateError
from tests.client.invoices import Invoice
from tests.support.commands import eventually
from tests.support.records import BAD_ENUM, GOOD, INVOICE, MENDABLE, NO_TOTAL, VALUE

SERIAL = itertools.count()
LONG = "418.650000000000000000001"


class Stock(BaseModel, strict=True):
    left: int
    counted: date


def repair(task):
    if task.kind == "tool_call":
        return {"left": 10**30, "counted": "2027-04-21"}
    return task.output.replace("euros", "EUR")


@pytest.mark.mendgate(policy={"failure_in_repaired": False})
def test_a_result_without_its_failure(mendgate_client):
    outcome = mendgate_client.report_output(Invoice, MENDABLE).outcome()
    assert (outcome.value, outcome.result["failure"]) == (Invoice(**VALUE), None)


@pytest.mark.mendgate(repairer=repair, policy={"backoff": 0})
@pytest.mark.slow
def test_every_way_that_a_failure_ends(mendgate_client):
    report, call = mendgate_client.report_output, mendgate_client.report_call
    tickets = [
        report(Invoice, MENDABLE.replace("418.65", LONG), key="ana"),
        report(INVOICE, BAD_ENUM, key="ana"),
        call("stock", ConnectionRefusedError(), returns=Stock),
        report(Invoice, BAD_ENUM, budget=0),
        report(Invoice, BAD_ENUM, partial_allowed=True),
        call("stock", TimeoutError(), idempotent=True, budget=0, alternatives={"cache": None}),
        report("no-such-schema", GOOD),
        report(Invoice, "[" * 100),
        report(Invoice, MENDABLE.replace("EUR", "USD")),
    ]
    mended, repaired, called, held, partial, fallback, dead, intact, invalid = outcomes = [
        ticket.outcome() for ticket in tickets
    ]
    assert [outcome.id for outcome in outcomes] == [ticket.id for ticket in tickets]
    assert mended.value == Invoice(**{**VALUE, "total": Decimal(LONG)})
    assert (repaired.status, repaired.value, repaired.key) == ("repaired", VALUE, b"ana")
    assert called.value == Stock(left=10**30, counted=date(2027, 4, 21))
    assert (held.status, held.final, held.value, held.salvage) == ("held", False, None, {})
    assert (partial.status, set(partial.salvage)) == ("salvaged", {"invoice_id", "total"})
    assert (fallback.status, fallback.final) == ("fallback", True)
    assert (dead.status, dead.reason) == ("dead-lettered", "UNKNOWN_SCHEMA")
    assert (intact.status, intact.reason, intact.result) == ("dead-lettered", "TOO_LARGE", None)
    assert "nested" in intact.detail
    assert (invalid.status, invalid.value, invalid.final) == ("held", None, False)
    assert "over the limit for USD" in invalid.detail

    with Client() as other:  # It finds the broker as the application's own would.
        assert list(other.outcomes(Invoice, id=mended.id, wait=None)) == [mended]
        assert [o.id for o in other.outcomes(key="ana")] == [mended.id, repaired.id]
        assert {outcome.id for outcome in other.outcomes()} == {ticket.id for ticket in tickets}
        assert list(other.outcomes(id="nobody")) == []
    with pytest.raises(TimeoutError, match="It is held, and waits for a person"):
        tickets[3].outcome(0.01, final=True)


def test_an_id_that_is_used_again_gets_its_own_outcome(mendgate_client):
    first = mendgate_client.report_output(Invoice, MENDABLE, id="order-7")
    assert first.outcome().status == "repaired"
    with Client() as other:
        assert other.report_output(Invoice, NO_TOTAL, id="order-7").outcome().status == "held"


def test_asyncio_waits_for_many_at_once(mendgate_client):
    async def one(number):
        text = MENDABLE.replace("418.65", str(number))
        ticket = await mendgate_client.areport_output(Invoice, text, key="ana")
        return (await ticket.aoutcome()).value.total

    async def main():
        held = await mendgate_client.areport_call("pay", TimeoutError())
        waiting = asyncio.create_task(held.aoutcome(None, final=True))
        assert await asyncio.gather(*map(one, range(100))) == list(range(100))
        waiting.cancel()
        assert (await held.aoutcome()).reason == "OUTCOME_UNKNOWN"
        with pytest.raises(TimeoutError, match="waits for a person"):
            await held.aoutcome(0.01, final=True)
        totals = []
        async for outcome in mendgate_client.outcomes(Invoice, key="ana", wait=None):
            totals.append(outcome.value.total)
            if len(totals) == 100:
                late = asyncio.create_task(one(100))
            if len(totals) == 101:
                break
        assert (sorted(totals), await late) == (list(range(101)), 100)

    asyncio.run(main())


def test_closing_ends_every_wait(mendgate_client):
    ticket = mendgate_client.report_output(Invoice, NO_TOTAL)
    assert ticket.outcome().status == "held"
    (closing := threading.Timer(0.05, mendgate_client.close)).start()
    with pytest.raises(MendgateError, match="closed"):
        ticket.outcome(None, final=True)
    closing.join()
    with pytest.raises(MendgateError, match="closed"):
        mendgate_client.report_output(Invoice, GOOD)


def test_a_closed_client_does_not_connect_again(mendgate_client):
    calls = []
    pay = mendgate_client.tool(key="order", name="pay")(lambda order: calls.append(order))
    assert mendgate_client.reviews() == []
    mendgate_client.close()
    for use in (mendgate_client.reviews, lambda: mendgate_client.review("a"), lambda: pay("a")):
        with pytest.raises(MendgateError, match="closed"):
            use()
    assert calls == []


def test_closing_releases_the_models_connections(model, monkeypatch):
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)
    model.script = lambda _: {"total": 5}
    schema = {"properties": {"total": {"type": "number"}}, "required": ["total"]}
    with Client() as client:
        assert client.repair(schema, '{"total": ', prompt="Total: 5").value == {"total": 5}
        assert model.connections
    eventually(lambda: not model.connections)


@pytest.mark.slow
def test_a_pickled_ticket_keeps_its_type_and_its_key(mendgate_client):
    report = mendgate_client.report_output
    tickets = [
        report(Invoice, MENDABLE, id="shared", key="ana", validation_context={}),
        report(Invoice, MENDABLE.replace("418.65", "5"), id="shared", key="bo"),
    ]
    copies = [pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(one)))) for one in tickets]
    assert [copy.outcome().value.total for copy in copies] == [Decimal("418.65"), 5]


def test_a_ticket_and_held_pickle_without_a_type_that_cannot(mendgate_client):
    class Local(BaseModel):
        total: Decimal

    @mendgate_client.tool(key="order")
    def pay(order: str) -> Local:
        raise TimeoutError

    ticket = mendgate_client.report_output(Local, '{"total": 5,}')
    with pytest.raises(Held) as held:
        pay("a")
    assert pickle.loads(pickle.dumps(held.value)).ticket.id == held.value.ticket.id
    assert pickle.loads(pickle.dumps(ticket)).outcome().value == {"total": 5}
    assert deepcopy(ticket).outcome().value == Local(total=5)


def test_a_ticket_by_id_sends_a_refused_value_back_too(mendgate_client):
    reported = mendgate_client.report_output(INVOICE, MENDABLE.replace("EUR", "USD"))
    assert reported.outcome().status == "repaired"
    assert mendgate_client.ticket(str(reported), Invoice).outcome().status == "held"


def never_the_same(task):
    return GOOD + " " * next(SERIAL)


@pytest.mark.mendgate(repairer=never_the_same, policy={"backoff": 0})
def test_copies_of_a_failure_get_one_answer(mendgate_client):
    ids = ["twice", "twice", "other"]
    tickets = [mendgate_client.report_output(INVOICE, BAD_ENUM, id=name) for name in ids]
    first, copy, other = (one.outcome().result["failure"]["history"] for one in tickets)
    assert first == copy != other


@pytest.mark.slow
def test_the_fixture_as_the_manual_shows_it(request, tmp_path):
    """In a project whose own settings name another cluster, with a prefix and a password."""
    manual = (request.config.rootpath / "docs" / "python.md").read_text()
    blocks = [block.partition("```")[0] for block in manual.split("```python\n# ")[1:]]
    files = dict(block.split("\n", 1) for block in blocks)
    assert files.keys() == {"conftest.py", "test_invoices.py"}
    files["mendgate.toml"] = 'bootstrap = "127.0.0.1:1"\nkafka."security.protocol" = "SSL"'
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    env = {**os.environ, "MENDGATE_TOPICS__PREFIX": "prod.", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "--strict-markers"]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "2 passed" in done.stdout, done.stdout + done.stderr


@pytest.mark.mendgate(repairer="builtins:repr", policy={"backoff": 0})
@pytest.mark.slow
def test_a_cancel_says_whether_it_came_in_time(mendgate_client):
    waiting = mendgate_client.report_call("pay", AttemptError("busy", status=429, retry_after=600))
    assert waiting.cancel() is True
    done = mendgate_client.report_call("pay", ConnectionRefusedError(), idempotent=True)
    assert (done.outcome().status, done.cancel()) == ("repaired", False)
