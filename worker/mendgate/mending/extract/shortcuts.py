"""Quick ways through the commonest texts. Each gives what the reader would give, or None."""

import re

from mendgate.mending.kinds import EditKind
from mendgate.mending.syntax.bare import PYTHON_WORDS, literal
from mendgate.mending.syntax.strict import read_strict
from mendgate.mending.tree import Node, Note, Step
from mendgate.schema.places import Place
from mendgate.values.paths import steps_of

_JSON_STARTS = frozenset('{["-0123456789tfn')
_FENCES = ("```json\n{", "```\n{")
_CLOSING_FENCE = re.compile(r"\}\n```\n?")
_PYTHON_OBJECT = re.compile(r"\{\s*+'")


def may_be_strict(text: str) -> bool:
    """False where the two ends show that parsing would be in vain."""
    if text.startswith("{"):
        body = text.rstrip()
        is_python = text.startswith("{'")
        return body.endswith("}") and not is_python and _last_comma(body, len(body)) < 0
    return text.lstrip()[:1] in _JSON_STARTS


def from_fence(text: str, root: Place) -> Node | None:
    """A strict object with some of the schema's fields, alone in a fence."""
    if not text.startswith(_FENCES):
        return None
    start, last = text.index("{"), text.rfind("}")
    if last < 0 or not _CLOSING_FENCE.fullmatch(text, last):
        return None
    node = read_strict(text, start, last + 1)
    if node is None or root.declared.isdisjoint(node.value):
        return None
    node.notes = (
        Note(EditKind.FENCE, text[: start - 1], "", 0),
        Note(EditKind.FENCE, "```", "", last + 2),
    )
    return node


def from_brackets(text: str, start: int, end: int) -> Node | None:
    """What lies between two brackets, if it is strict JSON or has only one everyday fault."""
    if _PYTHON_OBJECT.match(text, start):
        return _from_python(text, start, end)
    comma = _last_comma(text, end)
    if comma > start:
        node = read_strict(f"{text[:comma]} {text[comma + 1 : end]}", start, end)
        if node is None or not node.value:
            return None
        node.notes = (Note(EditKind.TRAILING_COMMA, ",", "", comma),)
        return node
    # From the very start, it has already failed as strict JSON unless prose follows.
    return read_strict(text, start, end) if start or text[end : end + 1] not in "," else None


def _last_comma(text: str, end: int) -> int:
    """Where a comma stands just before the bracket that ends at `end`, or -1."""
    near = max(0, end - 20)
    before = text[near : end - 1].rstrip(" \r\n")
    return near + len(before) - 1 if end and before.endswith(",") else -1


def _from_python(text: str, start: int, end: int) -> Node | None:
    """An object as Python prints it. Its JSON twin has every value in the same position."""
    written = text[start:end]
    if '"' in written or "\\" in written or "”" in written or "’" in written:
        return None
    pieces = written.split("'")
    outside = "'".join(pieces[::2])
    words = sum(map(outside.count, PYTHON_WORDS))
    if words:
        for word, meaning in PYTHON_WORDS.items():
            outside = outside.replace(word, meaning)
        pieces[::2] = outside.split("'")
    node = read_strict(text[:start] + '"'.join(pieces), start, end)
    if node is None or not node.value:
        return None
    node.notes = (Note(EditKind.QUOTES, "'", '"', text.index("'", start), len(pieces) // 2),)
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
