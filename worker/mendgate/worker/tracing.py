"""Spans, where OpenTelemetry is installed and has a collector to send to.

A span holds ids, routes and counts, never a payload. Without spans, `traceparent` passes through.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from mendgate.errors import MendgateError
from mendgate.records import headers
from mendgate.records.envelope import Incoming, Position
from mendgate.records.release import RELEASE

_DESTINATIONS = (
    "OTEL_TRACES_EXPORTER",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
)
_PROTOCOLS = ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")
_OTLP_EXPORTERS = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}
_CONTEXT = (headers.TRACEPARENT, headers.TRACESTATE)


@dataclass(frozen=True, slots=True)
class Tracer:
    """The default one makes no spans."""

    provider: Any = None

    @contextmanager
    def span(
        self, name: str, kind: str = "INTERNAL", parent: Any = None
    ) -> Iterator[dict[str, Any]]:
        """The span's attributes, for the block to fill in."""
        attributes: dict[str, Any] = {}
        if self.provider is None:
            yield attributes
            return
        from opentelemetry.trace import SpanKind, StatusCode

        # An exception's message could hold a payload, so only its type is kept.
        with self.provider.get_tracer("mendgate", RELEASE).start_as_current_span(
            name, parent, SpanKind[kind], record_exception=False, set_status_on_exception=False
        ) as span:
            try:
                yield attributes
            except Exception as error:
                attributes.setdefault("error.type", type(error).__name__)
                span.set_status(StatusCode.ERROR)
                raise
            finally:
                span.set_attributes(attributes)

    @contextmanager
    def hop(self, name: str, record: Incoming) -> Iterator[tuple[Incoming, dict[str, Any]]]:
        """A span under the record's own, and the record with this span as the next hop's parent."""
        if self.provider is None:
            yield record, {}
            return
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        propagator = TraceContextTextMapPropagator()
        carried = {name: headers.texts(record.headers, name) for name in _CONTEXT}
        with self.span(name, "CONSUMER", propagator.extract(carried)) as attributes:
            onward: dict[str, Any] = dict.fromkeys(_CONTEXT)
            propagator.inject(onward)
            attributes |= {"mendgate.source": str(record.position), **_messaging(name, record)}
            yield replace(record, headers=headers.replace(record.headers, onward)), attributes

    def close(self) -> None:
        if self.provider is not None:
            self.provider.shutdown()


def _messaging(operation: str, record: Incoming) -> dict[str, Any]:
    """OpenTelemetry's conventions for Kafka, less the key, which may be personal data."""
    attributes: dict[str, Any] = {
        "messaging.system": "kafka",
        "messaging.operation.type": "process",
        "messaging.operation.name": operation,
        "messaging.message.body.size": len(record.value or b""),
    }
    if isinstance(place := record.position, Position):
        attributes["messaging.destination.name"] = place.topic
        attributes["messaging.destination.partition.id"] = str(place.partition)
        attributes["messaging.kafka.offset"] = place.offset
    return attributes


def open_tracer(wanted: bool | None) -> Tracer:
    """If `wanted` is None, there are spans when a collector is named and the extra is installed."""
    if not (wanted or (wanted is None and any(map(os.environ.get, _DESTINATIONS)))):
        return Tracer()
    try:
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        if wanted:
            raise MendgateError('Spans need OpenTelemetry. Install the "otel" extra.') from None
        return Tracer()
    names = (os.environ.get("OTEL_TRACES_EXPORTER") or "otlp").lower().replace(",", " ").split()
    if not (exporters := [_exporter(name) for name in names if name != "none"]):
        return Tracer()
    resource = Resource.create()
    if str(resource.attributes["service.name"]).startswith("unknown_service"):
        resource = resource.merge(Resource({"service.name": "mendgate"}))
    provider = TracerProvider(resource=resource)
    for exporter in exporters:
        provider.add_span_processor(BatchSpanProcessor(exporter))
    return Tracer(provider)


def _exporter(name: str) -> Any:
    """As the SDK finds it. Its own set-up would also install a provider for the whole process."""
    from importlib.metadata import entry_points

    if name == "otlp":
        protocol = next(filter(None, map(os.environ.get, _PROTOCOLS)), "http/protobuf").strip()
        if protocol not in _OTLP_EXPORTERS:
            raise MendgateError(f'The OTLP protocol is "{protocol}". Use http/protobuf or grpc.')
        name = _OTLP_EXPORTERS[protocol]
    for installed in entry_points(group="opentelemetry_traces_exporter", name=name):
        return installed.load()()
    raise MendgateError(
        f'The OTEL_ variables ask for the exporter "{name}", which is not installed. '
        f"Install it with: pip install opentelemetry-exporter-{name.replace('_', '-')}"
    )
