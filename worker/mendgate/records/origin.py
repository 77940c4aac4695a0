"""Where another system's dead letter came from and why, as its headers tell."""

from mendgate.records.envelope import Headers
from mendgate.values.exact import Json
from mendgate.values.text import shorten

_LONGEST_TEXT = 4000
"""The headers pass through whole, stack trace included, so this copy can be short."""

_PLACE = ("topic", "partition", "offset", "timestamp")
# Each field's header, less its prefix.
_SPRING = {field: f"original-{field}" for field in _PLACE} | {
    "error_type": "exception-fqcn",
    "cause_type": "exception-cause-fqcn",
    "error_message": "exception-message",
}
_KAFKA = {"topic": "topic", "partition": "partition", "offset": "offset"}
_CONNECT = _KAFKA | {
    "connector": "connector.name",
    "stage": "stage",
    "error_type": "exception.class.name",
    "error_message": "exception.message",
}
_STREAMS = _KAFKA | {"error_type": "exception", "error_message": "message"}
_SYSTEMS = (
    ("spring", "kafka_dlt-", _SPRING),
    ("spring", "kafka_", _SPRING),
    ("connect", "__connect.errors.", _CONNECT),
    ("streams", "__streams.errors.", _STREAMS),
)


def read_origin(headers: Headers) -> dict[str, Json]:
    """Headers repeat on each retry. The first place is the origin, and the last error is why."""
    first, last = dict(reversed(headers)), dict(headers)
    for system, prefix, names in _SYSTEMS:
        found = {
            field: _read(field, value, system)
            for field, name in names.items()
            if (value := (first if field in _PLACE else last).get(prefix + name))
        }
        if found:
            return {"system": system, **found}
    return {}


def _read(field: str, value: bytes, system: str) -> str | int:
    if field in ("partition", "offset", "timestamp"):
        if system == "spring" and len(value) in (4, 8):
            return int.from_bytes(value, signed=True)
        if value.isdigit() and len(value) < 20:
            return int(value)
    return shorten(value.decode(errors="replace"), _LONGEST_TEXT)
