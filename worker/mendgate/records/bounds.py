"""Keep a failure's diagnostic texts bounded, however long they are and however many hops it makes.

Only error messages and recovery prompts are cut. Outputs, arguments and results never are.
"""

import re

from mendgate.values.exact import Json

ALLOWANCE = 128_000
"""The bytes that all of one failure's diagnostic texts may take together."""

_FIELDS = ("error_message", "recovery_prompt_used")
_SHORTEST = 120
_MARK = re.compile(r" \[cut from (\d{1,12}) bytes\]\Z")
_MARK_BYTES = 30


def bound_texts(failure: dict[str, Json]) -> dict[str, Json]:
    """The failure with its longest texts cut to one length, at which they all fit."""
    history = failure.get("history")
    if not history and failure.keys().isdisjoint(_FIELDS):
        return failure
    history = history if isinstance(history, list) else []
    sizes = sorted(
        len(entry[field].encode())
        for entry in (failure, *history)
        for field in _FIELDS
        if isinstance(entry, dict) and isinstance(entry.get(field), str)
    )
    left = ALLOWANCE
    for index, size in enumerate(sizes):
        share = left // (len(sizes) - index)
        if size > share:
            most = max(share, _SHORTEST)
            cut_history = {"history": [_cut_entry(e, most) for e in history]} if history else {}
            return {**_cut_entry(failure, most), **cut_history}
        left -= size
    return failure


def _cut_entry(entry: Json, most: int) -> Json:
    if not isinstance(entry, dict):
        return entry
    texts = (field for field in _FIELDS if isinstance(entry.get(field), str))
    return {**entry, **{field: _cut(entry[field], most) for field in texts}}


def _cut(text: str, most: int) -> str:
    data = text.encode()
    if len(data) <= most:
        return text
    earlier = _MARK.search(text[-_MARK_BYTES - 1 :])
    kept = data[: most - _MARK_BYTES].decode(errors="ignore")
    return f"{kept} [cut from {earlier[1] if earlier else len(data)} bytes]"
