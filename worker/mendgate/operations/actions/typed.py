"""JSON as a person sees it in an editor, and what they type in its place."""

import json
import re
from typing import Any

from mendgate.operations.actions.drafts import RefusedError
from mendgate.values.exact import Json, dumps, loads
from mendgate.values.limits import MAX_OUTPUT_CHARS

_NOT_PLAIN = re.compile(r"[^\n -~]")
_PLACE = re.compile(r" at line (\d+) column \d+$")
# By how the parser's message begins. The first match wins.
_SYNTAX = {
    "EOF while parsing a string": "a text lacks its closing double quote",
    "EOF": "it ends too soon, so a closing bracket or a value is missing",
    "trailing comma": "the comma before the closing bracket must go",
    "trailing characters": "more follows after the value has ended",
    "key must be": "a field's name must be in double quotes, and a number may have no comma",
    "expected `:`": "a colon is missing after a field's name",
    "expected `,`": "a comma or a closing bracket is missing before this point",
    "expected": "a value must be text in straight double quotes, a number, true, false or null",
    "invalid number": "a number must be written like 1250.50",
    "control character": "a text lacks its closing double quote, or has a line break (write \\n)",
    "invalid escape": "a backslash in a text must be doubled",
    "Detected duplicate": "a field is given twice",
    "recursion": "it is nested too deeply",
}


def for_editing(value: Json) -> str:
    """Indented JSON, with every character that would not show written as an escape."""
    written = dumps(value, indent=True).decode()
    return _NOT_PLAIN.sub(lambda m: m[0] if m[0].isprintable() else json.dumps(m[0])[1:-1], written)


def read_edit(text: str, noun: str = "edit") -> Json:
    """Strict JSON: what a person typed is not mended, since they are there to ask."""
    if len(text) > MAX_OUTPUT_CHARS:
        raise RefusedError(f"The {noun} is longer than {MAX_OUTPUT_CHARS:,} characters.")
    if not text.strip():
        raise RefusedError(f"The {noun} is empty.")
    try:
        return loads(text.encode())
    except ValueError as error:
        fixes = (fix for start, fix in _SYNTAX.items() if str(error).startswith(start))
        fix, at = next(fixes, "something cannot be read"), _PLACE.search(str(error))
        # The parser meets a line break inside a text on the line after it.
        line = max(int(at[1]) - at[0].endswith(" 0"), 1) if at else 1
        raise RefusedError(f"The {noun} is not JSON. On line {line}, {fix}.") from None


def with_setting(value: Json, assignment: str) -> Json:
    """`/total=12.50` sets a place. What is not JSON is a string."""
    where, equals, written = assignment.partition("=")
    if not equals or not where.strip("/"):
        raise RefusedError(f'"{assignment}" is not PATH=VALUE, such as /total=12.50.')
    copy = holder = loads(dumps(value))
    *way, last = (s.replace("~1", "/").replace("~0", "~") for s in where.strip("/ ").split("/"))
    try:
        new = loads(written.encode())
    except ValueError:
        new = written
    try:
        for step in way:
            holder = holder[_step(holder, step)]
        holder[_step(holder, last)] = new
    except (LookupError, TypeError, ValueError):
        raise RefusedError(f'The value has no place "{where}" to set.') from None
    return copy


def _step(holder: Json, step: str) -> Any:
    return int(step) if isinstance(holder, list) and step.isdecimal() else step
