"""What a schema asks at one place in a value, with $ref, allOf, anyOf and oneOf multiplied out.

A Place is a set of subschemas that must all hold. Its branches are the ways in which they can.
These views guide alignment and wording; whether a value is valid is always the validator's word.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeAlias, TypeVar, cast

from mendgate.schema import engine
from mendgate.schema.graph import Subschema
from mendgate.schema.pydantic_types import ALIASES, KEYWORD, TIMES
from mendgate.values.exact import Json, same
from mendgate.values.limits import MAX_BRANCHES, MAX_SCHEMA_DEPTH
from mendgate.values.paths import steps_of, value_at

Parts: TypeAlias = tuple[Subschema, ...]
_F = TypeVar("_F", bound=Callable[..., Any])

_TYPE_NAMES: dict[type, str] = {
    **{dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"},
    **{int: "number", Decimal: "number", float: "number"},
}
_COMBINERS = frozenset({"$ref", "allOf", "anyOf", "oneOf", "$defs", "definitions"})
_MAX_REMEMBERED_PLACES = 10_000
_KEPT_RESULTS = 64


def type_of(value: Json) -> str:
    """The JSON type. Integers are numbers here."""
    return _TYPE_NAMES.get(type(value), "")


def kept_with(work: _F) -> _F:
    """Keep a function's results in its first argument, a Schema or a Place, and no longer."""

    def kept(holder: Any, *others: Any) -> Any:
        results = holder.kept[work]
        if others in results:
            return results[others]
        result = work(holder, *others)
        if len(results) < _KEPT_RESULTS:
            results[others] = result
        return result

    return cast(_F, kept)


class Place:
    def __init__(self, parts: Parts, places: "dict[Parts, Place]") -> None:
        self.parts = parts
        self.places = places
        """The schema's one Place for each set of subschemas, so that what is worked out is kept."""
        self.kept: dict[object, dict[object, Any]] = defaultdict(dict)
        self._admitting: dict[str, list[Branch]] = {}

    @cached_property
    def accepts(self) -> engine.Check:
        checks = [part.accepts for part in self.parts]
        return checks[0] if len(checks) == 1 else lambda value: all(c(value) for c in checks)

    @cached_property
    def branches(self) -> "list[Branch]":
        """Empty if nothing is allowed here. One opaque branch if there are too many to list."""
        try:
            combines = any(not _COMBINERS.isdisjoint(part.keywords) for part in self.parts)
            ways = _multiply([_ways(p, 0, {}) for p in self.parts]) if combines else [self.parts]
        except OverflowError:
            return [Branch((), self.places, opaque=True)]
        branches = (Branch(way, self.places) for way in ways)
        return [branch for branch in branches if branch.types != frozenset()]

    @cached_property
    def members(self) -> list[Json] | None:
        """Every allowed value, if the schema lists them."""
        if any(branch.members is None for branch in self.branches):
            return None
        return [member for branch in self.branches for member in branch.members or ()]

    @cached_property
    def declared(self) -> frozenset[str]:
        return frozenset(name for branch in self.branches for name in branch.declared)

    def admits(self, kind: str) -> bool:
        return bool(self.admitting(kind))

    def admitting(self, kind: str) -> "list[Branch]":
        if kind not in self._admitting:
            self._admitting[kind] = [branch for branch in self.branches if branch.admits(kind)]
        return self._admitting[kind]

    def possible(self, value: Json) -> "list[Branch]":
        """The branches that the value's type and tags leave open."""
        left = self.admitting(type_of(value))
        if len(left) > 1 and isinstance(value, dict):
            for tag in [key for key in left[0].declared if key in value]:
                if all(branch.child(tag).members is not None for branch in left):
                    left = [branch for branch in left if branch.child(tag).accepts(value[tag])]
        return left

    def likely(self, value: Json) -> "list[Branch]":
        """The possible branches. If its tags rule out all, those that its type leaves open."""
        return self.possible(value) or self.admitting(type_of(value))

    def decide(self, value: Json) -> "Branch | None":
        """The one branch that the value is plainly meant for."""
        left = self.possible(value)
        if len(left) > 1 and isinstance(value, dict):
            left = [branch for branch in left if value.keys() <= branch.declared.keys()]
        return left[0] if len(left) == 1 else None


class Branch:
    def __init__(self, parts: Parts, places: dict[Parts, Place], *, opaque: bool = False) -> None:
        self.parts = parts
        self.places = places
        self.opaque = opaque
        self.required: dict[str, None] = {}
        self.declared: dict[str, None] = {}
        self._children: dict[str | int, Place] = {}
        self._prefix = 0
        for part in parts:
            self.opaque |= part.opaque
            self.required |= dict.fromkeys(part.keywords.get("required", ()))
            self.declared |= dict.fromkeys(part.keywords.get("properties", ()))
            self._prefix = max(self._prefix, len(_prefix_of(part)))
        self.declared |= self.required

    @cached_property
    def members(self) -> list[Json] | None:
        lists = [part.keywords["enum"] for part in self.parts if "enum" in part.keywords]
        lists += [[part.keywords["const"]] for part in self.parts if "const" in part.keywords]
        if not lists:
            return None
        first, *others = lists
        return [m for m in first if all(any(same(m, o) for o in other) for other in others)]

    @cached_property
    def types(self) -> frozenset[str] | None:
        """The allowed types, or None for any. "number" comes with "integer"."""
        sets: list[set[str]] = [set() for part in self.parts if part.forbids]
        for part in self.parts:
            if named := part.keywords.get("type"):
                sets.append({named} if isinstance(named, str) else set(named))
        if self.members is not None:
            sets.append({type_of(member) for member in self.members})
        widened = [frozenset(s | {"integer"} if "number" in s else s) for s in sets]
        return frozenset.intersection(*widened) if widened else None

    def accepts(self, value: Json) -> bool:
        return all(part.accepts(value) for part in self.parts)

    def admits(self, kind: str) -> bool:
        return self.types is None or ("integer" if kind == "number" else kind) in self.types

    @cached_property
    def merged(self) -> dict[str, Json]:
        """The branch as one plain schema, to read and not to validate with."""
        merged: dict[str, Json] = {}
        properties: dict[str, Json] = {}
        for part in self.parts:
            merged |= {k: v for k, v in part.keywords.items() if k not in merged}
            for name, inner in part.keywords.get("properties", {}).items():
                known = name in properties
                properties[name] = {"allOf": [properties[name], inner]} if known else inner
        if properties:
            merged["properties"] = properties
        if self.required:
            merged["required"] = list(self.required)
        if like := TIMES.get(value_at(merged, (KEYWORD, "type"))):
            merged.setdefault("format", like)
        if "enum" in merged:
            merged["enum"] = self.members
        if self.types and sum("type" in part.keywords for part in self.parts) > 1:
            names = sorted(self.types - {"integer"} if "number" in self.types else self.types)
            merged["type"] = names[0] if len(names) == 1 else names
        return {key: item for key, item in merged.items() if key not in _COMBINERS}

    def child(self, step: str | int) -> Place:
        if known := self._children.get(step):
            return known
        if isinstance(step, int) and step > self._prefix:
            return self.child(self._prefix)
        place = self._find_child(step)
        if isinstance(step, int) or step in self.declared:
            self._children[step] = place
        return place

    def rejected(self, value: Json) -> list[str | int]:
        """The keys or positions of the members that their own place does not accept."""
        if isinstance(value, list) and not self._prefix:
            place = self.child(0)
            return [at for at, item in enumerate(value) if not place.accepts(item)]
        known, child = self._children.get, self.child
        return [s for s, item in steps_of(value) if not (known(s) or child(s)).accepts(item)]

    def _find_child(self, step: str | int) -> Place:
        if isinstance(step, int):
            found = [inner for part in self.parts if (inner := _item_of(part, step))]
        else:
            found = [inner for part in self.parts for inner in _property_of(part, step)]
        if not found and not self.conditional:
            rest = "unevaluatedItems" if isinstance(step, int) else "unevaluatedProperties"
            found = [inner for part in self.parts if (inner := part.at(rest))]
        return self._place_of(found)

    def _place_of(self, found: Iterable[Subschema]) -> Place:
        parts = tuple(dict.fromkeys(found))
        place = self.places.get(parts) or Place(parts, self.places)
        if len(self.places) < _MAX_REMEMBERED_PLACES:
            self.places[parts] = place
        return place

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The field that each other key of a pydantic model stands for."""
        fields = self.merged.get("properties", {})
        listed = ((name, value_at(inner, (ALIASES,))) for name, inner in fields.items())
        return {str(key): name for name, keys in listed if type(keys) is list for key in keys}

    @cached_property
    def name_rules(self) -> list[Subschema]:
        return [rule for part in self.parts if (rule := part.at("propertyNames"))]

    @cached_property
    def conditional(self) -> list[Place]:
        """Everything that may also apply, depending on the value."""
        found = [part.at(keyword) for part in self.parts for keyword in ("then", "else")]
        found += [inner for part in self.parts for _, inner in _dependents_of(part)]
        return [self._place_of([inner]) for inner in found if inner]

    def triggered(self, value: Json) -> list[Place]:
        """What `if` and dependent schemas add for this value."""
        if not self.conditional:
            return []
        found = []
        for part in self.parts:
            if condition := part.at("if"):
                found.append(part.at("then" if condition.accepts(value) else "else"))
            if isinstance(value, dict):
                found += [inner for name, inner in _dependents_of(part) if name in value]
        return [self._place_of([inner]) for inner in found if inner]


def _ways(part: Subschema, depth: int, known: dict[Subschema, list[Parts]]) -> list[Parts]:
    if depth > MAX_SCHEMA_DEPTH:
        raise OverflowError
    if part not in known:
        together = [*([part.target] if part.target else []), *part.each("allOf")]
        factors: list[list[Parts]] = [[(part,)]]
        factors += [_ways(inner, depth + 1, known) for inner in together]
        for keyword in ("anyOf", "oneOf"):
            if options := part.each(keyword):
                factors.append([way for one in options for way in _ways(one, depth + 1, known)])
        known[part] = _multiply(factors)
    return known[part]


def _multiply(factors: list[list[Parts]]) -> list[Parts]:
    ways: list[Parts] = [()]
    for factor in factors:
        if len(ways) * len(factor) > MAX_BRANCHES:
            raise OverflowError
        ways = [tuple(dict.fromkeys(way + more)) for way in ways for more in factor]
    return ways


def _prefix_of(part: Subschema) -> list[Subschema]:
    return part.each("prefixItems") or part.each("items")


def _item_of(part: Subschema, index: int) -> Subschema | None:
    prefix = _prefix_of(part)
    if index < len(prefix):
        return prefix[index]
    return part.at("additionalItems" if isinstance(part.keywords.get("items"), list) else "items")


def _property_of(part: Subschema, name: str) -> list[Subschema]:
    found = [inner] if (inner := part.at("properties", name)) else []
    for pattern in part.keywords.get("patternProperties", ()):
        if engine.matches(pattern, name) and (inner := part.at("patternProperties", pattern)):
            found.append(inner)
    return found or ([inner] if (inner := part.at("additionalProperties")) else [])


def _dependents_of(part: Subschema) -> list[tuple[str, Subschema]]:
    return [
        (name, inner)
        for keyword in ("dependentSchemas", "dependencies")
        for name in part.keywords.get(keyword, ())
        if (inner := part.at(keyword, name))
    ]
