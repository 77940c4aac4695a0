import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from mendgate.errors import MendgateError
from mendgate.worker.tracing import open_tracer
from tests.support.loopback import serving
from tests.support.records import BAD_ENUM, call, output

TRACE, CALLER = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
HEADERS = {"traceparent": f"00-{TRACE}-{CALLER}-01", "tracestate": "team=billing"}


@pytest.fixture
def collector():
    """The variable that names it, and the spans that it has received."""
    spans = []

    def answer(_path, body, _headers):
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            spans.extend(span for scope in resource.scope_spans for span in scope.spans)
        return 200, b""

    with serving(answer) as url:
        yield {"OTEL_EXPORTER_OTLP_ENDPOINT": url}, spans


@pytest.mark.slow
def test_without_spans_the_context_passes_through_every_hop(stack, model):
    model.says({"currency": "EUR"})
    stack.apply(1).produce(output(BAD_ENUM), call(status=429), b"?", headers=HEADERS)
    stack.worker(env=model.env)
    stack.wait_for(3, "repaired", "repair-retry")

    topics = (
        "repair",
        "repair-delay-1s",
        "repair-retry",
        "repaired",
        "dead-letter",
        "repair-audit",
    )
    records = stack.read(*topics)
    assert {record.topic for record in records} == set(topics)
    assert all({name: record.header(name) for name in HEADERS} == HEADERS for record in records)


def test_each_decision_attempt_and_model_call_is_a_span_of_the_callers_trace(
    stack, model, collector
):
    env, spans = collector
    model.says({"currency": "EUR"})
    stack.apply(1).produce(output(BAD_ENUM, id="a"), headers=HEADERS)
    worker = stack.worker(env=model.env | env)
    (result,) = stack.wait_for(1, "repaired")
    worker.stop()

    first, attempt, chat, last = spans = sorted(spans, key=lambda span: span.start_time_unix_nano)
    assert [span.name for span in spans] == ["decide", "attempt", "chat small", "decide"]
    assert {span.trace_id.hex() for span in spans} == {TRACE}
    parents = [bytes.fromhex(CALLER), first.span_id, attempt.span_id, attempt.span_id]
    assert [span.parent_span_id for span in spans] == parents
    assert result.header("traceparent") == f"00-{TRACE}-{last.span_id.hex()}-01"
    assert result.header("tracestate") == "team=billing"
    said = {entry.key: entry.value.string_value for entry in last.attributes}
    assert (said["mendgate.id"], said["mendgate.route"]) == ("a", "repaired")
    assert (said["messaging.system"], said["messaging.operation.type"]) == ("kafka", "process")
    assert said["messaging.destination.name"] == f"{stack.prefix}repair"
    assert said["messaging.destination.partition.id"] == "0"
    assert {e.key: e.value.string_value for e in chat.attributes}["server.address"] == "127.0.0.1"
    assert {e.key: e.value.int_value for e in chat.attributes}["gen_ai.usage.input_tokens"] == 70
    assert not any(b"A-7" in span.SerializeToString() for span in spans)


@pytest.mark.parametrize(
    ("variables", "service"),
    [
        ({}, "mendgate"),
        ({"OTEL_RESOURCE_ATTRIBUTES": "service.name=billing,team=a"}, "billing"),
        ({"OTEL_RESOURCE_ATTRIBUTES": "service.name=billing", "OTEL_SERVICE_NAME": "own"}, "own"),
        ({"OTEL_TRACES_EXPORTER": "none"}, None),
        ({"OTEL_SDK_DISABLED": "true"}, None),
    ],
)
def test_the_standard_variables_apply(monkeypatch, variables, service):
    def answer(_path, body, _headers):
        for sent in ExportTraceServiceRequest.FromString(body).resource_spans:
            resource.update(
                {entry.key: entry.value.string_value for entry in sent.resource.attributes}
            )
        return 200, b""

    resource = {}
    with serving(answer) as url:
        for name, value in {"OTEL_EXPORTER_OTLP_ENDPOINT": url, **variables}.items():
            monkeypatch.setenv(name, value)
        tracer = open_tracer(None)
        with tracer.span("decide"):
            pass
        tracer.close()
    assert resource.get("service.name") == service


@pytest.mark.parametrize(
    ("protocol", "message"),
    [("grpc", "pip install opentelemetry-exporter-otlp-proto-grpc"), ("http/json", "Use http/")],
)
def test_a_protocol_that_cannot_be_spoken_is_refused(monkeypatch, protocol, message):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
    with pytest.raises(MendgateError, match=message):
        open_tracer(True)
