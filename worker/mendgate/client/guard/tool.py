"""A guarded function, and how its arguments and its result pass to JSON and back."""

import hashlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property, partial
from typing import Any, get_type_hints

from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from mendgate.adapters.foreign import jsonable
from mendgate.adapters.tool_errors import describe
from mendgate.errors import MendgateError
from mendgate.repairers.due import Entry
from mendgate.settings.spelling import did_you_mean
from mendgate.values.exact import Json, canonical, dumps, fingerprint, loads, same
from mendgate.values.paths import leaves

_ANY = TypeAdapter[Any](Any)
_NOT_JSON = (TypeError, ValueError, RecursionError)


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    name: str
    key: Sequence[str]
    idempotent: bool
    one_request: bool
    lookup: Callable[..., Any] | None
    remember: float
    max_wait: float
    ignore: Sequence[str]

    def __post_init__(self) -> None:
        if not (self.key or self.idempotent):
            raise MendgateError(
                f'Say which calls of "{self.name}" are one act, as in key=["order_id"]. If calling '
                "it twice does no harm, pass idempotent=True instead."
            )
        if inspect.isgeneratorfunction(self.function) or inspect.isasyncgenfunction(self.function):
            raise MendgateError(f'"{self.name}" yields, so it has no result to record.')
        known = self.signature.parameters
        for name in {*self.key, *self.ignore} - known.keys():
            raise MendgateError(
                f'"{self.name}" has no argument "{name}".{did_you_mean(name, known)}'
            )

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    def arguments(self, bound: inspect.BoundArguments) -> dict[str, Json]:
        """As they are recorded. What is no JSON, such as a framework's context, is left out."""
        found = {}
        for name, value in bound.arguments.items():
            try:
                if name in self.key or name not in ("self", *self.ignore):
                    found[name] = _as_json(self.typed(name, value), in_utc=True)
            except _NOT_JSON:
                if name in self.key:
                    raise MendgateError(
                        f'The key "{name}" of "{self.name}" is not JSON. Use text, numbers, dates, '
                        "lists, dicts, dataclasses and pydantic models."
                    ) from None
        return found

    def identity(self, bound: inspect.BoundArguments, recorded: dict[str, Json]) -> Json:
        """What two calls must share. An argument with a secret or bytes in it counts too."""
        found = dict(recorded)
        for name in bound.arguments.keys() - recorded.keys() - {"self", *self.ignore}:
            with suppress(*_NOT_JSON):
                typed = self.typed(name, bound.arguments[name])
                found[name] = _as_json(typed, in_utc=True, to_compare=True)
        return found

    def act(self, arguments: dict[str, Json]) -> str:
        named = {name: arguments[name] for name in self.key} if self.key else arguments
        return fingerprint([self.name, named])[:24]

    def typed(self, name: str, value: Any) -> Any:
        """As its annotation reads it, so that "5.00" and Decimal(5) are one amount."""
        with suppress(ValidationError, PydanticUserError):
            return self._types.get(name, _ANY).validate_python(value, strict=False)
        return value

    def recorded(self, result: Any) -> Entry:
        """JSON does not tell a float from a Decimal, so the entry says which it was."""
        with suppress(*_NOT_JSON):
            dumped = _ANY.dump_python(result, by_alias=True, round_trip=True, warnings=False)
            kinds = {type(leaf).__name__ for _, leaf in leaves(dumped)}
            floats = {"floats": True} if kinds & {"float", "Decimal"} == {"float"} else {}
            entry = {"result": _as_json(dumped), **floats}
            return entry if self._gives_back(entry, result) else entry | {"one_way": True}
        return {"result": ...}  # The claims record that it could not be recorded.

    def returned(self, entry: Entry) -> Any:
        """A recorded result, as the function's return type."""
        adapter, value = self._types.get("return", _ANY), entry["result"]
        unfit = (
            f'The call of "{self.name}" has taken effect, but its recorded result does not fit '
            "the function's return type:"
        )
        if entry.get("one_way"):
            raise MendgateError(f"{unfit} reading it would give another value.")
        try:
            if entry.get("floats"):
                return adapter.validate_json(dumps(value), strict=False, by_name=True)
            return adapter.validate_python(value, strict=False, by_name=True)
        except ValidationError as error:
            raise MendgateError(f"{unfit} {describe(error)}") from None

    def _gives_back(self, entry: Entry, result: Any) -> bool:
        """Reading a value runs its validators again, and may pick another member of a union."""
        dump = partial(self._types.get("return", _ANY).dump_python, warnings="error")
        try:
            both = result, self.returned(entry)
            if isinstance(result, type(both[1])):
                return same(*(_as_json(dump(value)) for value in both))
        except Exception:  # It was not of its type, or a repeat will say what its validators met.
            return True
        # A dict may stand for a model, or a model for a dict.
        return not all(isinstance(value, BaseModel) or is_dataclass(value) for value in both)

    @cached_property
    def hints(self) -> dict[str, Any]:
        """On first use, when forward references resolve. One that fails leaves the others."""
        found, scope = {}, getattr(inspect.unwrap(self.function), "__globals__", {})
        written = {name: each.annotation for name, each in self.signature.parameters.items()}
        for name, hint in (written | {"return": self.signature.return_annotation}).items():
            with suppress(NameError, TypeError, PydanticUserError):
                holder = type("Hint", (), {"__annotations__": {name: hint}})
                TypeAdapter(resolved := get_type_hints(holder, scope, scope, True)[name])
                found[name] = resolved
        return found

    @cached_property
    def _types(self) -> dict[str, TypeAdapter[Any]]:
        return {name: TypeAdapter(hint) for name, hint in self.hints.items()}


def _as_json(value: Any, *, in_utc: bool = False, to_compare: bool = False) -> Json:
    """With every digit, and the same in any process. Raises one of _NOT_JSON."""

    def plain(part: Any) -> Any:
        if isinstance(part, dict):
            return {str(to_jsonable_python(key)): plain(item) for key, item in part.items()}
        if isinstance(part, set | frozenset):
            return sorted(map(plain, part), key=canonical)
        if isinstance(part, list | tuple):
            return [*map(plain, part)]
        if in_utc and isinstance(part, datetime) and part.tzinfo:
            part = part.astimezone(UTC)
        if to_compare and (isinstance(part, bytes) or hasattr(part, "get_secret_value")):
            return hashlib.sha256(part).hexdigest() if isinstance(part, bytes) else None
        # Writing would use an iterator up, and make all secrets the same row of stars.
        if isinstance(part, Iterator) or hasattr(part, "get_secret_value"):
            raise TypeError
        if isinstance(part, Decimal | float):
            return jsonable(part)
        return to_jsonable_python(jsonable(part))

    dumped = _ANY.dump_python(value, by_alias=True, round_trip=True, warnings=False)
    return loads(dumps(plain(dumped)))
