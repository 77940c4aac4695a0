"""Processes that fork, die, start anew or lose Kafka, and tasks that are cancelled."""

import asyncio
import signal
import subprocess
import sys
from unittest import mock

import pytest

import mendgate
from mendgate import Client, DeliveryError, Held, Lookup, ToolFailed
from mendgate.errors import UnavailableError
from mendgate.kafka import acts, claim_log
from mendgate.kafka.claim_topic import ClaimTopic
from tests.client.guard.bank import LOST, Bank, held, refused
from tests.support.commands import eventually, json_lines
from tools.broker.node import free_port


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
    eventually(lambda: any(r.json["next"] > last for r in stack.read("repair-acts")[-1:]))
    first.close()
    assert order not in stack.read("repair-acts")[-1].value.decode()

    refund = bank.tool(process())
    assert (held(refund, order).ticket.id, refund(order + "-2")) == (ticket.id, done)
    assert len(bank.calls) == 2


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
