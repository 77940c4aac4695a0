"""Lines of policy that reviews suggest, and how they are written as TOML."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from mendgate.gate.policy import Policy
from mendgate.values.exact import Json

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_FIGURES = ("replayed", "would_settle", "reviewers_agree", "fields")
_QUOTING = '"\\'


@dataclass(frozen=True, slots=True)
class Suggestion:
    schema: str
    """As the policy spells it, if the policy has it."""
    setting: Literal["locale", "aliases", "trusted", "spot_check"]
    value: str | float | tuple[str, ...]
    meant: str | None = None
    """What the aliases mean."""
    reasons: Sequence[str] = ()
    figures: dict[str, Json] = field(default_factory=dict)

    @property
    def table(self) -> str:
        return f"[policy.schemas.{_key(self.schema)}{'' if self.meant is None else '.aliases'}]"

    @property
    def line(self) -> str:
        return f"{_key(self.setting if self.meant is None else self.meant)} = {_toml(self.value)}"

    def has_table_in(self, policy: Policy) -> bool:
        """TOML refuses a second header for a table."""
        terms = policy.schemas.get(self.schema)
        own = terms.model_fields_set if terms else set()
        return bool(own - {"aliases"}) if self.meant is None else "aliases" in own

    def added_to(self, policy: Policy) -> Policy:
        """Read from its TOML, so that what is tried is what would be pasted."""
        (new,) = tomllib.loads(f"{self.table}\n{self.line}")["policy"]["schemas"].values()
        whole = policy.model_dump(exclude_unset=True)
        terms = whole.setdefault("schemas", {}).setdefault(self.schema, {})
        terms |= new | {"aliases": terms.get("aliases", {}) | new.get("aliases", {})}
        return Policy.model_validate(whole)

    def as_json(self, policy: Policy) -> dict[str, Json]:
        own = {name: getattr(self, name) for name in ("schema", "setting", "table", "line")}
        return own | {"toml": as_toml([self], policy)} | dict.fromkeys(_FIGURES) | self.figures


def as_toml(suggestions: Sequence[Suggestion], policy: Policy) -> str:
    tables: dict[str, list[str]] = {}
    for one in suggestions:
        head = table = one.table
        if one.has_table_in(policy):
            head = f"# Put under your {table}, in place of any line with the same key:"
        comments = (f"# {_printable(reason)}" for reason in one.reasons)
        tables.setdefault(table, [head]).extend([*comments, one.line])
    return "\n".join("\n".join(lines) + "\n" for lines in tables.values())


def spelt_by(policy: Policy, schema: str) -> str:
    """The policy knows a schema in any letter case, but a file must have one table for it."""
    name = schema.casefold()
    return next((own for own in policy.schemas if own.casefold() == name), name)


def _key(name: str) -> str:
    return name if _BARE_KEY.fullmatch(name) else _toml(name)


def _toml(value: str | float | tuple[str, ...]) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return f'"{_printable(value, _QUOTING)}"' if isinstance(value, str) else str(value)


def _printable(text: str, escaped: str = "") -> str:
    return "".join(c if c.isprintable() and c not in escaped else f"\\U{ord(c):08X}" for c in text)
