"""What a person types: JSON in an editor, a number, a date or a call's result."""

import json
import re
from contextlib import suppress
from datetime import date

from mendgate.operations.actions.drafts import RefusedError
from mendgate.reading.dates import dates_in
from mendgate.reading.numbers import numbers_in
from mendgate.values.exact import Json, dumps, loads
from mendgate.values.limits import MAX_OUTPUT_CHARS
from mendgate.values.paths import ABSENT, Path, pointer, steps_in, value_at

_LONGEST_FIGURE = 100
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


def read_result(text: str) -> Json:
    """JSON, or else plain words such as a payment's reference."""
    if text.strip()[:1] in ("{", "[", '"', ""):
        return read_edit(text, "result")
    return _json_or_text(text.strip())


def read_number(text: str, decimal_mark: str | None, *, whole: bool = False) -> Json:
    """With every digit. `decimal_mark` is the source's, and settles a spelling such as 1,250."""
    text = " ".join(text.split()).removeprefix("+")
    found = [m for m in numbers_in(text[:_LONGEST_FIGURE], decimal_mark) if not m.bound]
    ways = list(dict.fromkeys(f"{m.value:f}" for m in found if m[:2] == (0, len(text))))
    ways = [way for way in ways if not (whole and "." in way)] or ways
    if not ways:
        raise RefusedError("Give only a number, with no unit, such as 1250.50.")
    if len(ways) > 1:
        plain = (way + "0" * (len(way.partition(".")[2]) == 3) for way in ways)
        raise RefusedError(f"That can be read in two ways. Write {' or '.join(plain)}.")
    return loads(ways[0].encode())


def read_date(text: str, order: str | None) -> date:
    """`order` is the source's, and settles a spelling such as 04/05/2027."""
    text = " ".join(text.split())
    found = [m for m in dates_in(text[:_LONGEST_FIGURE], order, None) if m[:2] == (0, len(text))]
    days = sorted({m.value for m in [m for m in found if m.sure] or found if type(m.value) is date})
    if not days:
        raise RefusedError("Give only a date, such as 2027-01-31 or 31 January 2027.")
    if len(days) > 1 or not any(m.sure for m in found):
        ways = " or ".join(f"{day.day} {day:%B %Y}" for day in days)
        raise RefusedError(f"That can be read in more than one way. Write {ways}.")
    return days[0]


def with_setting(value: Json, assignment: str) -> Json:
    """`/total=12.50` sets a place. What is not JSON is a string."""
    where, equals, written = assignment.partition("=")
    if not equals or not where.strip("/"):
        raise RefusedError(f'"{assignment}" is not PATH=VALUE, such as /total=12.50.')
    path: Path = ()
    for step in map(str, steps_in("/" + where.strip("/ "))):
        is_index = isinstance(value_at(value, path), list) and step.isdecimal()
        path = (*path, int(step) if is_index else step)
    return put(loads(dumps(value)), path, _json_or_text(written))


def put(value: Json, path: Path, new: Json) -> Json:
    """Changes `value`, and returns it. ABSENT takes the place out."""
    if not path:
        return new
    holder = value_at(value, path[:-1])
    if not isinstance(holder, dict) and value_at(value, path) is ABSENT:
        raise RefusedError(f'The value has no place "{pointer(path)}" to set.')
    holder[path[-1]] = new
    if new is ABSENT:
        del holder[path[-1]]
    return value


def _json_or_text(written: str) -> Json:
    with suppress(ValueError):
        return loads(written.encode())
    return written
