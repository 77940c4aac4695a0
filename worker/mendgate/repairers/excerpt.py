"""Some fields of a schema as a schema of their own, with all that they refer to."""

import re

from mendgate.schema import Schema
from mendgate.schema.dialect import subschemas
from mendgate.schema.graph import Subschema
from mendgate.values.exact import Json, dumps, loads
from mendgate.values.paths import Path, value_at

_PLACING = ("$id", "id", "$anchor", "$schema", "$defs", "definitions")
_DYNAMIC = ("$dynamicRef", "$recursiveRef")


class UnfollowedError(Exception):
    """A reference that only the validator can follow, and only in the whole schema."""


class Excerpt:
    """Each reference is rewritten to point into `definitions`, wherever it pointed before."""

    def __init__(self, schema: Schema) -> None:
        graph = self._graph = schema.root.branches[0].parts[0].graph
        self._targets = {
            id(value_at(graph.document, path)): part.target
            for path, part in graph.by_path.items()
            if part.target
        }
        self._places: dict[Path, tuple[str, str]] = {}
        self._waiting: list[Subschema] = []

    def definitions(self) -> dict[str, Json]:
        """The keywords that hold what the copies refer to. Raises UnfollowedError."""
        definitions: dict[str, Json] = {}
        while self._waiting:
            path = self._waiting.pop(0).path
            holder, name = self._places[path]
            copy = self.copy(value_at(self._graph.document, path))
            definitions.setdefault(holder, {})[name] = copy
        return definitions

    def copy(self, source: Json) -> Json:
        """Raises UnfollowedError."""
        copy = loads(dumps(source))
        self._rewrite(source, copy)
        return copy

    def _rewrite(self, source: Json, copy: Json) -> None:
        if not isinstance(source, dict):
            return
        target = self._targets.get(id(source))
        if ("$ref" in source and not target) or any(name in source for name in _DYNAMIC):
            raise UnfollowedError
        for keyword in _PLACING:
            copy.pop(keyword, None)
        if target:
            copy["$ref"] = "#/{}/{}".format(*self._place(target))
        for steps, inner in subschemas(source):
            if steps[0] not in _PLACING:
                self._rewrite(inner, value_at(copy, steps))

    def _place(self, target: Subschema) -> tuple[str, str]:
        path = target.path
        if path not in self._places:
            holder = "definitions" if path[:1] == ("definitions",) else "$defs"
            name = re.sub(r"[^A-Za-z0-9_.-]", "_", str(path[-1])) if path else "root"
            while (holder, name) in self._places.values():
                name += "_"
            self._places[path] = holder, name
            self._waiting.append(target)
        return self._places[path]
