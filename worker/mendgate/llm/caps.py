"""A cap on how much one process uses in any window of time."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(slots=True)
class Use:
    at: float
    amount: int
    """An estimate at first. Correct it once the real amount is known."""


class Cap:
    def __init__(
        self, most: int | None, seconds: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._most, self._seconds, self._clock = most, seconds, clock
        self._uses: deque[Use] = deque()
        self._lock = threading.Lock()

    def take(self, amount: int) -> Use | None:
        """None if there is no room yet. An empty window admits any amount, so every wait ends."""
        use = Use(self._clock(), amount)
        if self._most is None:
            return use
        with self._lock:
            while self._uses and self._uses[0].at <= use.at - self._seconds:
                self._uses.popleft()
            used = sum(earlier.amount for earlier in self._uses)
            if used and used + amount > self._most:
                return None
            self._uses.append(use)
        return use
