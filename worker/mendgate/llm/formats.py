"""Which schemas a server has refused to enforce, so that it is not asked again each time."""

import time

from mendgate.llm.chat import ChatRequest
from mendgate.values.exact import digest

_SECONDS = 3600
"""Then it is asked again, since the server may have changed."""
_ENOUGH = 3
"""A model that has refused this many schemas, and taken none, takes no schema."""
_REMEMBERED = 2000


class RefusedSchemas:
    def __init__(self) -> None:
        self._until: dict[tuple[str, str], float] = {}
        self._enforcing: set[str] = set()

    def __contains__(self, request: ChatRequest) -> bool:
        now, model = time.monotonic(), request.model
        refused = [key for key, until in self._until.items() if key[0] == model and until > now]
        if len(refused) >= _ENOUGH and model not in self._enforcing:
            return True
        return bool(refused) and (model, digest(request.schema)) in refused

    def add(self, request: ChatRequest) -> None:
        """The table is replaced, never changed, so that other threads need no lock."""
        latest = dict([*self._until.items()][-_REMEMBERED:])
        self._until = latest | {
            (request.model, digest(request.schema)): time.monotonic() + _SECONDS
        }

    def note_enforced(self, request: ChatRequest) -> None:
        self._enforcing.add(request.model)
