"""What makes calls one act, and what its repeats get."""

import inspect
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from unittest import mock

import pytest
from pydantic import BaseModel, Field, SecretStr, field_serializer

import mendgate
from mendgate import Client, Held, MendgateError, ToolFailed
from mendgate.client.guard.acts import Acting
from mendgate.client.guard.tool import Tool
from mendgate.kafka import acts
from tests.client.guard.bank import LOST, Bank, Refund, held, refused
from tests.support.commands import eventually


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


@pytest.mark.parametrize("events", [[], [LOST]], ids=["done", "unknown"])
def test_the_same_key_with_other_arguments_is_held(process, order, events):
    bank = Bank(*events)
    refund = bank.tool(process())
    held(refund, order) if events else refund(order)
    one, two = (held(refund, order, Decimal(5)) for _ in "ab")
    assert (one.ticket.id, len(bank.calls)) == (two.ticket.id, 1)
    assert "same order_id and other arguments" in str(one)


@pytest.mark.parametrize("opaque", [SecretStr("t"), b"\xff"], ids=["secret", "bytes"])
def test_a_secret_or_bytes_in_an_argument_does_not_hide_the_rest_of_it(process, order, opaque):
    @process().tool(key="order_id")
    def pay(order_id: str, details: dict) -> int:
        return details["amount"]

    assert [pay(order, {"amount": 5, "with": opaque}) for _ in "ab"] == [5, 5]
    assert "other arguments" in str(held(pay, order, {"amount": 500, "with": opaque}))


class Cents(BaseModel):
    amount: Decimal

    @field_serializer("amount")
    def in_cents(self, amount):
        return int(amount * 100)


class Paid(BaseModel):
    amount: int = Field(0, validation_alias="amount_paid")


class Pending(BaseModel):
    amount: int


@pytest.mark.parametrize(
    ("kind", "result", "comes_back"),
    [
        (Paid, Paid(amount_paid=500), Paid(amount_paid=500)),
        (list[Refund], [{"id": "re_1", "amount": "1.10"}], [Refund(id="re_1", amount="1.10")]),
        (Cents, Cents(amount="19.99"), None),
        (Paid | Pending, Pending(amount=5), None),
    ],
    ids=["alias", "dicts", "serializer", "union"],
)
def test_a_repeat_never_gets_another_value(process, order, kind, result, comes_back):
    calls = []

    @process().tool(key="order_id")
    def pay(order_id: str) -> kind:
        calls.append(order_id)
        return result

    assert pay(order) is result
    if comes_back:
        assert pay(order) == comes_back
    else:
        with pytest.raises(MendgateError, match="has taken effect"):
            pay(order)
    assert calls == [order]


def test_other_arguments_take_over_from_a_held_act_that_had_no_effect(stack, process, order):
    bank = Bank(refused(403))
    refund = bank.tool(process())
    first = held(refund, order).ticket.id
    assert refund(order, Decimal(5)).amount == 5
    assert [r.json["type"] for r in stack.read("repair-claims") if r.key == first.encode()][
        -1
    ] == "cancel"


def test_other_arguments_wait_for_the_decision_on_a_refusal(process, order):
    bank, has_seen, second = Bank(refused(422)), threading.Event(), []
    first, other = bank.tool(process()), bank.tool(process())
    go_on, standing = Acting._go_on, acts.ActLog.standing

    def overtaken(*arguments, **options):
        """Between the refusal and the decision on it."""
        if not second:
            second.append(pool.submit(other, order, Decimal(5)))
            assert has_seen.wait(60)
        return go_on(*arguments, **options)

    with (
        ThreadPoolExecutor(1) as pool,
        mock.patch.object(Acting, "_go_on", overtaken),
        mock.patch.object(acts.ActLog, "standing", lambda *a: (standing(*a), has_seen.set())[0]),
    ):
        with pytest.raises(ToolFailed):
            first(order)
        assert second[0].result().amount == 5
    assert len(bank.calls) == 2


@pytest.mark.slow
@pytest.mark.parametrize(("error", "calls"), [(refused(422), 2), (LOST, 1)], ids=["no", "lost"])
def test_other_arguments_follow_only_a_refusal_whose_caller_has_gone(process, order, error, calls):
    bank = Bank(error)
    refund = bank.tool(process())
    with mock.patch.object(Acting, "_go_on", side_effect=SystemExit), pytest.raises(SystemExit):
        refund(order)
    with suppress(Held):
        refund(order, Decimal(5))
    assert len(bank.calls) == calls


def test_a_result_that_cannot_be_recorded_is_returned_once_and_then_held(process, order):
    issue = process().tool(key="order", name="issue")(lambda order: SecretStr("s3cret"))
    assert issue(order).get_secret_value() == "s3cret"
    assert "succeeded" in str(held(issue, order))
    with pytest.raises(MendgateError, match="is not JSON"):
        issue(SecretStr(order))


class Scan(BaseModel):
    image: bytes


def endless():
    (items := []).append(items)
    return items


@pytest.mark.parametrize("make", [lambda: Scan(image=b"\xff"), endless], ids=["bytes", "a cycle"])
def test_so_is_one_that_cannot_even_be_converted(process, order, make):
    made = []
    issue = process().tool(key="order", name="issue")(lambda order: made.append(make()) or made[-1])
    assert issue(order) is made[0]
    assert ("succeeded" in str(held(issue, order)), len(made)) == (True, 1)


def test_an_error_after_the_call_does_not_free_the_act(process, order):
    bank = Bank()
    refund = bank.tool(process())
    with mock.patch.object(Tool, "recorded", side_effect=MemoryError), pytest.raises(MemoryError):
        refund(order)
    assert (held(refund, order).decision["reason_code"], len(bank.calls)) == ("OUTCOME_UNKNOWN", 1)


def test_an_old_refusal_is_no_answer_once_a_rivals_call_is_unknown(process, order, monkeypatch):
    bank, act = Bank(refused(404), KeyboardInterrupt()), acts.ActLog.act
    refund = bank.tool(process())
    with pytest.raises(ToolFailed):
        refund(order)

    def overtaken(*asked):
        monkeypatch.undo()
        stale = act(*asked)
        with pytest.raises(KeyboardInterrupt):
            refund(order)
        return stale

    monkeypatch.setattr(acts.ActLog, "act", overtaken)
    assert (held(refund, order).decision["reason_code"], len(bank.calls)) == ("OUTCOME_UNKNOWN", 2)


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
