"""A schema made ready for use, and the cache that makes this cheap for each record."""

from collections.abc import Container
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias

import jsonschema_rs

from mendgate.schema.dialect import (
    InvalidSchemaError,
    check_limits,
    draft_of,
    may_borrow,
    translate,
)
from mendgate.schema.explain import MAX_FAULTS, explain
from mendgate.schema.graph import Graph
from mendgate.schema.places import Branch, Places
from mendgate.schema.pydantic_rules import model_faults, objections
from mendgate.schema.scalars import unusable
from mendgate.schema.wording import clip, wanted
from mendgate.values.exact import Json, digest, dumps, loads
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.limits import MAX_SCHEMA_BYTES, MAX_SCHEMA_DEPTH, TooLargeError
from mendgate.values.paths import Path, pointer

if TYPE_CHECKING:
    from pydantic import BaseModel

_CACHED_SCHEMAS = 512
_KNOWN_PATHS = 64
_TOO_DEEP = f"The schema is nested more than {MAX_SCHEMA_DEPTH} levels deep"


class Schema:
    """Made by `compile_schema`. Shared between records, so treat what it returns as read-only."""

    def __init__(self, encoded: bytes, model: "type[BaseModel] | None" = None) -> None:
        if len(encoded) > MAX_SCHEMA_BYTES:
            raise TooLargeError(f"The schema is larger than {MAX_SCHEMA_BYTES:,} bytes")
        try:
            self.document: Json = loads(encoded)
        except ValueError as error:
            raise TooLargeError(f"The schema is too deep or holds a huge number: {error}") from None
        check_limits(self.document)
        self.digest: str = digest(self.document)
        self.model = model
        self.has_const = b'"const"' in encoded
        graph = _link(self.document, encoded)
        self.root = Places().of([graph.root])
        self._known: dict[Path, list[Branch]] = {}

    def errors(self, value: Json) -> list[Fault]:
        """Empty if the value is valid."""
        if strays := dict(islice(unusable(value), MAX_FAULTS)):
            return [
                Fault(FaultKind.INVALID, path, why, self.wanted_at(path))
                for path, why in strays.items()
            ]
        return explain(self.root, value) or self.model_errors(value)

    def model_errors(self, value: Json) -> list[Fault]:
        """What a pydantic model's validators say of a value that passed the JSON Schema."""
        return model_faults(self.model, value) if self.model else []

    def model_objections(self, value: Json, unsure: Container[Path]) -> set[Path]:
        """Where the model's validators object to a value that already fails for other reasons."""
        return objections(self.model, value, unsure) if self.model else set()

    def branches_at(self, path: Path) -> list[dict[str, Json]]:
        """The plain subschemas that could apply at a path. Empty if it is unconstrained."""
        return [branch.merged for branch in self._branches_at(path) if branch.merged]

    def wanted_at(self, path: Path) -> str:
        if not path:
            return wanted(self.root)
        places = [branch.child(path[-1]) for branch in self._holders(path)]
        if len(places) == 1:
            return wanted(places[0])
        phrases = dict.fromkeys(wanted(place) for place in places if place.branches)
        return clip(", or ".join(phrases), 600) or "nothing"

    def _branches_at(self, path: Path) -> list[Branch]:
        if not path:
            return self.root.branches
        if (found := self._known.get(path)) is None:
            places = {branch.child(path[-1]): None for branch in self._holders(path)}
            found = [branch for place in places for branch in place.branches]
            if len(self._known) < _KNOWN_PATHS:
                self._known[path] = found
        return found

    def _holders(self, path: Path) -> list[Branch]:
        kind = "array" if isinstance(path[-1], int) else "object"
        return [branch for branch in self._branches_at(path[:-1]) if branch.admits(kind)]


SchemaSource: TypeAlias = "dict[str, Json] | bool | type[BaseModel] | Schema"


def compile_schema(source: SchemaSource) -> Schema:
    """Raises InvalidSchemaError or TooLargeError."""
    if isinstance(source, Schema):
        return source
    if isinstance(source, dict | bool):
        return _from_json(_encode(source))
    if isinstance(source, type) and hasattr(source, "model_validate_json"):
        return _from_model(source)
    raise InvalidSchemaError(
        f"A schema is a JSON object, true, false or a pydantic model, not {type(source).__name__}"
    )


@lru_cache(maxsize=_CACHED_SCHEMAS)
def _from_json(encoded: bytes) -> Schema:
    return Schema(encoded)


@lru_cache(maxsize=_CACHED_SCHEMAS)
def _from_model(model: "type[BaseModel]") -> Schema:
    from pydantic import PydanticUserError  # Slow to import, and a JSON Schema does not need it.

    from mendgate.schema.pydantic_export import json_schema_of

    try:
        document = json_schema_of(model)
    except PydanticUserError as error:
        raise InvalidSchemaError(f"{model.__name__} has no JSON Schema: {error.message}") from None
    return Schema(_encode(document), model)


def _encode(document: Json) -> bytes:
    try:
        return dumps(document)
    except RecursionError:
        raise TooLargeError(_TOO_DEEP) from None
    except TypeError as error:
        if "Recursion" in str(error):
            raise TooLargeError(_TOO_DEEP) from None
        raise InvalidSchemaError(f"The schema is not JSON: {error}") from None


def _link(document: Json, encoded: bytes) -> Graph:
    draft = draft_of(document)
    if may_borrow(encoded, draft):
        document = loads(encoded)
        translate(document, draft)
    try:
        graph = Graph(document, draft, encoded)
        graph.root.accepts(None)  # The first use compiles it, and checks it against its draft.
    except jsonschema_rs.ValidationError as error:
        where = f'"#{pointer(tuple(error.instance_path))}"'
        raise InvalidSchemaError(clip(f"At {where} in the schema: {error.message}", 300)) from None
    except (InvalidSchemaError, TooLargeError):
        raise
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise InvalidSchemaError(clip(f"The schema cannot be compiled: {error}", 300)) from None
    return graph
