"""One line of policy that reviews might teach, and how it is written as TOML."""

import re
import tomllib
from dataclasses import dataclass

from mendgate.gate.policy import Policy

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


@dataclass(frozen=True, slots=True)
class PolicyLine:
    schema: str
    """As the policy spells it, if the policy has it."""
    name: str
    """A locale, or what the spellings mean."""
    spellings: tuple[str, ...] = ()

    @property
    def table(self) -> str:
        return f"[policy.schemas.{_key(self.schema)}{'.aliases' if self.spellings else ''}]"

    @property
    def line(self) -> str:
        if not self.spellings:
            return f"locale = {_string(self.name)}"
        return f"{_key(self.name)} = [{', '.join(map(_string, self.spellings))}]"

    def has_table_in(self, policy: Policy) -> bool:
        """TOML refuses a second header for a table."""
        terms = policy.schemas.get(self.schema)
        own = terms.model_fields_set if terms else set()
        return "aliases" in own if self.spellings else bool(own - {"aliases"})

    def added_to(self, policy: Policy) -> Policy:
        """Read from its TOML, so that what is tried is what would be pasted."""
        (new,) = tomllib.loads(f"{self.table}\n{self.line}")["policy"]["schemas"].values()
        whole = policy.model_dump(exclude_unset=True)
        terms = whole.setdefault("schemas", {}).setdefault(self.schema, {})
        terms |= {"aliases": terms.get("aliases", {}) | new["aliases"]} if self.spellings else new
        return Policy.model_validate(whole)


def _key(name: str) -> str:
    return name if _BARE_KEY.fullmatch(name) else _string(name)


def _string(text: str) -> str:
    plain = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08X}" for c in text)
    return f'"{"".join(plain)}"'
