"""A client's first request acts and fails, and the client sends another by itself."""

import asyncio
import json
import socket
import threading
from contextlib import contextmanager
from functools import partial

import aiohttp
import github
import httpx
import mcp
import openai
import pytest
import requests
import stripe
import tenacity
import urllib3

from tests.client.aws import with_botocore
from tests.support.loopback import serving
from tests.support.records import outcome

RETRY, UNKNOWN = "RETRYABLE_ERROR", "OUTCOME_UNKNOWN"
BUSY = (429, b'{"error": {"message": "Slow down"}, "message": "Slow down"}')
BROKEN = (502, b"{}", {"retry-after-ms": "1"})


def with_openai(url):
    with openai.OpenAI(base_url=url, max_retries=1) as client:
        client.batches.cancel("b")


def with_requests(url):
    retry = urllib3.Retry(2, allowed_methods=None, status_forcelist=[502])
    with requests.Session() as session:
        session.mount("http://", requests.adapters.HTTPAdapter(max_retries=retry))
        session.post(url, timeout=10).raise_for_status()


def with_github(url):
    client = github.Github(base_url=url, seconds_between_requests=None, seconds_between_writes=None)
    client.requester.requestJsonAndCheck("POST", "/repos/a/b/issues", input={"title": "t"})


def with_aiohttp(url):
    async def put():
        async with aiohttp.ClientSession(raise_for_status=True) as session:
            await session.put(url)

    asyncio.run(put())


def with_stripe(url):
    client = stripe.StripeClient("sk_test_none", base_addresses={"api": url}, max_network_retries=1)
    client.v1.payment_intents.create({"amount": 5, "currency": "eur"})


@tenacity.retry(stop=tenacity.stop_after_attempt(2), reraise=True)
def with_tenacity(url):
    httpx.post(url).raise_for_status()


@pytest.fixture
def report(client, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr("time.sleep", lambda _: None)

    def report(library, url, **options):
        with pytest.raises(Exception) as caught:
            library(url)
        client.report_call("pay", caught.value, arguments={"amount": 5}, **options)
        return outcome(client.result)[1]

    return report


@contextmanager
def counting(first, then=BUSY):
    seen = []

    def answer(path, *_):
        seen.append(path)
        return first if len(seen) == 1 else then

    with serving(answer) as url:
        yield url, seen


LIBRARIES = [
    partial(with_botocore, tries=2),
    with_openai,
    with_requests,
    with_github,
    with_stripe,
    with_tenacity,
]


@pytest.mark.parametrize(
    ("library", "first"), [*((library, BROKEN) for library in LIBRARIES), (with_aiohttp, None)]
)
def test_a_refusal_of_the_second_request_proves_nothing(client, report, library, first):
    with counting(first) as (url, seen):
        assert report(library, url) == UNKNOWN
    assert (len(seen), client.failure["status"], client.failure["effect"]) == (2, 429, "unknown")


@contextmanager
def dying(answers):
    """A server that stops listening as it reads its last request. `None` is no answer to that."""
    seen = []

    def serve():
        for number, answer in enumerate(answers, 1):
            with listener.accept()[0] as connection, connection.makefile("rb") as stream:
                head = b"".join(iter(stream.readline, b"\r\n")).lower()
                length = head.partition(b"content-length:")[2].split()[:1]
                seen.append(stream.read(int(*length)))
                if number == len(answers):
                    listener.shutdown(socket.SHUT_RDWR)  # The port stays ours, and refuses.
                connection.sendall(answer(json.loads(seen[-1])) if answer else b"")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", seen


@pytest.mark.parametrize("library", [*LIBRARIES, with_aiohttp])
def test_nor_does_a_second_connection_that_is_refused(report, library):
    with dying([None]) as (url, seen):
        assert report(library, url) == UNKNOWN
    assert len(seen) == 1


def test_a_client_that_could_have_retried_and_shows_that_it_did_not(report):
    with counting(BUSY) as (url, seen):
        assert (report(with_requests, url), len(seen)) == (RETRY, 1)


@pytest.mark.parametrize("word", [{"idempotency_key": "order-7"}, {"effect": "none"}], ids=str)
def test_hidden_tries_need_a_key_or_the_callers_word(report, word):
    with counting(BUSY) as (url, _):
        assert (report(with_stripe, url), report(with_stripe, url, **word)) == (UNKNOWN, RETRY)


def with_mcp(url):
    async def call():
        async with mcp.Client(url, mode="legacy") as session:
            await session.call_tool("pay", {"amount": 5})

    asyncio.run(call())


def answering(**reply):
    def answer(request):
        body = reply.get("raw") or json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **reply})
        head = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nConnection: close"
        return f"HTTP/1.1 {200 if reply else 202} OK\r\n{head}\r\n\r\n{body}".encode()

    return answer


BANK = {"capabilities": {"tools": {}}, "serverInfo": {"name": "bank", "version": "1"}}
OPENING = [answering(result={"protocolVersion": "2025-06-18", **BANK}), answering()]
PAID = answering(result={"content": [{"type": "text", "text": "paid"}]})
LISTED = {"name": "pay", "inputSchema": {"type": "object"}, "outputSchema": {"type": "object"}}


@pytest.mark.parametrize(
    "answers",
    [
        [PAID],
        [PAID, answering(result={"tools": [LISTED]})],
        [answering(raw="paid")],
        [answering(error={"code": -32602, "message": "Invalid params"})],
    ],
    ids=["no listing", "fails the output schema", "cannot be parsed", "refused by its server"],
)
def test_an_mcp_tool_that_has_run_is_held(report, answers):
    with dying([*OPENING, *answers]) as (url, seen):
        assert report(with_mcp, url) == UNKNOWN
    assert sum(b"tools/call" in request for request in seen) == 1


def test_an_mcp_call_that_could_not_connect_is_retried(report):
    with dying(OPENING) as (url, _):
        assert report(with_mcp, url) == RETRY
