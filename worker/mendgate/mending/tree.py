"""A reading of the text: values with their written form, their position and their wholeness.

Edits and flaws hang on the node they concern, so their paths stay right when alignment renames
a key or removes a wrapper. A stage that changes a node makes a new one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from mendgate.mending.kinds import EditKind
from mendgate.schema.places import Place
from mendgate.schema.scalars import why_unusable
from mendgate.values.exact import Json, as_text, dumps
from mendgate.values.faults import ErrorCode, FaultKind
from mendgate.values.limits import check_depth, check_key
from mendgate.values.paths import steps_of

Step: TypeAlias = str | int
Members: TypeAlias = "Mapping[Any, Node] | list[Node]"


class Note(NamedTuple):
    """An edit that does not know its path yet."""

    kind: EditKind
    before: str
    after: str = ""
    times: int = 1
    words: str = ""
    """What a removed text says, less its fences and known tags."""
    leading: bool = False
    """The words came before the answer."""
    offset: int = 0
    """Of a comment, which is about the member that it stands beside."""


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
    members: "dict[Step, Node] | None" = None
    """None for a scalar or a gap, and for a container that was filled in. Most of a broken text is
    not broken, so a member that is plain JSON gets its node only when a stage asks for it."""
    flaw: Flaw | None = None
    unclosed: bool = False
    whole: bool = True
    """No gap and no unclosed container, here or below."""
    bare: bool = False
    """Written without quotes, so the schema may yet explain it: a gap that holds one word, numeral
    or date, or a string from a notation that has no types."""
    _contents: tuple[set[str], list[str]] | None = None

    @property
    def is_gap(self) -> bool:
        return self.flaw is not None and self.members is None

    def fits(self, place: Place) -> bool:
        return self.whole and place.accepts(self.value)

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

    def steps(self) -> "list[tuple[Step, Node]]":
        held = () if self.members is None else self.value
        return [(step, self.member(step)) for step, _ in steps_of(held)]

    def marked(self) -> "list[tuple[Step, Node]]":
        """The members that may hold a note or a flaw."""
        if not (made := self.members):
            return []
        return [(step, made[step]) for step, _ in steps_of(self.value) if step in made]

    def member(self, step: Step) -> "Node":
        assert self.members is not None
        if step not in self.members:
            self.members[step] = plain(self.value[step])
        return self.members[step]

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
        if not changes:
            return self
        value, made = self.value.copy(), (self.members or {}) | changes
        for step, member in changes.items():
            value[step] = member.value
        whole = not self.unclosed and all(member.whole for member in made.values())
        return Node(value, self.offset, "", self.notes, made, self.flaw, self.unclosed, whole)

    def up_to(self, count: int | None, flaw: Flaw | None = None) -> "Node":
        """Unclosed after its first members, since the positions of later ones are unknown."""
        kept = self.steps()[:count]
        members = dict(kept) if isinstance(self.value, dict) else [item for _, item in kept]
        return container(members, self.offset, self.notes, flaw, unclosed=True)

    def with_flaw(self, flaw: Flaw) -> "Node":
        """A scalar becomes a gap. A container keeps its members, but may lack others."""
        return self.as_gap(*flaw) if self.members is None else self.up_to(None, flaw)

    def becoming(self, value: Json, kind: EditKind) -> "Node":
        before = self.written or dumps(self.value).decode()
        note = Note(kind, before, dumps(value).decode())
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
    made: dict[Step, Node] = dict(steps_of(members))
    values = {step: member.value for step, member in made.items()}
    value = list(values.values()) if isinstance(members, list) else values
    unclosed = unclosed or flaw is not None
    whole = not unclosed and all(member.whole for member in made.values())
    return Node(value, offset, "", notes, made, flaw, unclosed, whole)


def plain(value: Json) -> Node:
    """Of strict JSON whose numbers are written without an exponent."""
    if type(value) in (dict, list):
        return Node(value, members={})
    return Node(value, written=f"{Decimal(value):f}" if type(value) in (int, Decimal) else "")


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
