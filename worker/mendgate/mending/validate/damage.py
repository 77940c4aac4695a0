"""Strings that are valid JSON and still no value: a placeholder, an echo, or damaged text."""

import re
from itertools import filterfalse

from mendgate.mending.placeholders import LIKE_A_VALUE, is_meant, is_placeholder
from mendgate.mending.syntax.escapes import torn
from mendgate.mending.tree import Node, Step
from mendgate.mending.validate.leaks import has_leaked_markup, has_leaked_structure
from mendgate.schema import Schema, kept_with
from mendgate.schema.wording import show
from mendgate.values.faults import FaultKind
from mendgate.values.paths import Path, steps_of, values_under

_ELLIPSES = frozenset({"...", "…"})
_SHORTEST_LOOP = 56
# What a model writes when it stalls, at a length that no layout has.
_STALLING, _STALL = ("\n", "\n ", "\r\n", "\t", "!"), 200
_LONGEST_PERIOD = 400
# Most strings are no placeholder, too short for a loop, and free of every sign of other damage.
_PLAIN = re.compile(
    rf"""(?={LIKE_A_VALUE})[^<\]}}`\\"'\x00-\x1f\x7f-\xbfŒ-™\ufffd]{{1,{_SHORTEST_LOOP}}}+"""
)
# Not line and page breaks, a terminal's codes, or the separators of barcodes and of FIX.
_CONTROL = r"(?:[\x00\x02-\x08\x0e-\x1a\x7f-\x84\x86-\x9f]|\x01(?!\d+=|\Z)|\x1b(?![\[\](]))"
_ODD = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffd]")
_LOST_LETTER = re.compile(
    rf"""{_CONTROL} (?: [^\W\d] | (?<=[^\W\d].) ) | [\x1c-\x1f] (?<=[^\W\d].) [a-z]{{2}}
       | \ufffd (?: (?<![ '"(`].) | (?![ '")`,.]) )""",
    re.VERBOSE,
)
_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|x[c-fC-F][0-9a-fA-F])"
_UNDECODED = re.compile(rf"[^\W\d]{_ESCAPE}|{_ESCAPE}(?:[^\W\d]|\\[ux])")
_CODE = re.compile(r"""["`\[{=]|(?<!\w)'|:\\""")
# Inside a word, or in a run. A capital before a mark is at home in "IRMÃ’s" and "12 Å²".
_MISREAD = re.compile(r"[a-z][Ã-Å]|\wÂ|(?<!\w)[ÂÃ].\w|[Â-Å][^’–—…·\xa0]\w|[^\x00-\x7f]{3}")
_WINDOWS = {ord(c): b for b in range(0x80, 0xA0) for c in bytes([b]).decode("cp1252", "ignore")}
_WORD = re.compile(r"[^\W\d]")
_ENCODED_DATA = re.compile(r"[A-Z0-9]++|[a-f0-9]++|[acgt]++|.*[<&].*", re.DOTALL)


def without_damage(node: Node, schema: Schema) -> Node:
    """Turn each such string into a gap, unless the schema lists it as a value."""
    keys, texts = node.contents()
    descriptions = _descriptions(schema)
    described = {text for text in texts if _bare(text) in descriptions} if descriptions else set()
    suspects = described.union(filterfalse(_PLAIN.fullmatch, texts))
    if not suspects and keys.isdisjoint(_ELLIPSES):
        return node
    return _with_gaps(node, (), suspects, schema)


def _with_gaps(node: Node, path: Path, suspects: set[str], schema: Schema) -> Node:
    if type(node.value) is str:
        why = _objection(node.value, path, schema)
        return node.as_gap(FaultKind.INVALID, why) if why else node
    if node.members is None:  # It was filled in from the context, and is not the model's.
        return node
    changes: dict[Step, Node] = {}
    for step, item in steps_of(node.value):
        if step in _ELLIPSES:
            changes[step] = node.member(step).as_gap(
                FaultKind.INVALID, "found an ellipsis for a key"
            )
        elif type(item) in (dict, list) or (type(item) is str and item in suspects):
            inner = changes[step] = _with_gaps(node.member(step), (*path, step), suspects, schema)
            # A placeholder may stand for any number of items, so later positions are unknown.
            if (
                isinstance(step, int)
                and inner.is_gap
                and _is_placeholder(item, (*path, step), schema)
            ):
                return node.replacing(changes).up_to(step + 1, node.flaw)
    return node.replacing(changes)


def _objection(text: str, path: Path, schema: Schema) -> str | None:
    if _is_placeholder(text, path, schema):
        why: str | None = f"found the placeholder {show(text)}"
    elif path and _is_description(text, schema, path):
        why = "found the field's description in place of its value"
    else:
        why = _damage_in(text, _key_of(path), schema)
    branches = schema.branches_at(path) if why else ()
    return (
        None if any(text in b.get("enum", ()) or text == b.get("const") for b in branches) else why
    )


def _is_placeholder(text: str, path: Path, schema: Schema) -> bool:
    return is_placeholder(text, _key_of(path)) and not is_meant(text, schema, path)


def _key_of(path: Path) -> str:
    return next((step for step in reversed(path) if isinstance(step, str)), "")


def _damage_in(text: str, key: str, schema: Schema) -> str | None:
    if has_leaked_markup(text, key):
        return "found the markup of a tool call inside this string"
    if has_leaked_structure(text, schema):
        return "found a part of the answer's own JSON inside this string"
    controls = not text.isprintable()
    if controls and (what := torn(text, key)):
        return f"found {what} whose backslash was read as an escape; write \\\\ for a backslash"
    if (controls or "\ufffd" in text) and _ODD.search(text) and _LOST_LETTER.search(text):
        return "found a control or replacement character in place of a letter; write the letter"
    if ("\\u" in text or "\\x" in text) and _UNDECODED.search(text) and not _CODE.search(text):
        return "found an escape that was escaped again, in place of a letter; write the letter"
    if not text.isascii() and _is_utf8(text) and _MISREAD.search(text):
        return "found UTF-8 that was read as Latin-1, in place of a letter; write the letter"
    return "found the same text over and over in this string" if _loops(text) else None


def _is_utf8(text: str) -> bool:
    """Taken as a byte each, the characters of real text are hardly ever valid UTF-8."""
    try:
        return bool(text.translate(_WINDOWS).encode("latin-1").decode())
    except UnicodeError:
        return False


def _loops(text: str) -> bool:
    """A word 24 times running, or a sentence 10 times. Rules, digits and encoded data may repeat.

    A loop is long, so it is enough to look for one at intervals.
    """
    if len(text) >= _STALL and any(mark * _STALL in text for mark in _STALLING):
        return True
    for start in range(0, len(text) - _SHORTEST_LOOP, 64):
        again = text.find(text[start : start + 12], start + 1, start + _LONGEST_PERIOD)
        if again < 0:
            continue
        unit = text[start:again]
        length = max(
            _SHORTEST_LOOP, len(unit) * (24 if len(unit) < 20 and unit.count(" ") < 3 else 10)
        )
        repeats = text.startswith(unit * (length // len(unit)), start)
        if repeats and _WORD.search(unit.replace("_", "")) and not _ENCODED_DATA.fullmatch(unit):
            return True
    return False


@kept_with
def _descriptions(schema: Schema) -> frozenset[str]:
    """One word, such as "EUR", may both describe a field and be its value."""
    found = values_under("description", schema.document)
    texts = (_bare(text) for text in found if isinstance(text, str))
    return frozenset(
        text for text in texts if " " in text or (len(text) > 2 and max(text) > "\u2fff")
    )


def _is_description(text: str, schema: Schema, path: Path) -> bool:
    """Of its own field, or of the list that holds it."""
    paths = [path, path[:-1]] if isinstance(path[-1], int) else [path]
    return _bare(text) in _descriptions(schema) and any(
        _bare(str(branch.get("description"))) == _bare(text)
        and text not in (branch.get("default"), *branch.get("examples", ()))
        for where in paths
        for branch in schema.branches_at(where)
    )


def _bare(text: str) -> str:
    return text.strip(" .。[]()").lower()
