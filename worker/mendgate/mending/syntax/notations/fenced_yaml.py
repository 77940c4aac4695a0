"""YAML in a fence that says so. PyYAML parses it, and a plain scalar stays as written.

Anchors, aliases, tags and second documents are refused.
"""

import re
from collections.abc import Iterator
from typing import Any

from mendgate.mending.kinds import EditKind
from mendgate.mending.syntax.bare import has_commas_in_numbers
from mendgate.mending.syntax.calls import Notation, text_node
from mendgate.mending.syntax.escapes import needs_care
from mendgate.mending.syntax.reader import Reading, add_field
from mendgate.mending.syntax.strict import parse_strictly
from mendgate.mending.tree import Node, Note, container, gap
from mendgate.values.faults import FaultKind
from mendgate.values.limits import check_depth, check_irregular
from mendgate.values.paths import ABSENT

_COMMENT = re.compile(r"#[^\n]*+")
_NULLS = ("", "~", "null", "Null", "NULL")


class _RefusedError(Exception):
    """The argument says what was found."""


def _read(text: str, opening: re.Match[str]) -> Reading:
    import yaml  # Slow to import, and few outputs need it.

    start = opening.start()
    # A fence that is indented further than the opening one is part of a block scalar.
    line = text[max(0, start - 8) : start].rpartition("\n")[2]
    fence = re.compile(rf"^ {{0,{len(line) * line.isspace()}}}```[ \t\r]*+$", re.MULTILINE)
    closing = fence.search(text, opening.end())
    if closing is None:
        node = gap(FaultKind.CUT_OFF, "the text ends before the YAML's fence is closed")
        return Reading(node, start, len(text), lost=True, tool="")
    body = text[opening.end() : closing.start()]
    try:
        builder = _Builder(body, opening.end(), yaml.parse(body, yaml.CBaseLoader))
        node = builder.document()
    except (yaml.YAMLError, UnicodeError, _RefusedError) as error:
        found = error.args[0] if isinstance(error, _RefusedError) else "text that is not YAML"
        return Reading(gap(FaultKind.SYNTAX, f"found {found}"), start, closing.end(), True, tool="")
    node = node.noting(Note(EditKind.YAML, opening[0]))
    return Reading(node, start, closing.end(), irregular=builder.comments, tool="")


class _Builder:
    def __init__(self, body: str, offset: int, events: Iterator[Any]) -> None:
        self.body, self.offset, self.events = body, offset, events
        self.at = self.comments = 0
        self.notes: list[Note] = []

    def document(self) -> Node:
        if "\ufeff" in self.body or self.next() != "StreamStart" or self.next() != "DocumentStart":
            raise _RefusedError("no YAML document")
        node = self.node(self.next(), 0)
        self.next()
        if node.members is None or self.event.explicit or self.next() != "StreamEnd":
            raise _RefusedError("YAML that is not one mapping or one list")
        return node.noting(*self.notes)

    def next(self) -> str:
        """Step to the next event, and give its kind. The parser skips comments, so note them."""
        self.event = event = next(self.events)
        if getattr(event, "anchor", None) or getattr(event, "tag", None):
            raise _RefusedError("a YAML anchor, alias or tag")
        for comment in _COMMENT.finditer(self.body, self.at, event.start_mark.index):
            self.comments += 1
            check_irregular(self.comments)
            place = self.offset + comment.start()
            self.notes.append(Note(EditKind.UNKNOWN_COMMENT, comment[0], offset=place))
        self.at = max(self.at, event.end_mark.index)
        return type(event).__name__.removesuffix("Event")

    def node(self, kind: str, depth: int) -> Node:
        start = self.event.start_mark.index
        if kind == "Scalar":
            return self.scalar(start)
        check_depth(depth)
        outer, self.notes = self.notes, []
        node = self.mapping(depth) if kind == "MappingStart" else self.sequence(depth, start)
        node.offset, node.notes, self.notes = self.offset + start, tuple(self.notes), outer
        return node

    def mapping(self, depth: int) -> Node:
        fields: dict[str, Node] = {}
        while (kind := self.next()) == "Scalar":
            key = self.event.value
            add_field(fields, key, self.node(self.next(), depth + 1))
        if kind != "MappingEnd":
            raise _RefusedError("a YAML key that is not text")
        return container(fields)

    def sequence(self, depth: int, start: int) -> Node:
        if has_commas_in_numbers(self.body, start):
            raise _RefusedError("a list whose commas have more than one reading")
        items = []
        while (kind := self.next()) != "SequenceEnd":
            items.append(self.node(kind, depth + 1))
        return container(items)

    def scalar(self, start: int) -> Node:
        event, place = self.event, self.offset + start
        written, plain = self.body[start : self.at], not event.style
        if event.style == '"' and "\\" in written:
            if needs_care(written) or parse_strictly(written) is ABSENT:
                return gap(FaultKind.SYNTAX, "found a backslash that may be no escape", "", place)
        elif plain and self.body.startswith(" #", self.at) and self.body[self.at + 2] != " ":
            return gap(FaultKind.SYNTAX, "found a # that may be part of this", "", place)
        elif plain and event.value in _NULLS:
            return Node(None, place)
        return text_node(event.value, place, bare=plain)


_OPENING = re.compile(r"```(?i:ya?ml)[ \t\r]*+\n(?!\s*+(?:\{\s*+\"|\[\s*+[{\"]))")
NOTATION = Notation(_OPENING, _read, needs="```")
