"""`mendgate.repair` and `arepair`, with a function for a model."""

import asyncio
import contextvars
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from pydantic import BaseModel, field_validator, model_validator

import mendgate
from mendgate import MendgateError, Reply
from tests.client.invoices import MESSAGES, Invoice, said
from tests.support.commands import eventually
from tests.support.model import Http
from tests.support.records import GOOD, MENDABLE, NO_TOTAL

WANTED = Invoice.model_validate_json(GOOD)
TOTAL = '{"total": 418.65}'


class Sum(BaseModel):
    net: Decimal
    tax: Decimal
    total: Decimal

    @model_validator(mode="after")
    def _adds_up(self):
        if self.net + self.tax != self.total:
            raise ValueError("net and tax do not add up to the total")
        return self


SUM_PROMPT = "Net: 100.00\nTax: 20.00\nTotal: 120.00"
BAD_SUM = '{"net": 100.00, "tax": 2.00, "total": 120.00}'


class Model:
    """Gives these replies in turn, and the last from then on."""

    def __init__(self, *replies):
        self.replies, self.asked = [*replies], []

    def __call__(self, messages, schema):
        self.asked.append(json.loads(json.dumps([messages, schema])))
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        if isinstance(reply, Exception):
            raise reply
        return reply

    async def awaited(self, messages, schema):
        await asyncio.sleep(0)
        return self(messages, schema)


def in_a_loop(*arguments, **options):
    return asyncio.run(mendgate.arepair(*arguments, **options))


either = pytest.mark.parametrize("repair", [mendgate.repair, in_a_loop], ids=["plain", "asyncio"])


@either
def test_what_mends_needs_no_model(repair):
    outcome = repair(Invoice, MENDABLE, ask=Model(AssertionError()))
    assert (outcome.status, outcome.reason, outcome.value) == ("repaired", "MENDED", WANTED)


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="promt"):
        mendgate.repair(Invoice, GOOD, promt="")


@either
@pytest.mark.parametrize(
    "wrong",
    [
        {"timeout": "5"},
        {"config": {"budget": 1}},
        {"error": ["total is missing"]},
        {"errors": 2},
        {"errors": {"total": "too high"}},
        {"context": "total"},
        {"locale": ["de-DE"]},
        {"headers": ["tenant"]},
    ],
    ids=str,
)
def test_an_argument_of_the_wrong_type_is_named(repair, wrong):
    with pytest.raises(mendgate.MendgateError, match=f"^{next(iter(wrong))} must be"):
        repair(Invoice, GOOD, **wrong)


@either
@pytest.mark.parametrize(
    "given",
    [{"error": ""}, {"errors": None}],
    ids=str,
)
def test_an_empty_argument_is_not_given(repair, given):
    assert repair(Invoice, GOOD, **given).status == "repaired"


def test_an_error_may_be_text():
    outcome = mendgate.repair(Invoice, GOOD, error="total: too high")
    assert outcome.reason == "UNVERIFIABLE_ERROR"
    assert outcome.result["failure"]["errors"] == ["total: too high"]


def test_one_error_needs_no_list():
    outcome = mendgate.repair(Invoice, GOOD, errors={"path": "/total", "message": "too high"})
    assert [error["path"] for error in outcome.result["errors"]] == ["/total"]


@either
@pytest.mark.parametrize("form", ["__call__", "awaited"])
@pytest.mark.parametrize("reply", [TOTAL, Reply(TOTAL, "stop"), said(TOTAL).body])
def test_a_value_is_asked_for_twice_and_comes_with_its_evidence(repair, form, reply):
    model = Model(reply)
    outcome = repair(Invoice, NO_TOTAL, prompt=MESSAGES, ask=getattr(model, form))
    assert outcome.value == WANTED
    assert outcome.evidence["/total"]["score"] == 0.9
    assert "418.65" in outcome.evidence["/total"]["quote"]
    assert ["failed_answer" in messages[1]["content"] for messages, _ in model.asked] == [1, 0]
    assert [schema["required"] for _, schema in model.asked] == [["total"]] * 2


@pytest.mark.parametrize(
    "replies", [['{"total": 500}'], [TOTAL, '{"total": 7}'], [Reply(TOTAL, "length")]]
)
def test_a_reply_without_evidence_gives_no_value(replies):
    outcome = mendgate.repair(Invoice, NO_TOTAL, prompt=MESSAGES, ask=Model(*replies))
    assert (outcome.status, outcome.value) == ("held", None)


def test_a_models_validators_run_on_every_answer():
    model = Model('{"net": 100.00, "tax": 20.00, "total": 120.00}')
    assert mendgate.repair(Sum, BAD_SUM, prompt=SUM_PROMPT, ask=model).value.tax == 20
    assert "do not add up" in model.asked[0][0][1]["content"]
    named = mendgate.repair(Sum, BAD_SUM, prompt=SUM_PROMPT, ask=Model(BAD_SUM), schema_ref="sum")
    assert (named.status, named.reason) == ("held", "REPAIR_LOOP")


def test_with_no_model_the_outcome_says_what_is_missing():
    outcome = mendgate.repair(Invoice, NO_TOTAL, prompt=MESSAGES)
    assert (outcome.status, outcome.final) == ("needs-repair", False)
    assert "ask=" in outcome.detail


@either
def test_the_configured_model_is_the_default(repair, model, monkeypatch):
    model.says(TOTAL)
    for variable in model.env.items():
        monkeypatch.setenv(*variable)
    model.outage = Http(401)
    with pytest.raises(MendgateError, match="API_KEY"):
        repair(Invoice, NO_TOTAL, prompt=MESSAGES)
    model.outage = None
    assert repair(Invoice, NO_TOTAL, prompt=MESSAGES).value == WANTED


def test_the_policy_can_keep_a_schema_from_any_model(tmp_path):
    model = Model(TOTAL)
    assert mendgate.repair(Invoice, GOOD).value == WANTED
    (tmp_path / "mendgate.toml").write_text("[policy.schemas.invoice]\nsend_to_model = false")
    outcome = mendgate.repair(Invoice, NO_TOTAL, prompt=MESSAGES, ask=model)
    assert (outcome.status, model.asked) == ("held", [])


@either
@pytest.mark.parametrize("form", ["__call__", "awaited"])
@pytest.mark.parametrize("before", [[], [TOTAL]], ids=["first", "second"])
def test_an_exception_keeps_its_cause(repair, form, before):
    model = Model(*before, cause := TimeoutError("no route"))
    with pytest.raises(MendgateError, match="no route") as raised:
        repair(Invoice, NO_TOTAL, prompt=MESSAGES, ask=getattr(model, form))
    assert (raised.value.__cause__, len(model.asked)) == (cause, len(before) + 1)


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (Model(None), "returned NoneType"),
        (Model(iter("abc")), "must return text"),
        (Model({"error": {"code": 429, "message": "slow down"}}), "HTTP 429"),
        (lambda messages: "", "messages and a schema"),
    ],
)
def test_what_is_no_answer_is_an_error(ask, cause):
    with pytest.raises(MendgateError, match=cause):
        mendgate.repair(Invoice, NO_TOTAL, prompt=MESSAGES, ask=ask)


@pytest.fixture
def all_calls_have_ended():
    """Those of this test, since an earlier one may have left a call behind on purpose."""
    earlier = {*threading.enumerate()}
    return lambda: all(one.name != "mendgate-call" for one in {*threading.enumerate()} - earlier)


@either
def test_after_the_timeout_no_request_is_made(repair, all_calls_have_ended):
    model, release = Model(TOTAL), threading.Event()

    def slow(messages, schema):
        release.wait(30)
        return model(messages, schema)

    with pytest.raises(TimeoutError, match=r"0\.1 s") as raised:
        repair(Invoice, NO_TOTAL, prompt=MESSAGES, ask=slow, timeout=0.1)
    release.set()
    eventually(all_calls_have_ended)
    assert isinstance(raised.value, MendgateError)
    assert len(model.asked) <= 1


def test_cancelling_ends_the_request_in_flight_and_makes_no_other(all_calls_have_ended):
    async def main():
        asked, ended, calls = asyncio.Event(), asyncio.Event(), []

        async def ask(messages, schema):
            calls.append(asyncio.get_running_loop())
            asked.set()
            try:
                await asyncio.Event().wait()
            finally:
                ended.set()

        task = asyncio.create_task(mendgate.arepair(Invoice, NO_TOTAL, prompt=MESSAGES, ask=ask))
        await asked.wait()
        task.cancel()
        await ended.wait()
        await asyncio.to_thread(eventually, all_calls_have_ended)
        assert (task.cancelled(), calls) == (True, [asyncio.get_running_loop()])

    asyncio.run(main())


def test_many_wait_at_once_and_none_gets_anothers_value():
    count, total = 40, contextvars.ContextVar("total")
    together = threading.Barrier(count, timeout=60)

    def ask(messages, schema):
        together.wait()
        return f'{{"total": {total.get()}}}'

    def one(repair, number):
        total.set(number)
        return repair(Invoice, NO_TOTAL, prompt=f"Total: {number}", ask=ask)

    async def tasks():
        async def task(number):
            return await one(mendgate.arepair, number)

        return await asyncio.gather(*map(task, range(count // 2, count)))

    with ThreadPoolExecutor(count) as pool:
        threads = pool.map(lambda number: one(mendgate.repair, number), range(count // 2))
        awaited = asyncio.run(tasks())
        assert [outcome.value.total for outcome in [*threads, *awaited]] == [*range(count)]


def test_it_loads_neither_kafka_nor_the_console():
    script = """
import sys, mendgate
schema = {"properties": {"total": {"type": "number"}}, "required": ["total"]}
print(mendgate.repair(schema, "{}", prompt="Total: 4", ask=lambda m, s: '{"total": 4}').value)
unwanted = ("confluent_kafka", "mendgate.kafka", "mendgate.console", "starlette", "jinja2")
print([name for name in sys.modules if name.startswith(unwanted)])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("{'total': 4}\n[]\n", "")


def test_arepair_runs_no_validator_on_the_event_loop():
    class Seen(BaseModel):
        total: int

        @field_validator("total")
        @classmethod
        def _note(cls, total):
            threads.add(threading.current_thread())
            return total

    threads = set()
    assert asyncio.run(mendgate.arepair(Seen, '{"total": 5,}')).value.total == 5
    assert threads
    assert threading.current_thread() not in threads
