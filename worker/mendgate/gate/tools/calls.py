"""The calls that a failure tells of: each with its arguments, its error and what a lookup found."""

import re
from dataclasses import dataclass

from mendgate.gate.lazy import lazy
from mendgate.gate.tools.codes import is_error_status
from mendgate.gate.tools.diagnosis import Arguments, Diagnosis, diagnose
from mendgate.gate.tools.results import failure_in
from mendgate.gate.tools.signs import MOST_READ
from mendgate.mending import Mended, mend
from mendgate.records.failure import (
    FAILED_RESULT,
    NO_CORRECTION,
    UNANSWERED,
    UNCHANGED,
    Attempt,
    CallOutcome,
    ToolFailure,
)
from mendgate.schema import Schema
from mendgate.values.exact import Json, same
from mendgate.values.paths import Path, leaves

_ID_OR_TIME = re.compile(r"(?<![\w:.-])(?=(?:[a-zA-Z_-]*+\d){2})[\w:.-]{6,}+")
"""Of a request, which makes each error's message differ from the last."""


@dataclass
class Call:
    """One call of the tool, with the arguments that it was made with."""

    outcome: CallOutcome
    arguments: Json
    tool: str
    parameters: Schema | None
    refusals: tuple[int | str, ...] = ()
    """The statuses that the policy takes for proof."""
    states_arguments: bool = True
    """If not, they are the last call's, and it may well have been made with better ones."""
    lookup: Attempt | None = None
    """What the tool's lookup said of this call."""
    proposal: Attempt | None = None
    """The last attempt that looked for better arguments than these, and made no call."""

    @lazy
    def checked(self) -> Mended | None:
        """The arguments against the tool's schema, if the record has both."""
        if self.parameters is None or self.arguments is None:
            return None
        return mend(self.arguments, self.parameters, tool=self.tool, is_request=True)

    @lazy
    def parsed_arguments(self) -> Json:
        return parsed(self.arguments)

    @lazy
    def diagnosis(self) -> Diagnosis:
        parsed = self.parsed_arguments
        paths = [*(path for path, _ in leaves(parsed)), *self.failing]
        names = frozenset(step for path in paths for step in path if isinstance(step, str))
        known = Arguments(names, bool(self.failing), isinstance(parsed, str), self.states_arguments)
        return diagnose(self.outcome, known, self.refusals)

    @property
    def answer(self) -> Attempt | None:
        """The entry that holds its result, if it worked."""
        entries = (e for e in (self.lookup, self.outcome) if isinstance(e, Attempt))
        return next(filter(has_result, entries), None)

    @property
    def refused(self) -> bool:
        return self.answer is None and self.diagnosis.refused

    @property
    def found_absent(self) -> bool:
        return self.lookup is not None and self.lookup.lookup == "did_not_happen"

    @property
    def may_still_act(self) -> bool:
        """Its worker may be frozen, or its function still running."""
        return self.outcome.error_type == UNANSWERED

    def repeats(self, earlier: "Call") -> bool:
        return (
            self.diagnosis.argument_fault
            and earlier.diagnosis.argument_fault
            and same(self.parsed_arguments, earlier.parsed_arguments)
            and self._complaint == earlier._complaint
        )

    @property
    def _complaint(self) -> str:
        return _ID_OR_TIME.sub("", (self.outcome.error_message or "")[:MOST_READ])

    @property
    def failing(self) -> list[Path]:
        """The places at which the arguments fail the tool's schema."""
        checked = self.checked
        return [f.path for f in checked.errors] + [e.path for e in checked.edits] if checked else []


def parsed(arguments: Json) -> Json:
    """The arguments as a value where they are strict JSON text, else as they are."""
    if not isinstance(arguments, str):
        return arguments
    read = mend(arguments, True, is_request=True)
    return read.draft if read.ok and not read.edits else arguments


def read_calls(
    failure: ToolFailure, parameters: Schema | None, refusals: tuple[int | str, ...] = ()
) -> tuple[Call, list[Call]]:
    """The call that the latest round starts from, and the calls of that round.

    The first round starts from its own first call. A restart starts from the error before it, with
    the arguments that the person chose, and has made no call yet.
    """
    tool = (failure.tool, parameters, refusals)
    start = latest = Call(failure, failure.arguments, *tool)
    calls = [start]
    for entry in failure.history or ():
        arguments = latest.arguments if entry.arguments is None else entry.arguments
        if entry.restart:
            start = latest = Call(latest.outcome, arguments, *tool)
            calls = []
        elif entry.lookup:
            latest.lookup = entry
        elif entry.proposed_arguments is not None or entry.error_type in (UNCHANGED, NO_CORRECTION):
            latest.proposal = entry
        else:
            latest = Call(with_error(entry), arguments, *tool, entry.arguments is not None)
            calls.append(latest)
    return start, calls


def with_error(attempt: Attempt) -> Attempt:
    """An attempt whose result reports a failure has that as its error."""
    said = None if attempt.error_message else failure_in(attempt.result)
    error = {"error_type": FAILED_RESULT, "error_message": said}
    return attempt.model_copy(update=error) if said else attempt


def has_result(outcome: Attempt) -> bool:
    return (
        "result" in outcome.model_fields_set
        and outcome.lookup in (None, "happened")
        and not (outcome.error_message or outcome.error_type or outcome.category)
        and not is_error_status(outcome.status)
        and failure_in(outcome.result) is None
    )
