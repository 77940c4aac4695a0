"""The settings of the operator's commands and of the console."""

import re
from pathlib import Path
from typing import Annotated, Self, TypeAlias

from pydantic import BeforeValidator, Field, HttpUrl, IPvAnyNetwork, SecretStr, model_validator

from mendgate.settings.section import Section

MIN_TOKEN_CHARS = 16


def _listed(value: object) -> object:
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


Names: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Operations(Section):
    user: str | None = None
    index_folder: Path | None = None


class Console(Section):
    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8080, ge=0, le=65535)
    url: HttpUrl | None = None
    allowed_hosts: Names = ()
    sign_in: bool = True
    tokens: dict[str, SecretStr] = {}
    viewer_tokens: dict[str, SecretStr] = {}
    user_header: str | None = None
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], BeforeValidator(_listed)] = ()
    operators: Names = ()
    group_header: str | None = None
    token_recipients: dict[str, Names] = {}
    user_recipients: dict[str, Names] = {}
    group_recipients: dict[str, Names] = {}

    @model_validator(mode="after")
    def _tells_people_apart(self) -> Self:
        named = [*self.tokens.items(), *self.viewer_tokens.items()]
        for name, token in named:
            if not re.fullmatch(rf"\s*[!-~]{{{MIN_TOKEN_CHARS},}}\s*", token.get_secret_value()):
                raise ValueError(
                    f'the token of "{name}" must be {MIN_TOKEN_CHARS} or more ASCII characters, '
                    "without spaces. Make one with: openssl rand -hex 24"
                )
        if len({token.get_secret_value().strip() for _, token in named}) < len(named):
            raise ValueError("two people have the same token, so their actions would be mixed up")
        for name in self.tokens.keys() & self.viewer_tokens.keys():
            raise ValueError(f'"{name}" is in both tokens and viewer_tokens')
        if bool(self.user_header) != bool(self.trusted_proxies):
            raise ValueError("user_header and trusted_proxies need each other")
        return self

    @model_validator(mode="after")
    def _limits_someone(self) -> Self:
        """A limit that reaches nobody would leave its person with every record."""
        for name in self.token_recipients.keys() - {*self.tokens, *self.viewer_tokens}:
            raise ValueError(f'token_recipients names "{name}", who has no token')
        if bool(self.group_header) != bool(self.group_recipients):
            raise ValueError("group_header and group_recipients need each other")
        if (self.user_recipients or self.group_recipients) and not self.user_header:
            raise ValueError("user_recipients and group_recipients need user_header")
        return self

    @property
    def address(self) -> str:
        """For links in webhooks' messages."""
        return str(self.url or f"http://localhost:{self.port}").rstrip("/")

    @property
    def authenticates(self) -> bool:
        return bool(self.tokens or self.viewer_tokens or self.user_header)
