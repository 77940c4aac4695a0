"""Read a producer's error in the shapes that validators give: its place, and what sort it is."""

import re
from enum import Enum, auto
from typing import NamedTuple

from mendgate.records.failure import ProducerError
from mendgate.values.exact import Json
from mendgate.values.text import shorten

# Ajv's, JSON Schema's own output format, and those of Python, Ruby, Go and Java libraries.
_PATH_KEYS = (
    *("instancePath", "dataPath", "instanceLocation", "instance_path", "json_path"),
    *("data_pointer", "pointer", "propertyPath", "property", "field"),
)
_MESSAGE_KEYS = ("error", "description", "detail", "errorMessage", "defaultMessage")
_NAME_KEYS = ("keyword", "validator", "keywordLocation", "schemaLocation", "code", "name", "type")
_ROOT = re.compile(r"\A(?:instance(?![^.\[])|\(root\)|#\Z)")
_PYDANTIC_TYPE = re.compile(r"[\[(]type=([\w.]++)")
_SPEAKS_OF_PARSING = re.compile(
    r"json|seriali[sz]|\bline:? \d++[,; ]++col"
    r"|\b(?:at (?:line|position|offset|byte|index)|char) \d",
    re.IGNORECASE,
)


class Origin(Enum):
    """What refused the output, from the easiest to explain to the hardest."""

    PARSER = auto()
    FORM = auto()
    """A schema's rule that a value can break by how it is written: a type, a key, a choice."""
    BOUND = auto()
    """A schema's rule that no mending can satisfy."""
    OWN_RULE = auto()
    UNKNOWN = auto()


# The types and keywords of JSON Schema, pydantic, zod and joi.
_NAMES = {
    Origin.PARSER: r"json_invalid|.*json_?(?:decode|parse|syntax).*|syntaxerror",
    Origin.FORM: (
        r"type|enum|const|required|(?:additional|unevaluated)properties|(?:any|one|all)of|format"
        r"|properties|items|pattern|propertynames"
        r"|discriminator|dependen(?:cies|trequired)|missing|extra_forbidden"
        r"|literal_error|union_tag_\w+|string_pattern_mismatch|int_from_float|type_error\..+"
        r"|(?:bool|int|float|decimal|string|list|dict|set|tuple|model|model_attributes|dataclass"
        r"|json|date|time|datetime|time_delta|uuid|url|\w+_from_\w+)_(?:type|parsing)"
        r"|value_error\.(?:missing|extra|const|date|datetime)|unrecognized_keys"
        r"|invalid_(?:type|value|enum_value|literal|union\w*|string|format|date)"
        r"|\w+\.base|any\.(?:required|only)|object\.unknown|additional_property_not_allowed"
    ),
    Origin.BOUND: (
        r"(?:exclusive)?m(?:in|ax)(?:imum|length|items|properties|contains)|multiple_?of|contains"
        r"|uniqueitems|(?:greater|less)_than(?:_equal)?|(?:string_)?too_(?:short|long|small|big)"
    ),
    Origin.OWN_RULE: r"value_error|assertion_error|custom",
}


class ReportedError(NamedTuple):
    place: str | list[str | int]
    """Empty if it names none, or the whole value."""
    message: str
    origin: Origin


def read_error(error: str | ProducerError) -> ReportedError:
    if isinstance(error, str):
        error = ProducerError(message=error)
    fields: dict[str, Json] = {**(error.model_extra or {}), "type": error.type}
    message = error.message or _text_under(_MESSAGE_KEYS, fields) or "invalid"
    place = error.path or _ROOT.sub("", _text_under(_PATH_KEYS, fields))
    name = _text_under(_NAME_KEYS, fields).rpartition("/")[2]
    # pydantic prints the type of each of its errors, and one of them may be a validator's.
    origins = set(map(_origin_of, [name] if name else _PYDANTIC_TYPE.findall(message)))
    origin = max(origins, key=lambda found: found.value, default=Origin.UNKNOWN)
    is_plain = origin is Origin.UNKNOWN and not (place or _PYDANTIC_TYPE.search(message))
    if is_plain and _SPEAKS_OF_PARSING.search(message):
        origin = Origin.PARSER
    return ReportedError("" if place in ("/", "$") else place, shorten(message, 500), origin)


def _origin_of(name: str) -> Origin:
    fits = (origin for origin, names in _NAMES.items() if re.fullmatch(names, name[:80].lower()))
    return next(fits, Origin.UNKNOWN)


def _text_under(keys: tuple[str, ...], fields: dict[str, Json]) -> str:
    return next((text for key in keys if isinstance(text := fields.get(key), str) and text), "")
