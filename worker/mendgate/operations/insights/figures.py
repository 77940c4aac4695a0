"""The figures of each group of failures, and their forms as JSON and CSV."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from mendgate.errors import MendgateError
from mendgate.operations.index.fields import Standing
from mendgate.operations.index.filters import FAMILIES, PROPOSALS, Dimension
from mendgate.operations.index.hops import Ending
from mendgate.operations.insights.selection import Counted, Selected
from mendgate.operations.insights.trust import ErrorRate, error_rates
from mendgate.operations.reports.export import csv_table
from mendgate.settings.spelling import did_you_mean
from mendgate.values.exact import Json
from mendgate.values.text import quote
from mendgate.values.times import age, iso_time

NOT_RATES = "These are counts of failures, not rates: mendgate never sees the successes."
TOP = 10
ENDINGS = {e: e.replace("_", " ").capitalize() for e in Ending} | {Ending.PERSON: "By a person"}
REVIEWS = {
    Standing.ACCEPTED: "Values that the gate would have accepted",
    Standing.TRUSTED: "Spot checks of trusted values",
}


@dataclass
class Figures:
    name: str | None = None
    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By a mark's family, then its name."""
    attempts: int = 0
    tokens: int = 0
    waited: Counter[str] = field(default_factory=Counter)
    """Milliseconds, by pace."""

    @property
    def failures(self) -> int:
        return self.counts["ending"].total()

    @property
    def means(self) -> dict[str, float | None]:
        return {
            "attempts_per_failure": _mean(self.attempts, self.failures),
            "tokens_per_failure": _mean(self.tokens, self.failures),
            "seconds_to_outcome": self._seconds("automatic", "by_person"),
            "seconds_to_outcome_automatic": self._seconds("automatic"),
            "seconds_to_outcome_by_person": self._seconds("by_person"),
        }

    @property
    def worded_means(self) -> dict[str, str]:
        attempts, tokens, _, automatic, by_person = self.means.values()
        return {
            "Attempts per failure": f"{attempts or 0:,.2f}",
            "Tokens per failure": f"{tokens or 0:,.0f}",
            "Mean time, automatic": duration(automatic),
            "Mean time, by a person": duration(by_person),
        }

    def among(self, family: str) -> int:
        """What a mark's count is a share of."""
        return self.counts[family].total() if family == "proposal" else self.failures

    def top(self, family: str, most: int = TOP) -> list[tuple[str, int]]:
        return sorted(self.counts[family].items(), key=lambda item: (-item[1], item[0]))[:most]

    def rates(self, standing: str) -> dict[str, ErrorRate]:
        return error_rates(self.counts["review"], standing)

    def as_json(self, by: Dimension) -> dict[str, Json]:
        return {
            by: self.name,
            "failures": self.failures,
            "endings": {str(ending): self.counts["ending"][ending] for ending in ENDINGS},
            "attempts": self.attempts,
            "tokens": self.tokens,
            **self.means,
            "proposals": {name: self.counts["proposal"][name] for name in PROPOSALS},
            "fields": dict(self.top("field")),
            "faults": dict(self.top("fault")),
            **{
                f"{standing}_values": {f: r.as_json() for f, r in self.rates(standing).items()}
                for standing in REVIEWS
            },
            "note": NOT_RATES,
        }

    def _seconds(self, *paces: str) -> float | None:
        ended = sum(self.counts["pace"][pace] for pace in paces)
        return _mean(sum(self.waited[pace] for pace in paces) / 1000, ended)


@dataclass(frozen=True, slots=True)
class Insights:
    by: Dimension
    whole: Figures
    groups: list[Figures]
    """The largest first."""

    def group(self, name: str | None) -> Figures:
        return next((group for group in self.groups if group.name == name), Figures(name))

    def existing(self, name: str) -> Figures:
        if not (found := self.group(name)).failures:
            hint = did_you_mean(name, [group.name for group in self.groups if group.name])
            raise MendgateError(f"No such failure has the {self.by} {quote(name)}.{hint}")
        return found


def report(selected: Selected, by: Dimension) -> Insights:
    whole, groups = Figures(), dict[str | None, Figures]()
    for family in (*FAMILIES, "pace"):
        for _, cohort, mark, failures, attempts, tokens, waited in selected.totals(family):
            name = getattr(selected.cohorts[cohort], by)
            if name not in groups:
                groups[name] = Figures(name)
            for figures in (whole, groups[name]):
                figures.counts[family][mark] += failures
                if family == "ending":
                    figures.attempts += attempts
                    figures.tokens += tokens
                elif family == "pace":
                    figures.waited[mark] += waited
    return Insights(by, whole, sorted(groups.values(), key=lambda g: (-g.failures, g.name or "")))


def group_label(by: str, name: str | None) -> str:
    return f"(no {by.replace('_', ' ')})" if name is None else name


def duration(seconds: float | None) -> str:
    return "–" if seconds is None else f"{seconds:.1f} s" if seconds < 60 else age(seconds)


def listed(failure: Counted) -> dict[str, Json]:
    return {
        "id": failure.label,
        "position": str(failure.first),
        "time": iso_time(failure.time / 1000),
        **failure.cohort._asdict(),
        "ending": str(failure.ending),
        "attempts": failure.attempts,
        "tokens": failure.tokens,
        "seconds_to_outcome": failure.waited / 1000 if failure.has_ended else None,
        "fields": failure.marked("field"),
        "faults": failure.marked("fault"),
    }


def as_csv(rows: Iterable[dict[str, Json]]) -> Iterator[bytes]:
    return csv_table(map(_flat, rows))


def _flat(row: dict[str, Json]) -> dict[str, Json]:
    flat = dict(row)
    flat |= flat.pop("endings", {})
    flat |= {f"proposals_{name}": n for name, n in flat.pop("proposals", {}).items()}
    return flat


def _mean(total: float, count: int) -> float | None:
    return round(total / count, 3) if count else None
