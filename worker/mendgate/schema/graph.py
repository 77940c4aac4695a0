"""A schema document as linked subschemas, each of which can check a value on its own."""

from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from urllib.parse import quote, unquote, urldefrag, urljoin

import jsonschema_rs

from mendgate.schema import dialect, engine
from mendgate.schema.dialect import InvalidSchemaError, is_schema, subschemas
from mendgate.values.exact import Json, loads
from mendgate.values.limits import TooLargeError
from mendgate.values.paths import Path, pointer, value_at
from mendgate.values.text import shorten

# A name for the document, so that a subschema can be compiled by reference. It is never fetched.
_ROOT = "file:///mendgate-schema"
_TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
_NO_EFFECT = frozenset({"title", "description", "default", "examples"})
_SAME_VALUE = {
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
    *("dependentSchemas", "dependencies"),
}


class Subschema:
    def __init__(self, graph: "Graph", path: Path, source: Json, base: str) -> None:
        self.graph = graph
        self.path = path
        self.base = base
        self.keywords = dialect.in_force(source, graph.draft)
        # zod writes an optional value as a union with {"not": {}}.
        self.forbids = source is False or self.keywords.get("not") in ({}, True)
        self.target: Subschema | None = None
        self._keyword_checks: dict[str, engine.Check] = {}

    def at(self, *steps: str | int) -> "Subschema | None":
        return self.graph.by_path.get(self.path + steps) if steps[0] in self.keywords else None

    def each(self, keyword: str) -> "list[Subschema]":
        """The subschemas of a keyword that holds a list of them."""
        held = self.keywords.get(keyword)
        if not isinstance(held, list):
            return []
        return [inner for index in range(len(held)) if (inner := self.at(keyword, index))]

    @property
    def opaque(self) -> bool:
        """True if it refers to something that only the validator can follow."""
        if "$ref" in self.keywords and self.target is None:
            return True
        return "$dynamicRef" in self.keywords or "$recursiveRef" in self.keywords

    @cached_property
    def accepts(self) -> engine.Check:
        named = self.keywords.get("type")
        if self.path and named in _TYPES and len(self.keywords.keys() - _NO_EFFECT) == 1:
            return engine.type_check(str(named), self.graph.draft)
        return self.graph.compile(self.path)

    def keyword_accepts(self, keyword: str, value: Json) -> bool:
        """Check one keyword that holds no subschema."""
        if keyword not in self._keyword_checks:
            alone = {keyword: self.keywords[keyword]}
            exclusive = "exclusive" + keyword.capitalize()
            if self.keywords.get(exclusive) is True:
                alone[exclusive] = True
            graph = self.graph
            self._keyword_checks[keyword] = engine.build(alone, graph.draft, guarded=graph.guarded)
        return self._keyword_checks[keyword](value)


class Graph:
    def __init__(self, encoded: bytes) -> None:
        """Raises InvalidSchemaError."""
        self.document = loads(encoded)
        self.draft = dialect.draft_of(self.document)
        dialect.translate(self.document, self.draft)
        self.by_path: dict[Path, Subschema] = {}
        self._named: dict[str, Path] = {_ROOT: ()}
        self._referrers: list[Subschema] = []
        try:
            self.root = self._add((), self.document, _ROOT)
            for referrer in self._referrers:  # Following one may add more.
                referrer.target = self._follow(referrer)
            self._refuse_endless_references()
            patterns = (part.keywords.get("pattern") for part in self.by_path.values())
            self.guarded = any(engine.is_costly(str(pattern)) for pattern in patterns if pattern)
            self.root.accepts(None)  # The first use compiles it, and checks it against its draft.
        except (InvalidSchemaError, TooLargeError):
            raise
        except jsonschema_rs.ValidationError as error:
            why = f'At "#{pointer(tuple(error.instance_path))}" in the schema: {error.message}'
            raise InvalidSchemaError(shorten(why, 300)) from None
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            why = f"The schema cannot be compiled: {error}"
            raise InvalidSchemaError(shorten(why, 300)) from None

    def compile(self, path: Path) -> engine.Check:
        if not path:
            return engine.build(self.document, self.draft, guarded=self.guarded)
        reference = {"$ref": f"{_ROOT}#{quote(pointer(path))}"}
        try:
            registry = self._registry
            return engine.build(reference, self.draft, guarded=self.guarded, registry=registry)
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            cause = str(error).partition("\n")[0][:200]
            raise InvalidSchemaError(f'At "#{pointer(path)}" in the schema: {cause}') from None

    @cached_property
    def _registry(self) -> jsonschema_rs.Registry:
        return jsonschema_rs.Registry([(_ROOT, self.document)], draft=self.draft, retriever=_refuse)

    def _add(self, path: Path, source: Json, base: str) -> Subschema:
        keywords = source if isinstance(source, dict) else {}
        identifier = keywords.get("id" if self.draft == jsonschema_rs.Draft4 else "$id")
        anchor = keywords.get("$anchor")
        if isinstance(identifier, str):
            base, fragment = _resolve(base, identifier)
            self._named.setdefault(base, path)
            anchor = fragment or anchor
        if isinstance(anchor, str):
            self._named.setdefault(f"{base}#{anchor}", path)
        added = self.by_path[path] = Subschema(self, path, source, base)
        if isinstance(keywords.get("$ref"), str):
            self._referrers.append(added)
        for steps, inner in subschemas(source):
            if (*path, *steps) not in self.by_path:
                self._add((*path, *steps), inner, base)
        return added

    def _follow(self, referrer: Subschema) -> Subschema | None:
        reference = referrer.keywords["$ref"]
        base, fragment = _resolve(referrer.base, reference)
        if base not in self._named:
            if "://json-schema.org/" in base:  # The validator carries the drafts' own schemas.
                return None
            raise InvalidSchemaError(
                f'$ref "{reference[:100]}" points outside the schema, and nothing is fetched. '
                "Copy it into $defs"
            )
        if fragment and not fragment.startswith("/"):
            path = self._named.get(f"{base}#{fragment}")
            return None if path is None else self.by_path[path]
        path = self._named[base]
        for token in unquote(fragment).split("/")[1:]:
            indexed = isinstance(value_at(self.document, path), list) and token.isdecimal()
            path = (*path, int(token) if indexed else token.replace("~1", "/").replace("~0", "~"))
        source = value_at(self.document, path)
        if not is_schema(source):
            raise InvalidSchemaError(f'$ref "{reference[:100]}" points to no schema')
        return self.by_path.get(path) or self._add(path, source, base)

    def _refuse_endless_references(self) -> None:
        """A cycle that never steps into the value has no meaning, and the validator passes it."""
        order: TopologicalSorter[Path] = TopologicalSorter()
        for path, part in self.by_path.items():
            inner = [(*path, *at) for at, _ in subschemas(part.keywords) if at[0] in _SAME_VALUE]
            if inner or part.target:
                order.add(path, *inner, *([part.target.path] if part.target else []))
        try:
            order.prepare()
        except CycleError as error:
            where = pointer(error.args[1][0])[:100]
            raise InvalidSchemaError(f'The $ref chain at "#{where}" leads back to itself') from None


def _resolve(base: str, reference: str) -> tuple[str, str]:
    if reference.startswith("#"):
        return base, reference[1:]
    address, fragment = urldefrag(urljoin(base, reference))
    return address, fragment


def _refuse(uri: str, /) -> Json:
    raise InvalidSchemaError(f"{uri} is outside the schema, and nothing is fetched")
