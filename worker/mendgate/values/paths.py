"""Places in a JSON value: tuples in the code, JSON Pointers (RFC 6901) on the wire."""

from collections.abc import Iterator
from enum import Enum
from typing import Final, TypeAlias

from mendgate.values.exact import Json

Path: TypeAlias = tuple[str | int, ...]


class Absent(Enum):
    ABSENT = "absent"


ABSENT: Final = Absent.ABSENT
"""No value at all, as opposed to JSON's null."""


def pointer(path: Path) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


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


def leaves(value: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    """Every scalar and every empty container, with its path."""
    if value and isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif value and isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index))
    else:
        yield path, value
