"""What the schema and the policy say of the field that a value is supplied for."""

from dataclasses import dataclass

from mendgate.gate.policy import PolicyTerms
from mendgate.mending.align.taught import MendingHints
from mendgate.mending.names import split_name
from mendgate.reading.units import unit_named
from mendgate.schema import Schema
from mendgate.values.exact import Json, same
from mendgate.values.paths import Path, selects
from mendgate.values.patterns import deferred

_STATED_UNIT = deferred(r"(?:\bin |\()([^\W\d_]{1,12}|%)(?=[).,;]|\Z)")
_LONGEST_NAME = 100


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    name: str = ""
    labels: tuple[str, ...] = ()
    """Its name, its title and its aliases."""
    types: frozenset[str] = frozenset()
    """Empty if any will do."""
    choices: tuple[Json, ...] = ()
    unit: str = ""
    takes_dates: bool = False
    has_shape: bool = False
    """A format or a pattern says that it is no prose."""
    descriptions: tuple[str, ...] = ()
    inner: tuple[str, ...] = ()
    """The fields that it requires, if it is an object."""
    derived: bool = False

    @property
    def takes_numbers(self) -> bool:
        return not self.types.isdisjoint(("number", "integer"))

    def offers(self, value: Json) -> bool:
        """The value is a choice among a few, so that no source need spell it."""
        return isinstance(value, bool) or any(same(value, choice) for choice in self.choices)


def field_at(path: Path, schema: Schema, terms: PolicyTerms) -> Field:
    branches = schema.branches_at(path)
    name = next((step for step in reversed(path) if isinstance(step, str)), "")[:_LONGEST_NAME]
    titles, descriptions = (_texts(branches, key) for key in ("title", "description"))
    aliases = MendingHints(aliases=terms.aliases).spellings_of(name)
    types = [branch.get("type", []) for branch in branches]
    up_to_one = any(branch.get("maximum") == 1 for branch in branches)
    return Field(
        name=name,
        labels=tuple(filter(None, dict.fromkeys([name, *titles, *aliases]))),
        types=frozenset(t for some in types for t in ([some] if isinstance(some, str) else some)),
        choices=tuple(c for b in branches for c in b.get("enum", _constant(b))),
        unit=_unit(name, [*titles, *descriptions]) or ("ratio" if up_to_one else ""),
        takes_dates=not {"date", "date-time"}.isdisjoint(_texts(branches, "format")),
        has_shape=any("format" in branch or "pattern" in branch for branch in branches),
        descriptions=tuple(descriptions),
        inner=tuple(key for branch in branches for key in branch.get("required", ())),
        derived=any(selects(s, path[:n]) for s in terms.derived for n in range(1, len(path) + 1)),
    )


def _texts(branches: list[dict[str, Json]], keyword: str) -> list[str]:
    return [branch[keyword] for branch in branches if isinstance(branch.get(keyword), str)]


def _constant(branch: dict[str, Json]) -> list[Json]:
    return [branch["const"]] if "const" in branch else []


def _unit(name: str, descriptions: list[str]) -> str:
    """As in dose_mg, or "The dose in mg". Not so in times_per_day or glucose_mg_dl."""
    parts = split_name(name)
    is_ratio = "per" in parts or (len(parts) > 2 and all(map(unit_named, parts[-2:])))
    named = [] if is_ratio or "of" in parts else [parts[-1]]
    named = [word for word in named if len(parts) > 1 or word.endswith("s")]
    stated = [unit for text in descriptions for unit in _STATED_UNIT.findall(text)]
    return next((word for word in (*named, *stated) if unit_named(word)), "")
