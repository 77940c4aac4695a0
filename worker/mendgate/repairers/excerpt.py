"""Make some parts of a schema a schema of their own, with all that they refer to."""

import re

from mendgate.schema import Schema
from mendgate.schema.dialect import subschemas
from mendgate.values.exact import Json, dumps, loads
from mendgate.values.paths import Path, value_at

_PLACING = ("$id", "id", "$anchor", "$schema", "$defs", "definitions")
_DYNAMIC = ("$dynamicRef", "$recursiveRef")


class UnfollowedError(Exception):
    """A reference that only the validator can follow, and only in the whole schema."""


def self_contained(excerpt: dict[str, Json], whole: Schema) -> Json:
    """`excerpt` holds the whole schema's own objects. In the copy, each reference points into
    `$defs`, wherever it pointed before. Raises UnfollowedError."""
    graph = whole.root.branches[0].parts[0].graph
    targets = {id(value_at(graph.document, p)): part.target for p, part in graph.by_path.items()}
    names: dict[Path, str] = {}
    definitions: dict[str, Json] = {}
    places = [(excerpt, root := loads(dumps(excerpt)))]
    for source, copy in places:
        target = targets.get(id(source))
        if ("$ref" in source and not target) or any(name in source for name in _DYNAMIC):
            raise UnfollowedError
        for keyword in _PLACING:
            copy.pop(keyword, None)
        inner = [(s, value_at(copy, at)) for at, s in subschemas(source) if at[0] not in _PLACING]
        if target and (path := target.path) not in names:
            name = re.sub(r"[^A-Za-z0-9_.-]", "_", str(path[-1])) if path else "root"
            while name in definitions:
                name += "_"
            referred = value_at(graph.document, path)
            names[path], definitions[name] = name, loads(dumps(referred))
            inner.append((referred, definitions[name]))
        if target:
            copy["$ref"] = f"#/$defs/{names[target.path]}"
        places += [pair for pair in inner if isinstance(pair[0], dict)]
    return root | {"$defs": definitions} if definitions else root
