"""Objects and lists that are strict JSON and give the reader nothing to note or to doubt.

Most of a broken text is not broken. Such a stretch is parsed at the strict parser's speed, and a
node is made for a member only when a later stage asks for it.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal

from mendgate.mending.syntax.bare import has_grouped_list
from mendgate.mending.syntax.escapes import needs_care
from mendgate.mending.tree import Members, Node, Note, Step
from mendgate.values.exact import Json, loads
from mendgate.values.limits import MAX_DEPTH, MAX_KEY_CHARS, MAX_NUMBER_DIGITS, in_range
from mendgate.values.paths import ABSENT, steps_of

# Only asked where a value ends. What it is, and whether it is strict, is for `loads` to say.
_scan: Callable[[str, int], tuple[object, int]]
_scan = json.JSONDecoder(parse_float=len).scan_once  # type: ignore[attr-defined]
_TO_FIELD = re.compile(r'[\s,]*+"(?:[^"\\]++|\\.)*+"[\s:]*+')
_TO_ITEM = re.compile(r"[\s,]*+")
_SMALL = 2**29
_SHAPE = bytes.maketrans(b"{E123456789", b"[e000000000")
_WIDE = b"0" * (MAX_NUMBER_DIGITS // 4)


def parse_strictly(text: str) -> Json:
    """The value, or ABSENT if the text is not JSON."""
    try:
        return loads(text.encode())
    except ValueError:
        return ABSENT


def end_of_json(text: str, start: int) -> int | None:
    if text.find("}" if text[start] == "{" else "]", start) < 0:
        return None
    try:
        return _scan(text, start)[1]
    except (ValueError, StopIteration, RecursionError):
        return None


def read_strict(text: str, start: int, end: int, depth: int = 0) -> Node | None:
    """A stretch of a text that is not JSON as a whole, where an escape may be none."""
    stretch = text[start:end]
    value = parse_strictly(stretch)
    if value is ABSENT or needs_care(stretch) or not is_ordinary(stretch, value, depth):
        return None
    return strict_node(text, start, value)


def is_ordinary(text: str, value: Json, depth: int = 0) -> bool:
    """An object or a list within the limits, with no commas in doubt. Else the reader says why."""
    if type(value) not in (dict, list) or ("[" in text and has_grouped_list(text)):
        return False
    if len(text) <= MAX_KEY_CHARS:  # The shape of a short text nearly always settles it.
        shape = text.encode().translate(_SHAPE)
        if shape.count(b"[") + depth < MAX_DEPTH and not (b"0e" in shape or _WIDE in shape):
            return True
    return _is_within_limits(value, depth)


def _is_within_limits(value: Json, depth: int) -> bool:
    if type(value) is dict:
        for key in value:
            if len(key) > MAX_KEY_CHARS:
                return False
        value = value.values()
    for item in value:
        kind = type(item)
        if kind is dict or kind is list:
            if not _is_within_limits(item, depth + 1):
                return False
        elif (kind is Decimal or (kind is int and abs(item) > _SMALL)) and not in_range(item):
            return False
    return depth < MAX_DEPTH


class StrictNode(Node):
    __slots__ = ("_changes", "_made", "_members", "_unmade")

    def __init__(
        self, value: Json, offset: int | None, unmade: Iterator[tuple[Step, Node]]
    ) -> None:
        self.value, self.offset, self.written, self.notes = value, offset, "", ()
        self.flaw = self.checked = self._contents = None
        self.unclosed = self.bare = self.valid = False
        self.whole = True
        self._members: Members | None = None
        self._unmade = unmade
        self._made: dict[Step, Node] = {}
        self._changes: dict[Step, Node] = {}

    @property
    def members(self) -> Members:  # type: ignore[override]
        if self._members is None and isinstance(self.value, dict):
            self._members = {key: self.member(key) for key in self.value}
        elif self._members is None:
            self._members = [self.member(index) for index in range(len(self.value))]
        return self._members

    def member(self, step: Step) -> Node:
        while step not in self._made:
            seen, node = next(self._unmade)
            self._made[seen] = node
        return self._changes.get(step) or self._made[step]

    def marked(self) -> Iterable[tuple[Step, Node]]:
        changes = self._changes
        if len(changes) < 2:
            return changes.items()
        return [(step, changes[step]) for step, _ in steps_of(self.value) if step in changes]

    def _with_notes(self, notes: tuple[Note, ...]) -> "StrictNode":
        twin = StrictNode(self.value, self.offset, self._unmade)
        twin.notes, twin.whole = notes, self.whole
        twin._made, twin._changes = self._made, self._changes
        return twin

    def _with_changes(self, changes: dict[Step, Node]) -> Node:
        twin = self._with_notes(self.notes)
        twin.value, twin._changes = self.value.copy(), self._changes | changes
        for step, node in changes.items():
            twin.value[step] = node.value
        twin.whole = all(node.whole for node in twin._changes.values())
        return twin


def strict_node(text: str, start: int, value: Json) -> StrictNode:
    """For an object or a list that was parsed from this position."""
    return StrictNode(value, start, _members_of(text, start, value))


def _members_of(text: str, start: int, value: Json) -> Iterator[tuple[Step, Node]]:
    to_value = _TO_FIELD.match if isinstance(value, dict) else _TO_ITEM.match
    end = start + 1
    for step, item in steps_of(value):
        start = to_value(text, end).end()  # type: ignore[union-attr]
        end = _scan(text, start)[1]
        if type(item) is dict or type(item) is list:
            yield step, strict_node(text, start, item)
        else:
            yield step, Node(item, start, text[start:end] if type(item) in (int, Decimal) else "")
