"""Checks for the types whose JSON Schema, as pydantic writes it, allows more than they do."""

import base64
import ipaddress
import re
import uuid
import zoneinfo
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

from mendgate.schema.dialect import subschemas
from mendgate.values.exact import Json, dumps, loads
from mendgate.values.paths import leaves, value_at

KEYWORD = "x-pydantic"
"""Holds a type and its constraints, as in pydantic's core schema. Other validators ignore it."""
ALIASES = "x-aliases"
"""Lists the other keys that a field may be written under."""
TIMES = {"datetime": "date-time", "time": "time", "timedelta": "duration"}
"""The formats that these types have in all but their strictness."""
DECIMAL = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"

_BARE_DECIMAL = b'"number"},{"type":"string"}'
_MARKED_DECIMAL = b'"^(?!^[-+.]*$)'  # How pydantic 2.12 begins a Decimal's pattern.
_BOUNDS = ("gt", "ge", "lt", "le")
_URL = ("allowed_schemes", "host_required")
# A date in the past is left out: with it, a decision would depend on when it is made.
CONSTRAINTS = {
    "decimal": (*_BOUNDS, "multiple_of", "max_digits", "decimal_places"),
    "date": _BOUNDS,
    "time": (*_BOUNDS, "tz_constraint"),
    "datetime": (*_BOUNDS, "tz_constraint"),
    "timedelta": _BOUNDS,
    "int": ("strict",),
    "url": _URL,
    "multi-host-url": _URL,
    "complex": (),
    "json": (),
}


class CoreType:
    """The validator's custom keyword. A record names only plain types, never code."""

    def __init__(self, parent_schema: Json, value: Json, schema_path: list[str | int]) -> None:
        allowed = ("type", *CONSTRAINTS[value["type"]])
        self._validator = _core_validator(dumps({k: value[k] for k in allowed if k in value}))

    def validate(self, instance: Json) -> None:
        self._validator.validate_json(dumps(instance))


@lru_cache(maxsize=256)
def _core_validator(fragment: bytes) -> Any:
    from pydantic_core import SchemaValidator

    return SchemaValidator(loads(fragment))


def is_bare_decimal(schema: Json) -> bool:
    """The shape that pydantic gives a Decimal: a number, or any string at all."""
    options = schema.get("anyOf") if isinstance(schema, dict) else None
    if not isinstance(options, list) or options[2:] not in ([], [{"type": "null"}]):
        return False
    is_number = options and isinstance(options[0], dict) and options[0].get("type") == "number"
    return bool(is_number) and options[1:2] == [{"type": "string"}]


def with_decimals_guessed(encoded: bytes) -> bytes:
    """pydantic, which shows in the titles that it gives, writes a Decimal as it does `float | str`.

    To take one for the other would pass "N/A" as an amount, so it is a Decimal unless the schema
    shows otherwise: by a default or an example, or by marking its Decimals with a pattern.
    """
    if _BARE_DECIMAL not in encoded or _MARKED_DECIMAL in encoded:
        return encoded
    _tighten_decimals(document := loads(encoded))
    return dumps(document)


def _tighten_decimals(schema: Json) -> None:
    for steps, inner in subschemas(schema):
        _tighten_decimals(inner)
        title = steps[0] == "properties" and str(steps[1]).title().replace("_", " ").strip()
        if "title" in schema and value_at(inner, ("title",)) == title:
            shown = (leaf for _, leaf in leaves([inner.get("default"), inner.get("examples")]))
            if all(re.match(DECIMAL, leaf) for leaf in shown if isinstance(leaf, str)):
                for part in filter(is_bare_decimal, (inner, inner.get("items", {}))):
                    part["anyOf"][1]["pattern"] = DECIMAL


def _parses(parse: Callable[[str], object], text: str) -> bool:
    try:
        return parse(text) is not False
    except (ValueError, LookupError, ArithmeticError, OSError):
        return False


def _is_uuid(version: int, text: str) -> bool:
    return uuid.UUID(text).version == version


_PARSERS: dict[str, Callable[[str], object]] = {
    **{f"uuid{version}": partial(_is_uuid, version) for version in range(1, 9)},
    "ipvanyaddress": ipaddress.ip_address,
    "ipvanynetwork": ipaddress.ip_network,
    "ipvanyinterface": ipaddress.ip_interface,
    "ipv4network": ipaddress.IPv4Network,
    "ipv6network": ipaddress.IPv6Network,
    "ipv4interface": ipaddress.IPv4Interface,
    "ipv6interface": ipaddress.IPv6Interface,
    "fraction": lambda text: "e" not in text.lower() and Fraction(text),  # 1e999999999 stalls.
    "zoneinfo": zoneinfo.ZoneInfo,
    "base64": base64.b64decode,
    "base64url": base64.urlsafe_b64decode,
    "name-email": lambda text: "@" in text,
}
FORMATS = {name: partial(_parses, parse) for name, parse in _PARSERS.items()}
"""pydantic's own formats, which no draft knows."""
