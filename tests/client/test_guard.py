"""`@client.tool` on real Kafka. Each Client stands for a process of its own."""

import asyncio
import inspect
import json
import pickle
import signal
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from unittest import mock

import jsonschema_rs
import pytest
from pydantic import BaseModel, SecretStr

import mendgate
from mendgate import AttemptError, Client, DeliveryError, Held, Lookup, MendgateError, ToolFailed
from mendgate.errors import UnavailableError
from mendgate.kafka import acts, claim_log
from mendgate.kafka.claim_topic import ClaimTopic
from tests.support.commands import eventually, json_lines
from tests.support.commands import mendgate as command
from tests.support.stack import Stack
from tools.broker.node import free_port

POLICY = 'policy.backoff = 0\npolicy.tools.risky.risk = "HIGH"'
LOST = TimeoutError("timed out")


class Refund(BaseModel):
    id: str
    amount: Decimal


@pytest.fixture(scope="module")
def stack(bootstrap, tmp_path_factory):
    with Stack(bootstrap, tmp_path_factory.mktemp("guard")) as stack:
        stack.apply(1).configure(POLICY)
        yield stack


@pytest.fixture
def process(stack):
    with ExitStack() as clients:
        config = stack.folder / "mendgate.toml"
        yield lambda: clients.enter_context(
            Client(stack.bootstrap, prefix=stack.prefix, config=config)
        )


@pytest.fixture
def order():
    return uuid.uuid4().hex


class Bank:
    """Each call meets the next event: an exception, a function to run, or else success."""

    def __init__(self, *events):
        self.events, self.calls, self.keys = list(events), [], []

    def tool(self, client, **options):
        @client.tool(**{"key": ["order_id"], "one_request": True, **options})
        def refund(order_id: str, amount: Decimal = Decimal("19.99")) -> Refund:
            """Refund an order."""
            self.calls.append(amount)
            self.keys.append(mendgate.idempotency_key())
            event = self.events.pop(0) if self.events else None
            if isinstance(event, BaseException):
                raise event
            if event:
                event()
            return Refund(id=f"re_{len(self.calls)}", amount=amount)

        return refund


def refused(status, message="no", **more):
    return AttemptError(message, status=status, **more)


def held(function, *arguments):
    with pytest.raises(Held) as raised:
        function(*arguments)
    return raised.value


def records(stack, topic, failure_id):
    return [r.json for r in stack.read(topic) if r.header("mendgate-id") == failure_id]


def test_of_processes_and_threads_that_race_one_calls_and_all_get_its_result(process, order):
    bank = Bank(lambda: time.sleep(0.3))
    tools = [bank.tool(process()) for _ in range(3)]
    with ThreadPoolExecutor(12) as pool:
        results = list(pool.map(lambda tool: tool(order), tools * 4))
    assert results == [Refund(id="re_1", amount=Decimal("19.99"))] * 12
    assert bank.tool(process())(amount="19.990", order_id=order) == results[0]
    assert len(bank.calls) == 1


def test_the_function_keeps_its_name_signature_and_docstring(process):
    refund = Bank().tool(process())
    assert (refund.__name__, refund.__doc__) == ("refund", "Refund an order.")
    assert [*inspect.signature(refund).parameters] == ["order_id", "amount"]


def test_equal_arguments_are_one_act_however_they_are_written(process, order):
    class Payee(BaseModel):
        iban: str
        limit: Decimal
        tags: set[str]

    calls = []

    @process().tool(key=["payee", "day", "at", "meta"], ignore="call_id")
    def pay(context, payee: Payee, day: date, at: datetime, meta: dict, call_id: str) -> dict:
        calls.append(call_id)
        return {"fee": 0.1}

    noon = datetime(2027, 1, 1, 12, tzinfo=UTC)
    payee = Payee(iban=order, limit=Decimal("5.0"), tags={"a", "b", "c"})
    first = pay(object(), payee, date(2027, 1, 1), noon, {"a": 1, "b": 2.5}, "call-1")
    written = {"tags": ["c", "b", "a"], "limit": "5", "iban": order}
    zoned = noon.astimezone(timezone(timedelta(hours=2)))
    again = pay(threading.Lock(), written, "2027-01-01", zoned, {"b": 2.5, "a": 1}, "call-2")
    assert (first, again, calls) == ({"fee": 0.1}, {"fee": 0.1}, ["call-1"])


def test_an_act_is_forgotten_after_remember_and_then_has_another_key(process, order):
    bank = Bank()
    refund = bank.tool(process(), remember=0)
    refund(order)
    eventually(lambda: refund(order).id == "re_2")
    assert len(set(bank.keys)) == 2


@pytest.mark.slow
def test_a_refusal_that_may_pass_is_retried_with_one_key_and_audited(stack, process, order):
    bank = Bank(refused(429), ConnectionRefusedError())
    assert bank.tool(process())(order).id == bank.tool(process())(order).id == "re_3"
    assert len(set(bank.keys)) == 1
    own = [e.json for e in stack.read("repair-audit") if order in e.value.decode()]
    assert [entry["route"] for entry in own] == ["repair-retry", "repair-retry", "repaired"]
    assert "repaired" in stack.command("trace", own[0]["id"]).stdout


@pytest.mark.parametrize("events", [[refused(429)] * 4, [refused(429, retry_after=31)]], ids=len)
def test_a_spent_budget_or_a_long_wait_is_held(process, order, events):
    bank = Bank(*events)
    decision = held(bank.tool(process()), order).decision
    assert (decision["reason_code"], len(bank.calls)) == ("RETRY_BUDGET_EXHAUSTED", len(events))


@pytest.mark.parametrize("status", [400, 402, 404, 422])
def test_a_refusal_for_the_agent_asks_no_person_and_frees_the_key(stack, process, order, status):
    bank = Bank(refused(status, "amount is over 10"))
    refund = bank.tool(process())
    with pytest.raises(ToolFailed, match="amount is over 10"):
        refund(order)
    assert refund(order, Decimal(5)).amount == 5
    assert len(set(bank.keys)) == 2
    topics = [
        r.topic for r in stack.read("repair-audit", "human-review") if order in r.value.decode()
    ]
    assert topics == ["repair-audit"]


@pytest.mark.parametrize(
    ("error", "options", "calls"),
    [
        (AttemptError("Your card was declined", effect="none"), {"one_request": False}, 2),
        (KeyError("order"), {"key": (), "idempotent": True}, 2),
        (ToolFailed("Access denied for this city: pick another"), {}, 1),
    ],
)
def test_an_error_that_had_no_effect_and_stays_is_the_agents(process, order, error, options, calls):
    bank = Bank(*[error] * 9)
    with pytest.raises(ToolFailed):
        bank.tool(process(), **options)(order)
    assert len(bank.calls) == calls


def test_an_inner_tools_refusal_proves_nothing_of_the_outer_and_held_pickles(process, order):
    error = held(Bank(ToolFailed("no such address")).tool(process(), one_request=False), order)
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.decision, copy.ticket.id) == (
        str(error),
        error.decision,
        error.ticket.id,
    )


@pytest.mark.slow
def test_the_same_refusal_again_spends_the_budget(process, order):
    bank = Bank(*[refused(402, "card declined")] * 9)
    for _ in range(3):
        with pytest.raises(ToolFailed):
            bank.tool(process())(order)
    assert (
        held(bank.tool(process()), order).ticket.id == held(bank.tool(process()), order).ticket.id
    )
    assert len(bank.calls) == 4


def test_an_error_proves_nothing_without_one_request(process, order):
    bank = Bank(refused(429), refused(429, effect="none"))
    refund = bank.tool(process(), one_request=False)
    decision = held(refund, order).decision
    assert decision["reason_code"] == "OUTCOME_UNKNOWN"
    assert "one_request=True" in decision["recommended_next_steps"][-1]
    assert refund(order + "-2").id == "re_3"


def test_an_unknown_outcome_is_held_once_until_a_person_gives_the_result(stack, process, order):
    bank = Bank(LOST)
    tools = [bank.tool(process()) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda tool: held(tool, order), tools)
    text = str(first.ticket)
    assert {str(one.ticket) for one in others} == {text}
    assert "Do not call" in str(first)
    assert first.decision["preserved_context"]["error_chain"] == ["timed out"]
    assert len(records(stack, "human-review", text)) == 1
    ticket = process().ticket(text, Refund)
    assert ticket.outcome().status == "held"

    stack.command("review", "edit", text, "--result", "--file", "-", stdin='{"id":"x","amount":1}')
    given = Refund(id="x", amount=1)
    assert asyncio.run(ticket.aoutcome(final=True)).value == tools[0](order) == given
    assert (tools[1](order), len(bank.calls)) == (given, 1)


@pytest.mark.slow
def test_a_persons_retry_is_made_once_by_the_next_call(stack, process, order):
    bank = Bank(LOST, LOST)
    tools = [bank.tool(process()) for _ in range(3)]
    ticket = held(tools[0], order).ticket
    stack.command("review", "retry", ticket.id, "--checked")
    assert ticket.outcome().status == "needs-repair"
    assert held(tools[1], order).ticket.id == held(tools[0], order).ticket.id == ticket.id
    stack.command("review", "edit", ticket.id, "--set", "/amount=7.50", "--checked")
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda tool: tool(order), tools))
    assert results == [ticket.outcome(final=True).value] * 3
    assert bank.calls == [Decimal("19.99"), Decimal("19.99"), Decimal("7.50")]


@pytest.mark.slow
def test_at_high_risk_a_person_releases_the_retry(stack, process, order):
    bank = Bank(refused(429))
    refund = bank.tool(process(), name="risky")
    stack.command("review", "approve", held(refund, order).ticket.id)
    assert refund(order).id == "re_2"


@pytest.mark.parametrize("command", [["review", "reject"], ["cancel"]], ids=lambda c: c[-1])
@pytest.mark.slow
def test_a_rejected_or_cancelled_act_is_closed_and_not_called(stack, process, order, command):
    bank = Bank(refused(403))
    refund = bank.tool(process())
    ticket = held(refund, order).ticket
    stack.command(*command, ticket.id, env={"MENDGATE_OPERATIONS__USER": "ada"})
    with pytest.raises(ToolFailed, match="ada has rejected"):
        refund(order)
    assert (ticket.outcome().status, len(bank.calls)) == ("rejected", 1)


@pytest.mark.slow
def test_a_tickets_cancel_closes_the_review_and_says_that_the_call_may_have_acted(process, order):
    ticket = held(Bank(LOST).tool(process()), order).ticket
    assert (ticket.cancel(), ticket.outcome().status) == (False, "rejected")


@pytest.mark.parametrize("events", [[], [LOST]], ids=["done", "unknown"])
def test_the_same_key_with_other_arguments_is_held(process, order, events):
    bank = Bank(*events)
    refund = bank.tool(process())
    held(refund, order) if events else refund(order)
    one, two = (held(refund, order, Decimal(5)) for _ in "ab")
    assert (one.ticket.id, len(bank.calls)) == (two.ticket.id, 1)
    assert "same order_id and other arguments" in str(one)


def test_other_arguments_take_over_from_a_held_act_that_had_no_effect(stack, process, order):
    bank = Bank(refused(403))
    refund = bank.tool(process())
    first = held(refund, order).ticket.id
    assert refund(order, Decimal(5)).amount == 5
    assert [r.json["type"] for r in stack.read("repair-claims") if r.key == first.encode()][
        -1
    ] == "cancel"


@pytest.mark.parametrize(
    ("found", "result", "calls"),
    [
        (Lookup.happened({"id": "seen", "amount": 1}), "seen", 1),
        (Lookup.did_not_happen(), "re_2", 2),
    ],
)
def test_a_lookup_settles_an_unknown_outcome(process, order, found, result, calls):
    bank, asked = Bank(LOST), []
    refund = bank.tool(process(), lookup=lambda task: asked.append(task) or found)
    assert (refund(order).id, refund(order).id, len(bank.calls)) == (result, result, calls)
    assert [task.idempotency_key for task in asked] == bank.keys[:1]


def test_an_async_tool_runs_on_its_callers_loop_and_a_cancel_leaves_it_unknown(process, order):
    loops = []

    @process().tool(key="order_id", one_request=True)
    async def refund(order_id: str, started) -> int:
        loops.append(asyncio.get_running_loop())
        if started:
            started.set()
            await asyncio.Event().wait()
        return len(mendgate.idempotency_key())

    async def main():
        assert await asyncio.gather(refund(order, None), refund(order, None)) == [41, 41]
        task = asyncio.create_task(refund(order + "-2", started := asyncio.Event()))
        await started.wait()
        task.cancel()
        with pytest.raises(Held, match="cancelled"):
            await refund(order + "-2", asyncio.Event())
        assert loops == [asyncio.get_running_loop()] * 2

    asyncio.run(main())


FORKED = """
import os, sys, mendgate
client = mendgate.Client(sys.argv[1], prefix=sys.argv[2])
pay = client.tool(key="n", name="forked")(lambda n: os.getpid())
parent = pay(1)
client.report_call("forked", "in the parent")
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0 and pay(2) == child
else:
    client.report_call("forked", "in the child")
    os._exit(not (pay(1) == parent and pay(2) == os.getpid()))
"""


@pytest.mark.slow
def test_a_client_goes_on_after_a_fork_and_need_not_be_closed(stack):
    command = [sys.executable, "-c", FORKED, stack.bootstrap, stack.prefix]
    assert subprocess.run(command, timeout=60).returncode == 0


@pytest.mark.slow
def test_a_claim_that_kafka_did_not_confirm_makes_no_call_and_holds_nothing(stack, order):
    bank, append = Bank(), ClaimTopic.append

    def arrives_unconfirmed(topic, *record):
        append(topic, *record)
        raise UnavailableError("It timed out.")

    with Client(stack.bootstrap, prefix=stack.prefix, timeout=5) as client:
        refund = bank.tool(client)
        refund(order + "-0")
        with (
            mock.patch.object(ClaimTopic, "append", arrives_unconfirmed),
            pytest.raises(DeliveryError, match="is not called"),
        ):
            refund(order)
        assert refund(order).id == "re_2"


def test_a_result_that_cannot_be_recorded_is_returned_once_and_then_held(process, order):
    issue = process().tool(key="order", name="issue")(lambda order: SecretStr("s3cret"))
    assert issue(order).get_secret_value() == "s3cret"
    assert "succeeded" in str(held(issue, order))
    with pytest.raises(MendgateError, match="is not JSON"):
        issue(SecretStr(order))


def test_the_operators_tools_read_what_the_guard_has_audited(stack, process, order):
    refund = Bank(refused(404), refused(429), LOST).tool(process())
    with pytest.raises(ToolFailed):
        refund(order)
    held(refund, order)
    schema = json.loads((Path(__file__).parents[2] / "schemas/audit.schema.json").read_text())
    for entry in stack.read("repair-audit"):
        jsonschema_rs.validate(schema, json.loads(entry.value))
    assert json.loads(stack.command("insights", "--json").stdout)["endings"]["held"] >= 1


KILLED = """
import os, sys, mendgate
from decimal import Decimal
@mendgate.Client(sys.argv[1], prefix=sys.argv[2]).tool(key=["order_id"])
def refund(order_id: str, amount: Decimal):
    os.kill(os.getpid(), 9)
refund(sys.argv[3], Decimal("19.99"))
"""


@pytest.mark.slow
def test_the_call_after_a_kill_opens_the_review(stack, process, order, monkeypatch):
    killed = subprocess.run([sys.executable, "-c", KILLED, stack.bootstrap, stack.prefix, order])
    assert killed.returncode == -signal.SIGKILL
    monkeypatch.setattr(claim_log, "SILENT_SECONDS", 0.5)
    bank = Bank()
    refund = bank.tool(process(), lookup=lambda _: Lookup.did_not_happen())
    listed = json_lines(
        stack.command("review", "list", "--id", held(refund, order).ticket.id, "--json")
    )
    assert ([row["reason"] for row in listed], bank.calls) == (["OUTCOME_UNKNOWN"], [])


def test_a_new_process_knows_from_a_snapshot_what_it_does_not_read(
    stack, process, order, monkeypatch
):
    monkeypatch.setattr(acts, "SNAPSHOT_RECORDS", 0)
    monkeypatch.setattr(claim_log, "_HEARTBEAT_SECONDS", 0.05)
    bank = Bank(LOST)
    refund = bank.tool(first := process())
    ticket, done = held(refund, order).ticket, refund(order + "-2")
    last = max(r.offset for r in stack.read("repair-claims") if r.key)
    eventually(lambda: stack.read("repair-acts")[-1].json["next"] > last)
    first.close()
    assert order not in stack.read("repair-acts")[-1].value.decode()

    refund = bank.tool(process())
    assert (held(refund, order).ticket.id, refund(order + "-2")) == (ticket.id, done)
    assert len(bank.calls) == 2


def test_an_idempotent_tool_is_never_replayed_and_asks_a_person_once(stack, process, order):
    bank = Bank(LOST, None, refused(404), refused(401), refused(401))
    search = bank.tool(process(), key=(), idempotent=True)
    assert search(order).id == "re_2"
    with pytest.raises(ToolFailed):
        search(order)
    (name,) = {held(search, order).ticket.id for _ in "ab"}
    assert (search(order).id, len(records(stack, "human-review", name))) == ("re_6", 1)
    assert name.encode() not in {record.key for record in stack.read("repair-claims")}


@pytest.mark.slow
def test_without_kafka_only_an_idempotent_tool_is_called(order):
    bank = Bank(refused(404))
    with Client(f"127.0.0.1:{free_port()}") as client:
        with pytest.raises(DeliveryError, match="is not called"):
            bank.tool(client)(order)
        search = bank.tool(client, key=(), idempotent=True)
        with pytest.raises(ToolFailed):
            search(order)
        assert search(order).id == "re_2"


WORKER = """
import mendgate
@mendgate.Client().tool(key=["order_id"])
def refund(order_id, amount):
    return {"id": mendgate.idempotency_key(), "amount": amount}
repair = lambda task: refund(**task.arguments)
"""


@pytest.mark.slow
def test_a_worker_that_has_the_tool_makes_the_retry_and_the_guard_does_not(
    bootstrap, tmp_path, order
):
    with Stack(bootstrap, tmp_path) as stack, Client(bootstrap, prefix=stack.prefix) as client:
        stack.apply(1).configure('repairer = "tools_:repair"\nsigning_key = "the-key"')
        (tmp_path / "tools_.py").write_text(WORKER)
        stack.worker()
        bank = Bank(LOST)
        refund = bank.tool(client)
        ticket = held(refund, order).ticket
        stack.command("review", "retry", ticket.id, "--checked")
        assert ticket.outcome(final=True).value == refund(order)
        assert [refund(order).id] == bank.keys


@pytest.mark.mendgate(policy={"backoff": 0, "budget": 1})
def test_it_works_in_the_fixture_under_the_markers_policy(mendgate_client, order):
    bank = Bank(refused(429), refused(429))
    refund = bank.tool(mendgate_client)
    assert held(refund, order).ticket.outcome().status == "held"
    assert refund("other") == refund("other")
    assert len(bank.calls) == 3


def lacks_the_tool(task):
    return 1 / (task.tool == "search")


@pytest.mark.slow
@pytest.mark.mendgate(repairer=lacks_the_tool, repairer_guarded=False, policy={"backoff": 0})
def test_a_worker_that_lacks_the_tool_leaves_the_retry_to_the_guard(mendgate_client, order):
    refund = Bank(LOST).tool(mendgate_client)
    name = held(refund, order).ticket.id
    command("review", "retry", name, "--checked")
    behind = mendgate_client.report_call("search", "timed out", idempotent=True, key=name)
    assert behind.outcome().status == "repaired"
    assert refund(order).id == "re_2"


@pytest.mark.parametrize(
    ("options", "said"), [({"key": ()}, "idempotent=True"), ({"key": ["orderid"]}, "order_id")]
)
def test_a_key_must_be_named_and_exist(options, said):
    with pytest.raises(MendgateError, match=said):
        Bank().tool(Client(), **options)
    with pytest.raises(MendgateError, match="key="):
        Client().tool(print)
    with pytest.raises(MendgateError, match="inside a function"):
        mendgate.idempotency_key()
