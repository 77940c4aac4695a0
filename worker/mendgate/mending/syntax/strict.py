"""Objects and lists that are read at the strict parser's speed, with what the reader would give.

They are strict JSON that leaves nothing to note or to doubt, or have one everyday fault.
"""

import json
import re
from types import NoneType

from mendgate.mending.kinds import EditKind
from mendgate.mending.syntax.bare import PYTHON_WORDS, has_grouped_list, literal
from mendgate.mending.syntax.escapes import needs_care
from mendgate.mending.tree import Node, Note, plain
from mendgate.values.exact import Json, loads
from mendgate.values.limits import MAX_DEPTH, MAX_KEY_CHARS, MAX_NUMBER_DIGITS
from mendgate.values.paths import ABSENT, steps_of

# Only asked where a value ends. What it is, and whether it is strict, is for `loads` to say.
_SCANNER = json.JSONDecoder(parse_float=len)
_SHAPE = bytes.maketrans(b"{}E123456789", b"[]e000000000")
_WIDE = b"0" * (MAX_NUMBER_DIGITS // 4)
# The value of such a number does not show how it was written.
_EXPONENT = re.compile(rb"e(?<=0e)[+-]?0++\s*+[,\]]")
_MINUS_ZERO = re.compile(r"-0\s*+[,}\]]")
_FENCED = re.compile(r"(```(?:json)?)\n(\{.*\})\n```\n?", re.DOTALL)
_PYTHON_OBJECT = re.compile(r"\{\s*+'")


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
        return _SCANNER.raw_decode(text, start)[1]
    except (ValueError, RecursionError):
        return None


def read_strict(stretch: str, depth: int = 0) -> Node | None:
    """A stretch of a text that is not JSON as a whole, where an escape may be none."""
    value = parse_strictly(stretch)
    return plain(value) if is_ordinary(stretch, value, depth) and not needs_care(stretch) else None


def is_ordinary(text: str, value: Json, depth: int = 0) -> bool:
    """An object or a list within the limits, with no commas in doubt. Else the reader says why."""
    if type(value) not in (dict, list) or ("[" in text and has_grouped_list(text)):
        return False
    shape = text.encode().translate(_SHAPE)
    if _WIDE in shape or (b"0e" in shape and _EXPONENT.search(shape)) or _MINUS_ZERO.search(text):
        return False
    is_small = len(text) <= MAX_KEY_CHARS and shape.count(b"[") + depth < MAX_DEPTH
    return is_small or _is_within_limits(value, depth)


def _is_within_limits(value: Json, depth: int) -> bool:
    if type(value) is dict:
        if max(map(len, value), default=0) > MAX_KEY_CHARS:
            return False
        value = value.values()
    inner = [item for item in value if type(item) in (dict, list)]
    return depth < MAX_DEPTH and all(_is_within_limits(item, depth + 1) for item in inner)


def read_fenced(text: str) -> Node | None:
    """An object that is alone in a fence, which is the commonest fault of all."""
    if (fenced := _FENCED.fullmatch(text)) and (node := read_strict(fenced[2])):
        return node.noting(Note(EditKind.FENCE, fenced[1]), Note(EditKind.FENCE, "```"))
    return None


def read_nearly_strict(stretch: str) -> Node | None:
    """Also with a comma before its last bracket, or as Python prints an object."""
    if _PYTHON_OBJECT.match(stretch):
        return _from_python(stretch)
    if not (body := stretch[:-1].rstrip(" \r\n")).endswith(","):
        return read_strict(stretch)
    node = read_strict(body[:-1] + stretch[-1])
    return node.noting(Note(EditKind.TRAILING_COMMA, ",")) if node and node.value else None


def _from_python(stretch: str) -> Node | None:
    if any(mark in stretch for mark in '"\\”’'):
        return None
    pieces = stretch.split("'")
    outside = "'".join(pieces[::2])
    if any(word in outside for word in PYTHON_WORDS.values()):
        return None
    for word, meaning in PYTHON_WORDS.items():
        outside = outside.replace(word, meaning)
    pieces[::2] = outside.split("'")
    node = read_strict('"'.join(pieces))
    return node and _with_words(node).noting(Note(EditKind.QUOTES, "'", '"', len(pieces) // 2))


def _with_words(node: Node) -> Node:
    """With a note on each True, False and None."""
    if node.members is None:
        return literal(str(node.value))
    steps = (s for s, item in steps_of(node.value) if type(item) in (dict, list, bool, NoneType))
    return node.replacing({step: _with_words(node.member(step)) for step in steps})
