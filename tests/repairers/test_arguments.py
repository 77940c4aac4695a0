"""A call's key, and the arguments that a repairer may not change."""

import copy
import json
from decimal import Decimal

import pytest

from mendgate import AttemptError, PinnedArgumentError
from mendgate.gate.policy import Policy
from mendgate.gate.publication import outcome_record
from mendgate.records.envelope import Incoming
from mendgate.repairers import function
from mendgate.repairers.due import read_due, returned
from tests.support.records import call, outcome, result_of, verdict_on

ARGUMENTS = {"amount": Decimal("48.10"), "payee": {"iban": "DE02"}, "lines": [1], "memo": "rent"}
PAYMENT = call(id="p", status=429, arguments=ARGUMENTS)
PINNED = {"idempotent": True, "pinned": ["amount", "payee.iban", "/lines/0", "fee"]}
DRIFT = ("human-review", "SEMANTIC_DRIFT")


@pytest.fixture
def after(monkeypatch):
    def after(failure, repair, **policy):
        monkeypatch.setattr(function, "load", lambda _: repair)
        retry = outcome_record(verdict_on(failure, **policy))
        due = read_due(retry.value)
        entry = function.FunctionRepairer("f", 10, Policy(**policy)).attempt(due)
        back = returned(Incoming(retry.value, retry.headers), due, entry, 1 << 20)
        return result_of(back.value, back.headers, **policy)

    return after


def keys_over_a_restart(after, failure, change=lambda task: None, **policy):
    keys = []

    def repair(task):
        change(task)
        keys.append(task.idempotency_key)
        raise AttemptError("busy", status=429)

    failure = after(after(failure, repair, **policy)["failure"], repair, **policy)["failure"]
    history = [*failure["history"], {"restart": {"by": "ada"}}]
    after({**failure, "attempts": 0, "history": history}, repair, **policy)
    return keys


def test_one_act_has_one_key(after):
    (key,) = set(keys_over_a_restart(after, PAYMENT))
    assert key not in keys_over_a_restart(after, {**PAYMENT, "id": "other"})
    respelt = keys_over_a_restart(after, PAYMENT, lambda task: task.arguments.update(amount=48.1))
    assert respelt == [key] * 3
    assert keys_over_a_restart(after, {**PAYMENT, "idempotency_key": "own"}) == ["own"] * 3


def test_the_key_changes_with_the_arguments(after):
    def change(task):
        if task.failure.get("history"):
            task.arguments["memo"] = "March"

    first, second, third = keys_over_a_restart(after, PAYMENT, change, unpinned=["memo"])
    assert first != second == third


@pytest.mark.parametrize(
    "change",
    [
        lambda task: task.arguments.__setitem__("amount", 4810),
        lambda task: task.arguments.update(fee=1),
        lambda task: task.arguments.pop("payee"),
        lambda task: task.arguments["payee"].update(iban="GB33"),
        lambda task: task.arguments["lines"].insert(0, 2),
        lambda task: task.arguments.__ior__({"fee": 1}),
        lambda task: task.arguments.setdefault("fee", 1),
        lambda task: task.arguments["lines"].clear(),
        lambda task: task.arguments["lines"].__imul__(0),
        lambda task: setattr(task, "arguments", {**task.arguments, "amount": 1}),
        lambda task: setattr(task, "arguments", '{"amount": 1}'),
    ],
)
@pytest.mark.parametrize("policy", [PINNED, {}], ids=["by the policy", "by default"])
def test_changing_a_pinned_argument_raises_before_the_call(after, change, policy):
    calls = []
    result = after(PAYMENT, lambda task: (change(task), calls.append(task)), **policy)
    assert (calls, outcome(result)) == ([], DRIFT)
    (attempt,) = result["failure"]["history"]
    assert attempt["error_type"] == PinnedArgumentError.__name__
    assert attempt["arguments"] == ARGUMENTS


@pytest.mark.parametrize(
    ("name", "is_meant"),
    [
        *((name, True) for name in ("lines", "lines.memo", "/lines/*/memo", "Lines[1].Memo")),
        *((name, False) for name in ("memo", "lines.0.memo", "lines.amount", "/lines/*/*/memo")),
    ],
)
def test_pinned_and_unpinned_read_a_path_alike(after, name, is_meant):
    def repair(task):
        task.arguments["lines"][1]["memo"] = "March"
        return "paid"

    lines = [{"amount": 5, "memo": "May"}, {"amount": 7, "memo": "May"}]
    failure = call(id="p", status=429, arguments={"lines": lines})
    assert (outcome(after(failure, repair, idempotent=True, pinned=[name])) == DRIFT) is is_meant
    assert (outcome(after(failure, repair, unpinned=[name])) != DRIFT) is is_meant


@pytest.mark.parametrize("pin", ["lines.amount", "/lines/*/amount"])
@pytest.mark.parametrize(
    ("change", "is_pinned"),
    [
        (lambda lines: lines[1].update(amount=700), True),
        (lambda lines: lines.append({"amount": 7}), True),
        (lambda lines: lines.pop(), True),
        (lambda lines: lines[1].update(memo="March"), False),
    ],
)
def test_a_pin_through_a_list_holds_every_items_field(after, pin, change, is_pinned):
    def repair(task):
        change(task.arguments["lines"])
        return "paid"

    failure = call(id="p", status=429, arguments={"lines": [{"amount": 5}, {"amount": 7}]})
    result = after(failure, repair, idempotent=True, pinned=[pin])
    assert outcome(result) == (DRIFT if is_pinned else ("repaired", "VALID"))


def test_other_arguments_and_copies_are_free(after):
    def repair(task):
        task.arguments["payee"]["name"] = "Ada"
        task.arguments = {**task.arguments, "memo": "March", "amount": 48.1}
        copy.deepcopy(task.arguments)["amount"] = 0
        return json.dumps(task.arguments["payee"])

    assert after(PAYMENT, repair, **PINNED)["value"] == '{"iban": "DE02", "name": "Ada"}'


def test_a_change_to_what_setdefault_gives_is_kept(after):
    def repair(task):
        task.arguments.setdefault("options", {})["fast"] = True
        return task.arguments["options"]

    assert after(PAYMENT, repair, **PINNED)["value"] == {"fast": True}


def paid_with(**changes):
    return {"arguments": {**ARGUMENTS, **changes}, "result": "paid"}


def test_a_reported_change_goes_to_a_person_with_its_result():
    result = result_of({**PAYMENT, "history": [paid_with(amount=1)]}, **PINNED)
    assert (outcome(result), result["proposal"], "value" in result) == (DRIFT, "paid", False)
    assert "/amount from 48.10 to 1" in result["decision"]["recommended_next_steps"][0]
    refused = {"arguments": {**ARGUMENTS, "amount": 1}, "status": 429, "error_message": "no"}
    assert outcome(result_of({**PAYMENT, "history": [refused, {"result": 1}]}, **PINNED)) == DRIFT


def test_only_what_an_error_faulted_may_change():
    def route(*history, **fields):
        return result_of({**PAYMENT, "history": list(history), **fields})["route"]

    faulted = {"status": 422, "error_message": "memo is too long"}
    by_schema = {"parameters": {"properties": {"memo": {"maxLength": 1}}}}
    for fault in (faulted, by_schema):
        assert route(paid_with(memo="r"), **fault) == "repaired"
        assert route(paid_with(memo="r", payee={"iban": "GB33"}), **fault) == "human-review"
    assert route(paid_with(memo="r"), risk="LOW") == "human-review"
    assert route(paid_with(memo="r"), idempotent=True) == "repaired"
    assert route(paid_with(memo="r"), idempotent=True, risk="HIGH") == "human-review"
    edited = {"restart": {"by": "ada"}, "arguments": {**ARGUMENTS, "amount": 1}}
    assert route(edited, paid_with(amount=1)) == "repaired"


@pytest.mark.parametrize(
    ("message", "free"),
    [
        ("HTTP 422 from bank: unable to pay this amount", "amount"),
        ("amount is too large for this payee", "amount"),
        ("Invalid amount. Ask the payee.", "amount"),
        ('{"error": "amount must be under 10", "got": {"payee": "A", "to": "B"}}', "amount"),
        ('{"detail": [{"loc": ["body", "amount"], "input": {"payee": "A"}}]}', "amount"),
        ("amount must be positive, and currency is required", "amount currency"),
        ("'to' is no address", "to"),
        ("This payee does not take that amount", ""),
        ("Bad request", ""),
    ],
)
def test_a_message_frees_only_the_arguments_that_it_blames(after, message, free):
    arguments = {"amount": 48, "payee": "A", "to": "B"}
    failure = call(status=422, error_message=message, arguments=arguments)

    def paid(name):
        calls = []
        result = after(failure, lambda task: (task.arguments.update({name: 1}), calls.append(1)))
        assert bool(calls) == (result["route"] == "repaired")
        return bool(calls)

    assert [*filter(paid, ("amount", "payee", "to", "currency"))] == free.split()


def test_of_arguments_that_were_cut_off_what_can_be_read_is_pinned(after):
    failure = call(status=400, arguments='{"payee": "A", "memo": "re')
    for payee, route in (("A", "repaired"), ("B", "human-review")):
        whole = {"payee": payee, "memo": "rent"}
        assert after(failure, lambda t, w=whole: setattr(t, "arguments", w))["route"] == route


def test_mending_a_pinned_argument_is_no_change(after):
    schema = {"properties": {"amount": {"type": "integer"}}}
    failure = call(status=400, arguments="{amount: '5'}", parameters=schema)
    assert after(failure, lambda task: task.arguments, **PINNED)["value"] == {"amount": 5}


def test_nothing_that_a_function_does_adds_a_restart(after):
    restart = {"restart": {"by": "ada"}}

    def mutates(task):
        task.failure.setdefault("history", []).append(restart)
        task.kind = "output"
        return restart

    def raises(task):
        error = AttemptError("busy", status=429, partial_results=restart)
        error.restart = restart["restart"]
        raise error

    for repair in (mutates, raises):
        (attempt,) = after(PAYMENT, repair)["failure"]["history"]
        assert "restart" not in attempt
