"""The topology and the wire records as an AsyncAPI 3 document, from mendgate's side."""

from collections.abc import Mapping

from mendgate import __version__
from mendgate.records import headers
from mendgate.records.names import INTACT_REASONS, Action, Kind, Reason, Route
from mendgate.records.topology import PARTITIONS, TOPICS, Topic
from mendgate.values.exact import Json

_APPLICATIONS = ("producer", "application")
_BINDING = {"bindingVersion": "0.5.0"}
_DIGITS = {"pattern": "^[0-9]+$"}
_HEADERS: dict[str, tuple[str, Json]] = {
    headers.ID: ("The failure's id.", {}),
    headers.KIND: ("The failure's kind.", {"enum": list(Kind)}),
    headers.BUDGET: ("Repair attempts allowed.", _DIGITS),
    headers.ATTEMPTS: ("Repair attempts spent.", _DIGITS),
    headers.DECISION: ("The gate's decision.", {"enum": list(Action)}),
    headers.REASON: ("The decision's reason code.", {"enum": list(Reason)}),
    headers.DUE: ("On a delay topic: when the repair is due.", {"format": "date-time"}),
    headers.INTACT: ("Marks the record as the original bytes.", {"const": "true"}),
    headers.DETAIL: ("Why the record is unusable.", {}),
    headers.SOURCE: ("Where it was read, as topic-partition-offset.", {}),
    headers.PART: ("i/n, if the record had to be split.", {"pattern": "^[0-9]+/[0-9]+$"}),
    headers.MOVED: ("On a held record that was moved: its first offset, @, and its time.", {}),
    headers.TRACEPARENT: ("The W3C trace context.", {}),
    headers.TICKET: ("Set by the Python client, to tell two reports with one id apart.", {}),
}
_CARRIED = (
    headers.ID,
    headers.KIND,
    headers.BUDGET,
    headers.ATTEMPTS,
    headers.TRACEPARENT,
    headers.TICKET,
)
_LABELS = (headers.ID, headers.KIND, headers.DECISION, headers.REASON)
_MARKS = (headers.INTACT, headers.DETAIL, headers.SOURCE, headers.PART, headers.MOVED)
_MESSAGES = {
    "failure": ("A model's output or a tool call that failed.", _CARRIED),
    "result": (
        "A decision, with the value or what is left of it.",
        (*_LABELS, *_CARRIED, headers.DUE, headers.MOVED),
    ),
    "audit": ("A decision or a person's action, with all that led to it.", _LABELS),
    "loss": ("Records that expired before a role had read them.", ()),
    "resolution": ("A person's word that a held record is settled.", (headers.ID,)),
    "erasure": ("Who erased, and digests of what; or a record that an erasure ended.", ()),
    "claims": ("A claim on a call, its answer, a heartbeat or a cancel.", ()),
    "intact": (
        f"The original bytes of a record that ended in {' or '.join(sorted(INTACT_REASONS))}.",
        (*_LABELS, *_MARKS),
    ),
}


def asyncapi(schemas: Mapping[str, Json]) -> Json:
    """`schemas` holds the JSON Schema of each message but `intact`, by its name."""
    components: dict[str, Json] = {}
    for name, schema in schemas.items():
        root = {key: part for key, part in schema.items() if key not in ("$schema", "$defs")}
        for title, part in {name: root, **schema.get("$defs", {})}.items():
            if components.setdefault(title, converted := _as_component(part)) != converted:
                raise ValueError(f"Two different schemas are named {title}")
    return {
        "asyncapi": "3.1.0",
        "info": {
            "title": "mendgate",
            "version": __version__,
            "description": "Topics have their default names here, which a prefix or a setting "
            "can change. Read with isolation.level=read_committed. Keys, and headers that are "
            "not listed, are kept on every hop.",
        },
        "defaultContentType": "application/json",
        "servers": {"local": {"host": "localhost:9092", "protocol": "kafka"}},
        "channels": {str(topic.name): _channel(topic) for topic in TOPICS},
        "operations": {name: each for topic in TOPICS for name, each in _operations(topic).items()},
        "components": {
            "messages": {name: _message(name) for name in _MESSAGES},
            "schemas": components,
        },
    }


def _channel(topic: Topic) -> Json:
    names: list[str] = ["resolution" if topic.holds == "state" else topic.holds]
    names += ["intact"] if topic.name == Route.DEAD_LETTER else []
    names += ["loss"] if topic.holds == "audit" else []
    names += ["erasure"] if topic.holds in ("audit", "state") else []
    config = {k: [v] if k == "cleanup.policy" else int(v) for k, v in topic.config.items()}
    return {
        "address": topic.name,
        "summary": f"{topic.purpose}.",
        "description": f"Written by: {', '.join(topic.writers)}. "
        f"Read by: {', '.join(topic.readers)}.",
        "messages": {name: {"$ref": f"#/components/messages/{name}"} for name in names},
        "bindings": {"kafka": {"partitions": PARTITIONS, "topicConfiguration": config, **_BINDING}},
    }


def _operations(topic: Topic) -> dict[str, Json]:
    sides = {"send": topic.writers, "receive": topic.readers}
    return {
        f"{action}-{topic.name}": {
            "action": action,
            "channel": {"$ref": f"#/channels/{topic.name}"},
            "summary": f"By: {', '.join(own)}.",
        }
        for action, parties in sides.items()
        if (own := [party for party in parties if party not in _APPLICATIONS])
    }


def _message(name: str) -> Json:
    summary, names = _MESSAGES[name]
    described = {
        header: {"type": "string", "description": _HEADERS[header][0], **_HEADERS[header][1]}
        for header in names
    }
    content: Json = {"payload": {"$ref": f"#/components/schemas/{name}"}}
    if name == "intact":
        binary = {"type": "string", "format": "binary"}
        content = {"contentType": "application/octet-stream", "payload": binary}
    return {
        "name": name,
        "summary": summary,
        "headers": {"type": "object", "properties": described},
        **({"correlationId": {"location": f"$message.header#/{headers.ID}"}} if names else {}),
        **content,
    }


def _as_component(schema: Json) -> Json:
    """AsyncAPI's schemas are draft 7, and live in one table."""
    if isinstance(schema, list):
        return [_as_component(item) for item in schema]
    if isinstance(schema, dict):
        return {"items" if k == "prefixItems" else k: _as_component(v) for k, v in schema.items()}
    if isinstance(schema, str) and schema.startswith("#/$defs/"):
        return schema.replace("#/$defs/", "#/components/schemas/")
    return schema
