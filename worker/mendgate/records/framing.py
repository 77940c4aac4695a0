"""Schema Registry's two ways to name a value's schema: a prefix on the value, or a header."""

import uuid

from mendgate.records.envelope import Headers
from mendgate.records.headers import SCHEMA_ID

_ID_BYTES = 5
_GUID_BYTES = 17


def unframed(value: bytes) -> bytes:
    """No text starts with a zero byte, so one marks a prefix."""
    return value[_ID_BYTES:] if _has_prefix(value) else value


def framed_reference(value: bytes, headers: Headers) -> str | None:
    """`id:42` or `guid:…`, as `schema_ref` takes it."""
    for name, frame in reversed(headers):
        if name == SCHEMA_ID and frame and len(frame) == _GUID_BYTES and frame[0] == 1:
            return f"guid:{uuid.UUID(bytes=frame[1:])}"
    return f"id:{int.from_bytes(value[1:_ID_BYTES])}" if _has_prefix(value) else None


def is_by_id(reference: str) -> bool:
    return reference.startswith(("id:", "guid:"))


def _has_prefix(value: bytes) -> bool:
    return len(value) > _ID_BYTES and value[0] == 0
