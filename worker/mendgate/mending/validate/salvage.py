"""What is safe to keep of an answer that is not valid as a whole."""

from collections.abc import Iterable

from mendgate.schema import Schema
from mendgate.schema.places import Branch
from mendgate.values.exact import Json
from mendgate.values.paths import Path, pointer, value_at


def with_ancestors(paths: Iterable[Path]) -> set[Path]:
    found: set[Path] = set()
    for path in paths:
        while path not in found:
            found.add(path)
            path = path[:-1]
    return found


def whole_fields(value: Json, schema: Schema, spoiled: set[Path]) -> dict[str, Json]:
    """The top-level fields that are valid whichever way the rest turns out."""
    if not isinstance(value, dict):
        return {}
    branches = schema.root.possible(value)
    if len(branches) > 1:
        branches = [b for b in branches if all(b.child(key).branches for key in value)]
    if not branches or any(branch.opaque for branch in branches):
        return {}
    fields = {key: item for key, item in value.items() if (key,) not in spoiled}
    for branch in branches:
        for key in branch.rejected(fields):
            del fields[key]
        if branch.conditional:
            fields = {key: item for key, item in fields.items() if _holds(branch, key, item)}
    return fields


def whole_items(value: Json, spoiled: set[Path], rejected: set[Path]) -> dict[str, list[Json]]:
    """The valid items of each spoiled list, unless the schema rejects the list or its holder."""
    found = {}
    for path in spoiled:
        items = value_at(value, path)
        if isinstance(items, list) and rejected.isdisjoint(with_ancestors([path])):
            valid = [item for index, item in enumerate(items) if (*path, index) not in spoiled]
            if valid:
                found[pointer(path)] = valid
    return dict(sorted(found.items()))


def _holds(branch: Branch, key: str, item: Json, depth: int = 0) -> bool:
    if depth > 3 or not branch.child(key).accepts(item):
        return False
    conditional = (inner for place in branch.conditional for inner in place.branches)
    return all(_holds(inner, key, item, depth + 1) for inner in conditional)
