"""A reading of the text: values with their written form, their position and their wholeness.

Edits and flaws hang on the node they concern, so their paths stay right when alignment renames
a key or removes a wrapper. A stage that changes a node makes a new one.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

from mendgate.mending.kinds import Kind
from mendgate.schema.scalars import why_unusable
from mendgate.values.exact import Json, dumps
from mendgate.values.faults import FaultKind
from mendgate.values.limits import check_depth, check_key


class Note(NamedTuple):
    """An edit that does not know its path yet."""

    kind: Kind
    before: str
    after: str
    offset: int | None = None


class Flaw(NamedTuple):
    """A fault that does not know its path yet."""

    kind: FaultKind
    message: str


@dataclass(slots=True, eq=False)
class Node:
    value: Json
    """Plain JSON for the validator, with null wherever there is a gap."""
    offset: int | None = None
    written: str = ""
    """The spelling of a number, or whatever stands in a gap."""
    notes: tuple[Note, ...] = ()
    members: "dict[str, Node] | list[Node] | None" = None
    """None for a scalar or a gap, and for a container that is known to need no more work."""
    flaw: Flaw | None = None
    unclosed: bool = False
    whole: bool = True
    """No gap and no unclosed container, here or below."""
    bare: bool = False
    """A gap that holds one unquoted word or numeral, which the schema may yet explain."""

    @property
    def is_gap(self) -> bool:
        return self.flaw is not None and self.members is None

    def steps(self) -> "Iterable[tuple[str | int, Node]]":
        if isinstance(self.members, dict):
            return self.members.items()
        return enumerate(self.members or ())

    def noting(self, *notes: Note) -> "Node":
        return replace(self, notes=(*notes, *self.notes)) if notes else self

    def holding(self, members: "dict[str, Node] | list[Node]") -> "Node":
        return container(members, self.offset, self.notes, self.flaw, unclosed=self.unclosed)

    def becoming(self, value: Json, kind: Kind) -> "Node":
        before = self.written or dumps(self.value).decode()
        note = Note(kind, before, dumps(value).decode(), self.offset)
        return Node(value, self.offset, notes=(*self.notes, note))

    def as_gap(self, kind: FaultKind, message: str) -> "Node":
        scalar = "" if isinstance(self.value, dict | list) else dumps(self.value).decode()
        written = self.value if isinstance(self.value, str) else scalar
        return gap(kind, message, self.written or ("" if self.is_gap else written), self.offset)


def gap(kind: FaultKind, message: str, written: str = "", offset: int | None = None) -> Node:
    return Node(None, offset, written, flaw=Flaw(kind, message), whole=False)


def container(
    members: dict[str, Node] | list[Node],
    offset: int | None = None,
    notes: tuple[Note, ...] = (),
    flaw: Flaw | None = None,
    *,
    unclosed: bool = False,
) -> Node:
    value: Json
    if isinstance(members, dict):
        value = {key: member.value for key, member in members.items()}
        whole = all(member.whole for member in members.values())
    else:
        value = [member.value for member in members]
        whole = all(member.whole for member in members)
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
