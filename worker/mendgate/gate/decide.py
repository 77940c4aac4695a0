"""One record in, one result out. `check`, `demo` and `run` all decide here.

A gate's first matching rule gives a `Ruling`. `conclude` routes it and writes the `Result`.
"""

import traceback
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, cast

from mendgate.errors import UnavailableError
from mendgate.gate.budget import NO_BUDGET, Budget, read_budget
from mendgate.gate.outputs.decision import decide_output, unusable_output
from mendgate.gate.policy import Policy, PolicyTerms
from mendgate.gate.routing import route
from mendgate.gate.rule import Ruling
from mendgate.gate.tools.decision import decide_call, unusable_call
from mendgate.records import headers
from mendgate.records.bounds import bound_texts
from mendgate.records.envelope import Incoming
from mendgate.records.failure import MAX_ID_CHARS, Failure, OutputFailure, ToolFailure
from mendgate.records.framing import is_by_id
from mendgate.records.names import INTACT_REASONS, Action, Reason, Route, UnusableError
from mendgate.records.reading import parse, validate
from mendgate.records.result import VERSION, Opinion, Result
from mendgate.records.signing import require_signed
from mendgate.schema import InvalidSchemaError, Schema, compile_parameters, compile_schema
from mendgate.values.exact import Json
from mendgate.values.limits import TooLargeError
from mendgate.values.staged import Staged, finished

_HELD = (Route.HUMAN_REVIEW, Route.DEAD_LETTER)


class Catalogue(Protocol):
    def find(self, reference: str) -> tuple[str, Schema]:
        """The `name@version` that a reference means, and its schema. Raises UnusableError."""
        ...


@dataclass(frozen=True, slots=True)
class GivenSchema:
    """A caller's own schema, whatever the record says: no record holds a model's validators."""

    schema: Schema
    names: Catalogue

    def find(self, reference: str) -> tuple[str, Schema]:
        return self.names.find(reference)[0] if is_by_id(reference) else reference, self.schema


@dataclass(slots=True)
class Subject:
    """What is known of a record. It is filled in as far as the record can be read."""

    record: Incoming
    terms: PolicyTerms
    now: float
    document: dict[str, Json] | None = None
    failure: Failure | None = None
    budget: Budget = NO_BUDGET
    schema: Json = None
    schema_version: str | None = None

    @property
    def id(self) -> str:
        own = (self.document or {}).get("id")
        if type(own) in (str, int) and 0 < len(str(own)) <= MAX_ID_CHARS:
            return str(own)
        carried = headers.last(self.record.headers, headers.ID)
        carried = carried or headers.last(self.record.headers, headers.EVENT_ID)
        return (carried or str(self.record.position))[:MAX_ID_CHARS]


@dataclass(frozen=True, slots=True)
class Interruption:
    """The work on a record was ended from outside, so no rule of the gate has decided it."""

    by: Literal["time", "memory", "crash"]
    why: str

    @property
    def reason(self) -> Reason:
        return Reason.INTERNAL_ERROR if self.by == "crash" else Reason.TOO_LARGE


@dataclass(slots=True)
class Decided:
    """A result, with the record and the ruling that it came from."""

    subject: Subject
    ruling: Ruling
    result: Result
    opinion: Opinion | None = None
    interruption: Interruption | None = None
    seconds: float = 0
    """How long it took, for whoever timed it."""

    @property
    def intact(self) -> bool:
        """True if `dead-letter` gets the record's own bytes."""
        return self.result["decision"]["reason_code"] in INTACT_REASONS

    @property
    def wants_lookup(self) -> bool:
        """Each call is looked up once."""
        failure, reason = self.subject.failure, self.result["decision"]["reason_code"]
        if reason is not Reason.OUTCOME_UNKNOWN or not (failure and self.subject.terms.lookup):
            return False
        return not (failure.history and failure.history[-1].lookup)

    def interrupted(self, interruption: Interruption) -> "Decided":
        return _interrupted(self.subject, interruption)

    def unusable(self, reason: Reason, message: str) -> "Decided":
        """The same record, once it has proved unusable after all."""
        return _unusable(self.subject, reason, message)


def decide(record: Incoming, *, policy: Policy, catalogue: Catalogue, now: float) -> Decided:
    """Raises only UnavailableError, when the catalogue cannot be asked."""
    return finished(decide_in_stages(record, policy, catalogue, now))


def decide_in_stages(
    record: Incoming, policy: Policy, catalogue: Catalogue, now: float
) -> Staged[Decided]:
    subject = Subject(record, policy.for_unknown, now)
    try:
        ruling = yield from _examine(subject, policy, catalogue)
        return conclude(subject, ruling)
    except UnavailableError:
        raise
    except Exception as error:
        reason, message = _fault(error)
        if subject.failure:
            subject.terms = policy.terms_for(subject.failure, reason)
        return _unusable(subject, reason, message)


def interrupted(
    record: Incoming, interruption: Interruption, *, policy: Policy, now: float
) -> Decided:
    """The result for a record that `decide` did not finish. It runs no schema."""
    subject = Subject(record, policy.for_unknown, now)
    with suppress(Exception):  # The record says as much as can be read of it.
        _apply_policy(subject, _read(subject, policy), policy)
    return _interrupted(subject, interruption)


def describe_bug(error: Exception) -> str:
    """The exception's type and place. Its message could hold a payload, and this is logged."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    file = frame.filename.replace("\\", "/").rpartition("/")[2]
    return f"mendgate raised {type(error).__name__} at {file}:{frame.lineno}, in {frame.name}."


def conclude(subject: Subject, ruling: Ruling) -> Decided:
    """Route a ruling, charge the budget, and write the result."""
    destination = route(ruling, subject.failure, subject.terms)
    action, budget, failure_id = ruling.action, subject.budget, subject.id
    attempts = budget.spent + (destination is Route.REPAIR_RETRY)
    document = subject.document
    if document is not None and subject.failure is not None:
        document = {**document, "id": failure_id, "attempts": attempts}
        if action is Action.REPAIR:
            document["attempts_allowed"] = budget.allowed
    held = destination in _HELD
    result: dict[str, Any] = {
        "version": VERSION,
        "id": failure_id,
        "route": destination,
        "decision": None,
        "supplied": [],
        "edits": [],
        "errors": [],
        **ruling.fields,
        "attempts": attempts,
        "budget": budget.allowed,
        "recommended_recipient": subject.terms.recipient if held else None,
        "failure": document,
    }
    if not held:
        result.pop("proposal", None)
    return Decided(subject, ruling, cast(Result, result))


def _read(subject: Subject, policy: Policy) -> Failure:
    if subject.record.defect:
        raise UnusableError(Reason.MALFORMED_RECORD, subject.record.defect)
    subject.document = bound_texts(parse(subject.record.value))
    failure = validate(subject.document)
    if failure.history:
        require_signed(policy.signing_key, failure)
    subject.failure = failure
    return failure


def _apply_policy(subject: Subject, failure: Failure, policy: Policy) -> tuple[PolicyTerms, Budget]:
    terms = subject.terms = policy.terms_for(failure)
    subject.budget = read_budget(failure, subject.record.headers, terms, subject.now)
    return terms, subject.budget


def _examine(subject: Subject, policy: Policy, catalogue: Catalogue) -> Staged[Ruling]:
    failure = _read(subject, policy)
    if isinstance(failure, OutputFailure) and is_by_id(failure.schema_ref or ""):
        assert subject.document is not None
        # The policy goes by name, so the record takes the name that the id stands for.
        subject.document["schema_ref"] = catalogue.find(failure.schema_ref or "")[0]
        failure = subject.failure = validate(subject.document)
    terms, budget = _apply_policy(subject, failure, policy)

    if isinstance(failure, OutputFailure):
        if not terms.send_to_model:
            budget = subject.budget = replace(budget, closed="the policy keeps it from any model")
        subject.schema_version, schema = schema_of(failure, catalogue)
        subject.schema = schema.document
        yield
        return (yield from decide_output(failure, schema, terms, budget, subject.id))
    parameters = None if failure.parameters is None else compile_parameters(failure.parameters)
    subject.schema_version = parameters.digest if parameters else None
    return decide_call(failure, parameters, terms, budget, subject.now)


def schema_of(failure: OutputFailure, catalogue: Catalogue) -> tuple[str, Schema]:
    """An output's schema, and its version for the audit."""
    if failure.inline_schema is not None:
        if isinstance(catalogue, GivenSchema):
            return catalogue.schema.digest, catalogue.schema
        schema = compile_schema(failure.inline_schema)
        return schema.digest, schema
    name, schema = catalogue.find(failure.schema_ref or "")
    return f"{name} {schema.digest}", schema


def _fault(error: Exception) -> tuple[Reason, str]:
    if isinstance(error, UnusableError):
        return error.reason, str(error)
    if isinstance(error, InvalidSchemaError):
        return Reason.INVALID_SCHEMA, str(error)
    if isinstance(error, TooLargeError):
        return Reason.TOO_LARGE, str(error)
    return Reason.INTERNAL_ERROR, describe_bug(error)


def _interrupted(subject: Subject, interruption: Interruption) -> Decided:
    decided = _unusable(subject, interruption.reason, interruption.why)
    return replace(decided, interruption=interruption)


def _unusable(subject: Subject, reason: Reason, message: str) -> Decided:
    if isinstance(subject.failure, ToolFailure):
        return conclude(subject, unusable_call(subject.failure, reason, message))
    return conclude(subject, unusable_output(reason, message))
