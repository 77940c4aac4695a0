"""Build the record that reports a failure."""

import sys
import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, TypedDict

import orjson

from mendgate.adapters.foreign import jsonable
from mendgate.client.arguments import converted
from mendgate.errors import MendgateError
from mendgate.records import headers
from mendgate.records.envelope import Headers, Incoming, Outgoing
from mendgate.records.names import Kind, UnusableError
from mendgate.records.reading import parse, validate
from mendgate.records.topology import REPAIR
from mendgate.schema import InvalidSchemaError, compile_schema
from mendgate.values.exact import Json, dumps
from mendgate.values.limits import TooLargeError

_FIELDS = ("risk", "expires_at", "model", "prompt_version", "meta")


class Options(TypedDict, total=False):
    """What a report of either kind may say."""

    id: str | None
    key: str | bytes | None
    risk: str | None
    budget: int | None
    expires_at: datetime | None
    model: str | None
    prompt_version: str | None
    meta: Any
    headers: Mapping[str, str | bytes | None] | Headers | None


class RepairOptions(Options, total=False):
    """What a report of an output may say, and so a repair."""

    prompt: Any
    error: BaseException | str | None
    finish_reason: str | None
    errors: Sequence[str | Mapping[str, Any]]
    context: Mapping[str, Any] | None
    partial_allowed: bool | None
    schema_ref: str | None
    locale: str | None
    tool: str | None
    call: str | int | None
    validation_context: Any
    keep_attachments: bool | None


def json_schema(schema: Any) -> Json:
    """A model's JSON Schema, or the JSON Schema itself once it has proved usable."""
    try:
        return compile_schema(schema).document
    except (InvalidSchemaError, TooLargeError) as error:
        raise MendgateError(f"The schema cannot be used: {error}") from None


def tool_fields(tool: Any) -> dict[str, Json]:
    """What a name, or an MCP `Tool` as an object or a dict, says of a call."""
    if not isinstance(described := jsonable(tool), dict):
        return {"tool": tool}
    hints = described.get("annotations") or {}
    safe = any(hints.get(hint) is True for hint in ("readOnlyHint", "idempotentHint"))
    schema = described.get("inputSchema")
    parameters = None if schema is None else json_schema(schema)
    return {"tool": described.get("name"), "parameters": parameters, "idempotent": safe or None}


def in_context(schema: Any, context: Any) -> Any:
    """The schema, whose validators then get `context` as `info.context`."""
    if context is None or isinstance(schema, str | None):
        return schema
    json_schema(schema)
    return compile_schema(schema).with_context(context)


def build_report(kind: Kind, fields: dict[str, Json], options: Options) -> Outgoing:
    """Raises MendgateError for a record that the gate could only dead-letter."""
    known = RepairOptions if kind is Kind.OUTPUT else Options
    for name in options.keys() - known.__optional_keys__:
        raise TypeError(f"A report takes no argument {name!r}")
    token = uuid.uuid4().hex
    own = options.get("id")
    failure_id = token if own in (None, "") else str(own)
    chosen = given(**{name: options.get(name) for name in _FIELDS})
    if isinstance(expires := chosen.get("expires_at"), datetime):
        chosen["expires_at"] = expires.astimezone()  # In Python a time with no zone is local.
    value = encode({"kind": kind, "id": failure_id, **given(**fields), **chosen})
    try:
        validate(parse(value))
    except UnusableError as error:
        raise MendgateError(f"The failure cannot be reported. {error}") from None
    key = as_key(options.get("key"))
    marks = {
        headers.ID: failure_id,
        headers.KIND: kind,
        headers.ATTEMPTS: None,
        headers.TICKET: token,
    }
    carried = headers.next_hop(_headers(options), marks)
    return Outgoing(REPAIR, value, carried, failure_id.encode() if key is None else key)


def id_of(record: Outgoing | Incoming) -> str:
    return headers.last(record.headers, headers.ID) or ""


def as_key(key: str | bytes | None) -> bytes | None:
    return key if key is None or isinstance(key, bytes) else str(key).encode()


def given(**fields: Json) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not None}


def encode(document: dict[str, Json]) -> bytes:
    written = {}
    for name, value in document.items():
        try:
            # A schema has been compiled, so it is JSON already, and often most of the record.
            written[name] = orjson.Fragment(dumps(value if name == "schema" else jsonable(value)))
        except (TypeError, ValueError, RecursionError):
            raise MendgateError(
                f'The failure cannot be reported: its "{name}" is not JSON. Use text, finite '
                "numbers, dates, lists, dicts with text keys, dataclasses and pydantic models."
            ) from None
    return dumps(written)


def _headers(options: Options) -> Headers:
    given = options.get("headers") or ()
    pairs = given.items() if isinstance(given, Mapping) else given
    own = converted("headers", pairs, _as_headers, "a dict, or a list of names with values")
    # A span that is current is nearer to the failure than one in headers that are passed on.
    if trace := _trace_context():
        own = headers.replace(own, {headers.TRACESTATE: None, **trace})
    budget = options.get("budget")
    if budget is not None and (type(budget) is not int or budget < 0):
        raise MendgateError(f"The budget is {budget!r}. It must be a whole number, 0 or more.")
    return own if budget is None else headers.replace(own, {headers.BUDGET: budget})


def _as_headers(pairs: Any) -> Headers:
    return [(name, as_key(value)) for name, value in pairs]


def _trace_context() -> dict[str, str]:
    """No span can be current unless the application has imported OpenTelemetry."""
    carrier: dict[str, str] = {}
    if "opentelemetry.trace" in sys.modules:
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(carrier)
    return carrier
