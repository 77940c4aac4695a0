"""Short phrases for what was found and what is allowed."""

from collections.abc import Iterable
from itertools import islice

from mendgate.schema.places import Branch, Place, kept_with
from mendgate.schema.pydantic_types import DECIMAL, KEYWORD
from mendgate.values.exact import Json, dumps
from mendgate.values.text import shorten

_FOUND_CHARS = 80
_WANTED_CHARS = 600
_LISTED = 40
_NOUNS = {
    "object": "an object",
    "array": "a list",
    "string": "a string",
    "number": "a number",
    "integer": "an integer",
    "boolean": "true or false",
    "null": "null",
}
_ZONE = " with Z or an offset"
_FORMATS = {
    "date": "YYYY-MM-DD",
    "time": "hh:mm:ss" + _ZONE,
    "date-time": "YYYY-MM-DDThh:mm:ss" + _ZONE,
}
_BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "below {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} characters",
    "maxLength": "at most {} characters",
    "pattern": "matching {}",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
    "minProperties": "at least {} keys",
    "maxProperties": "at most {} keys",
}


def clip(text: str, limit: int = _FOUND_CHARS) -> str:
    """Short enough for a message, and free of lone surrogates, which cannot be written out."""
    return shorten(text, limit).encode(errors="replace").decode()


def show(value: Json) -> str:
    if isinstance(value, dict):
        return clip(f"an object with {listed(value, 5)}", 160) if value else "an empty object"
    if isinstance(value, list):
        return f"a list of {len(value)} item{'' if len(value) == 1 else 's'}"
    return _literal(value)


def listed(values: Iterable[Json], limit: int = _LISTED) -> str:
    shown = [_literal(value) for value in islice(values, limit + 1)]
    return ", ".join(shown[:limit]) + (" and more" if len(shown) > limit else "")


@kept_with
def wanted(place: Place) -> str:
    if not place.branches:
        return "nothing"
    if place.members:
        return clip(_one_of(place.members), _WANTED_CHARS)
    phrases = dict.fromkeys(_describe(branch) for branch in place.branches[:_LISTED])
    return clip(", or ".join(phrases), _WANTED_CHARS)


def _literal(value: Json) -> str:
    if isinstance(value, str):
        return clip(dumps(clip(value)).decode(), 2 * _FOUND_CHARS)  # An escape takes six.
    return clip(dumps(value).decode())


def _one_of(members: list[Json]) -> str:
    return ("exactly " if len(members) == 1 else "one of ") + listed(members)


def _noun(branch: Branch) -> str:
    if branch.members is not None:
        return _one_of(branch.members)
    if branch.types is None and branch.opaque:
        return "a value that the schema allows here"
    if branch.types is None:
        return "an object" if branch.declared else "any JSON value"
    types = branch.types - {"integer"} if "number" in branch.types else branch.types
    return " or ".join(noun for name, noun in _NOUNS.items() if name in types)


def _describe(branch: Branch) -> str:
    if branch.members is not None:
        return _noun(branch)
    keywords = dict(branch.merged)
    for bound in ("minimum", "maximum"):
        exclusive = "exclusive" + bound.capitalize()
        if isinstance(keywords.get(exclusive), bool) and keywords.pop(exclusive):
            keywords[exclusive] = keywords.pop(bound)
    if keywords.get("pattern") == DECIMAL:
        return 'a string that holds a plain number, such as "1234.50"'
    details = [phrase.format(keywords[key]) for key, phrase in _BOUNDS.items() if key in keywords]
    if name := keywords.get("format"):
        is_zoned = any("format" in part.keywords for part in branch.parts)
        spelling = _FORMATS.get(name, "").removesuffix("" if is_zoned else _ZONE)
        details.append(f"format {name}" + (spelling and f", {spelling}"))
    if KEYWORD in keywords:
        details.append(f"valid for pydantic as {dumps(keywords[KEYWORD]).decode()}")
    if keywords.get("uniqueItems"):
        details.append("no item twice")
    if isinstance(keywords.get("items"), dict) and "prefixItems" not in keywords:
        details.append("each " + " or ".join(map(_noun, branch.child(0).branches[:5])))
    if branch.required:
        details.append("with " + ", ".join(_field(branch, name) for name in branch.required))
    return _noun(branch) + (f" ({'; '.join(details)})" if details else "")


def _field(branch: Branch, name: str) -> str:
    """A tag is shown with its value, since that is what tells the branches of a union apart."""
    members = branch.child(name).members
    return _literal(name) + (f": {_literal(members[0])}" if members and len(members) == 1 else "")
