"""The value that a person edits: how it is offered, and how what comes back is checked."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from mendgate.deciding.decider import Decider
from mendgate.deciding.tasks import Value, Work
from mendgate.errors import MendgateError
from mendgate.gate.budget import NO_BUDGET
from mendgate.gate.decide import Catalogue, schema_of
from mendgate.gate.evidence.answer import Answer
from mendgate.gate.outputs.answers import Reader
from mendgate.gate.policy import PolicyTerms
from mendgate.gate.rule import error_entry
from mendgate.gate.tools.case import CallCase
from mendgate.mending import Gap, Mended, mend
from mendgate.operations.actions.request import WAYS, Via
from mendgate.operations.held import Held
from mendgate.operations.masking.mask import WITHHELD
from mendgate.operations.masking.texts import MASK
from mendgate.records.failure import Failure, OutputFailure, ToolFailure
from mendgate.records.names import UnusableError
from mendgate.records.result import ErrorEntry
from mendgate.schema import InvalidSchemaError, Schema, compile_parameters
from mendgate.schema.masks import declared_names
from mendgate.settings.spelling import did_you_mean
from mendgate.values.exact import Json
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.limits import MAX_DEPTH, TooLargeError
from mendgate.values.paths import ABSENT, Path, leaves, place, pointer, value_at
from mendgate.values.text import quote

HOLE = "<fill in>"
"""Stands where the output has no whole value. An edit that still holds one is refused."""

MARKER = re.compile(r"\[(?:masked|withheld)[\] ]", re.I)

_OPEN_ENDED = ("additionalProperties", "patternProperties", "propertyNames")


class RefusedError(MendgateError):
    """This action does not suit this record, which stays open."""

    def __init__(self, message: str, errors: list[ErrorEntry] | None = None) -> None:
        super().__init__(message)
        self.errors = errors or []


def in_time(decider: Decider, works: list[Work[Value]], refusal: str) -> list[Value]:
    """Raises RefusedError, which begins with `refusal`, at the first that does not end."""
    try:
        return decider.run(works)
    except UnusableError as error:
        raise RefusedError(f"{refusal} {error}") from None


def new_field(name: str, known: Iterable[str], via: Via, within: Path = ()) -> RefusedError:
    """Most schemas allow any other field, so a misspelt one would pass and be published."""
    where = f" in {pointer(within)}" if within else ""
    return RefusedError(
        f"There is no field {quote(name)}{where}.{did_you_mean(name, known)} If you mean to "
        f"add it, {WAYS['new_fields'][via]}."
    )


class Draft:
    """An output's best reading, or a call's arguments."""

    def __init__(self, held: Held, catalogue: Catalogue) -> None:
        self._held = held
        self.schema_version, self.schema = schema_for(held, catalogue)
        self.value: Json = HOLE
        if case := call_case(held.failure, held.terms, self.schema):
            arguments = held.result.get("arguments", case.latest.parsed_arguments)
            self.value = {} if arguments is None else arguments
        elif "proposal" in held.result:
            self.value = held.result["proposal"]
        elif self.schema:
            best = self._answers[-1].mended if self._answers else mend({}, self.schema)
            self.value = _with_holes(best, self.schema)
        self._hidden: dict[tuple[Path, str], Json] = {}
        self._hidden_fields: dict[tuple[Path, str], tuple[str, Json]] = {}
        views = held.views
        for view in views if held.mask and self.schema else ():
            view.mask.declared |= declared_names(self.schema and self.schema.document)
        self.offers = [self._offered(self.value, v.mask.fields(self.value), ()) for v in views]
        """What a person may have been given to edit."""
        self.shown = self.offers[0]

    @cached_property
    def readings(self) -> list[Mended]:
        """Each answer since the latest restart, and then each second reading."""
        seconds = (answer.read_second() for answer in self._answers if answer.read_second)
        return [*(answer.mended for answer in self._answers), *seconds]

    @cached_property
    def _answers(self) -> list[Answer]:
        failure = self._held.failure
        with suppress(TooLargeError):
            if isinstance(failure, OutputFailure) and self.schema:
                answers = Reader(failure, self.schema, self._held.terms).round()
                return [answer for answer in answers if answer.readable]
        return []

    @property
    def unchecked(self) -> bool:
        """There is no schema, or one that allows anything."""
        return not (self.schema and self.schema.branches_at(()))

    def checked(self, edited: Json, *, new_fields: bool = False, via: Via = "command") -> Json:
        """The edit with the real values behind its markers. Raises RefusedError."""
        if self._held.is_call:
            require_arguments(edited, self.value)
        value = self._restored(edited, ())
        holes = [path for path, leaf in leaves(value) if self._is_unfilled(leaf, path)]
        refuse_faults("The edit", self._held, faults_in(value, self.schema), holes)
        if not new_fields:
            self._require_known_fields(value, (), via)
        return value

    def _is_unfilled(self, leaf: Json, path: Path) -> bool:
        """Text that was typed beside a hole leaves the hole in it."""
        has_hole = isinstance(leaf, str) and HOLE in leaf
        return leaf == HOLE or (has_hole and leaf != value_at(self.value, path))

    def _require_known_fields(self, value: Json, path: Path, via: Via) -> None:
        """A field is known if the schema names it, or the offered value has it in such a place."""
        if isinstance(value, dict):
            branches = self.schema.branches_at(path) if self.schema else []
            known = [name for branch in branches for name in branch.get("properties", ())]
            known += self._offered_fields.get(_shape(path), ())
            is_map = any(isinstance(b.get(word), dict) for b in branches for word in _OPEN_ENDED)
            for name in value if known and not is_map else ():
                if name not in known:
                    raise new_field(name, [] if self._held.mask else known, via, path)
        if isinstance(value, dict | list):
            for step, item in value.items() if isinstance(value, dict) else enumerate(value):
                self._require_known_fields(item, (*path, step), via)

    @cached_property
    def _offered_fields(self) -> dict[Path, set[str]]:
        found = defaultdict(set)
        for path, _ in leaves(self.value):
            for depth, step in enumerate(path):
                if isinstance(step, str):
                    found[_shape(path[:depth])].add(step)
        return found

    def _offered(self, real: Json, shown: Json, path: Path) -> Json:
        """A marker names its place, so it stays with its item when a list is reordered."""
        if isinstance(real, dict) and isinstance(shown, dict):
            fields = {}
            for (key, item), name in zip(real.items(), shown, strict=True):
                if key == name:
                    fields[key] = self._offered(item, shown[key], (*path, key))
                else:
                    marker = f"{WITHHELD[:-1]} {pointer(path)}/#{len(fields) + 1}]"
                    fields[marker] = WITHHELD
                    self._hidden_fields[_shape(path), marker] = key, item
            return fields
        if isinstance(real, list) and isinstance(shown, list):
            pairs = enumerate(zip(real, shown, strict=True))
            return [self._offered(one, its, (*path, n)) for n, (one, its) in pairs]
        text = shown
        if real == HOLE or not (isinstance(text, str) and MARKER.search(text)):
            return real
        if real != text:
            for marker in (MASK, WITHHELD):
                text = text.replace(marker, f"{marker[:-1]} {pointer(path)}]")
        self._hidden[_shape(path), text] = real
        return text

    def _restored(self, value: Json, path: Path) -> Json:
        if len(path) > MAX_DEPTH:
            raise RefusedError(f"The edit is nested more than {MAX_DEPTH} levels deep.")
        if isinstance(value, list):
            return [self._restored(item, (*path, index)) for index, item in enumerate(value)]
        if isinstance(value, dict):
            marked = [key for key in value if MARKER.search(key)]
            hidden = {key: self._hidden_fields.get((_shape(path), key)) for key in marked}
            if all(field and value[key] == WITHHELD for key, field in hidden.items()):
                return dict(
                    hidden.get(key) or (key, self._restored(item, (*path, key)))
                    for key, item in value.items()
                )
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
            schema = compile_parameters(failure.parameters)
            return schema.digest, schema
    except (UnusableError, InvalidSchemaError, TooLargeError) as error:
        cause = str(error).rstrip(".")
        remedy = "No value can be checked until an operator provides it (--schemas)."
        raise RefusedError(f"{cause}. {remedy}") from None
    return None, None


def require_arguments(edited: Json, before: Json) -> None:
    """Null would stand for the old arguments, and the call would be made with those."""
    if edited is None or (isinstance(before, dict) and not isinstance(edited, dict)):
        raise RefusedError('The arguments must be a JSON object, such as {"name": "value"}.')


def faults_in(value: Json, schema: Schema | None) -> Sequence[Fault]:
    try:
        return schema.errors(value) if schema else []
    except TooLargeError as error:
        raise RefusedError(f"{error}.") from None


def refuse_faults(
    subject: str, held: Held, faults: Iterable[Fault], holes: Sequence[Path] = ()
) -> None:
    """A fault's message may quote any part of the value, so under a mask only its code is told."""
    found = [error_entry(fault) for fault in faults if fault.path not in holes]
    for error in found if held.mask else ():
        said = "is missing" if error["code"] == "missing" else f"does not fit ({error['code']})"
        error["message"] = said.replace("_", " ")
    errors = [*(ErrorEntry(path=pointer(at), message="is not filled in") for at in holes), *found]
    for error in errors:
        error["path"] = held.mask.path(error["path"])
    if lines := "; ".join(f"{e['path'] or 'the whole value'}: {e['message']}" for e in errors[:5]):
        raise RefusedError(f"{subject} does not pass the schema. At {lines}.", errors)


def call_case(
    failure: Failure | None, terms: PolicyTerms, parameters: Schema | None = None
) -> CallCase | None:
    """What the gate would know of a tool call. None for any other failure."""
    if isinstance(failure, ToolFailure):
        return CallCase(failure, parameters, terms, NO_BUDGET, 0)
    return None


def _shape(path: Path) -> Path:
    return tuple(0 if isinstance(step, int) else step for step in path)


def _with_holes(best: Mended, schema: Schema) -> Json:
    value = _fillable(best.draft, (), best.unclosed)
    for path in (fault.path for fault in best.errors if fault.kind is FaultKind.MISSING):
        if path and isinstance(holder := value_at(value, path[:-1]), dict):
            holder[path[-1]] = _hole(path, schema)
    return value


def _hole(path: Path, schema: Schema) -> Json:
    """A missing object gets a hole for each required field, so that each has its own input."""
    branches = schema.branches_at(path)
    names = branches[0].get("required", ()) if len(branches) == 1 and len(path) < 4 else ()
    return {name: _hole((*path, name), schema) for name in names} or HOLE


def _fillable(value: Json, path: Path, unclosed: frozenset[Path]) -> Json:
    if isinstance(value, dict):
        return {key: _fillable(item, (*path, key), unclosed) for key, item in value.items()}
    if isinstance(value, list):
        items = [_fillable(item, (*path, n), unclosed) for n, item in enumerate(value)]
        # A list that was cut short would pass the schema as it stands.
        return [*items, HOLE] if path in unclosed and items[-1:] != [HOLE] else items
    return HOLE if value is ABSENT or isinstance(value, Gap) else value
