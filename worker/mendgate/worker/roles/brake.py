"""Stop before a fault in the worker's own set-up empties `repair` into `dead-letter`."""

from collections import deque

from mendgate.gate.decide import Decided
from mendgate.gate.routing import UNUSABLE_RULE
from mendgate.records.failure import OutputFailure
from mendgate.records.names import Reason

_SET_UP = (Reason.UNKNOWN_SCHEMA, Reason.SCHEMA_VERSION_MISMATCH, Reason.INTERNAL_ERROR)


def blames_set_up(decided: Decided) -> bool:
    if decided.ruling.rule != UNUSABLE_RULE:
        return False
    if decided.interruption:  # A validator that hangs or crashes would do so on every record.
        return True
    reason, failure = decided.result["decision"]["reason_code"], decided.subject.failure
    from_catalogue = isinstance(failure, OutputFailure) and failure.inline_schema is None
    return reason in _SET_UP or (reason is Reason.INVALID_SCHEMA and from_catalogue)


class Brake:
    def __init__(self, share: float | None, window: int) -> None:
        self.is_set = share is not None
        self._most = window if share is None else int(share * window)
        self._recent: deque[bool] = deque(maxlen=window)
        self._bad = 0

    def admits(self, bad: bool) -> bool:
        """Count one record, unless it would take the bad ones past their share of the window."""
        leaving = len(self._recent) == self._recent.maxlen and self._recent[0]
        if self._bad - leaving + bad > self._most:
            return False
        self._bad += bad - leaving
        self._recent.append(bad)
        return True
