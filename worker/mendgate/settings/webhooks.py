"""Where each recipient is told that a record waits."""

import base64
from typing import Literal, Self

import pydantic
from pydantic import Field, HttpUrl, SecretStr, TypeAdapter, field_validator, model_validator

from mendgate.settings.section import Section

OTHERS = "default"
"""The webhook for records whose recipient has none of its own, and for those without one."""
MIN_SECRET_CHARS = 16

_ENCODED = "whsec_"


class Webhook(Section):
    url: SecretStr
    """Whoever has a Slack webhook's address can post to its channel."""
    format: Literal["json", "slack"] = "json"
    secret: SecretStr | None = None
    gather: float = Field(10, ge=0, le=3600)

    @field_validator("url")
    @classmethod
    def _is_http(cls, url: SecretStr) -> SecretStr:
        try:
            return SecretStr(str(TypeAdapter(HttpUrl).validate_python(url.get_secret_value())))
        except pydantic.ValidationError:
            raise ValueError("it is no http or https address") from None

    @model_validator(mode="after")
    def _can_sign(self) -> Self:
        if (self.secret or self.format == "json") and len(self.key) < MIN_SECRET_CHARS:
            raise ValueError(
                f"it needs a secret of {MIN_SECRET_CHARS} or more characters to sign with. Make "
                f"one with: echo {_ENCODED}$(openssl rand -base64 24). For Slack, set format = "
                '"slack"'
            )
        return self

    @property
    def key(self) -> bytes:
        secret = self.secret.get_secret_value().strip() if self.secret else ""
        if secret.startswith(_ENCODED):
            return base64.b64decode(secret.removeprefix(_ENCODED) + "==")
        return secret.encode()
