"""The operator's terms: defaults, and overrides for each schema and each tool."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, SecretStr, field_validator

from mendgate.reading.locales import Conventions, conventions
from mendgate.records import headers
from mendgate.records.failure import AnyCaseRisk, Failure, OutputFailure, ToolFailure
from mendgate.records.framing import is_by_id
from mendgate.records.names import INTACT_REASONS, Reason, Risk
from mendgate.schema.masks import steps_of
from mendgate.values.exact import digest

SURE = 0.9
"""The least confidence that passes at HIGH risk."""

_RISK_ORDER = list(Risk)

Normaliser: TypeAlias = Annotated[Callable[[Any], Any], PlainSerializer(str, when_used="json")]
"""The user's function for a field. Its `str` names it in errors and in the policy's version."""


class PolicyTerms(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    risk: AnyCaseRisk | None = None
    budget: int = Field(3, ge=0)
    max_budget: int = Field(10, ge=0)
    max_restarts: int = Field(5, ge=0)
    partial_allowed: bool | Literal["never"] = False
    mend: bool = True
    min_confidence: float = Field(0.0, ge=0, le=1)
    recipient: str | None = None
    model: str | None = None
    fallback_model: str | None = None
    second_reading: bool | None = None
    second_model: str | None = None
    max_pieces: int | None = Field(None, ge=1)
    derived: tuple[str, ...] = ()
    trusted: tuple[str, ...] = ()
    spot_check: float = Field(0.0, ge=0, le=1)
    locale: str | None = None
    aliases: dict[str, tuple[str, ...]] = {}
    normalisers: dict[str, Normaliser] = {}
    idempotent: bool = False
    refusals: tuple[int | str, ...] = ()
    pinned: tuple[str, ...] = ()
    unpinned: tuple[str, ...] = ()
    lookup: str | None = None
    backoff: int = Field(1, ge=0)
    max_backoff: int = Field(300, ge=0)
    routes: dict[Reason, Literal["human-review", "dead-letter"]] = {}
    payload_in_audit: bool = True
    failure_in_repaired: bool = True
    send_to_model: bool = True
    mask: tuple[str, ...] = ()

    @field_validator("mask", "derived", "trusted", "refusals", "pinned", "unpinned", mode="before")
    @classmethod
    def _listed(cls, names: object) -> object:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @field_validator("mask")
    @classmethod
    def _names_fields(cls, masks: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(steps_of, masks)))

    @field_validator("aliases", mode="before")
    @classmethod
    def _one_or_many(cls, aliases: object) -> object:
        if not isinstance(aliases, dict):
            return aliases
        return {name: [more] if isinstance(more, str) else more for name, more in aliases.items()}

    @field_validator("locale")
    @classmethod
    def _known_locale(cls, name: str | None) -> str | None:
        return conventions(name).name if name else None

    @field_validator("routes", mode="before")
    @classmethod
    def _reasons_in_any_case(cls, routes: object) -> object:
        # Environment variables arrive in lower case.
        return {k.upper(): v for k, v in routes.items()} if isinstance(routes, dict) else routes

    @field_validator("routes")
    @classmethod
    def _intact_records_stay(cls, routes: dict[Reason, str]) -> dict[Reason, str]:
        for reason in INTACT_REASONS:
            if routes.get(reason) == "human-review":
                raise ValueError(f"{reason} has no result to review, so it stays on dead-letter")
        return routes

    def risk_of(self, failure: Failure) -> Risk:
        own, floor = failure.risk, self.risk
        if own and floor:
            return max(own, floor, key=_RISK_ORDER.index)
        return own or floor or Risk.MEDIUM

    def locale_of(self, failure: OutputFailure) -> Conventions | None:
        """A record that states an unknown locale has none: the policy's may not be its own."""
        name = failure.locale or self.locale
        try:
            return conventions(str(name)) if name else None
        except ValueError:
            return None

    def is_idempotent(self, failure: ToolFailure) -> bool:
        return self.idempotent if failure.idempotent is None else failure.idempotent

    def least_confidence(self, risk: Risk) -> float:
        return max(self.min_confidence, SURE) if risk is Risk.HIGH else self.min_confidence

    def allows_partial(self, requested: bool | None) -> bool:
        if self.partial_allowed == "never":
            return False
        return self.partial_allowed if requested is None else requested


class BareTopic(BaseModel):
    """How the payloads of a topic without envelopes name their schema."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    schema_ref: str | None = None
    header: str = headers.SCHEMA


class Policy(PolicyTerms):
    schemas: dict[str, PolicyTerms] = {}
    tools: dict[str, PolicyTerms] = {}
    bare: dict[str, BareTopic] = {}

    _signing_key: SecretStr | None = None

    @property
    def signing_key(self) -> str | None:
        """It is a setting of its own, and so no part of the policy's version."""
        return self._signing_key.get_secret_value() if self._signing_key else None

    def signed_with(self, key: SecretStr | None) -> Self:
        """This policy under `key`, unless it has a key already."""
        signed = self.model_copy()
        signed._signing_key = self._signing_key or key
        return signed

    @property
    def lookups(self) -> list[str]:
        named = (terms.lookup for terms in (self, *self._tool_terms.values()))
        return list(dict.fromkeys(filter(None, named)))

    def terms_for(self, failure: Failure, reason: str | None = None) -> PolicyTerms:
        """`reason` is the one that it was held for, if any. A name may be a slip for any other."""
        if isinstance(failure, ToolFailure):
            return self._tool_terms.get(failure.name.casefold(), self)
        if is_by_id(failure.schema_ref or ""):  # The registry did not know it.
            return self.for_unknown
        otherwise = self.for_unknown if reason == Reason.UNKNOWN_SCHEMA else self
        return self._schema_terms.get((failure.name or "").casefold(), otherwise)

    def terms_named(self, schema: str | None, tool: str | None) -> PolicyTerms:
        """For a failure of which only the name is known."""
        table = self._tool_terms if tool else self._schema_terms
        return table.get((tool or schema or "").casefold(), self)

    @property
    def all_terms(self) -> list[PolicyTerms]:
        return [self, *self._schema_terms.values(), *self._tool_terms.values()]

    @cached_property
    def for_unknown(self) -> PolicyTerms:
        """A record that cannot be read could be of any schema, so it is as private as any."""
        everywhere = self.all_terms
        strictest = {
            "payload_in_audit": all(terms.payload_in_audit for terms in everywhere),
            "mask": [name for terms in everywhere for name in terms.mask],
        }
        return self._over(PolicyTerms.model_validate(strictest))

    @cached_property
    def version(self) -> str:
        terms = (self._schema_terms, self._tool_terms, {"": self})
        fields = set(PolicyTerms.model_fields)
        return digest(
            [{k: v.model_dump(mode="json", include=fields) for k, v in t.items()} for t in terms]
        )

    @cached_property
    def _schema_terms(self) -> dict[str, PolicyTerms]:
        return {name.casefold(): self._over(terms) for name, terms in self.schemas.items()}

    @cached_property
    def _tool_terms(self) -> dict[str, PolicyTerms]:
        return {name.casefold(): self._over(terms) for name, terms in self.tools.items()}

    def _over(self, override: PolicyTerms) -> PolicyTerms:
        values = {
            name: getattr(override if name in override.model_fields_set else self, name)
            for name in PolicyTerms.model_fields
        }
        for table in ("routes", "aliases", "normalisers"):
            values[table] = getattr(self, table) | getattr(override, table)
        values["mask"] = self.mask + override.mask
        return PolicyTerms(**values)
