"""Strings that are valid JSON and still no value, since they were damaged as they were written."""

import re
from collections.abc import Iterable, Iterator

from mendgate.mending.placeholders import is_listed
from mendgate.mending.syntax.escapes import torn
from mendgate.mending.tree import Node, Step
from mendgate.mending.validate.leaks import has_leaked_markup, has_leaked_structure
from mendgate.schema import Schema, kept_with
from mendgate.values.exact import Json
from mendgate.values.faults import FaultKind
from mendgate.values.paths import Path, value_at, values_under

_ECHO = "found the field's description in place of its value"
_AROUND = " .。[]()"
_SHORTEST_LOOP = 56
_LONGEST_PERIOD = 400
# Every kind of damage but a loop has one of these.
_SIGN = re.compile(r"""[<\]}`\\"'”’\ufffd\x00-\x1f\x7f-\x9f]""")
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
_WORD = re.compile(r"[^\W\d]")
_ENCODED_DATA = re.compile(r"[A-Z0-9]++|[a-f0-9]++|[acgt]++|.*[<&].*", re.DOTALL)


def without_damage(node: Node, schema: Schema) -> Node:
    """Turn each such string into a gap, unless the schema lists it as a value."""
    found: Iterable[tuple[Path, str]] = ()
    if type(node.value) in (dict, list):
        found = _search(node.value, (), "", schema)
    elif type(node.value) is str and (why := _damage_in(node.value, "", schema)):
        found = [((), why)]
    damaged = [
        (path, why)
        for path, why in found
        if not is_listed(text := value_at(node.value, path), schema, path)
        and (why is not _ECHO or _describes(text, schema, path))
    ]
    return _with_gaps(node, damaged) if damaged else node


def _search(value: Json, path: Path, key: str, schema: Schema) -> Iterator[tuple[Path, str]]:
    descriptions = _descriptions(schema)
    for step, item in value.items() if type(value) is dict else enumerate(value):
        kind = type(item)
        if kind is str:
            if descriptions and item.strip(_AROUND).lower() in descriptions:
                yield (*path, step), _ECHO
            suspect = len(item) > _SHORTEST_LOOP or _SIGN.search(item)
            if suspect and (why := _damage_in(item, step if type(step) is str else key, schema)):
                yield (*path, step), why
        elif kind is dict or kind is list:
            yield from _search(item, (*path, step), step if type(step) is str else key, schema)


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
    return "found the same text over and over in this string" if _loops(text) else None


def _loops(text: str) -> bool:
    """A word 24 times running, or a sentence 10 times. Rules, digits and encoded data may repeat.

    A loop is long, so it is enough to look for one at intervals.
    """
    for start in range(0, len(text) - _SHORTEST_LOOP, 64):
        again = text.find(text[start : start + 12], start + 1, start + _LONGEST_PERIOD)
        if again < 0:
            continue
        unit = text[start:again]
        length = max(_SHORTEST_LOOP, len(unit) * (24 if len(unit) < 20 else 10))
        repeats = text.startswith(unit * (length // len(unit)), start)
        if repeats and _WORD.search(unit.replace("_", "")) and not _ENCODED_DATA.fullmatch(unit):
            return True
    return False


def _with_gaps(node: Node, damaged: list[tuple[Path, str]]) -> Node:
    inside: dict[Step, list[tuple[Path, str]]] = {}
    for path, why in damaged:
        if not path:
            return node.as_gap(FaultKind.INVALID, why)
        inside.setdefault(path[0], []).append((path[1:], why))
    if node.members is None:  # It was filled in from the context, and is not the model's.
        return node
    return node.replacing({step: _with_gaps(node.member(step), d) for step, d in inside.items()})


@kept_with
def _descriptions(schema: Schema) -> frozenset[str]:
    """One word, such as "EUR", may both describe a field and be its value."""
    found = values_under("description", schema.document)
    texts = (text.strip(_AROUND).lower() for text in found if isinstance(text, str))
    return frozenset(
        text for text in texts if " " in text or (len(text) > 2 and max(text) > "\u2fff")
    )


def _describes(text: str, schema: Schema, path: Path) -> bool:
    """Whether it is the description of its own field, or of the list that holds it."""
    paths = [path, path[:-1]] if isinstance(path[-1], int) else [path]
    return any(
        str(branch.get("description")).strip(_AROUND).lower() == text.strip(_AROUND).lower()
        and text not in (branch.get("default"), *branch.get("examples", ()))
        for where in paths
        for branch in schema.branches_at(where)
    )
