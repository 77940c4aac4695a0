"""The fields that an entry of the policy's `mask` names: `iban`, `payee.iban` or `/lines/*/sku`."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from mendgate.schema.compiled import Schema
from mendgate.values.exact import Json
from mendgate.values.paths import values_under

_MAPS = ("additionalProperties", "patternProperties", "unevaluatedProperties")


@lru_cache(maxsize=4096)
def letters_of(text: str) -> str:
    """Without case, Latin accents or separators. The vowel signs of other scripts are letters."""
    signs = unicodedata.normalize("NFKD", text).casefold()
    kept = (c for c in signs if unicodedata.category(c)[0] in "LNM")
    return "".join(c for c in kept if not "\u0300" <= c <= "\u036f")


def steps_of(mask: str) -> tuple[str, ...]:
    """Its names, without places in lists: it hides every item's. Raises ValueError."""
    steps = [s for s in re.split(r"[./\[\]]", mask) if s not in ("", "$", "*")]
    names = tuple(letters_of(step) for step in steps if not step.isdecimal() or len(steps) == 1)
    if not (names and all(names)) or any("*" in step for step in steps):
        raise ValueError(
            f'the mask "{mask}" can match no field. Write a name such as iban, or a path such as '
            "payee.iban"
        )
    return names


def is_under(steps: tuple[str, ...], path: Iterable[str | int]) -> bool:
    """At any depth, since a model may wrap its answer, or flatten it to `payee_iban`."""
    names = [letters_of(str(step)) for step in path]
    onwards = iter(names)
    return "".join(steps) in names or all(step in onwards for step in steps)


def declared_names(document: Json) -> set[str]:
    """Every name that a schema gives to a field."""
    listed = [*values_under("properties", document), *values_under("required", document)]
    names = (name for some in listed if isinstance(some, dict | list) for name in some)
    return {name for name in names if isinstance(name, str)}


def can_match(mask: str, schema: Schema) -> bool:
    """An object that names its fields is taken to have no others, unless it describes those."""
    steps = steps_of(mask)
    states = [(schema.root, steps)]
    for place, rest in states:
        for branch in place.branches:
            is_map = any(isinstance(branch.merged.get(word), dict) for word in _MAPS)
            if is_map or branch.conditional or (branch.admits("object") and not branch.declared):
                return True
            inner = [(branch.child(0), rest)] if "array" in (branch.types or ()) else []
            for name in branch.declared:
                if is_under(rest, [name]) or is_under(steps, [name]):
                    return True
                inner.append((branch.child(name), rest[letters_of(name) == rest[0] :]))
            states += [state for state in inner if state not in states]
    return False
