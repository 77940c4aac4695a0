"""Learn the values of a record's masked fields, then hide them in every part of it."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, TypeAlias, TypeVar, cast

from mendgate.mending import Gap, mend
from mendgate.operations.masking.spans import MASK, after_names, covered, folded, occurrences
from mendgate.records.failure import Attempt, OutputFailure, ToolFailure
from mendgate.records.result import QUOTING
from mendgate.values.exact import Json, as_text
from mendgate.values.limits import TooLargeError, in_range
from mendgate.values.paths import ABSENT, leaves

Record = TypeVar("Record", bound=Mapping[str, Any])
Change: TypeAlias = Callable[[Json, str], Json]
"""Given a part of a record, and the pointer of the field that the part belongs to."""

MAX_VALUES = 2_000
"""With more masked values than this in one record, its every text is hidden whole."""

_PAYLOAD = ("id", "value", "proposal", "salvage", "arguments", "retry_log", "raw", "key")
_WORDLESS = frozenset({"decision", "reason_code", "confidence", "error_category"})
_OURS = frozenset(
    {"kind", "risk", "schema", "schema_ref", "parameters", "tool", "attempts", "attempts_allowed"}
    | {"attempt_number", "expires_at", "finish_reason", "status", "category", "usage", "model"}
)
_KNOWN = frozenset({*OutputFailure.model_fields, *ToolFailure.model_fields, *Attempt.model_fields})
_SCHEMA = re.compile(r'\{.*?"type\\*":\s*\\*"(string|number|integer|boolean|object|array)\b', re.S)
_LONG_NUMBER = re.compile(r"\d(?:[ ./-]?\d){5,}")
_CHOICES = re.compile(r'one of (?:(?:"[^"]*"|[^\s,]+), )*+(?:"[^"]*"|\S+)')


class Mask:
    """A field is known by its name at any depth, in any letter case or separator style."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = _folded_names(tuple(names))
        self._found: set[str] = set()
        self._values: list[str] = []

    def __bool__(self) -> bool:
        return bool(self._names)

    def learn(self, value: Json) -> None:
        if self:
            self._learn(value, "")
            self._values = sorted(self._found - {""})

    def learn_record(self, record: Mapping[str, Any]) -> None:
        """From a result or an audit entry."""
        if self:
            _each_part(record, self._learn)
            self._values = sorted(self._found - {""})

    def record(self, record: Record) -> Record:
        return cast(Record, _each_part(record, self.value)) if self else record

    def value(self, value: Json, at: str = "") -> Json:
        if not self or value is None:
            return value
        if self.covers(at):
            return MASK if value != "" else value
        if isinstance(value, dict):
            return self._object(value)
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        if isinstance(value, bool):
            return value
        text = as_text(value)
        return value if (shown := self.text(text)) == text else shown

    def text(self, text: str) -> str:
        if not self:
            return text
        if len(self._values) > MAX_VALUES:
            return MASK
        found = occurrences(text, self._values) if self._values else ()
        shown = covered(text, [*after_names(text, self._names), *found])
        # A list of choices with one hidden would show which.
        return _CHOICES.sub(lambda m: f"one of {MASK}" if MASK in m[0] else m[0], shown)

    def covers(self, pointer: str) -> bool:
        return bool(pointer) and any(_name(step) in self._names for step in pointer.split("/"))

    def _object(self, value: dict[str, Json]) -> dict[str, Json]:
        shown: dict[str, Json] = {}
        for key, item in value.items():
            name = MASK if self._is_value(key) else key
            shown[f"{name} {len(shown)}" if name in shown else name] = self.value(item, key)
        return shown

    def _is_value(self, key: str) -> bool:
        return _name(key) in self._found and _name(key) not in self._names

    def _learn(self, value: Json, at: str) -> Json:
        if self.covers(at):
            self._keep(value)
        elif isinstance(value, dict):
            for key, item in value.items():
                self._learn(item, key)
        elif isinstance(value, list | tuple):
            for item in value:
                self._learn(item, "")
        elif isinstance(value, str):
            for start, end in after_names(value, self._names):
                self._keep_written(value[start:end], quoted=value[start - 1] in "\"'")
        return value

    def _keep_written(self, written: str, *, quoted: bool) -> None:
        """Prompts often quote the schema, where a field's name is followed by no value."""
        if (not quoted and written in ("null", "None")) or _SCHEMA.match(written[:500]):
            return
        self._keep(written)
        if written[0] in "[{":
            with suppress(TooLargeError):
                self._keep(mend(written, True).draft)
        elif not quoted:
            # In prose nothing marks where a value ends. Its first clause is one reading.
            self._keep(re.split(r"\. | \(|\\+n|(?<=\d) (?=[^\W\d])", written)[0])

    def _keep(self, value: Json) -> None:
        for _, leaf in leaves(value):
            if isinstance(leaf, Gap):
                self._found.add(folded(leaf.written))
            elif isinstance(leaf, Decimal) and in_range(leaf):
                self._found |= {folded(as_text(leaf)), folded(f"{leaf:f}".rstrip("0"))}
            elif leaf not in (None, ABSENT, [], {}):
                text = as_text(leaf)
                self._found |= set(map(folded, [text, *_LONG_NUMBER.findall(text)]))
        if self._found & {"true", "false"}:
            self._found |= {"true", "false"}


@cache
def _folded_names(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(filter(None, map(folded, names)))


@lru_cache(maxsize=4096)
def _name(key: str) -> str:
    return folded(key)


def _each_part(record: Mapping[str, Any], change: Change) -> dict[str, Any]:
    """The record with each part that can hold users' data changed.

    Its own fields are not users' fields, so a mask on "value" or "message" leaves its shape alone.
    """
    new = dict(record) | {name: change(record[name], "") for name in _PAYLOAD if name in record}
    new["decision"] = _fields(record["decision"], record["decision"].keys() - _WORDLESS, change)
    new["errors"] = [_fields(error, ["path", "message"], change) for error in record["errors"]]
    new["edits"] = [
        edit | {side: change(edit[side], edit["path"]) for side in ("before", "after")}
        for edit in record["edits"]
    ]
    new["supplied"] = [_supplied(entry, change) for entry in record["supplied"]]
    new["failure"] = _failure(record["failure"], change)
    if "incomplete" in record:
        new["incomplete"] = {at: change(items, at) for at, items in record["incomplete"].items()}
    if "headers" in record:
        new["headers"] = [[name, change(text, name)] for name, text in record["headers"]]
    for name, fields in (("resolution", ["id", "note"]), ("judge", ["answer", "objection"])):
        if record.get(name):
            new[name] = _fields(record[name], fields, change)
    if "received" in record:
        kept = {name: v for name, v in record["received"].items() if name != "value_base64"}
        new["received"] = _fields(kept, ["headers"], change)
    return new


def _fields(table: Mapping[str, Any], names: Iterable[str], change: Change) -> dict[str, Any]:
    return {**table, **{name: change(table[name], "") for name in names if name in table}}


def _supplied(entry: Mapping[str, Any], change: Change) -> Mapping[str, Any]:
    """A masked field's quote may spell its value in a way that nothing else would recognise."""
    evidence = entry.get("evidence") or {}
    texts = {name: change(evidence[name], entry["path"]) for name in QUOTING if name in evidence}
    return {**entry, "evidence": evidence | texts} if texts else entry


def _failure(failure: Json, change: Change) -> Json:
    """A failure or one of its attempts. An audit entry may hold one of any shape."""
    if not isinstance(failure, dict):
        return change(failure, "")
    new = dict(failure)
    for name, value in failure.items():
        if name == "history" and isinstance(value, list):
            new[name] = [_failure(attempt, change) for attempt in value]
        elif name == "restart" and isinstance(value, dict):
            new[name] = _fields(value, ["note"], change)
        elif name == "errors" and isinstance(value, list):
            new[name] = [_producer_error(error, change) for error in value]
        elif name not in _OURS:
            new[name] = change(value, "" if name in _KNOWN else name)
    return new


def _producer_error(error: Json, change: Change) -> Json:
    """pydantic's errors carry the value that was refused, as `input`."""
    if not isinstance(error, dict):
        return change(error, "")
    where = error.get("path", error.get("loc"))
    at = "/".join(map(str, where)) if isinstance(where, list) else str(where).replace(".", "/")
    return {name: change(value, at if name == "input" else "") for name, value in error.items()}
