"""When two spellings are the same name, and whether a value has any of a schema's names."""

import re
from functools import lru_cache

from mendgate.mending.marks import INVISIBLE
from mendgate.schema import Schema, kept_with
from mendgate.schema.places import Place
from mendgate.values.exact import Json
from mendgate.values.paths import values_under

_WRAPPER_DEPTH = 3
_PADDING = " \t\r\n\u00a0\u3000" + INVISIBLE
# Only between letters or digits: "A-" is not "A", "_id" is not "id", and "1-2" is not "1 2".
_BOUNDARY = re.compile(
    r"(?<=[^\W\d_])[ _-](?=[^\W_])|(?<=\d)[ _-](?=[^\W\d_])|(?<=[a-z0-9])(?=[A-Z][a-z])"
    r"|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
)
# Milli or mega, bits or bytes: here the letter case is the meaning.
_UNIT = re.compile(r"(?:(?!Ms)[pnuµμmkKMGT](?:[gmslLMUWVAJS]|[bB](?:ps)?|IU|Pa|Hz|Gy|Sv|Bq|Ci)|Pa)")


def split_name(name: str) -> tuple[str, ...]:
    if name.isalpha() and (name.islower() or name.isupper()):
        return (name.lower(),)
    return tuple(map(str.lower, _BOUNDARY.split(name)))


@lru_cache(maxsize=4096)
def fold(key: str) -> str:
    """A key without its style: dryRun, dry-run and DRY_RUN give the same."""
    return "".join(split_name(key.strip(_PADDING)))


@lru_cache(maxsize=1024)
def by_fold(declared: tuple[str, ...] | frozenset[str]) -> dict[str, list[str]]:
    """A schema's names, grouped by what they fold to."""
    groups: dict[str, list[str]] = {}
    for name in declared:
        groups.setdefault(fold(name), []).append(name)
    return groups


@kept_with
def field_names(schema: Schema) -> dict[str, Json]:
    """Every field that the schema declares, at any depth, with one of its subschemas."""
    groups = values_under("properties", schema.document)
    return {name: field for g in groups if isinstance(g, dict) for name, field in g.items()}


def member_meant(written: str, place: Place) -> str | None:
    """The one enum member that differs only in style. Words stay apart: re-sign is not resign."""
    written = written.strip(_PADDING)
    members = _by_style(place)
    alike = {*members.get(written.lower(), ()), *members.get(split_name(written), ())}
    if written in alike:
        return written
    return only if len(alike) == 1 and not is_another_unit(written, only := alike.pop()) else None


def is_another_unit(written: str, member: str) -> bool:
    """They differ in letter case, as MIU and mIU do. A litre is l or L, and a kilo is k or K."""
    written, member = written.partition("/")[0], member.partition("/")[0]
    one, other = (text.replace("l", "L").replace("K", "k") for text in (written, member))
    if one == other or {written, member} <= {written.lower(), written.upper()}:
        return False
    if written[:1] in "mM" and written[1:] == member[1:] and written[1:2].isupper():
        return True
    is_prefixed = written[:1] in "mM" and not written.islower()
    return bool(_UNIT.fullmatch(written) and (_UNIT.fullmatch(member) or is_prefixed))


@kept_with
def _by_style(place: Place) -> dict[str | tuple[str, ...], list[str]]:
    groups: dict[str | tuple[str, ...], list[str]] = {}
    for member in (member for branch in place.branches for member in branch.members or ()):
        if isinstance(member, str):
            groups.setdefault(member.lower(), []).append(member)
            groups.setdefault(split_name(member), []).append(member)
    return groups


def shares_a_key(value: Json, root: Place) -> bool:
    declared = root.declared
    if not isinstance(value, dict):
        return False
    return not declared.isdisjoint(value) or any(fold(key) in by_fold(declared) for key in value)


def concerns(value: Json, root: Place, depth: int = 0) -> bool:
    """Whether it is, or wraps, an attempt at an answer."""
    if not value or not isinstance(value, dict | list):
        return False
    if isinstance(value, list) and root.admits("array") and not root.declared:
        return True
    if isinstance(value, dict) and (shares_a_key(value, root) or not root.declared):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return depth < _WRAPPER_DEPTH and any(concerns(item, root, depth + 1) for item in inner)
