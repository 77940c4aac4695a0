"""A failure as other producers write it: inside a CloudEvent, or with their own style of names."""

import base64

from mendgate.records.failure import Attempt, OutputFailure, ToolFailure
from mendgate.records.names import Kind
from mendgate.values.exact import Json, as_text, loads, same

_FIELDS = frozenset(
    field.alias or name
    for model in (OutputFailure, ToolFailure, Attempt)
    for name, field in model.model_fields.items()
)


def _folded(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()


_BY_FOLD = {_folded(name): name for name in _FIELDS}
_COMPOUNDS = {folded: name for folded, name in _BY_FOLD.items() if "_" in name}
_KINDS = {_folded(kind): kind.value for kind in Kind}


def event_data(document: Json) -> Json:
    """The data of a structured CloudEvent. None for any other value. Raises ValueError."""
    if not (isinstance(document, dict) and document.keys() >= {"specversion", "id", "source"}):
        return None
    encoded = document.get("data_base64")
    return base64.b64decode(as_text(encoded)).decode() if encoded else document.get("data")


def as_designed(document: dict[str, Json]) -> dict[str, Json]:
    """With each field under its own name. Raises ValueError if two spellings disagree."""
    if "specversion" in document and (data := event_data(document)) is not None:
        inner = loads(data.encode()) if isinstance(data, str) else data
        if not isinstance(inner, dict):
            raise ValueError("it is a CloudEvent whose data is no JSON object")
        document = {**inner, "id": inner.get("id") or document["id"]}
    # Beside `output`, a producer's `Status` is a field of its own. Beside `Output`, it is not.
    names = _COMPOUNDS if "output" in document or "tool" in document else _BY_FOLD
    document = _renamed(document, names)
    if isinstance(kind := document.get("kind"), str):
        document["kind"] = _KINDS.get(_folded(kind), kind)
    if isinstance(history := document.get("history"), list):
        document["history"] = [_renamed(e, names) if isinstance(e, dict) else e for e in history]
    return document


def _renamed(fields: dict[str, Json], names: dict[str, str]) -> dict[str, Json]:
    for key in () if fields.keys() <= _FIELDS else [*fields]:
        name = names.get(_folded(key), key)
        if name == key:
            continue
        if fields.get(name) is None:
            fields[name] = fields.pop(key)
        elif fields[key] is not None and not same(fields[key], fields[name]):
            raise ValueError(f'"{key}" and "{name}" are one field, and their values differ')
    return fields
