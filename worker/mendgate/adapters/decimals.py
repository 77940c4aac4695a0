"""Let the standard library's `json` write a Decimal, so that `json=task.arguments` can be sent.

httpx, requests and aiohttp all write with it, and give no way to pass an encoder for one call.
Floats are no way out: they round long numbers, and `int(19.99 * 100)` is 1998. `json` has no hook
for writing a number, so a Decimal passes through it as a marked string, whose quotes then go.
"""

import json
import re
import uuid
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from mendgate.values.exact import dumps

_MARK = uuid.uuid4().hex
_MARKED = re.compile(f'"{_MARK}([^"]+)"')
_default, _iterencode = json.JSONEncoder.default, json.JSONEncoder.iterencode


def let_json_write_decimals() -> None:
    """For the whole process, which is the worker's own. It changes only what raised TypeError."""
    json.JSONEncoder.default = _marked  # type: ignore[method-assign]
    json.JSONEncoder.iterencode = _unmarked  # type: ignore[method-assign]


def _marked(self: json.JSONEncoder, o: Any) -> Any:
    return _MARK + dumps(o).decode() if isinstance(o, Decimal) else _default(self, o)


def _unmarked(self: json.JSONEncoder, o: Any, _one_shot: bool = False) -> Iterator[str]:
    chunks = _iterencode(self, o, _one_shot)
    return (_MARKED.sub(r"\1", chunk) if _MARK in chunk else chunk for chunk in chunks)
