"""A pydantic type as a schema. Its word is the last, whatever its JSON Schema says."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from mendgate.schema.explain import MAX_FAULTS
from mendgate.schema.wording import clip, show
from mendgate.values.exact import Json, dumps
from mendgate.values.faults import Fault, FaultKind
from mendgate.values.paths import ABSENT, Path, leaves, value_at, values_under

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_NOT_NUMBERS = ("nan", "inf", "infinity")


class Objection(NamedTuple):
    path: Path
    reason: str
    missing: Path = ()
    """The name of the field, if the object at `path` lacks one."""


@dataclass(frozen=True, slots=True)
class PydanticType:
    adapter: "TypeAdapter[Any]"
    context: Any = None
    """What validators get as `info.context`."""

    @classmethod
    def of(cls, source: Any) -> "PydanticType":
        from pydantic import TypeAdapter  # Slow to import, and a JSON Schema does not need it.

        return cls(source if isinstance(source, TypeAdapter) else TypeAdapter(source))

    def objections(self, value: Json) -> list[Objection]:
        """Field validators run even when other fields fail. What they return is dropped."""
        from pydantic import ValidationError

        try:
            self.adapter.validate_json(dumps(value), context=self.context)
        except ValidationError as error:
            details = error.errors(include_url=False, include_input=False, include_context=False)
            return [
                Objection(_path_in(value, d["loc"]), d["msg"], d["loc"][-1:])
                if d["type"] == "missing"
                else Objection(_path_in(value, d["loc"]), d["msg"])
                for d in details
            ]
        except Exception as error:  # A user's validator may raise anything on a value it never met.
            return [Objection((), f"a validator raised {type(error).__name__}")]
        return []

    def instance(self, value: Json) -> Any:
        """What pydantic makes of the value's JSON, with every digit. Raises ValidationError."""
        text = dumps(value)
        made = self.adapter.validate_json(text, context=self.context)
        # pydantic reads JSON's fractions as floats, so a Decimal would lose 1.50's last digit too.
        exact = json.loads(
            text, parse_float=lambda n: float(n) if repr(float(n)) == n else Decimal(n)
        )
        numbers = [n for _, n in leaves(exact) if type(n) is Decimal]
        if any(Decimal(repr(float(n))) != n for n in numbers) or (
            numbers and self._uses("decimal")
        ):
            with suppress(Exception):  # A validator may take only what JSON gives.
                return self.adapter.validate_python(exact, strict=False, context=self.context)
        return made

    def reads_raw_input(self) -> bool:
        """Whether some validator sees a value before its type is checked."""
        return self._uses("function-before", "function-wrap", "function-plain")

    def _uses(self, *kinds: str) -> bool:
        return any(kind in kinds for kind in values_under("type", self.adapter.core_schema))


def as_faults(objections: list[Objection], value: Json) -> list[Fault]:
    if len(objections) > MAX_FAULTS:
        objections = [*objections[:MAX_FAULTS], Objection((), "more faults than are listed")]
    faults: dict[Path, Fault] = {}
    for path, reason, _ in objections:
        rule = clip(reason.removeprefix("Value error, "), 200)
        message = f"found {show(value_at(value, path))}: {rule}"
        allowed = f"a value that passes this check: {rule}"
        faults.setdefault(path, Fault(FaultKind.INVALID, path, message, allowed, by_validator=True))
    return list(faults.values())


def confirmed(faults: list[Fault], objections: list[Objection], value: Json) -> Iterator[Fault]:
    """The JSON Schema's faults at, inside or around a place that pydantic refuses, and any NaN."""
    refused = {(*objection.path, *objection.missing) for objection in objections}
    around = {path[:n] for path in refused for n in range(len(path))}
    for fault in faults:
        path, found = fault.path, value_at(value, fault.path)
        is_nan = isinstance(found, str) and found.strip(" +-").lower() in _NOT_NUMBERS
        if is_nan or path in around or any(path[:n] in refused for n in range(len(path) + 1)):
            yield fault


def _path_in(value: Json, location: Path) -> Path:
    """pydantic's locations also hold the names of union members, which are not in the value."""
    path: list[str | int] = []
    for step in location:
        inner = value_at(value, (step,))
        if inner is not ABSENT:
            path.append(str(step) if isinstance(value, dict) else step)
            value = inner
    return tuple(path)
