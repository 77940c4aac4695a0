"""What mending one text gives."""

from dataclasses import dataclass, field
from enum import StrEnum

from mendgate.values.exact import Json, with_each
from mendgate.values.faults import Fault
from mendgate.values.paths import ABSENT, Path


class Stage(StrEnum):
    SYNTAX = "syntax"
    """The edit made JSON of the text."""
    SCHEMA = "schema"
    """The edit aligned a value with the schema."""
    CONTEXT = "context"
    """The edit filled a required field from the producer's context."""
    CONST = "const"
    """The edit filled a required field that the schema fixes."""


# Not frozen, since a frozen class takes five times as long to make.
@dataclass(slots=True, unsafe_hash=True)
class Edit:
    kind: str
    stage: Stage
    confidence: float
    path: Path
    before: str
    after: str
    count: int = 1
    """More than 1 if it also stands for later edits of its kind, which are not listed."""


@dataclass(frozen=True, slots=True)
class Gap:
    """A place in a draft where something was written that is not a whole value."""

    written: str
    """The text as written, without its quotes. Empty if nothing was."""
    cut: bool = False
    """True if the text ended here, so that the real value begins with `written`."""


def without_gaps(draft: Json) -> Json:
    """With null for each, since a validator takes only JSON."""
    return with_each((Gap,), lambda _: None, draft)


@dataclass(slots=True)
class Mended:
    draft: Json = ABSENT
    """The best single reading, aligned with the schema as far as it goes, invalid values included.
    A Gap stands for whatever is not whole. ABSENT if there is no single reading."""
    edits: tuple[Edit, ...] = ()
    errors: tuple[Fault, ...] = ()
    unclosed: frozenset[Path] = frozenset()
    """Objects and lists of the draft that may have had more members than it shows."""
    salvage: dict[str, Json] = field(default_factory=dict)
    """The top-level fields that are whole and valid."""
    incomplete: dict[str, list[Json]] = field(default_factory=dict)
    """The whole, valid items of lists that are not whole, by the list's JSON Pointer."""
    doubt: str = ""
    """Why the words around the answer may change it. Empty if they do not."""
    preamble: str = ""
    """The unrecognised words before the answer, which may announce a made-up example."""

    @property
    def ok(self) -> bool:
        return not self.errors

    @property
    def value(self) -> Json:
        """The whole, valid value. Raises ValueError unless `ok`."""
        if self.errors:
            raise ValueError(f"The text was not mended: {self.errors[0].message}")
        return self.draft

    @property
    def confidence(self) -> float:
        return min([edit.confidence for edit in self.edits] or [1.0])
