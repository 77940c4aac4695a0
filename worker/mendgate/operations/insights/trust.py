"""How often reviewers changed a field, and so which fields have earned `trusted` or lost it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mendgate.gate.policy import Policy
from mendgate.operations.index.fields import Standing, review_mark
from mendgate.operations.index.filters import Filter
from mendgate.operations.index.queries import Index
from mendgate.operations.insights.policy_lines import Suggestion, spelt_by
from mendgate.operations.insights.selection import Selected
from mendgate.values.exact import Json
from mendgate.values.paths import covers, steps_in

CONFIDENCE = 0.95
TOLERATED = 0.05
"""The rate of error that reviews must rule out, and that spot checks must stay under."""
RECENT = 60
"""A long good record must not hide a change, so this many of the latest reviews count apart."""
SPOT_CHECK = 0.05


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


def trust_suggestions(index: Index, where: Filter, policy: Policy) -> Iterator[Suggestion]:
    selected, reviews = Selected(index, where), defaultdict[str, Counter[str]](Counter)
    written = defaultdict(set)
    for _, cohort, name, number, *_ in selected.totals("review"):
        schema = (selected.cohorts[cohort].schema or "").partition("@")[0]
        reviews[spelt_by(policy, schema)][name] += number
        written[spelt_by(policy, schema)].add(schema)
    for schema, counts in sorted(reviews.items()):
        record = _TrackRecord(index, replace(where, schemas=tuple(written[schema])), counts)
        yield from record.suggestions(schema, policy)


@dataclass(frozen=True, slots=True)
class _TrackRecord:
    """One schema's."""

    index: Index
    where: Filter
    reviews: Counter[str]

    def suggestions(self, schema: str, policy: Policy) -> Iterator[Suggestion]:
        terms, reasons, fields = policy.terms_named(schema, None), [], dict[str, Json]()
        trusted = list(terms.trusted)
        for field, rate in error_rates(self.reviews, Standing.UNWITNESSED).items():
            if granting := [entry for entry in terms.trusted if _grants(entry, field)]:
                if _is_too_high(checks := self._recent(Standing.TRUSTED, field)):
                    trusted = [entry for entry in trusted if entry not in granting]
                    fields[field] = checks.as_json() | {"advice": "take_back"}
                    reasons.append(
                        f"Take back the trust in {field}: {checks.changed} changed of the latest "
                        f"{checks.seen} spot checks, or {checks.changed / checks.seen:.0%}."
                    )
            elif rate.bound < TOLERATED and self._is_sound_lately(field):
                trusted.append(field)
                fields[field] = rate.as_json() | {"advice": "trust"}
                reasons.append(f"Trust {field}: {rate} wrong, at {CONFIDENCE:.0%} confidence.")
        if reasons:
            yield Suggestion(schema, "trusted", tuple(trusted), None, reasons, {"fields": fields})
        if set(trusted) - set(terms.trusted) and not terms.spot_check:
            why = "The share of records that a person still sees, so that the rate stays measured."
            yield Suggestion(schema, "spot_check", SPOT_CHECK, reasons=[why])

    def _is_sound_lately(self, field: str) -> bool:
        """Trust that was taken back is earned anew, after the last spot check that failed."""
        failed = self._recent(Standing.UNWITNESSED, field, Standing.TRUSTED).changed
        return not (failed or _is_too_high(self._recent(Standing.UNWITNESSED, field)))

    def _recent(self, standing: Standing, field: str, among: Standing | None = None) -> ErrorRate:
        """`among` counts only the changes to values that also had this standing."""
        seen = replace(self.where, marks=(review_mark(standing, "seen", field),))
        latest = Selected(self.index, seen).newest(RECENT)
        changed = review_mark(among or standing, "changed", field)
        return ErrorRate(len(latest), sum(changed in one.marks for one in latest))


def _is_too_high(rate: ErrorRate) -> bool:
    return rate.changed > 0 and rate.changed >= TOLERATED * rate.seen


def _grants(entry: str, field: str) -> bool:
    path = tuple(0 if step == "*" else step for step in steps_in(field))
    return covers([entry], path)
