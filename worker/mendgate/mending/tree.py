"""A reading of the text: values with their written form, their position and their wholeness.

Edits and flaws hang on the node they concern, so their paths stay right when alignment renames
a key or removes a wrapper. A stage that changes a node makes a new one.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, TypeAlias

from mendgate.mending.kinds import EditKind
from mendgate.schema.places import Place
from mendgate.schema.scalars import why_unusable
from mendgate.values.exact import Json, as_text, dumps
from mendgate.values.faults import ErrorCode, FaultKind
from mendgate.values.limits import check_depth, check_key
from mendgate.values.paths import steps_of

Step: TypeAlias = str | int
Members: TypeAlias = "dict[str, Node] | list[Node]"


class Note(NamedTuple):
    """An edit that does not know its path yet."""

    kind: EditKind
    before: str
    after: str
    offset: int | None = None
    times: int = 1
    words: str = ""
    """What a removed text says, less its fences and known tags."""
    leading: bool = False
    """The words came before the answer."""


class Flaw(NamedTuple):
    """A fault that does not know its path yet."""

    kind: FaultKind
    message: str


class NoAnswerError(Exception):
    """The text has no single reading, so that not even a draft can be given."""

    def __init__(self, kind: FaultKind, message: str, code: ErrorCode | None = None) -> None:
        self.kind, self.message, self.code = kind, message, code


def several_calls(count: int) -> NoAnswerError:
    """Each call is an answer of its own. To ask again for one would lose the others."""
    message = f"found {count} calls to the tool"
    return NoAnswerError(FaultKind.AMBIGUOUS, message, ErrorCode.SEVERAL_CALLS)


@dataclass(slots=True, eq=False)
class Node:
    value: Json
    """Plain JSON for the validator, with null wherever there is a gap."""
    offset: int | None = None
    written: str = ""
    """The spelling of a number, or whatever stands in a gap."""
    notes: tuple[Note, ...] = ()
    members: "Members | None" = None
    """None for a scalar or a gap, and for a container that was filled in."""
    flaw: Flaw | None = None
    unclosed: bool = False
    whole: bool = True
    """No gap and no unclosed container, here or below."""
    bare: bool = False
    """Written without quotes, so the schema may yet explain it: a gap that holds one word, numeral
    or date, or a string from a notation that has no types."""
    checked: Place | None = None
    valid: bool = False
    """What the place last `checked` said. Several stages ask, one after another."""
    _contents: tuple[set[str], list[str]] | None = None

    @property
    def is_gap(self) -> bool:
        return self.flaw is not None and self.members is None

    def fits(self, place: Place) -> bool:
        """Whether it is whole and valid there."""
        if self.checked is not place:
            self.valid = self.whole and place.accepts(self.value)
            self.checked = place
        return self.valid

    def contents(self) -> tuple[set[str], list[str]]:
        """The keys and the strings at any depth. This is much quicker than a walk with paths."""
        if self._contents is None:
            keys, texts = self._contents = set(), []
            items = [self.value]
            for item in items:
                if (kind := type(item)) is str:
                    texts.append(item)
                elif kind is dict:
                    keys.update(item)
                    items += item.values()
                elif kind is list:
                    items += item
        return self._contents

    def steps(self) -> "Iterable[tuple[Step, Node]]":
        return steps_of(self.members or ())

    def marked(self) -> "Iterable[tuple[Step, Node]]":
        """The members that may hold a note or a flaw."""
        return steps_of(self.members or ())

    def member(self, step: Step) -> "Node":
        return self.members[step]  # type: ignore[index]

    def all_notes(self) -> list[Note]:
        return [*self.notes, *(note for _, inner in self.marked() for note in inner.all_notes())]

    def noting(self, *notes: Note) -> "Node":
        return self._with_notes(notes + self.notes) if notes else self

    def noting_last(self, note: Note) -> "Node":
        return self._with_notes((*self.notes, note))

    def _with_notes(self, notes: tuple[Note, ...]) -> "Node":
        state = self.members, self.flaw, self.unclosed, self.whole, self.bare
        return Node(self.value, self.offset, self.written, notes, *state)

    def holding(self, members: Members) -> "Node":
        return container(members, self.offset, self.notes, self.flaw, unclosed=self.unclosed)

    def replacing(self, members: "dict[Step, Node]") -> "Node":
        """The node itself if these are its own members."""
        changes = {step: new for step, new in members.items() if new is not self.member(step)}
        return self._with_changes(changes) if changes else self

    def _with_changes(self, changes: "dict[Step, Node]") -> "Node":
        if isinstance(self.members, dict):
            return self.holding(self.members | changes)  # type: ignore[arg-type]
        return self.holding([changes.get(step, item) for step, item in self.steps()])

    def up_to(self, count: int, flaw: Flaw | None = None) -> "Node":
        """Unclosed after its first members, since the positions of later ones are unknown."""
        kept = list(self.steps())[:count]
        members = dict(kept) if isinstance(self.value, dict) else [item for _, item in kept]
        return container(members, self.offset, self.notes, flaw, unclosed=True)  # type: ignore[arg-type]

    def becoming(self, value: Json, kind: EditKind) -> "Node":
        before = self.written or dumps(self.value).decode()
        note = Note(kind, before, dumps(value).decode(), self.offset)
        return Node(value, self.offset, notes=(*self.notes, note))

    def as_gap(self, kind: FaultKind, message: str) -> "Node":
        is_scalar = not (self.is_gap or isinstance(self.value, dict | list))
        written = self.written or (as_text(self.value) if is_scalar else "")
        return gap(kind, message, written, self.offset)


def gap(kind: FaultKind, message: str, written: str = "", offset: int | None = None) -> Node:
    return Node(None, offset, written, flaw=Flaw(kind, message), whole=False)


def container(
    members: Members,
    offset: int | None = None,
    notes: tuple[Note, ...] = (),
    flaw: Flaw | None = None,
    *,
    unclosed: bool = False,
) -> Node:
    value: Json
    whole = True
    if isinstance(members, dict):
        value = {}
        for key, member in members.items():
            value[key] = member.value
            whole = whole and member.whole
    else:
        value = []
        for member in members:
            value.append(member.value)
            whole = whole and member.whole
    unclosed = unclosed or flaw is not None
    return Node(value, offset, "", notes, members, flaw, unclosed, whole and not unclosed)


def from_value(value: object, depth: int = 0) -> Node:
    """A copy of an already parsed value."""
    if isinstance(value, dict):
        check_depth(depth)
        if any(not isinstance(key, str) or why_unusable(key) for key in value):
            return gap(FaultKind.INVALID, "found a key that is not text")
        check_key(max(value, key=len, default=""))
        return container({key: from_value(item, depth + 1) for key, item in value.items()})
    if isinstance(value, list | tuple):
        check_depth(depth)
        return container([from_value(item, depth + 1) for item in value])
    if why := why_unusable(value):
        return gap(FaultKind.INVALID, why)
    if isinstance(value, float):
        # The digits that the model wrote are gone (3.10 or 3.1?), so there is no `written`.
        return Node(Decimal(repr(value)))
    if isinstance(value, bool | str) or value is None:
        return Node(str.__str__(value) if isinstance(value, str) else value)
    written = dumps(value).decode()
    return Node(value, written="" if "E" in written else written)
