"""Strings that are valid JSON and still no value: they hold a call's markup, a command or a path
torn into control characters, or the field's own description."""

import re
from functools import lru_cache

from mendgate.mending.placeholders import is_listed
from mendgate.mending.syntax.escapes import COMMANDS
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

_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
# After a tab or a line break, the rest of these is a word of its own: \text, \nless.
_ALSO_WORDS = re.compile(
    r"n(?!abla|otin|ew|onumber|oindent)|t(?:an|au|ext|iny|anh|binom|frac)$|bf|bm"
)
_AFTER_CONTROL = re.compile(r"([\x08\f\n\r\t])((?<=\x08)[A-Za-z]++|[a-z][A-Za-z]*+)")
_TORN = {_CONTROLS[name[0]] + name[1:]: name for name in COMMANDS if name[0] in _CONTROLS}
_IN_MATHS = re.compile(r"[{^]|_[{\w]|[^$\n]{0,80}+(?:\$(?![0-9{(])|\\[a-z)\]])")
_STEP = r"[\x08\f\n\r\t][a-z][\w-]*+"
_TORN_PATH = re.compile(
    rf"""(?<![\w\\]) [A-Za-z]: (?:\\[\w .$-]{{1,80}}+){{0,20}}+
         (?: [\x08\f] | \r(?!\n) | (?:{_STEP}){{1,20}}+ (?:\.[a-z]\w{{0,3}}+\b|\\\w) )  # C:\new.txt
    | \A [C-Hc-h]: (?:\\[\w .$-]{{1,80}}+){{0,20}}+ (?:{_STEP}){{1,20}}+ \Z             # C:\new
    | (?<![\w\\]) [C-H]: (?:\t[a-z]{{2}}[\w-]*+|{_STEP}) {_STEP}                       # in C:\new\x
    | \A (?:\.\.?|~|\\[\w.-]++|%[A-Z]++%) (?:{_STEP}){{1,20}}+ (?:\.\w{{1,4}}+)?+ \Z    # ..\temp
    """,
    re.VERBOSE,
)
_DRIVE_END = re.compile(r":(?<!\w\w:)[\x08\f\n\r\t\\]")
_RELATIVE_PATH = re.compile(rf"[\w.-]++(?:{_STEP})++(?:\.\w{{1,4}}+)?+")
_NAMES_A_PATH = re.compile(r"(?:path|file|filename|dir|directory|folder)$", re.IGNORECASE)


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
    if not text.isprintable() and (what := _torn(text, key)):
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


def _torn(text: str, key: str) -> str | None:
    for match in _AFTER_CONTROL.finditer(text):
        name = _TORN.get(match[0])
        if match[1] == "\b" or (name and (not _ALSO_WORDS.match(name) or _in_maths(match))):
            return "a LaTeX command or a path"
    may_be_path = text[0] in ".~\\%" or _DRIVE_END.search(text)
    if (may_be_path and _TORN_PATH.search(text)) or (
        _NAMES_A_PATH.search(key) and _RELATIVE_PATH.fullmatch(text)
    ):
        return "a path"
    return None


def _in_maths(match: re.Match[str]) -> bool:
    text, start = match.string, match.start()
    spaced = start > 0 and text[start - 1] in " $" and text[match.end() : match.end() + 1] in " ("
    if match[1] == "\n":
        return spaced or text[start - 1 : start] == "$"
    return spaced or bool(_IN_MATHS.match(text, match.end()))
