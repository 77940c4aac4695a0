"""Where another system's dead letter came from and why, as its headers tell."""

from dataclasses import dataclass

from mendgate.records.envelope import Headers
from mendgate.values.exact import Json
from mendgate.values.text import shorten

_LONGEST_TEXT = 4000
"""The headers pass through whole, stack trace included, so this copy can be short."""


@dataclass(frozen=True, slots=True)
class _System:
    name: str
    place: dict[str, str]
    error: dict[str, str]
    binary_numbers: bool = False


def _spring(prefix: str) -> _System:
    place = {f: f"{prefix}original-{f}" for f in ("topic", "partition", "offset", "timestamp")}
    error = {"error_type": "fqcn", "cause_type": "cause-fqcn", "error_message": "message"}
    return _System("spring", place, _under(f"{prefix}exception-", error), binary_numbers=True)


def _under(prefix: str, names: dict[str, str]) -> dict[str, str]:
    return {field: prefix + name for field, name in names.items()}


_PLACE = {"topic": "topic", "partition": "partition", "offset": "offset"}
_CONNECT_ERROR = {
    "connector": "connector.name",
    "stage": "stage",
    "error_type": "exception.class.name",
    "error_message": "exception.message",
}
_STREAMS_ERROR = {"error_type": "exception", "error_message": "message"}
_SYSTEMS = (
    _spring("kafka_dlt-"),
    _spring("kafka_"),
    _System(
        "connect",
        _under("__connect.errors.", _PLACE),
        _under("__connect.errors.", _CONNECT_ERROR),
    ),
    _System(
        "streams",
        _under("__streams.errors.", _PLACE),
        _under("__streams.errors.", _STREAMS_ERROR),
    ),
)


def read_origin(headers: Headers) -> dict[str, Json]:
    """Headers repeat on each retry. The first place is the origin, and the last error is why."""
    first, last = dict(reversed(headers)), dict(headers)
    for system in _SYSTEMS:
        place = {f: _place(f, v, system) for f, h in system.place.items() if (v := first.get(h))}
        error = {f: _text(v) for f, h in system.error.items() if (v := last.get(h))}
        if place or error:
            return {"system": system.name, **place, **error}
    return {}


def _place(field: str, value: bytes, system: _System) -> str | int:
    if field == "topic":
        return _text(value)
    if system.binary_numbers and len(value) in (4, 8):
        return int.from_bytes(value, signed=True)
    return int(value) if value.isdigit() and len(value) < 20 else _text(value)


def _text(value: bytes) -> str:
    return shorten(value.decode(errors="replace"), _LONGEST_TEXT)
