"""What a report's arguments become in its record."""

import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import get_args

import pytest
from opentelemetry.sdk.trace import TracerProvider

import mendgate
from mendgate import Client, MendgateError
from mendgate.adapters.exchange import Exchange
from mendgate.client.failures import Options
from mendgate.client.outcomes import Status
from mendgate.client.outputs import answer_fields
from mendgate.reading.messages import Response
from mendgate.records.failure import MAX_LIBRARY_ATTEMPTS
from tests.client.invoices import Invoice
from tests.support.records import BAD_ENUM, GOOD, INVOICE, MENDABLE, PROMPT, VALUE, outcome


def headers_of(client):
    names = [name for name, _ in client.record.headers]
    assert len(names) == len(set(names))
    return dict(client.record.headers)


def test_an_output_with_all_that_can_be_said(client):
    ticket = client.report_output(
        INVOICE,
        MENDABLE.encode(),
        prompt=[("system", "Be exact."), {"role": "user", "content": PROMPT}],
        finish_reason="stop",
        errors=["it is not JSON"],
        context={"day": date(2027, 4, 21)},
        partial_allowed=True,
        id="order-7",
        key="ana",
        risk="high",
        budget=2,
        expires_at=datetime(2100, 1, 1, tzinfo=UTC),
        model="large",
        prompt_version="3",
        meta={"tenant": 4},
        headers={"tenant": "4", "raw": b"\xff", "nothing": None},
    )
    failure = client.failure
    assert datetime.fromisoformat(failure.pop("expires_at")) == datetime(2100, 1, 1, tzinfo=UTC)
    assert failure == {
        "kind": "output",
        "id": "order-7",
        "output": MENDABLE,
        "schema": INVOICE,
        "prompt": [{"role": "system", "content": "Be exact."}, {"role": "user", "content": PROMPT}],
        "finish_reason": "stop",
        "errors": ["it is not JSON"],
        "context": {"day": "2027-04-21"},
        "partial_allowed": True,
        "risk": "high",
        "model": "large",
        "prompt_version": "3",
        "meta": {"tenant": 4},
    }
    headers = headers_of(client)
    assert len(headers.pop("mendgate-ticket")) == 32
    assert headers == {
        "tenant": b"4",
        "raw": b"\xff",
        "nothing": None,
        "mendgate-budget": b"2",
        "mendgate-id": b"order-7",
        "mendgate-kind": b"output",
    }
    assert (ticket.id, client.record.key, client.result["value"]) == ("order-7", b"ana", VALUE)


def test_a_call_keeps_every_digit(client):
    arguments = {"amount": Decimal("0.10000000000000000000010"), "account": 10**30 + 1}
    client.report_call(
        "pay",
        TimeoutError(),
        arguments=arguments,
        idempotent=True,
        alternatives={"wire": "Slower"},
        budget=0,
    )
    assert (
        b'{"amount":0.10000000000000000000010,"account":1000000000000000000000000000001}'
        in client.record.value
    )
    assert client.result["route"] == "tool-fallback"


def test_a_catalogues_name_stands_in_for_the_schema(client):
    for schema, more in [("invoice@1", {}), (Invoice, {"schema_ref": "invoice@1"})]:
        client.report_output(schema, GOOD, **more)
        assert (client.failure["schema_ref"], "schema" in client.failure) == ("invoice@1", False)


def test_headers_that_are_passed_on_bring_no_other_failures_marks(client):
    stale = [("mendgate-id", b"old"), ("mendgate-attempts", b"3"), ("mendgate-intact", b"true")]
    ticket = client.report_output(INVOICE, BAD_ENUM, headers=stale)
    assert headers_of(client)["mendgate-id"] == client.record.key == ticket.id.encode()
    assert (outcome(client.result)[0], client.result["attempts"]) == ("repair-retry", 1)


def test_the_current_span_becomes_the_traceparent(client):
    client.report_output(INVOICE, GOOD)
    assert "traceparent" not in headers_of(client)
    with TracerProvider().get_tracer("app").start_as_current_span("extract") as span:
        client.report_output(INVOICE, GOOD, headers={"traceparent": "old", "tracestate": "a=b"})
    context, headers = span.get_span_context(), headers_of(client)
    assert headers["traceparent"].startswith(
        b"00-%032x-%016x-" % (context.trace_id, context.span_id)
    )
    assert "tracestate" not in headers


def test_of_very_many_attempts_the_first_and_the_last_ones_are_kept():
    fields = answer_fields(
        Exchange([Response(str(n)) for n in range(50)], library="x"), None, {}, None
    )
    assert (fields["output"], fields["history"][-1]["model_response"]) == ("0", "49")
    assert len(fields["history"]) == MAX_LIBRARY_ATTEMPTS


@pytest.mark.parametrize(
    ("schema", "output", "options", "message"),
    [
        ({"type": "text"}, GOOD, {}, "The schema cannot be used"),
        (GOOD, Invoice, {}, 'its "output" is not JSON'),
        (Invoice, None, {}, "The output is None"),
        (Invoice, Invoice(**VALUE), {}, "neither raw text nor a response"),
        (Invoice, b"\xff", {}, "not UTF-8"),
        (Invoice, KeyError("total"), {}, "KeyError holds no answer"),
        (Invoice, {"total": float("nan")}, {}, 'its "output" is not JSON'),
        (Invoice, "x" * (5 << 20), {}, "The limit is 4,194,304"),
        (Invoice, GOOD, {"meta": object()}, 'its "meta" is not JSON'),
        (Invoice, GOOD, {"risk": "severe"}, '"risk" is "severe"'),
        (Invoice, GOOD, {"id": "x" * 600}, '"id" is'),
        (Invoice, GOOD, {"budget": -1}, "whole number"),
    ],
    ids=range(12),
)
def test_what_the_gate_could_not_use_is_refused_at_once(client, schema, output, options, message):
    with pytest.raises(MendgateError, match=message):
        client.report_output(schema, output, **options)
    assert client.record is None


def test_a_value_that_holds_itself_is_refused(client):
    meta = []
    meta.append(meta)
    with pytest.raises(MendgateError, match='its "meta" is not JSON'):
        client.report_output(Invoice, GOOD, meta=meta)


def test_a_parsed_answer_with_a_responses_keys_is_still_the_answer(client):
    quiz = {"model": "T", "choices": ["black", "black"]}
    client.report_output({"type": "object"}, quiz)
    assert client.result["value"] == quiz


def test_a_misspelled_option_is_not_dropped(client):
    with pytest.raises(TypeError, match="riks"):
        client.report_output(Invoice, GOOD, riks="HIGH")


def test_a_wrong_setting_shows_when_the_client_is_made(monkeypatch):
    monkeypatch.setenv("MENDGATE_BOOTSTRP", "127.0.0.1:1")
    with pytest.raises(MendgateError, match="MENDGATE_BOOTSTRAP"):
        Client()


def test_none_of_the_libraries_is_imported():
    optional = "instructor openai pydantic_ai langchain_core grpc mcp requests opentelemetry pytest"
    code = (
        "import sys, mendgate\n"
        "assert 'pydantic' not in sys.modules\n"
        "mendgate.Client\n"
        f"print(*sys.modules.keys() & {set(optional.split())})"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_the_manual_names_all_that_is_public(request):
    manual = (request.config.rootpath / "docs" / "python.md").read_text()
    names = [*mendgate.__all__, *get_args(Status), *Options.__annotations__]
    assert [name for name in names if f"`{name}`" not in manual] == []
    assert [getattr(mendgate, name).__name__ for name in mendgate.__all__] == mendgate.__all__


def test_data_in_a_prompt_keeps_its_names(client):
    prompt = ["Extract it.", {"role": "tool", "content": {"total": 5, "tax": 1}}, {"due": "May"}]
    client.report_output(Invoice, MENDABLE, prompt=prompt)
    said = [(message["role"], message["content"]) for message in client.failure["prompt"]]
    assert said == [("user", "Extract it."), ("tool", "total: 5\ntax: 1"), ("user", "due: May")]
