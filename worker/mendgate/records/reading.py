"""From a record's bytes to a failure, or to the reason why it is none."""

from codecs import BOM_UTF8

from pydantic import ValidationError

from mendgate.records.failure import Failure, OutputFailure, ToolFailure
from mendgate.records.framing import unframed
from mendgate.records.names import Kind, Reason, UnusableError
from mendgate.records.spellings import as_designed
from mendgate.values.exact import Json, loads
from mendgate.values.text import quote, shorten

MAX_RECORD_BYTES = 4 << 20
MAX_RECORD_DEPTH = 190
"""The parser reads 200 levels. The rest is room for the result around the failure."""

_CONTAINERS = frozenset({dict, list})
_TOO_DEEP = f"The record is nested deeper than {MAX_RECORD_DEPTH} levels."


def parse(value: bytes | None) -> dict[str, Json]:
    """The record's JSON object. Raises UnusableError."""
    if not value:
        raise _malformed(f"The record's value is {'null' if value is None else 'empty'}.")
    if len(value) > MAX_RECORD_BYTES:
        message = f"The record has {len(value):,} bytes. The limit is {MAX_RECORD_BYTES:,}."
        raise UnusableError(Reason.TOO_LARGE, message)
    try:
        document = loads(unframed(value).removeprefix(BOM_UTF8).decode().encode())
    except UnicodeDecodeError as error:
        why = f"The record is not UTF-8: {error.reason} at byte {error.start}."
        raise _malformed(why) from None
    except ValueError as error:
        if "recursion limit" in str(error):
            raise UnusableError(Reason.TOO_LARGE, _TOO_DEEP) from None
        raise _malformed(f"The record is not JSON: {shorten(str(error), 200)}.") from None
    if not isinstance(document, dict):
        raise _malformed(f"The record is {quote(document, 40)}, not a JSON object.")
    if _may_be_too_deep(document, value) and _depth(document) > MAX_RECORD_DEPTH:
        raise UnusableError(Reason.TOO_LARGE, _TOO_DEEP)
    try:
        return as_designed(document)
    except ValueError as error:
        raise _malformed(f"The record is no failure: {shorten(str(error), 200)}.") from None


def validate(document: dict[str, Json]) -> Failure:
    """The failure that a JSON object describes. Raises UnusableError."""
    model = ToolFailure if document.get("kind") == Kind.TOOL_CALL else OutputFailure
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise _malformed(f"The record is no failure: {_explain(error, document)}.") from None


def _explain(error: ValidationError, document: dict[str, Json]) -> str:
    if "failure" in document and "decision" in document:
        return 'it is a result. A repairer publishes the "failure" inside it'
    if "custom_id" in document and "output" not in document:
        return "it is a line of a batch's results. Give `check` or `submit` its --schema"
    if document.get("kind") not in (None, *Kind):
        return f'"kind" is {quote(document["kind"])}, not "output" or "tool_call"'
    if "kind" not in document and "tool" in document and "output" not in document:
        return 'it names a "tool" but lacks "kind": "tool_call"'
    causes = []
    for detail in error.errors(include_url=False)[:3]:
        field = ".".join(map(str, detail["loc"]))
        if detail["type"] == "missing":
            causes.append(f'"{field}" is missing')
        elif not field:
            causes.append(detail["msg"].removeprefix("Value error, "))
        else:
            causes.append(f'"{field}" is {quote(detail["input"], 40)} ({detail["msg"]})')
    return "; ".join(causes)


def _may_be_too_deep(document: dict[str, Json], value: bytes) -> bool:
    is_flat = _CONTAINERS.isdisjoint(map(type, document.values()))
    return not is_flat and value.count(b"{") + value.count(b"[") > MAX_RECORD_DEPTH


def _depth(value: Json) -> int:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return 1 + max(map(_depth, items), default=0)
    return 0


def _malformed(message: str) -> UnusableError:
    return UnusableError(Reason.MALFORMED_RECORD, message)
