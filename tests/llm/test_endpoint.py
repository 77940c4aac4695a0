"""What real services send, and replies that never end."""

import gzip
import json
import socket
import threading
import time
import tracemalloc
from contextlib import contextmanager, suppress
from dataclasses import replace

import pytest

from mendgate.errors import MendgateError
from mendgate.llm.chat import ChatRequest, LlmError, Trouble, chat_messages
from mendgate.llm.client import LlmClient
from mendgate.llm.endpoint import MAX_REPLY_BYTES, Endpoint
from mendgate.settings import Settings, load_settings
from mendgate.waiting import background_loop
from tests.support.loopback import serving
from tests.support.model import Http, completion, followed
from tests.support.records import BAD_ENUM, output

REQUEST = ChatRequest("small", chat_messages("system", "{}" * 99), {"type": "object"})
HEAD = b"HTTP/1.1 200 OK\r\nContent-Length: 100000000\r\n\r\n"
AZURE = (
    "Requests to the ChatCompletions_Create Operation under Azure OpenAI API version 2024-10-21 "
    "have exceeded token rate limit of your current OpenAI S0 pricing tier. "
    "Please retry after {} seconds."
)


@contextmanager
def sending(start, piece, pause, on_request=lambda: None):
    """A server that sends `start`, then `piece` until the client hangs up, which sets the event."""
    hung_up = threading.Event()

    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.recv(65536)
            on_request()
            connection.sendall(start)
            for _ in range(1500):
                connection.sendall(piece)
                hung_up.wait(pause)
            return
        hung_up.set()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", hung_up


def trouble_at(url, **settings):
    with pytest.raises(LlmError) as raised:
        Endpoint(Settings(model_url=url, model="small", **settings)).complete(REQUEST)
    return raised.value


@pytest.mark.parametrize("start", [HEAD, b"HTTP/1.1 200 OK\r\nServer: "], ids=["body", "headers"])
def test_a_reply_that_trickles_is_given_up_at_the_timeout(start, monkeypatch):
    # The client's clock waits, or a busy machine could use the time up before it has connected.
    asked, began = threading.Event(), time.monotonic()
    clock = lambda: time.monotonic() if asked.is_set() else began  # noqa: E731
    monkeypatch.setattr(background_loop(), "time", clock)
    with sending(start, b"x", 0.02, asked.set) as (url, hung_up):
        assert trouble_at(url, model_timeout=0.3).summary == "it timed out"
        assert hung_up.wait(20)


def test_a_huge_reply_is_not_read_to_its_end():
    with sending(HEAD, b" " * 65536, 0) as (url, hung_up):
        error = trouble_at(url)
        assert hung_up.wait(20)
    assert (error.trouble, error.summary[-15:]) == (Trouble.REJECTED, "4,194,304 bytes")


@pytest.mark.parametrize(("status", "trouble"), [(200, Trouble.REJECTED), (502, Trouble.DOWN)])
def test_a_compressed_reply_is_not_expanded_past_the_limit(status, trouble):
    bomb = gzip.compress(bytes(10 * MAX_REPLY_BYTES), 1)
    with serving(lambda *_: (status, bomb, {"Content-Encoding": "gzip"})) as url:
        endpoint = Endpoint(Settings(model_url=url, model="small"))
        tracemalloc.start()
        with pytest.raises(LlmError) as raised:
            endpoint.complete(REQUEST)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert raised.value.trouble is trouble
    assert peak < 5 * MAX_REPLY_BYTES


@pytest.mark.parametrize("path", ["{model}", "small/", "small/chat/completions"])
def test_azures_address_and_key(monkeypatch, path):
    seen = []

    def answer(path, _body, headers):
        seen.append((path, headers["api-key"], headers["Authorization"]))
        body = gzip.compress(json.dumps(completion("fine").body).encode())
        return 200, body, {"Content-Encoding": "gzip"}

    monkeypatch.setenv("MENDGATE_MODEL_HEADERS__API_KEY", "0123456789\n")
    with serving(answer) as url:
        address = f"{url}/openai/deployments/{path}?api-version=2024-10-21"
        settings = load_settings(model_url=address, model="small")
        assert Endpoint(settings).complete(REQUEST).text == "fine"
    wanted = "/openai/deployments/small/chat/completions?api-version=2024-10-21"
    assert seen == [(wanted, "0123456789", None)]


def test_a_headers_value_stays_out_of_errors(model):
    model.says(Http(401, "bad key 0123456789"))
    assert trouble_at(model.url, model_headers={"api-key": "0123456789"}).detail == "bad key [key]"
    with pytest.raises(MendgateError, match="cannot go in an HTTP header"):
        load_settings(model_headers={"api-key": "a\nb"})


def test_a_schema_may_have_its_own_model(model):
    model.says({"currency": "EUR"})
    failure = output(BAD_ENUM, prompt="In euros")
    failure["schema"] = {**failure["schema"], "title": "Bill"}
    followed(model, failure, policy={"schemas": {"bill": {"model": "large"}}})
    assert {asked.body["model"] for asked in model.asked} == {"large"}


@pytest.mark.parametrize(
    ("error", "trouble"),
    [
        ({"code": 429, "message": "Rate limit exceeded"}, Trouble.THROTTLED),
        ({"code": "503"}, Trouble.THROTTLED),
        ({"type": "overloaded_error"}, Trouble.THROTTLED),
        ({"code": 502, "message": "Provider returned error"}, Trouble.DOWN),
        ("something new", Trouble.DOWN),
        ({"code": 402}, Trouble.DENIED),
        ({"code": "invalid_api_key", "type": "invalid_request_error"}, Trouble.DENIED),
        ({"code": "context_length_exceeded"}, Trouble.REJECTED),
        ({"code": 403, "message": "Your input was flagged"}, Trouble.REJECTED),
    ],
)
def test_an_error_inside_a_200_goes_by_its_code(model, error, trouble):
    choice = completion('{"total": 4', "error").body["choices"][0]
    for body in ({"error": error}, {"choices": [{**choice, "error": error}]}):
        model.says(Http(200, body))
        assert trouble_at(model.url).trouble is trouble


@pytest.mark.parametrize("patient", [True, False])
@pytest.mark.parametrize(("seconds", "requests"), [(86400, 1), (60, 12)])
def test_a_request_that_never_fits_the_rate_limit_fails_alone(model, seconds, requests, patient):
    model.says(Http(429, {"error": {"code": "429", "message": AZURE.format(seconds)}}))
    client = LlmClient(model.settings(), patient=patient)
    with pytest.raises(LlmError):
        client.ask(REQUEST)
    assert (len(model.asked), client.paused) == (requests, None)


def test_a_size_that_has_passed_is_never_blamed_for_throttling(model):
    model.says("first", *[Http(429, AZURE.format(7))] * 20, "second")
    client = LlmClient(model.settings())
    assert [client.ask(REQUEST).text for _ in range(2)] == ["first", "second"]


def test_a_days_wait_for_everyone_is_an_outage(model):
    model.outage = Http(429, AZURE.format(86400))
    with pytest.raises(MendgateError, match="unavailable"):
        LlmClient(model.settings(), patient=False).ask(REQUEST)


@pytest.mark.parametrize(
    "refusal", [Http(400), Http(500, {"error": "invalid JSON schema in format"}), Http(500)]
)
def test_a_refused_schema_is_remembered(model, refusal):
    model.script = lambda asked: refusal if "response_format" in asked.body else "fine"
    client = LlmClient(model.settings())
    others = [replace(REQUEST, schema={"title": name}) for name in "abc"]
    requests = []
    for request in (REQUEST, REQUEST, *others):
        model.asked.clear()
        assert client.ask(request).text == "fine"
        requests.append(len(model.asked))
    assert [count == 1 for count in requests] == [False, True, False, False, True]
