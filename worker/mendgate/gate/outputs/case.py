"""The facts about a failed output that the rules ask for."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from mendgate.gate.budget import Budget
from mendgate.gate.evidence.answer import Answer, is_under
from mendgate.gate.evidence.supplies import Supply, by_person, filled, origins, settles
from mendgate.gate.lazy import lazy
from mendgate.gate.outputs.answers import Reader, fails_alike
from mendgate.gate.outputs.drift import DROPPED, Change, Comparison
from mendgate.gate.policy import SURE, PolicyTerms
from mendgate.mending import Edit, Mended, Stage
from mendgate.records.failure import OutputFailure
from mendgate.records.names import Reason, Risk
from mendgate.schema import Schema
from mendgate.values.exact import Json
from mendgate.values.faults import ErrorCode, Fault, FaultKind
from mendgate.values.paths import ABSENT, Path, path_in, pointer, value_at

REPAIR_CONFIDENCE = {
    Reason.SYNTACTIC_ONLY: 0.9,
    Reason.SCHEMA_VIOLATION: 0.7,
    Reason.TRUNCATED: 0.6,
    Reason.UNREADABLE_OUTPUT: 0.4,
}


class OutputCase:
    def __init__(
        self,
        failure: OutputFailure,
        schema: Schema,
        terms: PolicyTerms,
        budget: Budget,
        first: Mended | None = None,
    ) -> None:
        self.failure, self.schema, self.terms, self.budget = failure, schema, terms, budget
        self.risk = terms.risk_of(failure)
        reader = self._reader = Reader(failure, schema, terms, first)
        self.answers = reader.round()
        self.unverifiable = reader.reported.unplaced()
        self.holds = failure.holds if failure.errors and not failure.restarts else []
        """Why the application held it, and then what its validators said of the last answer."""
        self.latest = self.answers[-1]
        read = self.answers.copy()
        while read and not read[-1].readable:
            read.pop()
        self.best = read[-1] if read else self.latest
        """The latest answer that has a reading. An attempt that gives none undoes nothing."""
        has_suppliers = failure.history or failure.context or schema.has_const or self.best.doubt
        self.supplies = list(self._supplies(read)) if read and has_suppliers else []
        self.changes = self._changes(read[:-1]) if len(read) > 1 else []
        self.drifted = [change for change in self.changes if change.drift]
        moved = {change.path for change in self.drifted}
        self.ungrounded = [s for s in self.supplies if not (s.confidence or s.path in moved)]
        self.faults = self._faults(self.latest)
        if self.best is not self.latest:
            left = self._faults(self.best)  # These come first if a reply only repeated them.
            self.faults = left + self.faults if self.latest.reply else self.faults + left

    @property
    def looping(self) -> bool:
        if len(self.answers) < 2 or not self.faults or self.declined:
            return False
        before, latest = (replace(a, faults=self._faults(a)) for a in self.answers[-2:])
        return fails_alike(before, latest)

    @property
    def nothing_readable(self) -> bool:
        kinds = (FaultKind.SYNTAX, FaultKind.AMBIGUOUS)
        return not any(a.readable or any(map(a.has, kinds)) for a in self.answers)

    @property
    def several_calls(self) -> Fault | None:
        """The producer had more answers than the schema takes, and one repair would hide that."""
        had = (a for a in self.answers if a is self.answers[0] or a.by_library)
        return next((f for a in had for f in a.faults if f.breach is ErrorCode.SEVERAL_CALLS), None)

    @lazy
    def need(self) -> Reason:
        """What kind of repair the faults call for."""
        unclosed = self.best.mended.unclosed
        if not self.faults:  # It needs only a second reading.
            if any(answer.doubt for answer in self.answers):
                return Reason.UNREADABLE_OUTPUT
            was_cut = any(answer.has(FaultKind.CUT_OFF) for answer in self.answers)
            return Reason.TRUNCATED if was_cut else Reason.SCHEMA_VIOLATION
        if self.latest.has(FaultKind.CUT_OFF):
            return Reason.TRUNCATED
        if not self.latest.readable and not self.latest.has(FaultKind.SYNTAX):
            return Reason.UNREADABLE_OUTPUT
        syntax_only = all(
            f.kind is FaultKind.SYNTAX or (f.kind is FaultKind.MISSING and f.path[:-1] in unclosed)
            for f in self.faults
        )
        return Reason.SYNTACTIC_ONLY if syntax_only else Reason.SCHEMA_VIOLATION

    @lazy
    def missing(self) -> list[Path]:
        """The required fields that are absent or cut, and that no attempt could infer."""
        if self.failure.retry_requested and self.failure.prompt:
            return []
        return [fault.path for fault in self.best.faults if self._beyond_reach(fault)]

    @lazy
    def declined(self) -> list[Path]:
        """The places still at fault that, the latest attempt says, the source lacks."""
        said = self.latest.declined
        faulty = (fault.path for fault in self.best.faults) if said else ()
        if not self.best.readable:
            return list(faulty)
        return [path for path in faulty if is_under(path, said)]

    @lazy
    def to_read_again(self) -> list[Path]:
        """What a second reading could settle, if nothing else is in the way. It is asked once."""
        unread = [supply.path for supply in self.ungrounded if supply.wants_reading]
        if self.faults or self.unverifiable or len(unread) < len(self.ungrounded) or not unread:
            return []
        was_asked = any(not (a.faults or b.by_library) for a, b in pairwise(self.answers))
        is_possible = self.failure.prompt and not self._reader.source.is_incomplete
        is_wanted = self.terms.second_reading is not False and self.budget.remains
        return unread if is_possible and is_wanted and not (was_asked or self.drifted) else []

    @property
    def objections(self) -> list[Supply]:
        """While another attempt is to come, what only lacks a second reading gets it then."""
        return [s for s in self.ungrounded if not (s.wants_reading and self.faults)]

    @property
    def rests_on_trust(self) -> bool:
        evidence = (s.entry["evidence"] for s in self.supplies if s.entry and "evidence" in s.entry)
        return any(each.get("witness") == "trusted" for each in evidence)

    @lazy
    def source_is_gone(self) -> bool:
        """The repair needs the source, and may need a part of it that the record lacks."""
        if not self.faults or self.need is Reason.SYNTACTIC_ONLY or self.failure.retry_requested:
            return False
        if not (self.failure.attachments_left_out or isinstance(self.failure.prompt, list)):
            return False
        from mendgate.gate.evidence.inference import labels_a_value

        return self._reader.source.is_incomplete and not all(
            fault.path and labels_a_value(self._reader.source, fault.path)
            for fault in self.best.faults
        )

    @lazy
    def confidence(self) -> float:
        """Of the value if it is whole and valid, else of the repair that it needs."""
        if self.faults or (self.ungrounded and self.to_read_again):
            return REPAIR_CONFIDENCE[self.need]
        # An attempt that copies a doubtfully mended value does not make it any surer.
        scores = [answer.mended.confidence for answer in self.answers if answer.readable]
        scores += [supply.confidence for supply in self.supplies]
        scores += [0 if change.drift else DROPPED for change in self.changes]
        return min(scores)

    @property
    def too_unsure(self) -> bool:
        if not self.faults:
            return self.confidence < self.terms.least_confidence(self.risk)
        risky = self.risk is Risk.HIGH and self.confidence < SURE
        return risky and not self.failure.retry_requested

    @lazy
    def salvage(self) -> dict[str, Json]:
        doubted = {path[:1] for path in self._doubted}
        fields = {} if () in doubted else self.best.valid_fields
        return {name: value for name, value in fields.items() if (name,) not in doubted}

    @property
    def incomplete(self) -> dict[str, list[Json]]:
        doubted = [pointer(path) + "/" for path in self._doubted]
        return {
            where: items
            for where, items in self.best.mended.incomplete.items()
            if not any(d.startswith(where + "/") or (where + "/").startswith(d) for d in doubted)
        }

    @lazy
    def _doubted(self) -> list[Path]:
        """Places that are valid by the schema, and that the gate would still not pass on."""
        least, best = self.terms.least_confidence(self.risk), self.best
        return [
            *[change.path for change in self.drifted],
            *[s.path for s in self.supplies if not s.confidence or s.confidence < least],
            *[fault.path for fault in best.faults if fault.kind is FaultKind.REPORTED],
            *[e.path for e in best.mended.edits if e.confidence < least or not self.terms.mend],
            *[path_in(best.draft, refusal.path or "") for refusal in self.holds[1:]],
            *([()] if self.unverifiable else []),
        ]

    def _supplies(self, answers: list[Answer]) -> Iterator[Supply]:
        """The values of the last of `answers` that the first output did not give, or not surely."""
        first = self._reader.first
        if len(answers) == 1 and not (answers[0].number or first.doubt):
            yield from filter(None, (filled(first, path) for path in first.filled))
            return
        attempted = []
        for origin in origins(answers):
            path, value, index = origin
            if supply := filled(answers[index], path):
                yield supply
            elif index or answers[0].doubt:
                attempted.append(origin)
            elif answers[0].number and not settles(first, path, value):
                yield by_person(path, self.failure.restarts[-1].by)
        if attempted or len(answers) > 1:
            from mendgate.gate.evidence.weighing import weigh

            yield from weigh(self._reader.source, answers, attempted)

    def _changes(self, before: list[Answer]) -> list[Change]:
        refused = {path for earlier in before for path in earlier.refused}
        compared = (Comparison(a, self.best, refused, self.schema) for a in before if a.readable)
        found = (c for each in compared for c in each.at((), each.earlier.draft, self.best.draft))
        return list({(c.path, c.drift): c for c in found}.values())

    def _faults(self, answer: Answer) -> tuple[Fault, ...]:
        if self.terms.mend:
            return answer.faults
        return answer.faults + tuple(map(_as_fault, answer.mended.edits))

    def _beyond_reach(self, fault: Fault) -> bool:
        path, best = fault.path, self.best
        if fault.kind is FaultKind.CUT_OFF:
            if self.failure.prompt or not path:
                return False
            required = any(path[0] in b.get("required", ()) for b in self.schema.branches_at(()))
            return required and not self._known(path[:1])
        if fault.kind is not FaultKind.MISSING:
            return False
        if path[:-1] in best.mended.unclosed:
            return not self.failure.prompt and best.has(FaultKind.CUT_OFF) and not self._known(path)
        return not (self._known(path) or self._inferable(path))

    def _inferable(self, path: Path) -> bool:
        """Asking is safe, since the answer needs evidence. So where it is next, little will do."""
        partial = self.terms.allows_partial(self.failure.partial_allowed) and self.salvage
        would_ask = self.budget.remains and self.risk is not Risk.HIGH and not partial
        if would_ask and path[:-1] in self._with_stray_keys:
            return True
        if not self.failure.prompt:
            return False
        from mendgate.gate.evidence.inference import could_fill, labels_a_value

        source = self._reader.source
        return (would_ask and could_fill(source, path)) or labels_a_value(source, path)

    @lazy
    def _with_stray_keys(self) -> set[Path]:
        """The objects with a key that the schema forbids, which may be a field misnamed."""
        return {f.path[:-1] for f in self.best.faults if f.kind is FaultKind.UNEXPECTED}

    def _known(self, path: Path) -> bool:
        """The context, the schema or an earlier answer has the value."""
        holders = [self.failure.context, *(a.valid_fields for a in self.answers[:-1])]
        return any(value_at(holder, path) is not ABSENT for holder in holders) or any(
            "const" in branch for branch in self.schema.branches_at(path)
        )


def _as_fault(edit: Edit) -> Fault:
    """With mending off, each edit that it would have made is a fault to repair."""
    found = f"{edit.kind.replace('_', ' ')}, and mending is off"
    if edit.stage is Stage.SYNTAX:
        return Fault(FaultKind.SYNTAX, edit.path, found, "strict JSON and nothing else")
    return Fault(FaultKind.INVALID, edit.path, found, edit.after or "the schema's own shape")
