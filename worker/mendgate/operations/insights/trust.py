"""Suggest the fields that have earned `trusted`, and those that have lost it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mendgate.gate.policy import Policy
from mendgate.operations.index.filters import Filter
from mendgate.operations.index.queries import Index
from mendgate.operations.index.verdicts import Standing, review_mark
from mendgate.operations.insights.error_rates import CONFIDENCE, ErrorRate, error_rates
from mendgate.operations.insights.policy_lines import PolicyLine, Suggestion, spelt_by
from mendgate.operations.insights.selection import Selected
from mendgate.values.exact import Json
from mendgate.values.paths import selects, steps_in

TOLERATED = 0.05
"""The rate of error that reviews must rule out, and that spot checks must stay under."""
RECENT = 60
"""A long good record must not hide a change, so this many of the latest reviews count apart."""
SPOT_CHECK = 0.05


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
            line = PolicyLine(schema, "trusted", tuple(trusted))
            yield Suggestion(line, reasons, {"fields": fields})
        if set(trusted) - set(terms.trusted) and not terms.spot_check:
            why = "The share of records that a person still sees, so that the rate stays measured."
            yield Suggestion(PolicyLine(schema, "spot_check", SPOT_CHECK), [why], {})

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
    return any(selects(entry, path[:depth]) for depth in range(1, len(path) + 1))
