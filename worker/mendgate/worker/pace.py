"""How much one commit may carry, and how long it may take, as learnt from the commits before it.

A broker's quota shows only as slow commits. One that times out writes nothing and still spends the
quota, so the same batch would never get through.
"""

MOST_BYTES = 8 << 20
_FIRST_BYTES = 1 << 20
_LARGE_BYTES = 100_000
_QUICK_SECONDS = 1
_MOST_STRETCH = 16
"""Times the transaction timeout. That stays within the five minutes allowed between two polls."""
_QUICK_TO_RECOVER = 200


class Pace:
    def __init__(self) -> None:
        self.most_bytes = _FIRST_BYTES
        """A commit carries one job's records, whatever their size."""
        self.stretch = 1
        """How many times the usual timeout a commit gets."""
        self._quick = 0

    def committed(self, size: int, seconds: float) -> None:
        if seconds > 2 * _QUICK_SECONDS:
            self.most_bytes, self._quick = int(size * 2 * _QUICK_SECONDS / seconds), 0
        elif seconds < _QUICK_SECONDS:
            self.most_bytes = min(max(self.most_bytes, 2 * size), MOST_BYTES)
            self._quick += 1
        if self._quick >= _QUICK_TO_RECOVER:  # A long timeout makes readers wait after a crash.
            self.stretch = 1

    def timed_out(self, jobs: int, size: int) -> None:
        """Start again from one job. If even that was too much, only more time can help."""
        # One small record that times out once has more likely met an outage.
        if jobs == 1 and (size > _LARGE_BYTES or self.most_bytes == 0):
            self.stretch = min(2 * self.stretch, _MOST_STRETCH)
        self.most_bytes = self._quick = 0
