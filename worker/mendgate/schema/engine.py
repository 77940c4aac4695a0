"""The validator library, set up so that it fetches nothing and no pattern can stall it.

Most patterns run in linear time. Those with look-around or back-references need a backtracking
engine, so they get short strings and a fixed number of steps. Those that nest long counted repeats
get short strings too. Running out is TooLargeError and not a failed match, which `not` and `if`
would turn into a pass.
"""

import re
from collections.abc import Callable
from contextvars import ContextVar
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeAlias

import jsonschema_rs

from mendgate.schema.pydantic_types import FORMATS, KEYWORD, CoreType
from mendgate.values.exact import Json, canonical, with_each
from mendgate.values.limits import MAX_BACKTRACKING_CHARS, MAX_NESTED_REPEATS, TooLargeError

Check: TypeAlias = Callable[[Json], bool]

_VALIDATORS: dict[int, Any] = {
    jsonschema_rs.Draft4: jsonschema_rs.Draft4Validator,
    jsonschema_rs.Draft6: jsonschema_rs.Draft6Validator,
    jsonschema_rs.Draft7: jsonschema_rs.Draft7Validator,
    jsonschema_rs.Draft201909: jsonschema_rs.Draft201909Validator,
    jsonschema_rs.Draft202012: jsonschema_rs.Draft202012Validator,
}
_OPTIONS: dict[str, Any] = {
    "offline": True,
    "validate_formats": True,
    "formats": FORMATS,
    "pattern_options": jsonschema_rs.FancyRegexOptions(backtrack_limit=100_000),
}
_BACKTRACKS = re.compile(r"\(\?(?:<?[=!]|>|P=|\()|\\[1-9k]|[*+?}]\+")
_TOKEN = re.compile(
    r"""
      \\.                                # an escape
    | \[\^?(?:\\.|[^\]\\])*\]           # a class: [a-z(]
    | \{(?P<counts>[0-9]{1,9},?[0-9]{0,9})\}  # a count: {50} or {0,100}
    | .
    """,
    re.VERBOSE | re.DOTALL,
)

# The library turns whatever a custom keyword raises into a failed match, so this carries it out.
_gave_up_on: ContextVar[str] = ContextVar("gave_up_on", default="")


def is_costly(pattern: str) -> bool:
    return bool(_BACKTRACKS.search(pattern)) or _multiplies(pattern)


def _multiplies(pattern: str) -> bool:
    """Counted repeats inside one another multiply the states that each character must pass through:
    `(.{0,100}a){50}` has 5,000 copies of its dot. `.{0,5000}` does no harm."""
    groups, last = [1], 1  # The most copies of anything in each open group, and in the last atom.
    for token in _TOKEN.finditer(pattern) if "){" in pattern else ():
        if token["counts"]:
            copies = last * max(int(count or 0) for count in token["counts"].split(","))
            if 1 < last < copies and copies > MAX_NESTED_REPEATS:
                return True
            last = copies
        elif token[0] == "(":
            groups.append(last := 1)
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
        groups[-1] = max(groups[-1], last)
    return False


def build(
    schema: Json, draft: int, *, guarded: bool, registry: jsonschema_rs.Registry | None = None
) -> Check:
    """Compile a check. `guarded` is for schemas in which some pattern is costly."""
    keywords: dict[str, Any] = {KEYWORD: CoreType, "uniqueItems": _UniqueItems}
    keywords |= {"pattern": _BoundedPattern} if guarded else {}
    validator = _VALIDATORS[draft](schema, registry=registry, keywords=keywords, **_OPTIONS)
    is_valid: Check = validator.is_valid
    if not guarded:
        return is_valid

    def check(value: Json) -> bool:
        _gave_up_on.set("")
        valid = is_valid(value)
        if pattern := _gave_up_on.get():
            raise TooLargeError(
                f"The pattern {pattern[:80]} backtracks or nests long repeats, and a string takes "
                f"it too many steps or is longer than {MAX_BACKTRACKING_CHARS:,} characters. "
                "Simplify the pattern"
            )
        return valid

    return check


@lru_cache(maxsize=64)
def type_check(name: str, draft: int) -> Check:
    """Most subschemas ask only for a type, so all schemas share these."""
    return build({"type": name}, draft, guarded=False)


def matches(pattern: str, text: str) -> bool:
    return _pattern_validator(pattern).is_valid(text)


@lru_cache(maxsize=256)
def _pattern_validator(pattern: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.Draft202012Validator({"pattern": pattern}, **_OPTIONS)


class _BoundedPattern:
    def __init__(self, parent_schema: Json, value: str, schema_path: list[str | int]) -> None:
        self._pattern = value
        self._is_costly = is_costly(value)
        self._validator = _pattern_validator(value)

    def validate(self, instance: Json) -> None:
        if not isinstance(instance, str) or _gave_up_on.get():
            return
        if self._is_costly and len(instance) > MAX_BACKTRACKING_CHARS:
            _gave_up_on.set(self._pattern)
            return
        for error in self._validator.iter_errors(instance):
            if error.kind.name != "pattern":
                _gave_up_on.set(self._pattern)
            raise error


class _UniqueItems:
    """In linear time. The library compares wide numbers with one another in pairs."""

    def __init__(self, parent_schema: Json, value: Json, schema_path: list[str | int]) -> None:
        self._wanted = value is True

    def validate(self, instance: Json) -> None:
        if self._wanted and isinstance(instance, list):  # noqa: SIM102
            if len(set(map(_key, instance))) < len(instance):
                raise ValueError("has items that are the same")


def _key(item: Json) -> str | bytes:
    """Text, because numbers can be chosen so that their hashes collide."""
    if type(item) is str:
        return item
    # The library may hand over a float, and -0 is 0.
    return canonical(with_each((float, Decimal), lambda number: Decimal(str(number)) or 0, item))
