"""Why a value fails its schema: one fault a place, each as deep as it can be put.

The validator's own error list copies the value into every error and multiplies in nested unions,
so it is only ever asked yes or no, about ever smaller parts.
"""

from collections.abc import Container

from mendgate.schema.graph import Subschema
from mendgate.schema.places import Branch, Place, type_of
from mendgate.schema.pydantic_types import KEYWORD
from mendgate.schema.wording import clip, listed, show, wanted
from mendgate.values.exact import Json
from mendgate.values.faults import NOT_ALLOWED, ErrorCode, Fault, FaultKind
from mendgate.values.paths import Path

MAX_FAULTS = 200

_OF_THE_WHOLE = ("minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties")
_BREACHES = {
    ErrorCode.WRONG_FORMAT: ("format", "pattern", KEYWORD),
    ErrorCode.OUT_OF_RANGE: (
        *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
        *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
    ),
}


def explain(place: Place, value: Json, unsure: Container[Path] = ()) -> list[Fault]:
    """For a value that the place does not accept.

    `unsure` names containers that are not whole, to which rules about the whole cannot apply.
    """
    search = _Search(unsure)
    search.visit(place, value, ())
    return list(search.faults.values())


class _Search:
    def __init__(self, unsure: Container[Path]) -> None:
        self.unsure = unsure
        self.faults: dict[Path, Fault] = {}
        self.found = 0
        self.visited: set[tuple[Place, Path]] = set()

    def add(self, fault: Fault) -> None:
        self.found += 1
        self.faults.setdefault(fault.path, fault)

    def blame(self, place: Place, value: Json, path: Path, why: str = "") -> None:
        found, breach = f"found {show(value)}{why}", _breach(place, value)
        self.add(Fault(FaultKind.INVALID, path, found, wanted(place), breach=breach))

    def visit(self, place: Place, value: Json, path: Path) -> None:
        if (place, path) in self.visited:
            self.found += 1
            return
        self.visited.add((place, path))
        if not isinstance(value, dict | list) or not place.admits(type_of(value)):
            self.blame(place, value, path)
            return
        before = self.found
        if branch := place.decide(value):
            self.visit_branch(place, branch, value, path)
        else:
            self.visit_undecided(place, value, path)
        if self.found == before and path not in self.unsure:
            self.blame(place, value, path, ", which the schema does not allow as a whole")

    def visit_undecided(self, place: Place, value: Json, path: Path) -> None:
        """What every branch asks can still be checked."""
        branches = place.possible(value)
        first = branches[0].parts if branches else ()
        shared = tuple(part for part in first if all(part in b.parts for b in branches))
        if not any(all(p.accepts(value) for p in b.parts if p not in shared) for b in branches):
            self.blame(place, value, path, ", which fits none of the allowed forms")
        self.visit_branch(place, Branch(shared, place.places), value, path)

    def visit_branch(self, place: Place, branch: Branch, value: Json, path: Path) -> None:
        if branch.opaque:
            self.blame(place, value, path)
        named = isinstance(value, dict) and branch.name_rules
        for step in value if named else branch.rejected(value):
            if len(self.faults) >= MAX_FAULTS:
                self.blame(place, value, path, ", with more faults than are listed")
                return
            self.visit_member(branch, step, value[step], (*path, step))
        if isinstance(value, dict):
            for name in _missing(branch, value)[:MAX_FAULTS]:
                at, allowed = (*path, name), wanted(branch.child(name))
                self.add(Fault(FaultKind.MISSING, at, "is required but missing", allowed))
        for part in branch.parts:
            if path not in self.unsure and (keyword := _broken_rule(part, value)):
                self.blame(place, value, path, f', which breaks "{keyword}"')
        for further in branch.triggered(value):
            if not further.accepts(value):
                self.visit(further, value, path)

    def visit_member(self, branch: Branch, step: str | int, item: Json, path: Path) -> None:
        child, rules = branch.child(step), branch.name_rules
        if isinstance(step, int) or (child.branches and all(rule.accepts(step) for rule in rules)):
            if not rules or not child.accepts(item):
                self.visit(child, item, path)
            return
        names = [name for name in branch.declared if name != step]
        allowed = "no such key" + (f"; the keys here are {listed(names)}" if names else "")
        self.add(Fault(FaultKind.UNEXPECTED, path, NOT_ALLOWED, clip(allowed, 600)))


def _breach(place: Place, value: Json) -> ErrorCode | None:
    branches = place.admitting(type_of(value))
    if place.members or (branches and all(branch.members for branch in branches)):
        return ErrorCode.NOT_A_CHOICE
    if type_of(value) == "number" and value != int(value):
        branches = [b for b in branches if b.types is None or "number" in b.types]
    if not branches:
        return ErrorCode.WRONG_TYPE
    for code, keywords in _BREACHES.items():
        for part in (part for branch in branches for part in branch.parts):
            # In draft 4 an exclusive bound is only a flag on the plain one.
            rules = (k for k in keywords if not isinstance(part.keywords.get(k, True), bool))
            if not all(part.keyword_accepts(keyword, value) for keyword in rules):
                return code
    return None


def _missing(branch: Branch, value: dict[str, Json]) -> list[str]:
    needed = list(branch.required)
    for part in branch.parts:
        for keyword in ("dependentRequired", "dependencies"):
            for name, others in part.keywords.get(keyword, {}).items():
                if name in value and isinstance(others, list):
                    needed += others
    return [name for name in needed if name not in value]


def _broken_rule(part: Subschema, value: Json) -> str:
    for keyword in (*_OF_THE_WHOLE, "enum", "const"):
        if keyword in part.keywords and not part.keyword_accepts(keyword, value):
            return keyword
    if (banned := part.at("not")) and banned.accepts(value):
        return "not"
    if isinstance(value, list) and (sought := part.at("contains")):
        least = part.keywords.get("minContains", 1)
        most = part.keywords.get("maxContains", len(value))
        if not least <= sum(map(sought.accepts, value)) <= most:
            return "contains"
    return ""
