"""How often reviewers changed a field, and which true rates of error that rules out."""

import math
from collections import Counter
from dataclasses import dataclass

from mendgate.values.exact import Json

CONFIDENCE = 0.95


@dataclass(frozen=True, slots=True)
class ErrorRate:
    seen: int
    changed: int

    @property
    def bound(self) -> float:
        """The exact (Clopper-Pearson) upper limit, one-sided."""
        low, high = self.changed / self.seen, 1.0
        while high - low > 1e-7:
            middle = (low + high) / 2
            low, high = (middle, high) if self._as_few(middle) > 1 - CONFIDENCE else (low, middle)
        return high

    @property
    def limit(self) -> str:
        """Rounded up, so that it stays true."""
        percent = self.bound * 100
        return f"{math.ceil(percent) if percent > 1 else math.ceil(percent * 10) / 10}%"

    def __str__(self) -> str:
        counted = f"{f'{self.changed:,}' if self.changed else 'none'} changed of {self.seen:,}"
        return counted if self.changed == self.seen else f"{counted}: under {self.limit}"

    def as_json(self) -> dict[str, Json]:
        bound = math.ceil(self.bound * 10_000) / 10_000
        return {"reviewed": self.seen, "changed": self.changed, "error_rate_under": bound}

    def _as_few(self, rate: float) -> float:
        """The chance of no more changes than these, at that rate."""
        n, wrong, right = self.seen, math.log(rate), math.log1p(-rate)
        return sum(
            math.exp(_log_choose(n, k) + k * wrong + (n - k) * right)
            for k in range(self.changed + 1)
        )


def error_rates(reviews: Counter[str], standing: str) -> dict[str, ErrorRate]:
    """By field, from the counts of the `review` marks. The most changed first."""
    seen = f"{standing} seen "
    fields = (name.removeprefix(seen) for name in reviews if name.startswith(seen))
    rates = {f: ErrorRate(reviews[seen + f], reviews[f"{standing} changed {f}"]) for f in fields}
    return dict(sorted(rates.items(), key=lambda item: (-item[1].changed, -item[1].seen, item[0])))


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
