"""The few phrases that the commands and the console share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from mendgate.operations.actions.progress import Handled
from mendgate.operations.held import Held
from mendgate.operations.index.summary import Row
from mendgate.operations.masking import WITHHELD
from mendgate.records.names import Action, Risk
from mendgate.records.resolution import Verb
from mendgate.records.result import explanation

_UNITS = (("d", 86_400), ("h", 3600), ("min", 60))


def age(seconds: float) -> str:
    for unit, size in _UNITS:
        if seconds >= size * (2 if unit == "d" else 1):
            return f"{int(seconds // size)} {unit}"
    return f"{max(int(seconds), 0)} s"


def advice(held: Held) -> list[str]:
    """What follows the sentence on why a record is held."""
    decision = held.shown["decision"]
    steps = [(decision.get("escalation_message") or "").removeprefix(explanation(held.shown))]
    if decision["decision"] in (Action.REPAIR, Action.FALLBACK, Action.PARTIAL):
        steps.append("The gate would go on, but at HIGH risk a person must release this.")
    steps += decision.get("recommended_next_steps", ())
    return [step.strip() for step in steps if step and step != WITHHELD]


def warnings(rows: Sequence[Row], action: Verb) -> list[str]:
    """What a person should know before they say yes to many records."""
    calls = sum(row.summary.tool is not None for row in rows)
    risky = sum(row.summary.risk == Risk.HIGH for row in rows)
    found = []
    if calls and action in ("redrive", "retry", "approve"):
        found.append(f"Tool calls among them: {calls:,}. Each may be made again.")
    if risky:
        found.append(f"HIGH risk among them: {risky:,}.")
    return found


@dataclass
class Tally:
    """Outcomes, counted so that thousands read as a few lines."""

    statuses: Counter[str] = field(default_factory=Counter)
    sent: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    """By destination and, in a dry run, the gate's reason."""
    left: dict[str, tuple[int, str]] = field(default_factory=dict)
    """Why records were left as they were, with how many, and the first of them."""

    def add(self, outcomes: Iterable[Handled]) -> "Tally":
        for outcome in outcomes:
            self.statuses[outcome.status] += 1
            if outcome.status == "done":
                self.sent[outcome.sent_to, outcome.message] += 1
            else:
                # Each resolution has its own time, and so would have a line of its own.
                taken = outcome.status == "taken"
                why = f"It was already {outcome.row.state}." if taken else outcome.message or ""
                number, first = self.left.get(why, (0, outcome.row.summary.label))
                self.left[why] = (number + 1, first)
        return self
