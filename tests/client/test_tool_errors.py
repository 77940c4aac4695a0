"""Records built from what real clients raise against servers on loopback."""

import asyncio
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import grpc
import httpx
import mcp
import pytest
import requests
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.exceptions import MCPError

from mendgate.adapters.tool_errors import read_tool_error
from mendgate.errors import MendgateError
from mendgate.gate.publication import outcome_record
from mendgate.repairers import function
from mendgate.repairers.due import read_due
from tests.support.model import Http
from tests.support.records import call, outcome, verdict_on

SECRET = "hunter2-hunter2"


def reason(client, error, **options):
    client.report_call("pay", error, arguments={"amount": 5}, **options)
    assert SECRET.encode() not in client.record.value
    return outcome(client.result)[1]


def post(library, url, timeout=10):
    try:
        headers = {"Authorization": f"Bearer {SECRET}"}
        response = library.post(
            url, json={"messages": [{"content": ""}]}, headers=headers, timeout=timeout
        )
        response.raise_for_status()
    except Exception as error:
        return error
    raise AssertionError("it did not fail")


@pytest.fixture
def listener():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        yield listener, f"http://127.0.0.1:{listener.getsockname()[1]}/{SECRET}?key={SECRET}"


@pytest.mark.parametrize("library", [httpx, requests], ids=lambda library: library.__name__)
class TestHttp:
    @pytest.mark.parametrize(
        ("status", "body", "expected"),
        [
            (401, f"The key {SECRET} is wrong", "PERMANENT_ERROR"),
            (422, "amount must be positive", "INVALID_ARGUMENTS"),
            (429, {"error": {"code": "insufficient_quota"}}, "PERMANENT_ERROR"),
            (502, "", "OUTCOME_UNKNOWN"),
            (503, "x" * 100_000, "OUTCOME_UNKNOWN"),
        ],
        ids=lambda value: str(value)[:20],
    )
    def test_statuses(self, client, model, library, status, body, expected):
        model.says(Http(status, body))
        error = post(library, f"{model.url}/chat/completions")
        for held in (error, error.response):
            assert reason(client, held) == expected
            assert client.failure["status"] == status
            assert len(client.failure["error_message"]) <= 500

    def test_the_address_is_cut_to_its_host(self, client, model, library):
        reason(client, post(library, f"{model.url}/{SECRET}?key={SECRET}"))
        assert client.failure["error_message"] == "HTTP 404 from 127.0.0.1"

    def test_retry_after_in_seconds_or_as_a_date(self, model, library):
        for text in ("600", formatdate(time.time() + 600, usegmt=True)):
            model.says(Http(429, "", {"Retry-After": text}))
            error = post(library, f"{model.url}/chat/completions")
            assert 540 < read_tool_error(error)["retry_after"] <= 600

    def test_a_refused_connection_did_nothing(self, client, library, listener):
        assert reason(client, post(library, listener[1])) == "RETRYABLE_ERROR"
        assert client.result["decision"]["error_category"] == "TRANSIENT"

    def test_a_timeout_may_have_acted(self, client, library, listener):
        listener[0].listen()
        error = post(library, listener[1], timeout=(10, 0.05))  # To connect, and to read.
        assert reason(client, error) == "OUTCOME_UNKNOWN"
        assert reason(client, error, idempotent=True) == "RETRYABLE_ERROR"

    @pytest.mark.parametrize("sent", [b"", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nab"])
    def test_so_may_a_connection_that_was_lost(self, client, library, listener, sent):
        def hang_up():
            with listener[0].accept()[0] as connection:
                connection.recv(1)
                connection.sendall(sent)

        listener[0].listen()
        threading.Thread(target=hang_up).start()
        error = post(library, listener[1])
        assert reason(client, error) == "OUTCOME_UNKNOWN"
        wrapped = RuntimeError("the payment failed")
        wrapped.__cause__ = error
        assert reason(client, ExceptionGroup("tasks", [wrapped])) == "OUTCOME_UNKNOWN"


@pytest.fixture(scope="module")
def grpc_address():
    def abort(request, context):
        context.set_trailing_metadata([("grpc-retry-pushback-ms", "1500")])
        context.abort(grpc.StatusCode[request.decode()], "it failed")

    methods = {"Pay": grpc.unary_unary_rpc_method_handler(abort)}
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("T", methods)]
    )
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield address
    server.stop(None).wait()


DIRECT = [("grpc.enable_http_proxy", 0)]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("UNAVAILABLE", "OUTCOME_UNKNOWN"),
        ("DEADLINE_EXCEEDED", "OUTCOME_UNKNOWN"),
        ("INVALID_ARGUMENT", "INVALID_ARGUMENTS"),
        ("PERMISSION_DENIED", "PERMANENT_ERROR"),
    ],
)
def test_grpc(client, grpc_address, code, expected):
    async def with_asyncio():
        async with grpc.aio.insecure_channel(grpc_address, DIRECT) as channel:
            await channel.unary_unary("/T/Pay")(code.encode())

    with grpc.insecure_channel(grpc_address, DIRECT) as channel:
        plainly = channel.unary_unary("/T/Pay")
        for attempt in (lambda: plainly(code.encode()), lambda: asyncio.run(with_asyncio())):
            with pytest.raises(grpc.RpcError) as caught:
                attempt()
            assert reason(client, caught.value) == expected
            kept = [client.failure[name] for name in ("status", "error_message", "retry_after")]
            assert kept == [code, "it failed", 1.5]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("pay", {"amount": 1}, "OUTCOME_UNKNOWN"),
        ("pay", {"amount": "some"}, "OUTCOME_UNKNOWN"),
        ("pay", {"amount": 2}, "OUTCOME_UNKNOWN"),
        ("pay", {"amount": 3}, "OUTCOME_UNKNOWN"),
        ("refund", {}, "PERMANENT_ERROR"),
    ],
    ids=["isError", "arguments", "protocol error", "timeout", "unknown tool"],
)
def test_mcp(client, tool, arguments, expected):
    server = MCPServer("bank", log_level="CRITICAL")

    @server.tool()
    async def pay(amount: int) -> str:
        if amount == 2:
            raise MCPError(-32603, "it broke")
        if amount == 3:
            await asyncio.Event().wait()
        raise ToolError("rate limit reached")

    async def ask():
        async with mcp.Client(server) as session:
            patience = 0.05 if arguments == {"amount": 3} else None
            return await session.call_tool(tool, arguments, read_timeout_seconds=patience)

    try:
        failed = asyncio.run(ask())
        assert reason(client, failed.model_dump(mode="json", by_alias=True)) == expected
    except* MCPError as group:
        failed = group
    assert reason(client, failed) == expected


@pytest.mark.parametrize(
    ("hints", "amount", "expected"),
    [
        ({"read_only_hint": True}, 5, "RETRYABLE_ERROR"),
        ({"idempotent_hint": True}, 5, "RETRYABLE_ERROR"),
        ({"idempotent_hint": False}, 5, "OUTCOME_UNKNOWN"),
        ({}, "some", "INVALID_ARGUMENTS"),
    ],
)
def test_an_mcp_tool_gives_its_hints_and_its_schema(client, hints, amount, expected):
    schema = {"type": "object", "properties": {"amount": {"type": "integer"}}}
    annotations = mcp.types.ToolAnnotations(**hints)
    tool = mcp.types.Tool(name="pay", input_schema=schema, annotations=annotations)
    for form in (tool, tool.model_dump(by_alias=True)):
        client.report_call(form, {"isError": True}, arguments={"amount": amount})
        assert (client.failure["tool"], outcome(client.result)[1]) == ("pay", expected)


def test_the_callers_word_on_the_effect_counts(client):
    assert reason(client, TimeoutError(), effect="none") == "RETRYABLE_ERROR"
    assert reason(client, ConnectionRefusedError(), effect="unknown") == "OUTCOME_UNKNOWN"
    with pytest.raises(MendgateError, match='"none" or "unknown"'):
        reason(client, TimeoutError(), effect=False)


def test_a_group_is_a_refusal_only_if_each_member_is(client):
    refused = ConnectionRefusedError(111, "Connection refused")
    assert reason(client, ExceptionGroup("", [refused, refused])) == "RETRYABLE_ERROR"
    assert reason(client, ExceptionGroup("", [refused, ValueError()])) == "OUTCOME_UNKNOWN"


def test_a_code_that_an_exception_only_quotes_proves_nothing(client):
    quoting = RuntimeError("The charge failed: [Errno 111] Connection refused")
    assert reason(client, quoting) == "OUTCOME_UNKNOWN"
    quoting.__context__ = ConnectionRefusedError(111, "Connection refused")
    assert reason(client, quoting) == "RETRYABLE_ERROR"


def test_what_did_not_fail_is_refused(client):
    for fine in ({"content": [], "isError": False}, httpx.Response(200), None):
        with pytest.raises(TypeError, match="shows no error"):
            client.report_call("pay", fine)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"no route to postgres://ana:{SECRET}@db:5432/pay", "no route to postgres://db:5432"),
        (f"refused api_key={SECRET}&a=1", "refused api_key=[hidden]&a=1"),
        (f"sent {{'token': '{SECRET}'}}", "sent {'token': '[hidden]'}"),
        (f'{{"authorization": "Basic {SECRET}"}}', '{"authorization": "[hidden]"}'),
        (f"Illegal header value b'Token {SECRET}'", "Illegal header value b'[hidden]'"),
        (f"insert failed\n[parameters: ('{SECRET}',)]", "insert failed"),
        ("", "no message"),
        ("half \ud83d", "half \\ud83d"),
    ],
    ids=range(8),
)
def test_of_an_unknown_error_one_clean_line_is_kept(text, kept):
    assert read_tool_error(RuntimeError(text))["error_message"] == kept


def test_a_commands_arguments_are_not_kept(client):
    with pytest.raises(subprocess.CalledProcessError) as caught:
        subprocess.run([sys.executable, "-Sc", "raise SystemExit(3)", SECRET], check=True)
    reason(client, caught.value)
    assert client.failure["error_message"] == "The command ended with status 3."


def test_an_error_that_cannot_be_read_still_has_a_name():
    class OddError(Exception):
        def __str__(self):
            raise KeyError

    found = read_tool_error(OddError())
    assert (found["error_type"], found["error_message"]) == ("OddError", "no message")


def test_a_repairer_that_returns_an_mcp_error_has_failed(monkeypatch):
    text = mcp.types.TextContent(type="text", text="rate limit reached")
    failed = mcp.types.CallToolResult(content=[text], is_error=True)
    monkeypatch.setattr(function, "load", lambda _: lambda task: failed)
    due = read_due(outcome_record(verdict_on(call(status=429))).value)
    entry = function.FunctionRepairer("f", 10).attempt(due)
    assert (entry["error_message"], "result" in entry) == ("rate limit reached", False)
