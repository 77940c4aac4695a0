"""Regular expressions that are compiled when first used.

Compiling one takes as long as deciding several failures, and most runs need few of them.
"""

import re
from typing import Any, cast


def deferred(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, for a pattern whose methods are called."""
    return cast(re.Pattern[str], _Deferred(pattern, flags))


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = self.__dict__[name] = getattr(re.compile(*self._source), name)
        return found
