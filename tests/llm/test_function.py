"""The worker's `model_function`."""

import asyncio
import threading

import httpx
import pytest

from mendgate.errors import MendgateError
from mendgate.llm.chat import ChatRequest, LlmError, chat_messages
from mendgate.llm.client import LlmClient
from mendgate.settings import load_settings

REQUEST = ChatRequest("small", chat_messages("system", "{}"), {"type": "object"})


def status(code, text=""):
    request = httpx.Request("POST", "http://127.0.0.1/")
    response = httpx.Response(code, text=text, request=request)
    return httpx.HTTPStatusError("", request=request, response=response)


@pytest.fixture
def client_of(monkeypatch):
    def client_of(*replies, **settings):
        left = [*replies]

        async def ask(messages, schema):
            assert schema["type"] == "object"
            reply = left.pop(0) if left[1:] else left[0]
            if isinstance(reply, BaseException):
                raise reply
            return await asyncio.Event().wait() if reply is ... else reply

        monkeypatch.setattr(httpx, "ask", ask, raising=False)
        settings = load_settings(model_function="httpx:ask", model_backoff=0.001, **settings)
        return LlmClient(settings, patient=False)

    return client_of


def test_an_outage_or_a_call_that_never_returns_is_retried(client_of):
    client = client_of(status(429), OSError(), ..., "fine", model_timeout=0.3)
    assert client.ask(REQUEST).text == "fine"


def test_a_function_that_exits_is_asked_again(client_of):
    assert client_of(SystemExit(1), "fine").ask(REQUEST).text == "fine"


def test_a_plain_function_that_hangs_is_left_a_bounded_number_of_threads(monkeypatch):
    calls, end = [], threading.Event()
    monkeypatch.setattr(httpx, "ask", lambda *_: calls.append(1) or end.wait(), raising=False)
    quick = {"model_backoff": 0.05, "model_timeout": 0.2, "concurrency": 1}
    client = LlmClient(load_settings(model_function="httpx:ask", **quick), patient=False)
    with pytest.raises(MendgateError, match="its earlier calls have not returned"):
        client.ask(REQUEST)
    end.set()
    assert len(calls) == 2


def test_a_rejection_is_the_records_and_a_bad_key_is_not(client_of):
    with pytest.raises(LlmError, match="rejects this record"):
        client_of(status(400, "prompt is too long")).ask(REQUEST)
    with pytest.raises(MendgateError, match="httpx:ask is unavailable: it answers HTTP 401"):
        client_of(status(401)).ask(REQUEST)


def test_a_wrong_setting_names_its_cause():
    with pytest.raises(MendgateError, match="not both"):
        load_settings(model_function="a:b", model_url="http://127.0.0.1")
    with pytest.raises(MendgateError, match="messages and a schema"):
        LlmClient(load_settings(model_function="json:loads"))
