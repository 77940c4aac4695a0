"""Strings that are valid JSON and still no value: they hold a call's markup, a command or a path
torn into control characters, or the field's own description."""

import re
from functools import lru_cache

from mendgate.mending.placeholders import is_listed
from mendgate.mending.syntax.escapes import torn
from mendgate.mending.tree import Node, Step
from mendgate.schema import Schema
from mendgate.values.exact import Json
from mendgate.values.faults import FaultKind
from mendgate.values.paths import Path, value_at, values_under

_ECHO = "found the field's description in place of its value"
_AROUND = " .。[]()"
_PREFIX = r"(?:｜DSML｜|[a-z]{1,12}:|longcat_)?+"
_CALL_MARK = re.compile(
    rf"""<(?P<closing>/)?+{_PREFIX}
         (?P<tag>parameter|invoke|function|function_calls|tool_calls?|arg_key|arg_value)
         (?P<named>=[\w.-]{{1,100}}+|[ ]name=[^<>]{{1,200}}+)?+>
    | <[|｜](?:"|[\w▁/]{{3,40}}+)[|｜]?> | <(?:tool_call|channel|turn)\|>
    | <escape>(?:(?<=\A<escape>)|\Z) | \[(?:TOOL_CALLS|ARGS)\]""",
    re.VERBOSE,
)
_MENTION_STARTS = " `'\"(“「"
_SENTENCE_GOES_ON = re.compile(r"""[`'")”」,.;:]| ++[^\s<{]""")


def without_damage(node: Node, schema: Schema) -> Node:
    """Turn each such string into a gap, unless the schema lists it as a value."""
    found: list[tuple[Path, str]] = []
    if type(node.value) in (dict, list):
        descriptions = _descriptions(schema)
        _search(node.value if descriptions else _suspects(node), (), "", descriptions, found)
    elif type(node.value) is str and (why := _damage_in(node.value, "")):
        found.append(((), why))
    if not found:
        return node
    damaged = [
        (path, why)
        for path, why in found
        if not is_listed(text := value_at(node.value, path), schema, path)
        and (why is not _ECHO or _describes(text, schema, path))
    ]
    return _with_gaps(node, damaged)


def _suspects(node: Node) -> Json:
    """The value, less the members whose text shows that they hold no markup and no escape."""
    text = node.strict_text
    if text is None or "\\" in text or "<" in text or "S]" in text:
        return node.value
    return {step: inner.value for step, inner in node.marked()}


def _search(
    value: Json, path: Path, key: str, descriptions: frozenset[str], found: list[tuple[Path, str]]
) -> None:
    for step, item in value.items() if type(value) is dict else enumerate(value):
        kind = type(item)
        if kind is str:
            if "<" in item or "S]" in item or not item.isprintable():
                if why := _damage_in(item, step if type(step) is str else key):
                    found.append(((*path, step), why))
            elif descriptions and item.strip(_AROUND).lower() in descriptions:
                found.append(((*path, step), _ECHO))
        elif kind is dict or kind is list:
            _search(item, (*path, step), step if type(step) is str else key, descriptions, found)


def _with_gaps(node: Node, damaged: list[tuple[Path, str]]) -> Node:
    inside: dict[Step, list[tuple[Path, str]]] = {}
    for path, why in damaged:
        if not path:
            return node.as_gap(FaultKind.INVALID, why)
        inside.setdefault(path[0], []).append((path[1:], why))
    if node.members is None:  # It was filled in from the context, and is not the model's.
        return node
    return node.replacing({step: _with_gaps(node.member(step), d) for step, d in inside.items()})


@lru_cache(maxsize=512)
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


def _damage_in(text: str, key: str) -> str | None:
    if ("<" in text or "S]" in text) and _has_leaked_markup(text, key):
        return "found the markup of a tool call inside this string"
    if not text.isprintable() and (what := torn(text, key)):
        return f"found {what} whose backslash was read as an escape; write \\\\ for a backslash"
    return None


def _has_leaked_markup(text: str, key: str) -> bool:
    """A whole element is content, and so is a tag that a sentence mentions."""
    opened: dict[str, list[re.Match[str]]] = {}
    strays = []
    for mark in _CALL_MARK.finditer(text):
        if mark["tag"] and not mark["closing"]:
            opened.setdefault(mark["tag"], []).append(mark)
        elif mark["tag"] and opened.get(mark["tag"]):
            opened[mark["tag"]].pop()
        else:
            strays.append(mark)
    for mark in (mark for marks in opened.values() for mark in marks):
        if mark["named"] or (
            mark["tag"] not in ("function", "parameter") and mark.end() < len(text)
        ):
            strays.append(mark)
    closes_own_field = bool(key) and f"</{key}>" in text and f"<{key}" not in text
    if closes_own_field and not text.partition(f"</{key}>")[0].endswith((" ", "`", ">", ">\n")):
        return True
    return not all(_is_mentioned(text, mark) for mark in strays)


def _is_mentioned(text: str, mark: re.Match[str]) -> bool:
    in_sentence = mark.start() > 0 and text[mark.start() - 1] in _MENTION_STARTS
    return in_sentence and bool(_SENTENCE_GOES_ON.match(text, mark.end()))
