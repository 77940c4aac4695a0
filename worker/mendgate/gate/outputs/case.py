"""The facts about a failed output that the rules ask for."""

from dataclasses import replace

from mendgate.gate.budget import Budget
from mendgate.gate.evidence.grounding import UNPROVEN, Grounds
from mendgate.gate.lazy import lazy
from mendgate.gate.outputs.answers import Answer, Reader, fails_alike
from mendgate.gate.outputs.drift import Change, changes
from mendgate.gate.policy import SURE, Terms
from mendgate.mending import Edit, Stage
from mendgate.records.failure import OutputFailure
from mendgate.records.names import Reason, Risk
from mendgate.schema import Schema
from mendgate.values.exact import Json
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.paths import ABSENT, Path, pointer, value_at

REPAIR_CONFIDENCE = {
    Reason.SYNTACTIC_ONLY: 0.9,
    Reason.SCHEMA_VIOLATION: 0.7,
    Reason.TRUNCATED: 0.6,
    Reason.UNREADABLE_OUTPUT: 0.4,
}


class OutputCase:
    def __init__(self, failure: OutputFailure, schema: Schema, terms: Terms, budget: Budget):
        self.failure, self.schema, self.terms, self.budget = failure, schema, terms, budget
        self.risk = terms.risk_of(failure)
        self.grounds = Grounds(failure, schema)
        reader = Reader(failure, schema)
        self.answers = reader.round()
        self.unverifiable = reader.unplaced_errors()
        self.latest = self.answers[-1]
        read = self.answers.copy()
        while read and not read[-1].readable:
            read.pop()
        self.best = read[-1] if read else self.latest
        """The latest answer that has a reading. An attempt that gives none undoes nothing."""
        self.supplies = list(self.grounds.supplies(read, reader.first)) if read else []
        self.changes: list[Change] = []
        self.drifted: list[Change] = []
        self.ungrounded: list[Path] = []
        if self.supplies or len(read) > 1:
            self._compare(read[:-1])
        self.faults = self._faults(self.latest)
        if self.best is not self.latest:
            self.faults += self._faults(self.best)

    @property
    def looping(self) -> bool:
        if len(self.answers) < 2 or not self.faults:
            return False
        before, latest = (replace(a, faults=self._faults(a)) for a in self.answers[-2:])
        return fails_alike(before, latest)

    @property
    def nothing_readable(self) -> bool:
        kinds = (FaultKind.SYNTAX, FaultKind.AMBIGUOUS)
        return not any(a.readable or any(map(a.has, kinds)) for a in self.answers)

    @lazy
    def need(self) -> Reason:
        """What kind of repair the faults call for."""
        unclosed = self.best.mended.unclosed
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
    def confidence(self) -> float:
        """Of the value if it is whole and valid, else of the repair that it needs."""
        if self.faults:
            return REPAIR_CONFIDENCE[self.need]
        # An attempt that copies a doubtfully mended value does not make it any surer.
        scores = [answer.mended.confidence for answer in self.answers if answer.readable]
        if self.supplies or self.changes:
            scores += [supply.confidence for supply in self.supplies]
            scores += [0 if change.drift else UNPROVEN for change in self.changes]
        return min(scores)

    @property
    def too_unsure(self) -> bool:
        if not self.faults:
            return self.confidence < self.terms.least_confidence(self.risk)
        risky = self.risk is Risk.HIGH and self.confidence < SURE
        return risky and not self.failure.retry_requested

    @lazy
    def salvage(self) -> dict[str, Json]:
        if not self._doubted:
            return self.best.valid_fields
        doubted = {path[:1] for path in self._doubted}
        fields = {} if () in doubted else self.best.valid_fields
        return {name: value for name, value in fields.items() if (name,) not in doubted}

    @property
    def incomplete(self) -> dict[str, list[Json]]:
        if not self._doubted:
            return self.best.mended.incomplete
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
            *(change.path for change in self.drifted),
            *(s.path for s in self.supplies if not s.confidence or s.confidence < least),
            *(fault.path for fault in best.faults if fault.kind is FaultKind.REPORTED),
            *(e.path for e in best.mended.edits if e.confidence < least or not self.terms.mend),
            *([()] if self.unverifiable else []),
        ]

    def _compare(self, before: list[Answer]) -> None:
        found = (change for earlier in before for change in changes(earlier, self.best))
        self.changes = list({(c.path, c.drift): c for c in found}.values())
        self.drifted = [change for change in self.changes if change.drift]
        moved = {change.path for change in self.drifted}
        self.ungrounded = [s.path for s in self.supplies if not (s.confidence or s.path in moved)]

    def _faults(self, answer: Answer) -> tuple[Fault, ...]:
        if self.terms.mend:
            return answer.faults
        return answer.faults + tuple(map(_as_fault, answer.mended.edits))

    def _beyond_reach(self, fault: Fault) -> bool:
        path, best = fault.path, self.best
        if fault.kind is FaultKind.CUT_OFF:
            required = any(
                name in branch.get("required", ())
                for name in path[:1]
                for branch in self.schema.branches_at(())
            )
            return required and not self.failure.prompt and not self._known(path[:1])
        if fault.kind is not FaultKind.MISSING or self._known(path):
            return False
        if path[:-1] in best.mended.unclosed:
            return best.has(FaultKind.CUT_OFF) and not self.failure.prompt
        return not self.grounds.prompt.states_some_value(path, self.schema.branches_at(path))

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
