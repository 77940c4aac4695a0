"""What the clients of real services raise against a server on loopback."""

import asyncio
import json
import socket
import time
from urllib.request import ProxyHandler, build_opener

import aiohttp
import github
import httpx
import pytest
import requests
import stripe
import urllib3
from google.api_core.exceptions import from_http_response

from mendgate.adapters.foreign import jsonable
from mendgate.values.exact import dumps
from tests.client.aws import with_botocore
from tests.support.loopback import serving
from tests.support.records import outcome

RETRY, UNKNOWN, PERMANENT = "RETRYABLE_ERROR", "OUTCOME_UNKNOWN", "PERMANENT_ERROR"


def with_stripe(url, **options):
    options |= {"base_addresses": {"api": url}, "max_network_retries": 0}
    client = stripe.StripeClient("sk_test_none", **options)
    client.v1.payment_intents.create({"amount": 5, "currency": "eur"})


def with_github(url):
    github.Github(base_url=url, retry=None, seconds_between_requests=None).get_repo(
        "a/b"
    ).complete()


def with_google(url):
    raise from_http_response(requests.post(url, timeout=10))


def with_googleapiclient(url):
    """A stand-in. Its error has httplib2's response: a dict of the headers with a `status`."""
    reply = requests.post(url, timeout=10)
    resp = type("Response", (dict,), {"status": reply.status_code})(reply.headers)
    said = {"resp": resp, "content": reply.content}
    raise type("HttpError", (Exception,), {"__module__": "googleapiclient.errors", **said})


def with_genai(url):
    """A stand-in, as google-genai conflicts with our pins. Its `response` may be None."""
    reply = requests.post(url, timeout=10)
    said = {"code": reply.status_code, "details": reply.json(), "response": None}
    said["message"] = reply.json()["error"]["message"]
    raise type("APIError", (Exception,), {"__module__": "google.genai.errors", **said})


def with_requests(url):
    requests.post(url, timeout=10).raise_for_status()


def with_httpx(url):
    httpx.post(url, follow_redirects=True).raise_for_status()


def with_urllib(url):
    build_opener(ProxyHandler({})).open(url, b"1", timeout=10)


def with_aiohttp(url):
    async def post():
        async with aiohttp.ClientSession(raise_for_status=True) as session:
            await session.post(url)

    asyncio.run(post())


@pytest.fixture
def report(client, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")

    def report(library, url, key="order-7"):
        with pytest.raises(Exception) as caught:
            library(url)
        client.report_call("pay", caught.value, arguments={"amount": 5}, idempotency_key=key)
        return outcome(client.result)[1]

    return report


def of_stripe(kind, message, code=None):
    return {"error": {"type": kind, "message": message, "code": code}}


def of_google(message, **details):
    wait = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", **details}] if details else []
    return {"error": {"status": "RESOURCE_EXHAUSTED", "message": message, "details": wait}}


AGAIN, NEVER = {"Stripe-Should-Retry": "true"}, {"Stripe-Should-Retry": "false"}
BROKEN = of_stripe("api_error", "Something went wrong on our end.")
LOCKED = of_stripe("invalid_request_error", "The object is in use.", "lock_timeout")
QUOTA = "You exceeded your current quota, please check your plan and billing details."
WAIT = {"Retry-After": "30"}


@pytest.mark.parametrize(
    ("library", "status", "body", "headers", "expected", "wait"),
    [
        (with_stripe, 402, of_stripe("card_error", "Try again.", "declined"), {}, PERMANENT, None),
        (with_stripe, 500, BROKEN, AGAIN, UNKNOWN, None),
        (with_stripe, 500, BROKEN, NEVER, UNKNOWN, None),
        (with_stripe, 503, BROKEN, NEVER, UNKNOWN, None),
        (with_stripe, 429, LOCKED, AGAIN | WAIT, RETRY, 30),
        (with_stripe, 429, LOCKED, NEVER, PERMANENT, None),
        (with_stripe, 409, of_stripe("idempotency_error", "In use."), AGAIN, UNKNOWN, None),
        (with_stripe, 400, of_stripe("idempotency_error", "Used before."), {}, UNKNOWN, None),
        (with_stripe, 400, of_stripe("invalid_request_error", "No"), {}, "INVALID_ARGUMENTS", None),
        (with_stripe, 200, "<html>", {}, UNKNOWN, None),
        (with_botocore, 400, {"__type": "ThrottlingException", "message": "No"}, {}, RETRY, None),
        (with_botocore, 400, {"__type": "ProvisionedThroughputExceededException"}, {}, RETRY, None),
        (with_botocore, 400, {"__type": "ValidationException"}, {}, "INVALID_ARGUMENTS", None),
        (with_botocore, 400, {"__type": "AccessDeniedException"}, {}, PERMANENT, None),
        (with_stripe, 503, "<html>Down for maintenance</html>", {}, UNKNOWN, None),
        (with_botocore, 503, "", {}, UNKNOWN, None),
        (with_aiohttp, 400, "amount is too low", {}, "INVALID_ARGUMENTS", None),
        (with_botocore, 503, {"__type": "SlowDown"}, {}, RETRY, None),
        (with_botocore, 500, {"__type": "InternalFailure"}, {}, UNKNOWN, None),
        (
            with_github,
            403,
            {"message": "You hit a secondary rate limit"},
            WAIT,
            RETRY,
            30,
        ),
        (with_github, 403, {"message": "Resource not accessible"}, {}, PERMANENT, None),
        (with_google, 429, of_google(QUOTA, retryDelay="37.2s"), {}, RETRY, 38),
        (with_google, 429, of_google(QUOTA), {}, PERMANENT, None),
        (with_googleapiclient, 403, of_google("User Rate Limit Exceeded"), WAIT, RETRY, 30),
        (with_genai, 429, of_google(QUOTA, retryDelay="7s"), {}, RETRY, 7),
        (with_genai, 429, of_google(QUOTA), {}, PERMANENT, None),
        (with_urllib, 429, "", WAIT, RETRY, 30),
        (with_urllib, 503, "upstream reset before headers", {}, UNKNOWN, None),
        (with_aiohttp, 503, "", WAIT, RETRY, 30),
        (with_aiohttp, 507, "", {}, UNKNOWN, None),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)[:20]),
)
def test_an_answer(client, report, library, status, body, headers, expected, wait):
    data = (body if isinstance(body, str) else json.dumps(body)).encode()
    with serving(lambda *_: (status, data, headers)) as url:
        assert report(library, url) == expected
    assert (client.failure["status"], client.failure.get("retry_after")) == (status, wait)


def test_githubs_hourly_limit_is_waited_out(client, report):
    limits = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 600)}
    with serving(lambda *_: (403, b'{"message": "API rate limit exceeded"}', limits)) as url:
        assert report(with_github, url) == RETRY
    assert 500 < client.failure["retry_after"] <= 600


@pytest.mark.parametrize("library", [with_stripe, with_botocore, with_urllib, with_aiohttp])
def test_a_refused_connection_is_retried_and_a_lost_one_is_not(report, library):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert report(library, f"http://127.0.0.1:{closed.getsockname()[1]}") == RETRY
    with serving(lambda *_: None) as url:
        assert report(library, url) == UNKNOWN


@pytest.mark.parametrize("library", [with_requests, with_httpx, with_urllib, with_aiohttp])
def test_a_refusal_of_the_receipts_page_is_no_refusal_of_the_payment(report, library):
    with socket.socket() as closed, serving(lambda *_: (429, b"")) as busy:
        closed.bind(("127.0.0.1", 0))
        assert report(library, busy, key=None) == RETRY
        for page in (busy, f"http://127.0.0.1:{closed.getsockname()[1]}"):
            with serving(lambda *_, page=page: (303, b"", {"Location": page})) as url:
                assert report(library, url, key=None) == UNKNOWN


@pytest.mark.parametrize(("first", "expected"), [(502, UNKNOWN), (429, RETRY)])
def test_the_error_that_a_second_try_was_handling_counts_too(report, first, expected):
    def twice(url):
        try:
            with_requests(f"{url}/{first}")
        except requests.HTTPError:
            with_requests(f"{url}/429")

    with serving(lambda path, *_: (int(path[1:]), b"")) as url:
        assert report(twice, url) == expected


@pytest.mark.parametrize(
    ("body", "expected"), [(b"amount is too low", "INVALID_ARGUMENTS"), (b"already paid", UNKNOWN)]
)
def test_a_body_is_read_where_the_response_has_no_request(client, body, expected):
    with serving(lambda *_: (400, body)) as url, urllib3.PoolManager() as pool:
        for response in (pool.request("POST", url), httpx.Response(400, content=body)):
            client.report_call("pay", response, arguments={"amount": 5})
            assert outcome(client.result)[1] == expected


def test_stripe_shows_a_redirect_once_its_session_follows_none(report):
    def strictly(url):
        with requests.Session() as session:
            session.max_redirects = 0
            with_stripe(url, http_client=stripe.RequestsClient(session=session))

    with serving(lambda *_: (429, json.dumps(LOCKED).encode())) as busy:
        assert report(strictly, busy) == RETRY
        with serving(lambda *_: (303, b"", {"Location": busy})) as url:
            assert report(strictly, url) == UNKNOWN


def test_what_stripe_returns_can_be_a_result():
    fields = {"id": "pi_1", "metadata": {"order": "17"}, "charges": [{"amount": 5}]}
    assert dumps(jsonable(stripe.PaymentIntent.construct_from(fields, "none"))) == dumps(fields)
