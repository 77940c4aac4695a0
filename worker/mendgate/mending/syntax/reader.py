"""A tolerant reader of one JSON value. It moves forward only, and never guesses.

Something that is no value becomes a gap, and reading goes on. Where the structure itself is in
doubt, reading stops: the containers still open are marked unclosed, and hold only what is certain.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from mendgate.mending import marks
from mendgate.mending.kinds import EditKind
from mendgate.mending.syntax.bare import has_commas_in_numbers, read_bare
from mendgate.mending.syntax.strict import end_of_json, read_strict
from mendgate.mending.syntax.strings import Within, read_string
from mendgate.mending.tree import Flaw, Node, Note, container, gap
from mendgate.schema.wording import clip, show
from mendgate.values.exact import dumps
from mendgate.values.faults import FaultKind
from mendgate.values.limits import check_depth, check_irregular, check_key

_PLAIN_KEY = re.compile(r'"([ !#-\[\]-~]*+)":')
_PLAIN_SPACE = re.compile(r"[ \t\r\n]*+")
_OTHER_SPACE = re.compile(rf"({marks.BLANK}++)|(?://|\#(?!\S))[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|/\Z")
_LIKE_JSON = re.compile(r"""[\[\s]{0,40}+(?:\{\s*+"|["0-9-])""")
# Each may scan the rest of the text in vain, so there are few.
STRICT_TRIES = 4
_BARE_KEY = re.compile(rf"{marks.BARE_KEY}(?={marks.COLON}|{marks.BLANK}*+\Z)")
_NEXT_KEY = re.compile(rf"(?:{marks.QUOTED_KEY}|{marks.BARE_KEY}){marks.COLON}")
_ELLIPSIS = re.compile(rf"{marks.ELLIPSIS}[^,}}\n\"']*+")
_SECOND_OPEN = re.compile(r"\s*+\{")
_SECOND_CLOSE = re.compile(r"\s*+\}")
# (5) and (1,200) are how accounts write negative numbers.
_TUPLE = re.compile(
    r"""\((?![0-9]{1,3},[0-9]{3})\s*+(?:[-0-9.]++\s*+,|["'(\[{)]|True|False|None)"""
)
_ASCII = str.maketrans("，、：｛｝［］", ",,:{}[]")


class Reading(NamedTuple):
    node: Node
    start: int
    end: int
    lost: bool = False
    """Reading stopped at `end`, before the value did."""
    lacks_only_brace: bool = False
    """It stopped at the end of the text or at a fence, right after a member of the root object."""
    irregular: int = 0
    """How many comments and values that are not JSON it holds."""
    tool: str | None = None
    """None for JSON. For another notation, the tool that it calls, or "" if it is no call."""


def read(text: str, start: int, *, strict: bool = False, quick: bool = False) -> Reading:
    """With `quick`, containers inside the value that are strict JSON are not read mark by mark."""
    return ValueReader(text, start, strict, tries=STRICT_TRIES if quick else 0).read()


@dataclass(slots=True)
class OpenContainer:
    """A container that is being read."""

    start: int
    closers: str
    fields: dict[str, Node] = field(default_factory=dict)
    items: list[Node] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    last_key: str | None = None
    flaw: Flaw | None = None
    skipping: bool = False
    """Items were left out or miscounted, so the positions of later ones are unknown."""

    def doubt_last(self) -> None:
        why = FaultKind.SYNTAX, "what follows this value may be part of it"
        if self.last_key is not None:
            self.fields[self.last_key] = self.fields[self.last_key].as_gap(*why)
        elif self.items and not self.skipping:
            self.items[-1] = self.items[-1].as_gap(*why)


@dataclass
class ValueReader:
    text: str
    at: int
    strict: bool = False
    root_depth: int = 0
    tries: int = 0
    other_quotes: list[str] = field(default_factory=list)
    lost = lacks_only_brace = in_template = False
    irregular = 0

    def read(self) -> Reading:
        start = self.at
        node = self.value(Within.ROOT, self.root_depth)
        if quotes := self.other_quotes:
            # One edit stands for them all: they are alike, and there are two for every field.
            node = node.noting(Note(EditKind.QUOTES, quotes[0], '"', len(quotes)))
        return Reading(node, start, self.at, self.lost, self.lacks_only_brace, self.irregular)

    def value(self, within: Within, depth: int, *, grouped_list: bool = False) -> Node:
        text, start = self.text, self.at
        mark = text[start : start + 1]
        if not mark:
            self.lost = True
            return gap(FaultKind.CUT_OFF, "the text ends before this value", "", start)
        if self.tries and mark in "{[" and (node := self.strictly(depth)):
            return node
        if mark in marks.OPEN_OBJECT:
            return self.read_object(depth)
        if mark in marks.OPEN_LIST or (mark == "(" and _TUPLE.match(text, start)):
            return self.read_list(depth)
        if mark not in marks.CLOSING_QUOTE:
            node, self.at, self.lost = read_bare(text, start, within, grouped_list=grouped_list)
            if not node.whole:
                self.count_irregular()
            return node
        node, self.at, self.lost = read_string(text, start, within, strict=self.strict)
        if mark != '"' and node.whole:
            self.other_quotes.append(mark)
        if self.in_template and node.whole and ("{{" in node.value or "}}" in node.value):
            return node.as_gap(FaultKind.SYNTAX, "found braces that may or may not be doubled")
        return node

    def count_irregular(self) -> None:
        self.irregular += 1
        check_irregular(self.irregular)

    def strictly(self, depth: int) -> Node | None:
        text, start = self.text, self.at
        if self.in_template or depth == self.root_depth or not _LIKE_JSON.match(text, start):
            return None
        if (end := end_of_json(text, start)) and (node := read_strict(text[start:end], depth)):
            node.offset, self.at = start, end
            return node
        self.tries -= 1
        return None

    def read_object(self, depth: int) -> Node:
        check_depth(depth)
        held = OpenContainer(self.at, marks.CLOSE_OBJECT)
        self.take(held)
        if doubled := _SECOND_OPEN.match(self.text, self.at):
            held.notes.append(Note(EditKind.DOUBLED_BRACES, "{{", "{"))
            self.at, self.in_template = doubled.end(), True
        more = self.first_member(held)
        while more:
            self.member(held, depth)
            more = not self.lost and self.next_member(held)
        self.lacks_only_brace &= depth == self.root_depth and not doubled
        if doubled and not self.lost:
            if second := _SECOND_CLOSE.match(self.text, self.at):
                self.at = second.end()
            else:
                self.skip(held)
                self.stop(held, "the second of two closing braces")
        return container(held.fields, held.start, tuple(held.notes), held.flaw, unclosed=self.lost)

    def member(self, held: OpenContainer, depth: int) -> None:
        if ellipsis := _ELLIPSIS.match(self.text, self.at):
            held.flaw = Flaw(FaultKind.INVALID, "found an ellipsis in place of more fields")
            self.at, held.last_key = ellipsis.end(), None
        elif (key := self.key(held)) is not None:
            self.skip(held)
            add_field(held.fields, key, self.value(Within.OBJECT, depth + 1))
            held.last_key = key

    def key(self, held: OpenContainer) -> str | None:
        """Read a key and its colon, or stop."""
        text, start = self.text, self.at
        if plain := _PLAIN_KEY.match(text, start):
            self.at = plain.end()
            return plain[1]
        key = None
        if text[start] in marks.CLOSING_QUOTE:
            node, self.at, _ = read_string(text, start, Within.KEY, strict=self.strict)
            held.notes += node.notes
            if text[start] != '"' and node.whole:
                self.other_quotes.append(text[start])
            # A key that runs over a line break has more likely lost its closing quote.
            key = None if "\n" in text[start : self.at] else node.value
        elif bare := _BARE_KEY.match(text, start):
            key, self.at = bare[0], bare.end()
            held.notes.append(Note(EditKind.BARE_KEY, key, f'"{key}"'))
        mark = self.skip(held)
        if key is not None and mark and mark in marks.COLONS:
            self.take(held)
            return str(key)
        if mark:
            held.doubt_last()
        self.stop(held, "a key and a colon")
        return None

    def read_list(self, depth: int) -> Node:
        check_depth(depth)
        grouped = has_commas_in_numbers(self.text, self.at)
        is_tuple = self.text[self.at] == "("
        held = OpenContainer(self.at, ")" if is_tuple else marks.CLOSE_LIST)
        self.take(held)
        more = self.first_member(held)
        while more:
            node = self.value(Within.LIST, depth + 1, grouped_list=grouped)
            if not held.skipping:
                held.items.append(node)
            if node.flaw and node.flaw.kind is FaultKind.INVALID and node.is_gap and not node.bare:
                held.skipping = True
            more = not self.lost and self.next_member(held)
        if is_tuple:
            has_comma = any(note.kind is EditKind.TRAILING_COMMA for note in held.notes)
            if len(held.items) == 1 and not has_comma:
                kind = FaultKind.CUT_OFF if self.at == len(self.text) else FaultKind.INVALID
                return gap(kind, "found a value in parentheses", "", held.start)
            held.notes.append(Note(EditKind.PYTHON_LITERAL, "(", "["))
        unclosed = self.lost or held.skipping
        return container(held.items, held.start, tuple(held.notes), held.flaw, unclosed=unclosed)

    def first_member(self, held: OpenContainer) -> bool:
        """Step to a member. False if the container closes or reading stops instead."""
        mark = self.skip(held)
        # In a list, a spare comma may be where an item was left out.
        while mark == "," and held.closers == marks.CLOSE_OBJECT:
            held.notes.append(Note(EditKind.TRAILING_COMMA, mark))
            self.at += 1
            mark = self.skip(held)
        if not mark:
            self.stop(held, "a member")
        elif mark in held.closers:
            self.take(held)
        else:
            return True
        return False

    def next_member(self, held: OpenContainer) -> bool:
        """Step over what separates two members. False if there is no second one."""
        value_end = self.at
        mark = self.skip(held)
        if not mark:
            self.lacks_only_brace = held.closers == marks.CLOSE_OBJECT and held.flaw is None
        elif mark in marks.COMMAS:
            self.take(held)
            more = self.first_member(held)
            if not more and not self.lost:
                held.notes.append(Note(EditKind.TRAILING_COMMA, mark))
            return more
        elif mark in held.closers:
            self.take(held)
            return False
        elif self.only_comma_is_missing(held, value_end):
            held.notes.append(Note(EditKind.MISSING_COMMA, "", ","))
            return True
        else:
            held.doubt_last()
        self.stop(held, "a comma or a closing bracket")
        return False

    def only_comma_is_missing(self, held: OpenContainer, value_end: int) -> bool:
        """Not between two strings, which Python would join, nor in `1 200` or `[1][0]`."""
        if held.closers == marks.CLOSE_OBJECT:
            return bool(_NEXT_KEY.match(self.text, self.at))
        before, after = self.text[value_end - 1], self.text[self.at]
        if before + after == "}{" or (before + after == "][" and self.at > value_end):
            return True
        return before.isdigit() and after.isdigit() and "\n" in self.text[value_end : self.at]

    def take(self, held: OpenContainer) -> None:
        """Step over one mark of punctuation."""
        mark = self.text[self.at]
        if mark > "~":
            held.notes.append(Note(EditKind.FULL_WIDTH, mark, mark.translate(_ASCII)))
        self.at += 1

    def skip(self, held: OpenContainer) -> str:
        """Step over space and comments. Gives the next character, or "" if the block has ended."""
        text = self.text
        while True:
            mark = text[self.at : self.at + 1]
            if mark <= " " and (space := _PLAIN_SPACE.match(text, self.at)):
                self.at = space.end()
                mark = text[self.at : self.at + 1]
            if "0" <= mark <= "~" or mark in '",':
                return "" if mark in "`<" and text.startswith(marks.BLOCK_ENDS, self.at) else mark
            other = _OTHER_SPACE.match(text, self.at)
            if other is None:
                return mark
            kind = EditKind.INVISIBLE if other[1] else EditKind.UNKNOWN_COMMENT
            held.notes.append(Note(kind, other[0], offset=self.at))
            if not other[1]:
                self.count_irregular()
            self.at = other.end()

    def stop(self, held: OpenContainer, expected: str) -> None:
        self.lost = True
        if self.at == len(self.text):
            held.flaw = Flaw(FaultKind.CUT_OFF, "the text ends before this is closed")
        elif self.text.startswith(marks.BLOCK_ENDS, self.at):
            held.flaw = Flaw(FaultKind.CUT_OFF, "the block ends before this is closed")
        else:
            found = clip(self.text[self.at : self.at + 30].partition("\n")[0])
            held.flaw = Flaw(FaultKind.SYNTAX, f"found {found} in place of {expected}")


def add_field(fields: dict[str, Node], key: str, node: Node) -> None:
    check_key(key)
    earlier = fields.pop(key, None)
    fields[key] = _repeated(key, earlier, node) if earlier else node


def _repeated(key: str, earlier: Node, later: Node) -> Node:
    whole = earlier.whole and later.whole
    if whole and earlier.written == later.written:
        # Stricter than `same`: 1.10 and 1.1 differ once they are read as strings.
        first, second = dumps(earlier.value, sort_keys=True), dumps(later.value, sort_keys=True)
        if first == second:
            return later.noting(Note(EditKind.REPEAT, key))
    if later.flaw and later.flaw.kind is FaultKind.CUT_OFF:
        return gap(FaultKind.CUT_OFF, "the text ends while this is written again", "", later.offset)
    both = f": {show(earlier.value)} and {show(later.value)}" if whole else ""
    message = f"is written twice with different values{both}"
    return gap(FaultKind.AMBIGUOUS, message, "", later.offset)
