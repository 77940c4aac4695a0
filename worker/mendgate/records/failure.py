"""The failure record, which producers and repairers publish to `repair`."""

from datetime import UTC, datetime
from enum import StrEnum
from itertools import islice, takewhile
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from mendgate.records.names import Category, Kind, Risk
from mendgate.values.exact import Json
from mendgate.values.paths import value_at

MAX_ID_CHARS = 512
UNRECORDABLE = "Unrecordable"
"""The `error_type` of an attempt that was made, but that no record can hold."""
UNANSWERED = "Unanswered"
"""The `error_type` of an attempt whose call may have been made, or may yet be."""
UNTAKEN = "RepairNotTaken"
"""The `error_type` of an attempt that no repairer took, and that was about to expire."""
CANCELLED = "FailureCancelled"
FAILED_RESULT = "FailedResult"
"""The `error_type` of a call whose result reports a failure."""
PINNED = "PinnedArgumentError"
UNCHANGED = "UnchangedArgumentsError"
"""The `error_type` of an attempt that was stopped from sending refused arguments again."""
NO_CORRECTION = "NoCorrection"
"""The `error_type` of an attempt that made no call, because a model gave no better arguments."""
MAX_LIBRARY_ATTEMPTS = 20
"""Entries past these spend the budget whatever they claim, so the claim cannot go on forever."""


def _any_case(names: type[StrEnum]) -> BeforeValidator:
    def fold(value: object) -> object:
        return names.__members__.get(value.strip().upper(), value) if type(value) is str else value

    spelled = "|".join("".join(f"[{c}{c.lower()}]" for c in name) for name in names)
    wire = Annotated[str, Field(pattern=f"^({spelled})$", examples=list(names))]
    return BeforeValidator(fold, json_schema_input_type=wire)


def _with_zone(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _if_ours(value: object, read: ValidatorFunctionWrapHandler) -> object:
    """A producer may have a field of its own by the same name, which is only carried."""
    try:
        return read(value)
    except ValidationError:
        return None


def _unknown_unless_none(effect: object) -> object:
    return "none" if isinstance(effect, str) and effect.lower() == "none" else "unknown"


AnyCaseRisk: TypeAlias = Annotated[Risk, _any_case(Risk)]
AnyCaseCategory: TypeAlias = Annotated[Category, _any_case(Category)]
Effect: TypeAlias = Literal["none", "unknown"]
Finding: TypeAlias = Literal["happened", "did_not_happen", "cannot_tell"]


class _Open(BaseModel):
    """Unknown fields are allowed, and null stands for an optional field that is left out."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)


class Restart(_Open):
    """A person's word that the failure starts again, with a fresh budget."""

    by: str = Field(min_length=1, description="Who asked.")
    action: Literal["redrive", "retry"] = Field(
        "redrive", description="`retry` is a reviewer's request for one more attempt."
    )
    at: str | None = None
    note: str | None = None
    signature: str | None = Field(None, description="Required once the workers have a key.")


class CallOutcome(_Open):
    """What one call of a tool met."""

    arguments: Json = Field(None, description="An object, or the raw text.")
    error_type: str | None = Field(None, description="The exception's name.")
    error_message: str | None = None
    status: int | str | None = Field(None, description="An HTTP, gRPC or JSON-RPC code.")
    category: AnyCaseCategory | None = None
    retry_after: float | None = Field(None, allow_inf_nan=False, description="Seconds.")
    partial_results: Json = None
    effect: Annotated[Effect, BeforeValidator(_unknown_unless_none)] | None = Field(
        None, description="What the reporter knows of whether the call acted."
    )
    idempotency_key: str | None = Field(None, description="The key that it was sent with.")


class Attempt(CallOutcome):
    """One entry of `history`: a later attempt, or a restart."""

    attempt_number: int | None = None
    recovery_prompt_used: Json = None
    model_response: Json = Field(None, description="The whole new output.")
    finish_reason: str | None = None
    model: str | None = None
    prompt_version: str | None = Field(None, description="Of the repairer's prompt.")
    raw_response: Json = Field(None, description="The model's reply, before it was merged.")
    second_response: Json = Field(
        None, description="A blind reading of the same fields, made from the source alone."
    )
    second_finish_reason: Json = None
    second_model: Json = None
    refused: Json = Field(
        None, description="Where the application's validators refused the answer before it."
    )
    usage: Json = Field(None, description="`prompt_tokens` and `completion_tokens`.")
    result: Json = Field(None, description="The tool's result. With no error, null counts too.")
    proposed_arguments: Json = Field(
        None, description="For a person to approve. The attempt has made no call."
    )
    restart: Restart | None = None
    claim: Annotated[int | None, WrapValidator(_if_ours)] = Field(
        None, description="Which of the failure's claimed calls this was."
    )
    lookup: Annotated[Finding | None, WrapValidator(_if_ours)] = Field(
        None, description="Marks what a lookup found of the call before. It is no attempt."
    )
    library: str | None = Field(
        None,
        description="The producer's library, if it made this attempt before the failure was "
        f"reported. Heeded on the first {MAX_LIBRARY_ATTEMPTS} entries of an output's history, "
        "up to the first entry without it.",
    )


class ProducerError(_Open):
    """Other validators' names for these fields, such as Ajv's `instancePath`, are read too."""

    model_config = ConfigDict(extra="allow")

    path: str | list[str | int] | None = Field(None, validation_alias=AliasChoices("path", "loc"))
    message: str | None = Field(None, validation_alias=AliasChoices("message", "msg"))
    type: Json = Field(None, description="pydantic's name for the error.")
    held: Json = Field(
        None, description="The reason code for which the application's own gate held the failure."
    )


class Alternative(_Open):
    tool: str
    description: str | None = None


class _Failure(_Open):
    id: str | None = Field(None, max_length=MAX_ID_CHARS)
    risk: AnyCaseRisk | None = None
    model: str | None = None
    prompt_version: str | None = None
    meta: Json = None
    history: list[Attempt] | None = Field(None, description="The later attempts, oldest first.")
    attempts: int | None = Field(None, description="Written by the gate: attempts spent.")
    attempts_allowed: int | None = Field(None, description="Written by the gate: the budget.")
    expires_at: Annotated[datetime, AfterValidator(_with_zone)] | None = Field(
        None, description="Past it the budget counts as spent. UTC unless it names a zone."
    )

    @property
    def restarts(self) -> list[Restart]:
        return [entry.restart for entry in self.history if entry.restart] if self.history else []

    @property
    def library_attempts(self) -> list[Attempt]:
        """The attempts that the producer's library had made when it reported the failure."""
        return []

    @property
    def round(self) -> tuple[Attempt | None, list[Attempt]]:
        """The latest restart entry, if there is one, and the attempts that spend its budget."""
        if not (history := self.history):
            return None, []
        for index in reversed(range(len(history))):
            if history[index].restart:
                return history[index], history[index + 1 :]
        return None, history[len(self.library_attempts) :]

    @property
    def is_untaken(self) -> bool:
        """Asking again would only start another wait, so a person decides."""
        return bool(self.history) and any(entry.error_type == UNTAKEN for entry in self.round[1])

    @property
    def retry_requested(self) -> bool:
        """A reviewer has asked for an attempt, and it has not been made yet."""
        restart = self.history[-1].restart if self.history else None
        return restart is not None and restart.action == "retry"


class OutputFailure(_Failure):
    """A model's output that failed to parse or validate."""

    kind: Literal[Kind.OUTPUT] | None = None
    output: Json = Field(description="The raw text, or an already parsed value.")
    inline_schema: Json = Field(None, alias="schema", description="A JSON Schema.")
    schema_ref: str | None = Field(None, description="`name` or `name@version` in the catalogue.")
    prompt: str | list[Any] | None = Field(None, description="Text, or chat messages.")
    context: dict[str, Any] | None = Field(None, description="Field values the producer knows.")
    finish_reason: str | None = None
    errors: list[str | ProducerError] | None = Field(
        None, description="What the producer found wrong with the last answer that it had."
    )
    partial_allowed: bool | None = None
    locale: Json = Field(None, description="The source's, such as `de-DE`. Overrides the policy.")
    tool: Annotated[str | None, WrapValidator(_if_ours)] = Field(
        None, description="Whose arguments are the answer, if it is not named after the schema."
    )
    attachments_left_out: Json = Field(
        None, description="How many of the prompt's images and documents this record lacks."
    )

    @model_validator(mode="after")
    def _has_a_schema(self) -> Self:
        if self.inline_schema is None and not self.schema_ref:
            raise ValueError('it has neither "schema" nor "schema_ref"')
        return self

    @property
    def library_attempts(self) -> list[Attempt]:
        if not self.history:
            return []
        leading = self.history[:MAX_LIBRARY_ATTEMPTS]
        return [*takewhile(lambda entry: entry.library and not entry.restart, leading)]

    @property
    def holds(self) -> list[ProducerError]:
        return [e for e in self.errors or () if isinstance(e, ProducerError) and e.held]

    @property
    def reported_output(self) -> Json:
        """The last answer that the producer had, which its `errors` are about."""
        texts = (entry.model_response for entry in reversed(self.library_attempts))
        return next((text for text in texts if text is not None), self.output)

    @property
    def name(self) -> str | None:
        """The name that the policy knows its schema by. A list of invoices goes by `Invoice`."""
        return self.own_name or _title_within(self.inline_schema)

    @property
    def own_name(self) -> str | None:
        if self.schema_ref:
            return self.schema_ref.partition("@")[0]
        title = value_at(self.inline_schema, ("title",))
        return title if isinstance(title, str) else None


def _title_within(schema: Json) -> str | None:
    """The first that is met by way of references, lists' items, maps' values and unions."""
    parts = [schema]
    for part in islice(parts, 50):
        if isinstance(title := value_at(part, ("title",)), str):
            return title
        if isinstance(reference := value_at(part, ("$ref",)), str):
            parts.append(value_at(schema, tuple(reference.split("/")[1:])))
        for keyword in ("items", "additionalProperties", "anyOf", "oneOf", "allOf"):
            inner = value_at(part, (keyword,))
            parts += inner if isinstance(inner, list) else [inner] * isinstance(inner, dict)
    return None


class ToolFailure(_Failure, CallOutcome):
    """A call of a tool that failed."""

    kind: Literal[Kind.TOOL_CALL]
    tool: str = Field(min_length=1)
    error_message: str
    intent: str | None = Field(None, description="The user's goal.")
    parameters: Json = Field(None, description="The tool's JSON Schema.")
    idempotent: bool | None = None
    conversation_summary: str | None = None
    alternatives: list[Alternative] | None = None

    @property
    def name(self) -> str:
        return self.tool

    @property
    def awaits_approval(self) -> bool:
        """The latest attempt has proposed arguments, and left the call to a person."""
        last = self.history[-1] if self.history else None
        return last is not None and not last.restart and last.proposed_arguments is not None


Failure: TypeAlias = OutputFailure | ToolFailure
