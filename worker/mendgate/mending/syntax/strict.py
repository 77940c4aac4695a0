"""Objects and lists that are strict JSON and give the reader nothing to note or to doubt.

Most of a broken text is not broken. Such a stretch is parsed at the strict parser's speed, and a
node is made for a member only when a later stage asks for it.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal

from mendgate.mending.syntax.bare import THOUSANDS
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


def read_strict(text: str, start: int, end: int, depth: int = 0) -> "StrictNode | None":
    stretch = text[start:end]
    value = parse_strictly(stretch)
    if value is ABSENT or needs_care(stretch) or ("[" in stretch and THOUSANDS.search(stretch)):
        return None
    return StrictNode(text, start, value) if within_limits(stretch, value, depth) else None


def within_limits(text: str, value: Json, depth: int = 0) -> bool:
    """For an object or a list, and its text. The reader says which limit is broken."""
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
    __slots__ = ("_changes", "_made", "_members", "_spans", "_start", "_text", "_unseen")

    def __init__(self, text: str, start: int, value: Json, notes: tuple[Note, ...] = ()) -> None:
        self.value = value
        self.offset = self._start = start
        self.written = ""
        self.notes = notes
        self.flaw = self.checked = self._contents = None
        self.unclosed = self.bare = self.valid = False
        self.whole = True
        self._text = text
        self._changes: dict[Step, Node] = {}
        self._made: dict[Step, Node] = {}
        self._members: Members | None = None
        self._spans: dict[Step, tuple[int, int]] = {}
        self._unseen: Iterator[tuple[Step, tuple[int, int]]] | None = None

    @property
    def members(self) -> Members:  # type: ignore[override]
        if self._members is None:
            if isinstance(self.value, dict):
                self._members = {key: self.member(key) for key in self.value}
            else:
                self._members = [self.member(index) for index in range(len(self.value))]
        return self._members

    def member(self, step: Step) -> Node:
        if step in self._changes:
            return self._changes[step]
        if step not in self._made:
            start, end = self._span(step)
            value = self.value[step]
            if type(value) is dict or type(value) is list:
                self._made[step] = StrictNode(self._text, start, value)
            else:
                written = self._text[start:end] if type(value) in (int, Decimal) else ""
                self._made[step] = Node(value, start, written)
        return self._made[step]

    def marked(self) -> Iterable[tuple[Step, Node]]:
        changes = self._changes
        if len(changes) < 2:
            return changes.items()
        return [(step, changes[step]) for step, _ in steps_of(self.value) if step in changes]

    def _with_notes(self, notes: tuple[Note, ...]) -> Node:
        noted = StrictNode(self._text, self._start, self.value, notes)
        noted._changes, noted.whole = self._changes, self.whole
        return noted

    def replacing(self, changes: dict[Step, Node]) -> Node:
        if not changes:
            return self
        changed = StrictNode(self._text, self._start, self.value.copy(), self.notes)
        for step, node in changes.items():
            changed.value[step] = node.value
        changed._changes = self._changes | changes
        changed.whole = all(node.whole for node in changed._changes.values())
        return changed

    def _span(self, step: Step) -> tuple[int, int]:
        if self._unseen is None:
            self._unseen = _spans(self._text, self._start, self.value)
        while step not in self._spans:
            seen, span = next(self._unseen)
            self._spans[seen] = span
        return self._spans[step]


def _spans(text: str, start: int, value: Json) -> Iterator[tuple[Step, tuple[int, int]]]:
    to_value = _TO_FIELD.match if isinstance(value, dict) else _TO_ITEM.match
    end = start + 1
    for step, _ in steps_of(value):
        start = to_value(text, end).end()  # type: ignore[union-attr]
        end = _scan(text, start)[1]
        yield step, (start, end)
