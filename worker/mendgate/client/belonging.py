"""Whether a record on an outcome topic is of the schema that a reader asks for."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from mendgate.client.failures import json_schema
from mendgate.client.outcomes import model_of
from mendgate.errors import MendgateError
from mendgate.mending.names import fold
from mendgate.records import headers
from mendgate.records.envelope import Incoming
from mendgate.records.names import Kind
from mendgate.schema import compile_schema
from mendgate.values.exact import Json, loads
from mendgate.values.paths import ABSENT, value_at


class ExpectedSchema:
    def __init__(
        self, schema: Any, reference: str | None, models: Mapping[str, str], *, by_key: bool
    ) -> None:
        """`models` are the settings' `schema_models`."""
        names = [reference, schema if isinstance(schema, str) else None]
        self._type = None if isinstance(schema, str | dict | bool) else schema
        self._document = schema if isinstance(schema, dict) else _document_of(self._type)
        self._reference, self._by_key = reference, by_key
        if isinstance(schema, type):
            target = f"{schema.__module__}:{schema.__qualname__}"
            names += [schema.__name__, *(name for name in models if models[name] == target)]
        names.append(_title(self._document))
        self._names = {_plain(name) for name in names if name}

    def __contains__(self, record: Incoming) -> bool:
        try:
            result = loads(record.value or b"")
            failure = result["failure"] if "decision" in result else result
        except (ValueError, LookupError, TypeError):
            return False
        value, fields = value_at(result, ("value",)), _fields(self._document)
        keys = set(value) if fields and isinstance(value, dict) else set()
        if headers.last(record.headers, headers.KIND) == Kind.TOOL_CALL:
            if self._reference and value_at(failure, ("tool",)) == self._reference:
                return True
            # A call names no schema, and a model often has only some fields of a tool's result.
            shares_a_field = not keys or not keys.isdisjoint(fields)
            return self._by_key if value is ABSENT else shares_a_field and self._fits(value)
        if not isinstance(failure, dict):
            return value is not ABSENT and keys <= fields and self._fits(value)
        inline = failure.get("schema")
        if name := failure.get("schema_ref") or _title(inline):
            return _plain(str(name)) in self._names
        return inline == self._document or fields == _fields(inline) != set()

    def _fits(self, value: Json) -> bool:
        if model := model_of(self._type):
            with suppress(ValidationError):
                model.instance(value)
                return True
        return self._document is not None and not compile_schema(self._document).errors(value)


def _document_of(kind: Any) -> Json:
    """None for a type that has no JSON Schema, and so is known by its name."""
    try:
        return json_schema(kind)
    except MendgateError:
        return None


def _plain(name: str) -> str:
    """`Invoice`, `invoice@2` and a registry's `invoices-value` are one name."""
    return fold(name.partition("@")[0].removesuffix("-value")).removesuffix("s")


def _title(document: Json) -> str | None:
    title = value_at(document, ("title",))
    return title if isinstance(title, str) else None


def _fields(document: Json) -> set[str]:
    fields = value_at(document, ("properties",))
    return set(fields) if isinstance(fields, dict) else set()
