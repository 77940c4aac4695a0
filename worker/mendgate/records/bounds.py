"""Keep a failure's diagnostic texts bounded, however long they are and however many hops it makes.

Only error messages, the producer's `errors` and recovery prompts are cut. Outputs, arguments and
results never are.
"""

import re
from collections.abc import Callable
from functools import partial

from mendgate.values.exact import Json

ALLOWANCE = 128_000
"""The bytes that all of one failure's diagnostic texts may take together."""

_FIELDS = ("error_message", "recovery_prompt_used")
_MESSAGES = ("message", "msg")
_HOLDERS = frozenset({*_FIELDS, "history", "errors"})
_SHORTEST = 120
_MARK = re.compile(r" \[cut from (\d{1,12}) bytes\]\Z")
_MARK_BYTES = 30


def bound_texts(failure: dict[str, Json]) -> dict[str, Json]:
    """The failure with its longest texts cut to one length, at which they all fit."""
    if failure.keys().isdisjoint(_HOLDERS):
        return failure
    sizes: list[int] = []

    def measure(text: str) -> str:
        sizes.append(len(text.encode()))
        return text

    _with_texts(failure, measure)
    left = ALLOWANCE
    for index, size in enumerate(sorted(sizes)):
        share = left // (len(sizes) - index)
        if size > share:
            return _with_texts(failure, partial(_cut, most=max(share, _SHORTEST)))
        left -= size
    return failure


def _with_texts(failure: dict[str, Json], change: Callable[[str], str]) -> dict[str, Json]:
    changed: dict[str, Json] = _with_fields(failure, _FIELDS, change)
    if isinstance(history := failure.get("history"), list):
        changed["history"] = [_with_fields(entry, _FIELDS, change) for entry in history]
    if isinstance(errors := failure.get("errors"), list):
        changed["errors"] = [
            change(error) if isinstance(error, str) else _with_fields(error, _MESSAGES, change)
            for error in errors
        ]
    return changed


def _with_fields(entry: Json, fields: tuple[str, ...], change: Callable[[str], str]) -> Json:
    if not isinstance(entry, dict):
        return entry
    return entry | {name: change(entry[name]) for name in fields if type(entry.get(name)) is str}


def _cut(text: str, most: int) -> str:
    data = text.encode()
    if len(data) <= most:
        return text
    earlier = _MARK.search(text[-_MARK_BYTES - 1 :])
    kept = data[: most - _MARK_BYTES].decode(errors="ignore")
    return f"{kept} [cut from {earlier[1] if earlier else len(data)} bytes]"
