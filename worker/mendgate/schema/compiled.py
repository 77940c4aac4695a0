"""A schema made ready for use, and the cache that makes this cheap for each record."""

import gc
from collections import defaultdict
from collections.abc import Container
from copy import copy
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from threading import RLock
from typing import Any, TypeAlias

from cachetools import LRUCache, cached

from mendgate.schema.dialect import TOO_DEEP, InvalidSchemaError, check_limits
from mendgate.schema.explain import MAX_FAULTS, explain
from mendgate.schema.graph import Graph
from mendgate.schema.places import Branch, Place, kept_with
from mendgate.schema.pydantic_rules import PydanticType, as_faults, confirmed
from mendgate.schema.pydantic_types import ALIASES, with_decimals_guessed
from mendgate.schema.scalars import unusable
from mendgate.schema.wording import clip, wanted
from mendgate.values.exact import Json, digest, dumps, loads
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.limits import MAX_SCHEMA_BYTES, TooLargeError
from mendgate.values.paths import ABSENT, Path, leaves, value_at, values_under

_CACHED_BYTES = 2 << 20
"""Of the schemas' JSON. Once compiled and used, they take up to 60 times as much."""
_LEAST_BYTES = 2000
_UNION_DEPTH = 6


class Schema:
    """Made by `compile_schema`. Shared between records, so treat what it returns as read-only."""

    def __init__(self, encoded: bytes, model: PydanticType | None, *, guesses: bool) -> None:
        if len(encoded) > MAX_SCHEMA_BYTES:
            raise TooLargeError(f"The schema is larger than {MAX_SCHEMA_BYTES:,} bytes")
        try:
            self.document: Json = loads(encoded)
        except ValueError as error:
            raise TooLargeError(f"The schema is too deep or holds a huge number: {error}") from None
        check_limits(self.document)
        self.digest: str = digest(self.document)
        self.size = len(encoded) + _LEAST_BYTES
        self.model = model
        self._has_unions = bool(model and _has_unions(self.document))
        self._reads_raw_input = model and (ALIASES.encode() in encoded or model.reads_raw_input())
        self.has_const = b'"const"' in encoded
        graph = Graph(with_decimals_guessed(encoded) if guesses else encoded)
        self.root = Place((graph.root,), {})
        self.kept: dict[object, dict[object, Any]] = defaultdict(dict)

    def errors(self, value: Json) -> list[Fault]:
        """Empty if the value is valid."""
        if strays := dict(islice(unusable(value), MAX_FAULTS)):
            return [
                Fault(FaultKind.INVALID, path, why, self.wanted_at(path))
                for path, why in strays.items()
            ]
        faults = [] if self.root.accepts(value) else explain(self.root, value)
        return self.by_model(value, faults)[0]

    def by_model(
        self, value: Json, faults: list[Fault], unsure: Container[Path] = ()
    ) -> tuple[list[Fault], set[Path]]:
        """The JSON Schema's `faults` as a pydantic type sees them, and where else it objects.

        `unsure` names the places that are not whole.
        """
        if self.model is None:
            return faults, set()
        if (faults or unsure) and self._may_stall_pydantic(value):
            return faults, {()}
        objections = self.model.objections(value)
        faults = [*confirmed(faults, objections, value)]
        if not (faults or unsure):
            return as_faults(objections, value), set()
        return faults, {o.path for o in objections if not o.missing and o.path not in unsure}

    def takes_as_written(self, value: Json) -> bool:
        """Whether the user's own validators or aliases give it its meaning, in any form."""
        if not (self.model and self._reads_raw_input):
            return False
        return not self._may_stall_pydantic(value) and not self.model.objections(value)

    def with_context(self, context: Any) -> "Schema":
        """The same, with `context` as its validators' `info.context`."""
        bound = copy(self)
        bound.model = self.model and replace(self.model, context=context)
        return bound

    def _may_stall_pydantic(self, value: Json) -> bool:
        """It tries each member of a union at each level, and keeps every error."""
        return self._has_unions and any(len(path) > _UNION_DEPTH for path, _ in leaves(value))

    def branches_at(self, path: Path) -> list[dict[str, Json]]:
        """The plain subschemas that could apply at a path. Empty if it is unconstrained."""
        return [branch.merged for branch in self._branches_at(path) if branch.merged]

    def place_of(self, value: Json, path: Path) -> Place | None:
        """What applies at a path of this value. None if it leaves a union on the way undecided."""
        place = self.root
        for n, step in enumerate(path):
            if not (branch := place.decide(value_at(value, path[:n]))):
                return None
            place = branch.child(step)
        return place

    def wanted_at(self, path: Path) -> str:
        phrases = dict.fromkeys(wanted(place) for place in self._places_at(path) if place.branches)
        return clip(", or ".join(phrases), 600) or "nothing"

    @kept_with
    def _branches_at(self, path: Path) -> list[Branch]:
        places = self._places_at(path)
        return [branch for place in dict.fromkeys(places) for branch in place.branches]

    def _places_at(self, path: Path) -> list[Place]:
        if not path:
            return [self.root]
        kind = "array" if isinstance(path[-1], int) else "object"
        return [held.child(path[-1]) for held in self._branches_at(path[:-1]) if held.admits(kind)]


SchemaSource: TypeAlias = Any
"""A JSON Schema, any type that pydantic's TypeAdapter takes, such an adapter, or a Schema."""


def compile_schema(source: SchemaSource, *, guesses: bool = True) -> Schema:
    """Raises InvalidSchemaError or TooLargeError."""
    if isinstance(source, Schema):
        return source
    if isinstance(source, dict | bool):
        return _compiled(_encode(source), guesses)
    # A record's "schema" may be any JSON, and pydantic would evaluate a string as a type's name.
    if isinstance(source, str | bytes | list | int | float | Decimal | None):
        raise InvalidSchemaError(
            f"A schema is a JSON object, true, false or a type, not {type(source).__name__}"
        )
    try:
        hash(source)
    except TypeError:  # An annotation may hold a list.
        return _from_type(source)
    return _compiled(source, False)


def compile_parameters(source: SchemaSource) -> Schema:
    """A tool's. Arguments that fail it prove that a call had no effect, which no guess may do."""
    return compile_schema(source, guesses=False)


class _Cache(LRUCache[Any, Schema]):
    _dropped = 0

    def popitem(self) -> tuple[Any, Schema]:
        key, schema = super().popitem()
        self._dropped += schema.size
        if self._dropped > _CACHED_BYTES // 4:
            # A schema's parts refer to each other, and Python cannot see how much they hold.
            self._dropped = 0
            gc.collect()
        return key, schema


@cached(_Cache(_CACHED_BYTES, lambda schema: schema.size), key=lambda *given: given, lock=RLock())
def _compiled(source: Any, guesses: bool) -> Schema:
    return (
        Schema(source, None, guesses=guesses) if isinstance(source, bytes) else _from_type(source)
    )


def _from_type(source: Any) -> Schema:
    from pydantic import PydanticUserError  # Slow to import, and a JSON Schema does not need it.

    from mendgate.schema.pydantic_export import json_schema_of

    try:
        model = PydanticType.of(source)
        document = json_schema_of(source, model.adapter)
    except PydanticUserError as error:
        name = getattr(source, "__name__", type(source).__name__)
        raise InvalidSchemaError(f"{name} has no JSON Schema: {error.message}") from None
    return Schema(_encode(document), model, guesses=False)


def _has_unions(document: Json) -> bool:
    """Of two or more members that hold further values, and with no tag to choose by."""
    return any(
        sum(value_at(member, ("type",)) in (ABSENT, "object", "array") for member in members) > 1
        for members in values_under("anyOf", document)
        if isinstance(members, list)
    )


def _encode(document: Json) -> bytes:
    try:
        return dumps(document)
    except (TypeError, RecursionError) as error:
        if "recursion" in str(error).lower():
            raise TooLargeError(TOO_DEEP) from None
        raise InvalidSchemaError(f"The schema is not JSON: {error}") from None
