"""Lines of policy that would have settled held records as their reviewers did.

Replacements and locales only propose. What decides is a replay of each failure's first decision:
a line is dropped if it gives any value that a person did not choose.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from mendgate.deciding.child import ChildDecider
from mendgate.deciding.decider import Decider
from mendgate.gate.budget import NO_BUDGET
from mendgate.gate.decide import Catalogue, decide, schema_of
from mendgate.gate.outputs.case import OutputCase
from mendgate.gate.policy import Policy
from mendgate.mending import Gap
from mendgate.mending.names import fold
from mendgate.operations.actions.drafts import in_time
from mendgate.operations.held import known
from mendgate.operations.index.filters import Filter
from mendgate.operations.index.folding import WAS_HELD
from mendgate.operations.index.hops import Ending
from mendgate.operations.index.queries import Index
from mendgate.operations.insights.dataset import as_first_failed, with_entries
from mendgate.operations.insights.policy_lines import Suggestion, spelt_by
from mendgate.operations.insights.selection import Selected
from mendgate.operations.insights.trust import trust_suggestions
from mendgate.operations.queues import Queues
from mendgate.operations.reports.replay import as_received
from mendgate.records.failure import OutputFailure
from mendgate.records.result import AuditEntry
from mendgate.values.exact import Json, as_text, same
from mendgate.values.paths import ABSENT, differences, leaves, pointer, value_at
from mendgate.values.text import count
from mendgate.values.times import read_time

LEAST = 3
"""Fewer records than this show no habit."""
MOST_HELD, MOST_OTHERS, _MOST_ALIASES = 1000, 200, 20
NOTHING = (
    f"No alias or locale fits {LEAST} or more held records and agrees with every review, and no "
    "field has earned trust or lost it."
)

_LOCALES = (
    *("de-DE", "fr-FR", "en-US", "en-GB", "de-CH", "es-ES"),
    *("it-IT", "nl-NL", "pt-BR", "pl-PL", "en-IN"),
)


@dataclass(frozen=True, slots=True)
class MendedDraft:
    draft: Json
    value: Json
    """ABSENT unless the gate accepts it."""
    faulty: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Past:
    first: AuditEntry
    today: MendedDraft
    ending: Ending
    was_held: bool
    final: Json
    is_masked: bool


def suggest(queues: Queues, where: Filter) -> list[Suggestion]:
    """A line applies to a whole schema, so only the filter's schemas and span narrow this."""
    policy = queues.settings.policy
    whole = Filter(schemas=where.schemas, since=where.since, until=where.until)
    found = list(trust_suggestions(queues.index, whole, policy))
    # A child of its own, so that no reviewer's page waits for these replays.
    with ChildDecider(queues.settings, queues.catalogue) as decider:
        for name, pasts in _pasts(queues, whole, decider).items():
            if sum(past.was_held for past in pasts) >= LEAST:
                trial = _Trial(spelt_by(policy, name), pasts, policy, decider)
                found += filter(None, map(trial.tried, [*trial.locale(), *trial.aliases()]))
    return found


def _pasts(queues: Queues, where: Filter, decider: Decider) -> dict[str, list[Past]]:
    index, policy = queues.index, queues.settings.policy
    held = Selected(index, replace(where, marks=(WAS_HELD,))).newest(MOST_HELD)
    # What was never held has no recipient. It is not shown, and can only speak against a line.
    latest = Selected(Index(index.database), where).newest(MOST_OTHERS) if held else []
    others = [one for one in latest if not one.marked("held")]
    outputs = {one.first: one for one in [*held, *others] if not one.cohort.tool}
    found = defaultdict(list)
    for one, first, last in with_entries(queues, list(outputs.values())):
        failure, terms = known(first and first["failure"], policy)
        if not (first and last and isinstance(failure, OutputFailure) and failure.name):
            continue
        was_held, masked = bool(one.marked("held")), bool(terms.mask)
        first["failure"] = as_first_failed(first["failure"])
        first["received"].update({"attempts": None, "attempts_allowed": None, "headers": []})
        today = None if failure.restarts else _replayed(decider, [first], policy)[0]
        if today and "omitted" not in last and terms.payload_in_audit:
            past = Past(first, today, one.ending, was_held, last.get("value", ABSENT), masked)
            found[failure.name.casefold()].append(past)
    return found


def _replayed(
    decider: Decider, entries: list[AuditEntry], policy: Policy
) -> list[MendedDraft | None]:
    refusal = "A past failure cannot be replayed. Name another schema, or a later start."
    return in_time(decider, [partial(_read, entry, policy) for entry in entries], refusal)


def _read(entry: AuditEntry, policy: Policy, catalogue: Catalogue) -> MendedDraft | None:
    record, now = as_received(entry), read_time(entry["time"])
    decided = record and decide(record, policy=policy, catalogue=catalogue, now=now)
    if not (decided and (subject := decided.subject).schema_version):
        return None
    if "value" in decided.result:
        return MendedDraft(decided.result["value"], decided.result["value"])
    assert isinstance(subject.failure, OutputFailure)
    schema = schema_of(subject.failure, catalogue)[1]
    case = OutputCase(subject.failure, schema, subject.terms, NO_BUDGET)
    faulty = frozenset(error["path"] for error in decided.result["errors"])
    return MendedDraft(case.best.draft, ABSENT, faulty)


@dataclass(frozen=True, slots=True)
class _Trial:
    schema: str
    pasts: list[Past]
    policy: Policy
    decider: Decider

    def locale(self) -> Iterator[Suggestion]:
        """None if two locales fit equally well and read a record differently."""
        if self.policy.terms_named(self.schema, None).locale:
            return
        # Each locale is tried where one could help, and only the best on every record.
        likely = replace(self, pasts=list(filter(_has_a_faulty_numeral, self.pasts)))
        lines = (Suggestion(self.schema, "locale", name) for name in _LOCALES)
        settled = [(line, likely._settled_by(line)) for line in lines]
        line, best = max(settled, key=lambda item: len(item[1]))
        rivals = (values for _, values in settled if len(values) == len(best))
        if len(best) >= LEAST and all(same(values, best) for values in rivals):
            yield line

    def aliases(self) -> Iterator[Suggestion]:
        """An alias quotes a value, so none is learnt from a record under a mask."""
        seen, spelt = Counter[tuple[str, str]](), dict[str, str]()
        for pairs in (list(_replacements(past)) for past in self.pasts):
            seen.update({(fold(written), meant) for written, meant in pairs})
            spelt = {fold(written): written for written, _ in pairs} | spelt
        meanings, habits = Counter(word for word, _ in seen), defaultdict(list)
        for (word, meant), times in seen.most_common(_MOST_ALIASES):
            alone = Suggestion(self.schema, "aliases", (spelt[word],), meant)
            if times >= LEAST and meanings[word] == 1 and self._settled_by(alone):
                habits[meant].append(spelt[word])
        own = self.policy.terms_named(self.schema, None).aliases
        for meant, spellings in habits.items():
            yield Suggestion(self.schema, "aliases", (*own.get(meant, ()), *spellings), meant)

    def tried(self, line: Suggestion) -> Suggestion | None:
        if not (settled := self._settled_by(line)):
            return None
        held = sum(past.was_held for past in self.pasts)
        agrees = sum(self.pasts[number].ending is Ending.PERSON for number in settled)
        why = f"Would have settled {len(settled):,} of {count(held, 'held record')}. " + (
            f"Reviewers chose the same value in all {agrees:,} that they settled."
            if agrees
            else "No reviewer has settled one of them yet."
        )
        figures = {"replayed": held, "would_settle": len(settled), "reviewers_agree": agrees}
        return replace(line, reasons=[why], figures=figures)

    def _settled_by(self, line: Suggestion) -> dict[int, Json]:
        """The value that it gives each held record. Empty if it contradicts any record."""
        entries, values = [past.first for past in self.pasts], {}
        replayed = _replayed(self.decider, entries, line.added_to(self.policy))
        for number, (past, new) in enumerate(zip(self.pasts, replayed, strict=True)):
            if new is None or _contradicts(new, past):
                return {}
            if past.was_held and new.value is not ABSENT and past.today.value is ABSENT:
                values[number] = new.value
        return values


def _has_a_faulty_numeral(past: Past) -> bool:
    texts = ((path, leaf) for path, leaf in leaves(past.today.draft) if isinstance(leaf, str | Gap))
    return any(
        pointer(path) in past.today.faulty
        and (isinstance(leaf, Gap) or any(map(str.isdigit, leaf)))
        for path, leaf in texts
    )


def _contradicts(new: MendedDraft, past: Past) -> bool:
    changes = list(differences(past.today.draft, new.draft, in_lists=True))
    if not changes:
        return False
    if past.final is ABSENT:
        return past.ending is Ending.REJECTED and new.value is not ABSENT
    if new.value is not ABSENT:
        return not same(new.value, past.final)
    return any(not same(value, value_at(past.final, path)) for path, _, value in changes)


def _replacements(past: Past) -> Iterator[tuple[str, str]]:
    """Where a person put a choice for a faulty word, or moved a value to another key."""
    if past.is_masked or past.ending is not Ending.PERSON or past.today.value is not ABSENT:
        return
    faulty = past.today.faulty
    changes = list(differences(past.today.draft, past.final, in_lists=True))
    added = [(path, after) for path, before, after in changes if before is ABSENT]
    for path, before, after in changes:
        if isinstance(before, str) and isinstance(after, str | int) and pointer(path) in faulty:
            yield before, as_text(after)
        elif after is ABSENT and path and isinstance(path[-1], str):
            for new, value in added:
                if new[:-1] == path[:-1] and same(value, before):
                    yield path[-1], str(new[-1])
