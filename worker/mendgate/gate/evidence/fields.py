"""What the schema and the policy say of the field that a value is supplied for."""

from dataclasses import dataclass
from functools import cached_property

from mendgate.gate.evidence.tokens import in_plain_forms, words_in
from mendgate.gate.policy import PolicyTerms
from mendgate.mending.align.taught import MendingHints
from mendgate.mending.names import split_name
from mendgate.reading.units import Unit, unit_named, units_in
from mendgate.schema import Schema
from mendgate.values.exact import Json, same
from mendgate.values.paths import Path, covers
from mendgate.values.patterns import deferred

NUMBERING = frozenset({"id", "no", "nr", "num", "number"})
_OF_ITS_KIND = NUMBERING | {"amount", "value", "date", "name", "count"}
_OF_ITS_KIND |= {"is", "has", "at", "on", "of"}
_STATED_UNIT = deferred(r"(?:\bin |\()([^\W\d_]{1,12}|%)(?=[).,;]|\Z)")
_RATIO = deferred(r"\b(\w{1,6})/(\w{1,6})\b")
_LONGEST_NAME = 100
_PROSE = (
    "summar|synops|abstract|overview|note|comment|remark|reason|rationale|why|explan|justif|descri"
    "|messag|repl|respon|answer|text|body|content|feedback|review|assess|impress|plan|recommend|advi"
    "|suggest|conclu|finding|analys|observ|detail|narrat|action|step|sentence|headline|title|subject"
    "|caption|translat|thought|complaint|issue|problem|resolution|outcome|instruct|question|point|bio"
    "|zusammenfass|begründ|beschreib|r[ée]sum|要約|概要|摘要|理由"
)
_NAMES_PROSE = deferred(rf"(?i)(?:{_PROSE})[^\W_]*(?:[ _-]?(?:for|of)[ _-].*)?\Z|\A\Z")
_ASKS_FOR_PROSE = deferred(r"(?i)summar|sentence|paragraph|explain|describe|\b(?:words|why|brief)")
_ROOM_FOR_PROSE = 60


@dataclass(frozen=True, eq=False)
class Field:
    name: str = ""
    labels: tuple[str, ...] = ()
    """Its name, its title and its aliases."""
    parent: str = ""
    """The name of the object or the list that holds it."""
    types: frozenset[str] = frozenset()
    """Empty if any will do."""
    choices: tuple[Json, ...] = ()
    unit: str = ""
    ratio: tuple[Unit | None, ...] = ()
    """The two units of one such as mg/dL."""
    takes_dates: bool = False
    has_shape: bool = False
    """A format or a pattern says that it is no prose."""
    longest: int | None = None
    descriptions: tuple[str, ...] = ()
    inner: tuple[str, ...] = ()
    """The fields that it requires, if it is an object."""
    derived: bool = False
    trusted: bool = False

    @property
    def takes_numbers(self) -> bool:
        return not self.types.isdisjoint(("number", "integer"))

    def offers(self, value: Json) -> bool:
        """The value is a choice among a few, so that no source need spell it."""
        return isinstance(value, bool) or any(same(value, choice) for choice in self.choices)

    @cached_property
    def takes_prose(self) -> bool:
        """It asks for words of the model's own, and not for a fact of the source."""
        if self.derived or (self.longest or 0) >= _ROOM_FOR_PROSE:
            return True
        named = any(map(_NAMES_PROSE.search, self.labels or ("",)))
        return named or any(map(_ASKS_FOR_PROSE.search, self.descriptions))

    @cached_property
    def names(self) -> frozenset[str]:
        """What a source may call it: invoice_no is "Invoice" too, and dose_mg is "Dose"."""
        parts = (_parts(label) for label in self.labels)
        units = {word for word in self.own_words if unit_named(word) in self.ratio}
        spare = {*_OF_ITS_KIND, *units, self.unit}
        short = ([word for word in some if word not in spare] for some in parts)
        return frozenset([*self.labels, *(" ".join(some) for some in short if some)])

    @cached_property
    def own_words(self) -> set[str]:
        return {word for label in (*self.labels, self.parent) for word in words_of_name(label)}

    @cached_property
    def role(self) -> list[str]:
        """The words of its name, if they are so few that prose might use them: tenant_name."""
        words = [word for word in words_of_name(self.name) if word != "name"]
        return words if len(words) <= 2 else []

    @cached_property
    def described_words(self) -> set[str]:
        return self.own_words | set(words_in(" ".join(self.descriptions)))

    @cached_property
    def units(self) -> set[Unit]:
        """Each that its names and descriptions speak of, such as a month for a monthly rent."""
        return units_in(" ".join([*self.own_words, *self.descriptions]))


def field_at(path: Path, schema: Schema, terms: PolicyTerms) -> Field:
    branches = schema.branches_at(path)
    *_, parent, name = "", "", *(step[:_LONGEST_NAME] for step in path if isinstance(step, str))
    titles, descriptions = (_texts(branches, key) for key in ("title", "description"))
    aliases = MendingHints(aliases=terms.aliases).spellings_of(name)
    types = [branch.get("type", []) for branch in branches]
    up_to_one = any(branch.get("maximum") == 1 for branch in branches)
    return Field(
        name=name,
        labels=tuple(filter(None, dict.fromkeys([name, *titles, *aliases]))),
        parent=parent,
        types=frozenset(t for some in types for t in ([some] if isinstance(some, str) else some)),
        choices=tuple(c for b in branches for c in b.get("enum", _constant(b))),
        unit=_unit(name, [*titles, *descriptions]) or ("ratio" if up_to_one else ""),
        ratio=_ratio(name, [*titles, *descriptions]),
        takes_dates=not {"date", "date-time"}.isdisjoint(_texts(branches, "format")),
        has_shape=any("format" in branch or "pattern" in branch for branch in branches),
        longest=max((b["maxLength"] for b in branches if "maxLength" in b), default=None),
        descriptions=tuple(descriptions),
        inner=tuple(key for branch in branches for key in branch.get("required", ())),
        derived=covers(terms.derived, path),
        trusted=covers(terms.trusted, path),
    )


def words_of_name(name: str) -> list[str]:
    return words_in(" ".join(_parts(name)))


def _parts(name: str) -> list[str]:
    """With their digits, which tell line_1 from line_2."""
    return " ".join(split_name(in_plain_forms(name[:_LONGEST_NAME]))).split()


def _texts(branches: list[dict[str, Json]], keyword: str) -> list[str]:
    return [branch[keyword] for branch in branches if isinstance(branch.get(keyword), str)]


def _constant(branch: dict[str, Json]) -> list[Json]:
    return [branch["const"]] if "const" in branch else []


def _ratio(name: str, descriptions: list[str]) -> tuple[Unit | None, ...]:
    """As in glucose_mg_dl, or "In g/dL"."""
    written = [split_name(name)[1:][-2:], *_RATIO.findall(" ".join(descriptions))]
    pairs = (tuple(map(unit_named, words)) for words in written)
    return next((pair for pair in pairs if len(pair) == 2 and all(pair)), ())


def _unit(name: str, descriptions: list[str]) -> str:
    """As in dose_mg, or "The dose in mg". Not so in times_per_day or glucose_mg_dl."""
    parts = split_name(name)
    is_ratio = "per" in parts or _ratio(name, [])
    named = [] if is_ratio or "of" in parts else [parts[-1]]
    named = [word for word in named if len(parts) > 1 or word.endswith("s")]
    stated = [unit for text in descriptions for unit in _STATED_UNIT.findall(text)]
    money = [unit.name for unit in units_in(" ".join(descriptions)) if unit.kind == "money"]
    found = (*named, *stated, *(money if len(money) == 1 else ()))
    return next((word for word in found if unit_named(word)), "")
