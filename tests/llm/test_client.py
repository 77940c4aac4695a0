"""Outages are waited out, and only a record's own fault is held against it."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate

import pytest

from mendgate.errors import StoppedError
from mendgate.llm.caps import Cap
from mendgate.llm.chat import ChatRequest, LlmError, chat_messages
from mendgate.llm.client import LlmClient
from mendgate.llm.endpoint import Endpoint
from tests.support.commands import eventually
from tests.support.model import Http

REQUEST = ChatRequest("small", chat_messages("system", "{}"), {"type": "object"})


@pytest.mark.parametrize(
    "trouble", [*map(Http, (408, 409, 429, 500, 502, 503, 504, 529)), Http(200, "<html>")]
)
def test_short_trouble_is_retried(model, trouble):
    model.says(trouble, trouble, "fine")
    assert LlmClient(model.settings()).ask(REQUEST).text == "fine"


def test_a_slow_answer_is_retried(model):
    never = threading.Event()
    model.script = lambda _: never.wait(5) if len(model.asked) == 1 else "fine"
    assert LlmClient(model.settings(model_timeout=0.3)).ask(REQUEST).text == "fine"
    never.set()


def test_retry_after_is_honoured(model):
    model.says(Http(429, headers={"Retry-After": "0.4"}), "fine")
    started = time.monotonic()
    LlmClient(model.settings()).ask(REQUEST)
    assert time.monotonic() - started >= 0.4


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("9999", 60),
        (formatdate(2**32, usegmt=True), 60),
        (formatdate(0), 0),
        ("soon", 0),
        ("-1", 0),
    ],
)
def test_retry_after_is_seconds_or_a_date_and_is_capped(model, header, seconds):
    model.says(Http(429, headers={"Retry-After": header}))
    with pytest.raises(LlmError) as raised:
        Endpoint(model.settings()).complete(REQUEST)
    assert raised.value.retry_after == seconds


def test_throttling_is_never_held_against_a_record(model):
    model.says(*[Http(429)] * 30, "fine")
    assert LlmClient(model.settings()).ask(REQUEST).text == "fine"


@pytest.mark.parametrize(
    ("outage", "cause"),
    [
        (Http(503), "HTTP 503"),
        (Http(500), "HTTP 500"),
        (Http(401), "MENDGATE_MODEL_API_KEY"),
        (Http(404), "model_url"),
        (Http(400, "temperature is not supported"), "model_body"),
        (Http(429, {"error": {"type": "insufficient_quota"}}), "quota"),
    ],
)
def test_an_outage_pauses_every_caller_and_ends_by_itself(model, outage, cause):
    model.says("fine")
    model.outage, client = outage, LlmClient(model.settings())
    with ThreadPoolExecutor(8) as pool:
        answers = [pool.submit(client.ask, REQUEST) for _ in range(8)]
        assert cause in eventually(lambda: client.paused)
        assert not any(answer.done() for answer in answers)
        model.outage = None
        assert [answer.result(30).text for answer in answers] == ["fine"] * 8
    assert client.paused is None


def test_a_schema_that_the_server_refuses_is_left_to_the_prompt(model):
    model.script = lambda asked: Http(400) if "response_format" in asked.body else "fine"
    assert LlmClient(model.settings()).ask(REQUEST).text == "fine"


@pytest.mark.parametrize(
    ("cap", "paused"),
    [({"model_tokens_per_hour": 140}, True), ({"model_requests_per_minute": 2}, False)],
)
def test_a_cap_holds_the_next_request(model, cap, paused):
    model.says("fine")
    client = LlmClient(model.settings(**cap))
    client.ask(REQUEST), client.ask(REQUEST)
    with ThreadPoolExecutor(1) as pool:
        third = pool.submit(client.ask, REQUEST)
        with pytest.raises(TimeoutError):
            third.result(0.3)
        eventually(lambda: bool(client.paused) == paused)
        client.stop()
        assert isinstance(third.exception(), StoppedError)
    assert len(model.asked) == 2


def test_a_cap_makes_room_as_its_window_moves():
    now = [0]
    cap = Cap(10, 60, lambda: now[0])
    assert cap.take(99)
    assert not cap.take(1)
    now[0] = 60
    assert cap.take(6)
    assert not cap.take(5)
    assert cap.take(4)


def test_one_models_outage_names_it_and_holds_up_no_other(model, monkeypatch):
    usual, client = model.answer, LlmClient(model.settings())
    monkeypatch.setattr(
        model, "answer", lambda a: Http(404) if a.body["model"] == "old" else usual(a)
    )
    model.says("fine")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(client.ask, replace(REQUEST, model="old"))
        assert 'model "old"' in eventually(lambda: client.paused)
        assert client.ask(REQUEST).text == "fine"
        assert client.paused
        client.stop()
