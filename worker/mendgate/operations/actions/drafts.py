"""The value that a person edits: how it is offered, and how what comes back is checked."""

import json
import re
from collections.abc import Sequence
from typing import Any

from mendgate.errors import MendgateError
from mendgate.gate.budget import NO_BUDGET
from mendgate.gate.decide import Catalogue, schema_of
from mendgate.gate.outputs.case import OutputCase
from mendgate.gate.rule import error_entry
from mendgate.gate.tools.case import CallCase
from mendgate.mending import Gap, mend
from mendgate.operations.held import Held
from mendgate.operations.masking import MASK, Mask
from mendgate.records.failure import OutputFailure, ToolFailure
from mendgate.records.names import UnusableError
from mendgate.records.result import ErrorEntry
from mendgate.schema import InvalidSchemaError, Schema, compile_schema
from mendgate.settings.spelling import did_you_mean
from mendgate.values.exact import Json, dumps, loads
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.limits import MAX_DEPTH, MAX_OUTPUT_CHARS, TooLargeError
from mendgate.values.paths import ABSENT, Path, leaves, place, pointer, value_at
from mendgate.values.text import shorten

HOLE = "<fill in>"
"""Stands where the output has no whole value. An edit that still holds one is refused."""

MARKER = re.compile(r"\[masked[\] ]", re.I)

_NOT_PLAIN = re.compile(r"[^\n -~]")


class RefusedError(MendgateError):
    """This action does not suit this record, which stays open."""

    def __init__(self, message: str, errors: list[ErrorEntry] | None = None) -> None:
        super().__init__(message)
        self.errors = errors or []


class Draft:
    """An output's best reading, or a call's arguments."""

    def __init__(self, held: Held, catalogue: Catalogue) -> None:
        self._held, failure = held, held.failure
        self.schema_version, self.schema = schema_for(held, catalogue)
        self.value: Json = HOLE
        if isinstance(failure, ToolFailure):
            latest = CallCase(failure, self.schema, held.terms, NO_BUDGET, 0).latest
            arguments = held.result.get("arguments", latest.parsed_arguments)
            self.value = {} if arguments is None else arguments
        elif "proposal" in held.result:
            self.value = held.result["proposal"]
        elif failure and self.schema:
            self.value = _with_holes(failure, self.schema, held)
        self._hidden: dict[tuple[Path, str], Json] = {}
        self.shown = self._offered(self.value, held.mask.value(self.value), ())

    def checked(self, edited: Json) -> Json:
        """The edit with the real values behind its markers. Raises RefusedError."""
        value = self._restored(edited, ())
        holes = [path for path, leaf in leaves(value) if leaf == HOLE]
        errors = [ErrorEntry(path=pointer(path), message="is not filled in") for path in holes]
        faults = faults_in(value, self.schema)
        errors += [error_entry(fault) for fault in faults if fault.path not in holes]
        if errors:
            raise invalid(self._held, "The edit", value, errors)
        return value

    def _offered(self, real: Json, shown: Json, path: Path) -> Json:
        """A marker names its place, so it stays with its item when a list is reordered."""
        if isinstance(real, dict) and isinstance(shown, dict) and real.keys() == shown.keys():
            return {key: self._offered(real[key], shown[key], (*path, key)) for key in real}
        if isinstance(real, list) and isinstance(shown, list):
            pairs = enumerate(zip(real, shown, strict=True))
            return [self._offered(*pair, (*path, index)) for index, pair in pairs]
        text = MASK if isinstance(shown, dict) else shown
        if real == HOLE or not (isinstance(text, str) and MARKER.search(text)):
            return real
        offered = text.replace(MASK, f"[masked {pointer(path)}]") if real != text else text
        self._hidden[_shape(path), offered] = real
        return offered

    def _restored(self, value: Json, path: Path) -> Json:
        if len(path) > MAX_DEPTH:
            raise RefusedError(f"The edit is nested more than {MAX_DEPTH} levels deep.")
        if isinstance(value, list):
            return [self._restored(item, (*path, index)) for index, item in enumerate(value)]
        if isinstance(value, dict) and not any(map(MARKER.search, value)):
            return {key: self._restored(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, str) and (_shape(path), value) in self._hidden:
            return self._hidden[_shape(path), value]
        if isinstance(value, dict) or (isinstance(value, str) and MARKER.search(value)):
            advice = "Leave it exactly as it was offered, or replace all of it with the real value."
            error = ErrorEntry(path=pointer(path), message=f"holds a mask. {advice}")
            raise RefusedError(f"The edit holds a mask at {place(path)}. {advice}", [error])
        return value


def schema_for(held: Held, catalogue: Catalogue) -> tuple[str | None, Schema | None]:
    """Today's schema of the output or of the call's arguments, and its version."""
    failure = held.failure
    try:
        if isinstance(failure, OutputFailure):
            return schema_of(failure, catalogue)
        if failure and failure.parameters is not None:
            schema = compile_schema(failure.parameters)
            return schema.digest, schema
    except (UnusableError, InvalidSchemaError, TooLargeError) as error:
        cause = str(error).rstrip(".")
        raise RefusedError(f"{cause}. No value can be checked without it: see --schemas.") from None
    return None, None


def faults_in(value: Json, schema: Schema | None) -> Sequence[Fault]:
    try:
        return schema.errors(value) if schema else []
    except TooLargeError as error:
        raise RefusedError(f"{error}.") from None


def invalid(held: Held, subject: str, value: Json, errors: list[ErrorEntry]) -> RefusedError:
    mask = Mask(held.terms.mask)
    mask.learn_record(held.result)
    mask.learn(value)
    shown = [ErrorEntry(path=mask.text(e["path"]), message=mask.text(e["message"])) for e in errors]
    lines = "; ".join(f"{e['path'] or 'the whole value'}: {e['message']}" for e in shown[:5])
    return RefusedError(f"{subject} does not pass the schema. At {lines}.", shown)


def for_editing(value: Json) -> str:
    """Indented JSON, with every character that would not show written as an escape."""
    written = dumps(value, indent=True).decode()
    return _NOT_PLAIN.sub(lambda m: m[0] if m[0].isprintable() else json.dumps(m[0])[1:-1], written)


def read_edit(text: str) -> Json:
    """Strict JSON: what a person typed is not mended, since they are there to ask."""
    if len(text) > MAX_OUTPUT_CHARS:
        raise RefusedError(f"The edit is longer than {MAX_OUTPUT_CHARS:,} characters.")
    try:
        return loads(text.removeprefix("\ufeff").encode())
    except ValueError as error:
        raise RefusedError(f"The edit is not JSON: {shorten(str(error), 200)}.") from None


def with_setting(value: Json, assignment: str, schema: Schema | None = None) -> Json:
    """`/total=12.50` sets a place. What is not JSON is a string."""
    where, equals, written = assignment.partition("=")
    if not equals or not where.strip("/"):
        raise RefusedError(f'"{assignment}" is not PATH=VALUE, such as /total=12.50.')
    copy = holder = loads(dumps(value))
    *way, last = (s.replace("~1", "/").replace("~0", "~") for s in where.strip("/ ").split("/"))
    try:
        new = loads(written.encode())
    except ValueError:
        new = written
    path: Path = ()
    try:
        for step in way:
            path += (_step(holder, step),)
            holder = holder[path[-1]]
        if schema and isinstance(holder, dict) and last not in holder:
            _require_named(last, schema.branches_at(path))
        holder[_step(holder, last)] = new
    except (LookupError, TypeError, ValueError):
        raise RefusedError(f'The value has no place "{where}" to set.') from None
    return copy


def _require_named(key: str, branches: list[dict[str, Json]]) -> None:
    """Most schemas allow any other field, so a slip of the hand would pass and be published."""
    names = [name for branch in branches for name in branch.get("properties", ())]
    if names and key not in names:
        hint = did_you_mean(key, names) or " To add it all the same, give the value in --file."
        raise RefusedError(f'The schema names no field "{key}" there.{hint}')


def _step(holder: Json, step: str) -> Any:
    return int(step) if isinstance(holder, list) and step.isdecimal() else step


def _shape(path: Path) -> Path:
    return tuple(0 if isinstance(step, int) else step for step in path)


def _with_holes(failure: OutputFailure, schema: Schema, held: Held) -> Json:
    try:
        best = OutputCase(failure, schema, held.terms, NO_BUDGET).best.mended
    except TooLargeError:
        return HOLE
    if best.draft is ABSENT:
        best = mend({}, schema)
    value = _fillable(best.draft, (), best.unclosed)
    for path in (fault.path for fault in best.errors if fault.kind is FaultKind.MISSING):
        if path and isinstance(holder := value_at(value, path[:-1]), dict):
            holder[path[-1]] = HOLE
    return value


def _fillable(value: Json, path: Path, unclosed: frozenset[Path]) -> Json:
    if isinstance(value, dict):
        return {key: _fillable(item, (*path, key), unclosed) for key, item in value.items()}
    if isinstance(value, list):
        items = [_fillable(item, (*path, n), unclosed) for n, item in enumerate(value)]
        # A list that was cut short would pass the schema as it stands.
        return [*items, HOLE] if path in unclosed and items[-1:] != [HOLE] else items
    return HOLE if value is ABSENT or isinstance(value, Gap) else value
