"""Every setting, with its default. docs/settings.md describes them."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import AnyHttpUrl, Field, SecretStr, ValidationInfo, field_validator, model_validator

from mendgate.gate.policy import Policy
from mendgate.records import topology
from mendgate.settings.operations import Console, Operations
from mendgate.settings.plugins import with_normalisers
from mendgate.settings.section import Section
from mendgate.settings.spelling import did_you_mean
from mendgate.settings.webhooks import Webhook
from mendgate.values.exact import loads

_TOPIC_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")
_HEADER = re.compile(r"[A-Za-z0-9._-]+\0[ -~]*")
_UNDERSCORED_PROPERTIES = ("log_level", "oauth_cb")
_CLIENT_CERTIFICATES = ("ssl.certificate.location", "ssl.certificate.pem", "ssl.keystore.location")
_OWN_PROPERTIES = {
    "bootstrap.servers": "set bootstrap instead",
    "metadata.broker.list": "set bootstrap instead",
    "group.id": "set group instead",
    "transactional.id": "set instance instead",
    **dict.fromkeys(
        (
            "enable.auto.commit",
            "enable.partition.eof",
            "enable.idempotence",
            "isolation.level",
            "acks",
            "request.required.acks",
        ),
        "the delivery guarantees depend on it",
    ),
}


class Topics(Section):
    prefix: str = ""
    names: dict[str, str] = {}
    partitions: int = Field(topology.PARTITIONS, ge=1)
    replication: int | None = Field(None, ge=1)

    @field_validator("names")
    @classmethod
    def _known_topics(cls, names: dict[str, str]) -> dict[str, str]:
        known = [topic.name for topic in topology.TOPICS]
        names = {name.replace("_", "-"): actual for name, actual in names.items()}
        for name in names.keys() - known:
            raise ValueError(f'there is no topic "{name}".{did_you_mean(name, known)}')
        return names

    @model_validator(mode="after")
    def _distinct_and_legal(self) -> Self:
        for name, actual in self.actual.items():
            if not _TOPIC_NAME.fullmatch(actual):
                raise ValueError(f'"{actual}" is no topic name: use letters, digits and . _ -')
            if self.default[actual] != name:
                raise ValueError(
                    f'{name} and {self.default[actual]} are both named "{actual}", so records '
                    "would loop or mix. Give each topic a name of its own"
                )
        return self

    @cached_property
    def actual(self) -> dict[str, str]:
        """Each topic's name on the cluster, by its default name. An override takes no prefix."""
        return {t.name: self.names.get(t.name, self.prefix + t.name) for t in topology.TOPICS}

    @cached_property
    def default(self) -> dict[str, str]:
        return {actual: name for name, actual in self.actual.items()}


class BrakeSettings(Section):
    share: float | None = Field(None, ge=0, lt=1)
    window: int = Field(200, ge=1)


class Settings(Section):
    bootstrap: str = Field("localhost:9092", min_length=1)
    group: str = Field("mendgate", min_length=1)
    instance: str | None = None
    delivery: Literal["exactly-once", "at-least-once"] = "exactly-once"
    batch: int = Field(1000, ge=1)
    decision_timeout: float = Field(10, gt=0, le=86_400)
    decision_memory: int = Field(512, ge=1)
    exit_when_idle: float | None = Field(None, ge=0)
    replay: bool = False
    signing_key: SecretStr | None = Field(None, min_length=1)
    metrics_port: int = Field(9464, ge=0, le=65535)
    metrics_host: str = "0.0.0.0"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["auto", "json", "text"] = "auto"
    schemas: Path | None = None
    schema_models: dict[str, str] = {}
    roles: tuple[Literal["gate", "delay", "repairer", "judge", "lookup", "notify"], ...] = ()
    concurrency: int = Field(32, ge=1, le=1024)
    repairer: str | None = None
    repairer_kind: Literal["output", "tool_call", "both"] | None = None
    repairer_guarded: bool = True
    repairer_timeout: float = Field(300, gt=0, le=86_400)
    lookup_timeout: float = Field(30, gt=0, le=86_400)
    model: str | None = None
    model_url: AnyHttpUrl | None = None
    model_function: str | None = None
    model_api_key: SecretStr | None = None
    model_headers: dict[str, SecretStr] = {}
    model_timeout: float = Field(60, gt=0, le=86_400)
    model_backoff: float = Field(0.5, gt=0, le=30)
    model_format: Literal["json_schema", "json_object", "none"] = "json_schema"
    model_body: dict[str, Any] = {}
    model_requests_per_minute: int | None = Field(None, ge=1)
    model_tokens_per_hour: int | None = Field(None, ge=1)
    second_reading: bool = True
    second_model: str | None = None
    max_pieces: int = Field(20, ge=1)
    prompts: Path | None = None
    judge: bool = False
    judge_model: str | None = None
    spans: bool | None = None
    kafka: dict[str, SecretStr] = {}
    registry: dict[str, SecretStr] = {}
    topics: Topics = Topics()
    brake: BrakeSettings = BrakeSettings()
    policy: Policy = Field(default=Policy(), validate_default=True)
    operations: Operations = Operations()
    console: Console = Console()
    webhooks: dict[str, Webhook] = {}

    @field_validator("delivery", "log_level", "log_format", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower().replace("_", "-") if isinstance(value, str) else value

    @field_validator("roles", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        text = ",".join(map(str, value)) if isinstance(value, list) else value
        return text.lower().replace(",", " ").split() if isinstance(text, str) else value

    @field_validator("model_body", "model_headers", mode="before")
    @classmethod
    def _json_text(cls, value: object) -> object:
        return loads(value.encode()) if isinstance(value, str) else value

    @field_validator("model_api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key and not re.fullmatch(r"\s*[!-~]*\s*", key.get_secret_value()):
            raise ValueError("it holds a space or a character that no key has")
        return key

    @field_validator("model_headers")
    @classmethod
    def _are_headers(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        for name, value in headers.items():
            if not _HEADER.fullmatch(f"{name}\0{value.get_secret_value().strip()}"):
                raise ValueError(f'the name or the value of "{name}" cannot go in an HTTP header')
        return headers

    _with_normalisers = field_validator("policy", mode="before")(with_normalisers)

    @field_validator("policy")
    @classmethod
    def _under_the_key(cls, policy: Policy, info: ValidationInfo) -> Policy:
        """Whatever decides under it then checks restarts, and knows if it may ask for a reading."""
        if policy.second_reading is None and not info.data.get("second_reading", True):
            policy = policy.model_copy(update={"second_reading": False})
        return policy.signed_with(info.data.get("signing_key"))

    @model_validator(mode="before")
    @classmethod
    def _a_function_is_a_model(cls, values: Any) -> Any:
        function = values.get("model_function") if isinstance(values, dict) else None
        return {**values, "model": values.get("model") or function} if function else values

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.model_function and self.model_url:
            raise ValueError("set model_function or model_url, not both")
        if bool(self.model) != bool(self.model_url or self.model_function):
            raise ValueError("a model needs both MENDGATE_MODEL_URL and MENDGATE_MODEL")
        if self.judge and not self.model:
            raise ValueError("the judge needs MENDGATE_MODEL_URL and MENDGATE_MODEL")
        if self.repairer_kind and not self.repairer:
            raise ValueError("repairer_kind needs a repairer")
        for topic in self.policy.bare:
            if not _TOPIC_NAME.fullmatch(topic):
                raise ValueError(f'"{topic}" under [policy.bare] is no topic name')
            if topic in self.topics.default:
                raise ValueError(
                    f'"{topic}" is one of mendgate\'s own topics, so it cannot be bare'
                )
        return self

    @property
    def lacks_signing_key(self) -> bool:
        """A cluster that tells its clients apart may have producers that are no operators."""
        protocol = self.kafka.get("security.protocol", SecretStr("")).get_secret_value().lower()
        certified = any(name in self.kafka for name in _CLIENT_CERTIFICATES)
        signs_in = protocol.startswith("sasl") or (protocol == "ssl" and certified)
        return signs_in and self.signing_key is None

    @property
    def shown_model_url(self) -> str:
        """Without any user name, password or query."""
        url = self.model_url
        return f"{url.scheme}://{url.host}:{url.port}{url.path or ''}" if url else ""

    @field_validator("bootstrap", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return ",".join(map(str, value)) if isinstance(value, list) else value

    @field_validator("kafka", mode="before")
    @classmethod
    def _properties(cls, table: object) -> object:
        if not isinstance(table, dict):
            return table
        properties = dict(_flatten(table))
        for name in properties.keys() & _OWN_PROPERTIES:
            raise ValueError(f"{name} cannot be passed through: {_OWN_PROPERTIES[name]}")
        return properties

    @field_validator("registry", mode="before")
    @classmethod
    def _registry_properties(cls, table: object) -> object:
        properties = dict(_flatten(table)) if isinstance(table, dict) else {"url": table}
        if properties and "url" not in properties:
            raise ValueError("it needs a url")
        return properties


def _flatten(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """TOML reads `sasl.username = ...` as a table, and variables cannot hold dots."""
    for key, value in table.items():
        name = prefix + (key if key in _UNDERSCORED_PROPERTIES else key.replace("_", "."))
        if isinstance(value, dict):
            yield from _flatten(value, name + ".")
        else:
            yield name, str(value).lower() if isinstance(value, int | float) else value
