"""Quick ways through the commonest texts. Each gives just what the stages would give, or None."""

import re

from mendgate.mending.bare import literal
from mendgate.mending.blanks import is_plain
from mendgate.mending.escapes import needs_care
from mendgate.mending.kinds import Kind
from mendgate.mending.sound import Sound, read_sound
from mendgate.mending.tree import Node, Note, Step, steps_of
from mendgate.schema import Schema
from mendgate.values.exact import Json

_FENCES = ("```json\n{", "```\n{")
_CLOSING_FENCE = re.compile(r"\}\n```\n?")
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


def from_strict(text: str, value: Json) -> Node | None:
    """An object or list that parsed as it stands."""
    if type(value) not in (dict, list) or needs_care(text) or not is_plain(value):
        return None
    return Sound(text, len(text) - len(text.lstrip()), value)


def from_fence(text: str, schema: Schema) -> Node | None:
    """A sound object with some of the schema's fields, alone in a fence."""
    if not text.startswith(_FENCES):
        return None
    start, last = text.index("{"), text.rfind("}")
    if last < 0 or not _CLOSING_FENCE.fullmatch(text, last):
        return None
    node = read_sound(text, start, last + 1)
    if node is None or schema.root.declared.isdisjoint(node.value):
        return None
    node.notes = (Note(Kind.FENCE, text[: start - 1], "", 0), Note(Kind.FENCE, "```", "", last + 2))
    return node


def from_python(text: str, start: int, end: int) -> Node | None:
    """An object as Python prints it. Its JSON twin has every value in the same position."""
    written = text[start:end]
    if any(mark in written for mark in '"\\”’'):
        return None
    pieces = written.split("'")
    outside = "'".join(pieces[::2])
    words = sum(map(outside.count, _PYTHON_WORDS))
    if words:
        for word, meaning in _PYTHON_WORDS.items():
            outside = outside.replace(word, meaning)
        pieces[::2] = outside.split("'")
    node = read_sound(text[:start] + '"'.join(pieces), start, end)
    if node is None or not node.value:
        return None
    node.notes = (Note(Kind.QUOTES, "'", '"', text.index("'", start), len(pieces) // 2),)
    return _with_words(node, text, words)[0]


def _with_words(node: Node, text: str, left: int) -> tuple[Node, int]:
    """Note each True, False and None, and give the number that are still to be found."""
    changes: dict[Step, Node] = {}
    for step, item in steps_of(node.value):
        if not left:
            break
        if type(item) in (dict, list):
            changes[step], left = _with_words(node.member(step), text, left)
        elif item is None or type(item) is bool:
            start = node.member(step).offset or 0
            if text[start].isupper():
                changes[step], left = literal(str(item), start), left - 1
    return node.replacing(changes), left
