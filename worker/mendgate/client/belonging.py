"""Whether a record on an outcome topic is of the schema that a reader asks for."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter

from mendgate.client.failures import json_schema
from mendgate.mending.names import fold
from mendgate.records.envelope import Incoming
from mendgate.schema import compile_schema
from mendgate.values.exact import Json, loads
from mendgate.values.paths import ABSENT, value_at


class Wanted:
    def __init__(self, schema: Any, reference: str | None, models: Mapping[str, str]) -> None:
        """`models` are the settings' `schema_models`. Raises MendgateError."""
        names = [reference, schema if isinstance(schema, str) else None]
        self._document = schema if isinstance(schema, dict) else None
        if hasattr(schema, "model_json_schema"):
            self._document = json_schema(schema)
        elif not isinstance(schema, str | dict | None):  # Any other type that a tool returns.
            self._document = TypeAdapter(schema).json_schema()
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
        if not isinstance(failure, dict) or failure.get("kind") == "tool_call":
            return self._fits(value_at(result, ("value",)))
        inline = failure.get("schema")
        if name := failure.get("schema_ref") or _title(inline):
            return _plain(str(name)) in self._names
        return inline == self._document or _fields(self._document) == _fields(inline) != set()

    def _fits(self, value: Json) -> bool:
        """For a result that names no schema: a tool's, or one whose failure is left out."""
        if self._document is None or value is ABSENT:
            return False
        fields = _fields(self._document)
        known = not (fields and isinstance(value, dict)) or value.keys() <= fields
        return known and not compile_schema(self._document).errors(value)


def _plain(name: str) -> str:
    """`Invoice`, `invoice@2` and a registry's `invoices-value` are one name."""
    return fold(name.partition("@")[0].removesuffix("-value")).removesuffix("s")


def _title(document: Json) -> str | None:
    title = value_at(document, ("title",))
    return title if isinstance(title, str) else None


def _fields(document: Json) -> set[str]:
    fields = value_at(document, ("properties",))
    return set(fields) if isinstance(fields, dict) else set()
