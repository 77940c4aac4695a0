"""`uniqueItems` in linear time. The library compares wide numbers with one another in pairs."""

from decimal import Decimal

from mendgate.values.exact import Json, canonical

KEYWORD = "uniqueItems"


class UniqueItems:
    def __init__(self, parent_schema: Json, value: Json, schema_path: list[str | int]) -> None:
        self._wanted = value is True

    def validate(self, instance: Json) -> None:
        if self._wanted and isinstance(instance, list):  # noqa: SIM102
            if len(set(map(_key, instance))) < len(instance):
                raise ValueError("has items that are the same")


def _key(item: Json) -> str | bytes:
    """Text, because numbers can be chosen so that their hashes collide."""
    return item if type(item) is str else canonical(_exact(item))


def _exact(value: Json) -> Json:
    """The library may hand over a float, and -0 is 0."""
    if isinstance(value, dict):
        return {key: _exact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_exact(item) for item in value]
    return (Decimal(str(value)) or 0) if type(value) in (float, Decimal) else value
