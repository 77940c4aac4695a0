"""Import the user's own code, as named in the settings. Records never reach this."""

import pkgutil
import sys
from dataclasses import dataclass
from typing import Any

from mendgate.errors import MendgateError


def load(target: str) -> Any:
    """The object that `package.module:name` names, looking in the current folder too."""
    if "" not in sys.path:
        sys.path.append("")
    try:
        return pkgutil.resolve_name(target)
    except Exception as error:
        raise MendgateError(
            f'Cannot import "{target}": {type(error).__name__}: {error}. '
            "Write it as package.module:name, importable from here."
        ) from None


@dataclass(frozen=True, slots=True)
class NamedFunction:
    """It is imported when it is called, so a process that decides nothing need not have it."""

    target: str

    def __call__(self, value: Any) -> Any:
        return load(self.target)(value)

    def __str__(self) -> str:
        return self.target


def with_normalisers(terms: Any) -> Any:
    """A policy as it was written, with functions in place of its normalisers' names."""
    if not isinstance(terms, dict):
        return terms
    terms = dict(terms)
    if isinstance(names := terms.get("normalisers"), dict):
        terms["normalisers"] = {field: NamedFunction(str(name)) for field, name in names.items()}
    for table in ("schemas", "tools"):
        if isinstance(overrides := terms.get(table), dict):
            terms[table] = {name: with_normalisers(own) for name, own in overrides.items()}
    return terms
