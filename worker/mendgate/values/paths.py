"""Places in a JSON value: tuples in the code, JSON Pointers (RFC 6901) on the wire."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from typing import Final, TypeAlias

from mendgate.values.exact import Json, same

Path: TypeAlias = tuple[str | int, ...]

_INDEX = re.compile(r"[0-9]{1,9}")
_ROOT = re.compile(r"\A\$(?![^.\[])")


class Absent(Enum):
    ABSENT = "absent"


ABSENT: Final = Absent.ABSENT
"""No value at all, as opposed to JSON's null."""


def pointer(path: Path) -> str:
    written = ""
    for step in path:
        written += "/" + str(step).replace("~", "~0").replace("/", "~1")
    return written


def place(path: Path) -> str:
    """A path for a sentence, where the root's empty pointer would vanish."""
    return pointer(path) or "the whole value"


def value_at(value: Json, path: Path) -> Json:
    """The value at a path, or ABSENT."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(str(step), ABSENT)
        elif isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value):
            value = value[step]
        else:
            return ABSENT
    return value


def steps_of(held: Json) -> Iterable[tuple[str | int, Json]]:
    """The members of an object or a list, each with its key or position."""
    return held.items() if isinstance(held, dict) else enumerate(held)


def leaves(value: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    """Every scalar and every empty container, with its path."""
    if value and isinstance(value, (dict, list)):
        for step, item in steps_of(value):
            yield from leaves(item, (*path, step))
    else:
        yield path, value


def values_under(key: str, value: Json) -> list[Json]:
    """The value of every such key, at any depth."""
    found = []
    holders = [value]
    for holder in holders:
        if type(holder) is dict:
            if key in holder:
                found.append(holder[key])
            holders += holder.values()
        elif type(holder) is list:
            holders += holder
    return found


def differences(
    before: Json, after: Json, path: Path = (), *, in_lists: bool
) -> Iterator[tuple[Path, Json, Json]]:
    """Each place where two values differ, with what each has there, which may be ABSENT."""
    steps: Iterable[str | int] = ()
    if isinstance(before, dict) and isinstance(after, dict):
        steps = {**before, **after}
    elif in_lists and isinstance(before, list) and isinstance(after, list):
        steps = range(max(len(before), len(after)))
    elif not same(before, after):
        yield path, before, after
    for step in steps:
        sides = value_at(before, (step,)), value_at(after, (step,))
        yield from differences(*sides, (*path, step), in_lists=in_lists)


def path_in(value: Json, written: str | Sequence[str | int]) -> Path:
    """The place in `value` that another validator means by `/a/0`, `$.a[0]`, `a.0` or a list.

    pydantic puts the names of union branches among the keys, so steps that lead nowhere are
    passed over. Only the last may name a field that is absent.
    """
    is_a_key = isinstance(written, str) and isinstance(value, dict) and written in value
    steps = (str(written),) if is_a_key else steps_in(written)
    path: Path = ()
    for number, step in enumerate(steps, 1):
        here = value_at(value, path)
        key = int(step) if isinstance(here, list) and _INDEX.fullmatch(str(step)) else str(step)
        absent_field = number == len(steps) and (isinstance(here, dict) or here is ABSENT)
        if absent_field or value_at(here, (key,)) is not ABSENT:
            path = (*path, key)
    return path or steps


def steps_in(written: str | Sequence[str | int]) -> Path:
    """Of `/a/0`, `$.a[0]`, `a.0` or a list, as they are written."""
    if not isinstance(written, str):
        return tuple(written)
    if written.startswith(("/", "#/")):
        return tuple(s.replace("~1", "/").replace("~0", "~") for s in written.split("/")[1:] if s)
    return tuple(s.strip("'\"") for s in re.findall(r"[^.\[\]]+", _ROOT.sub("", written)))


def selects(selector: str, path: Path, *, any_depth: bool = True) -> bool:
    """Whether the policy means this place by `amount`, `lines.amount` or `/lines/*/amount`.

    A path starts at the root, and may leave out a list's positions. With `any_depth`, a name alone
    also means the nested fields of that name.
    """
    selector = selector.casefold()
    names = [step.casefold() for step in path if isinstance(step, str)]
    # A key may itself hold a dot or a bracket.
    if selector == ".".join(map(str, path)).casefold() or (any_depth and names[-1:] == [selector]):
        return True
    wanted = [*map(str, steps_in(selector))]
    for step in path:
        if wanted and wanted[0] in ("*", str(step).casefold()):
            del wanted[0]
        elif not wanted or isinstance(step, str) or wanted[0].isdecimal():
            return False
    return not wanted


def covers(selectors: Iterable[str], path: Path, *, any_depth: bool = True) -> bool:
    """Whether one of them selects this place, or a place that holds it."""
    holders = [path[:n] for n in range(1, len(path) + 1)]
    return any(selects(one, at, any_depth=any_depth) for one in selectors for at in holders)
