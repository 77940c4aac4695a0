"""The user's own function, from a due record to the gate's next decision."""

import asyncio
import threading
from dataclasses import dataclass
from decimal import Decimal

import httpx
import pytest
import requests
from pydantic import BaseModel

from mendgate import AttemptError, Reply
from mendgate.errors import MendgateError
from mendgate.gate.publication import outcome_record
from mendgate.records.envelope import Incoming
from mendgate.repairers import function
from mendgate.repairers.due import make_attempt, read_due, returned
from mendgate.values.times import iso_time
from tests.support.loopback import serving
from tests.support.records import BAD_ENUM, GOOD, NOW, VALUE, call, outcome, output, verdict_on

BUSY = call(status=429)


class Stock(BaseModel):
    left: int


@pytest.fixture
def after(monkeypatch):
    def after(failure, repair, *, now=NOW, timeout=10, limit=1 << 20):
        monkeypatch.setattr(function, "load", lambda _: repair)
        retry = outcome_record(verdict_on(failure))
        due = read_due(retry.value)
        entry = make_attempt(function.FunctionRepairer("f", timeout), due, now)
        back = returned(Incoming(retry.value, retry.headers), due, entry, limit)
        return verdict_on(back.value, back.headers, now=now).result

    return after


def raising(error):
    def repair(task):
        raise error

    return repair


async def later(task):
    return Stock(left=3)


@pytest.mark.parametrize(
    ("repair", "value"),
    [
        (lambda _: {"n": Decimal("1.10")}, {"n": Decimal("1.10")}),
        (lambda _: None, None),
        (later, {"left": 3}),
    ],
)
def test_what_it_returns_is_the_calls_result(after, repair, value):
    assert after(BUSY, repair)["value"] == value


def test_outputs(after):
    assert (
        after(output(BAD_ENUM), lambda task: task.output.replace("euros", "EUR"))["value"] == VALUE
    )
    assert after(output(BAD_ENUM), lambda _: VALUE)["value"] == VALUE
    assert after(output(BAD_ENUM), lambda _: Reply(GOOD, "length"))["route"] != "repaired"
    assert after(output(BAD_ENUM), lambda _: None)["route"] == "repair-retry"


def test_arguments_that_it_changed_show_in_the_edits(after):
    result = after(
        call(status=400, error_message="bad query"),
        lambda task: task.arguments.update(query="early"),
    )
    assert [(edit["path"], edit["after"]) for edit in result["edits"]] == [("/query", '"early"')]
    assert result["failure"]["arguments"] == {"query": "late"}


def http_error(status, **headers):
    request = httpx.Request("GET", "http://tool.invalid")
    response = httpx.Response(status, headers=headers, request=request)
    return httpx.HTTPStatusError("no", request=request, response=response)


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (RuntimeError("boom"), "OUTCOME_UNKNOWN"),
        (SystemExit(), "OUTCOME_UNKNOWN"),
        (TimeoutError(), "OUTCOME_UNKNOWN"),
        (http_error(403), "PERMANENT_ERROR"),
        (http_error(429, **{"Retry-After": "999999"}), "RETRY_BUDGET_EXHAUSTED"),
        (AttemptError("no", status=422), "INVALID_ARGUMENTS"),
        (AttemptError("no", status=422, partial_results=[1]), "OUTCOME_UNKNOWN"),
        (AttemptError("no", status=429, effect="unknown"), "OUTCOME_UNKNOWN"),
        (AttemptError("no", effect="none"), "RETRYABLE_ERROR"),
    ],
)
def test_an_exception_is_a_failed_attempt(after, error, reason):
    result = after(BUSY, raising(error))
    assert outcome(result)[1] == reason
    assert result["failure"]["history"][0]["error_type"] == type(error).__name__


class FieldErrors(Exception):
    def __len__(self):
        return 0


async def raising_later(task):
    raise FieldErrors


@pytest.mark.parametrize("repair", [raising(FieldErrors()), raising_later])
def test_an_exception_that_is_false_is_no_success(after, repair):
    result = after(BUSY, repair)
    assert outcome(result)[1] == "OUTCOME_UNKNOWN"
    assert result["failure"]["history"][0]["error_type"] == "FieldErrors"


class Receipt(BaseModel):
    success: bool


@pytest.mark.parametrize(
    ("returned", "reason"),
    [
        ({"ok": False, "error": "no luck"}, "OUTCOME_UNKNOWN"),
        ({"ok": False, "error": object()}, "OUTCOME_UNKNOWN"),
        (Receipt(success=False), "OUTCOME_UNKNOWN"),
        (httpx.Response(429), "RETRYABLE_ERROR"),
    ],
)
def test_so_is_a_result_that_reports_a_failure(after, returned, reason):
    assert outcome(after(BUSY, lambda _: returned))[1] == reason


@pytest.mark.parametrize("library", [httpx, requests], ids=lambda library: library.__name__)
def test_the_arguments_can_be_posted_as_json_with_every_digit(after, library):
    sent = b'{"amount":19.99,"lines":[{"rate":0.123456789012345678901,"net":48.10}],"memo":"1.0"}'

    def repair(task):
        assert int(task.arguments["amount"] * 100) == 1999
        return library.post(url, json=task.arguments).text

    with serving(lambda _, body, __: (200, body.replace(b" ", b""))) as url:
        assert after(call(status=429, arguments=sent.decode()), repair)["value"] == sent.decode()


def test_async_calls_share_one_loop_and_so_one_client(after):
    client, loops, charges = httpx.AsyncClient(), set(), []

    async def repair(task):
        loops.add(asyncio.get_running_loop())
        return (await client.post(url, json=task.arguments)).json()

    def charge(*_):
        charges.append(1)
        return 200, b"%d" % len(charges)

    with serving(charge, keep_alive=True) as url:
        assert [after(BUSY, repair)["value"] for _ in range(4)] == [1, 2, 3, 4]
        (loop,) = loops
        asyncio.run_coroutine_threadsafe(client.aclose(), loop).result(10)


def test_a_function_that_hangs_may_have_taken_effect(after):
    forever = threading.Event()
    assert outcome(after(BUSY, lambda _: forever.wait(), timeout=0.05))[1] == "OUTCOME_UNKNOWN"
    forever.set()


@pytest.mark.parametrize("result", [object(), float("nan"), "x" * 9000, "\ud800"], ids=type)
def test_a_result_that_cannot_be_recorded_is_not_called_for_again(after, result):
    held = after(BUSY, lambda _: [result], limit=5000)
    assert held["route"] == "human-review"
    assert "The call succeeded" in held["decision"]["failure_summary"]


def test_a_call_that_expired_while_it_waited_is_not_made(after):
    calls = []
    result = after({**BUSY, "expires_at": iso_time(NOW + 60)}, calls.append, now=NOW + 61)
    assert (calls, outcome(result)[1]) == ([], "RETRY_BUDGET_EXHAUSTED")


def test_the_attempt_key_is_stable_for_an_attempt_and_differs_between_attempts(after):
    keys = []

    def repair(task):
        keys.append(task.attempt_key)
        raise AttemptError("busy", status=429)

    first = after(BUSY, repair)
    after(BUSY, repair)
    after(first["failure"], repair)
    after({**BUSY, "id": "other"}, repair)
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3


@pytest.mark.parametrize("target", ["os:nothing", "os:sep", "os:getcwd"])
def test_what_is_no_function_of_one_task_is_refused_at_start(target):
    with pytest.raises(MendgateError, match=target):
        function.FunctionRepairer(target, 1)


@dataclass
class Level:
    depth: float


class Gauge(BaseModel):
    levels: list[float]


class Scan(BaseModel):
    image: bytes


@pytest.mark.parametrize(
    "result", [Level(float("nan")), Gauge(levels=[float("inf")]), Scan(image=b"\xff")]
)
def test_what_json_lacks_does_not_become_null(after, result):
    assert outcome(after(BUSY, lambda _: result)) == ("human-review", "PERMANENT_ERROR")


def test_a_call_that_worked_is_not_repeated_because_its_result_cannot_be_recorded(after):
    parameters = {"properties": {"n": {"type": "integer"}}}
    failure = call(status=400, arguments={"n": "5"}, parameters=parameters)

    assert outcome(after(failure, lambda _: object())) == ("human-review", "PERMANENT_ERROR")
