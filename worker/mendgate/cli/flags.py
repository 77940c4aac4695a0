"""How commands declare their flags, and the flags that most of them share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, cast

import typer

from mendgate.errors import MendgateError

if TYPE_CHECKING:
    from mendgate.settings import Settings


def flag(usage: str, about: str, **more: Any) -> Any:
    """`usage` is as the help shows it, such as `--note -m TEXT`."""
    names = [word for word in usage.split() if word.startswith("-")]
    metavar = " ".join(usage.split()[len(names) :])
    return typer.Option(*names, metavar=metavar or None, help=about, **more)


def many(usage: str, about: str) -> Any:
    return flag(usage, f"{about} Repeatable.")


Value: TypeAlias = str | None
Values: TypeAlias = list[str] | None

_FILE = "Failures as JSON Lines, one JSON value or an array. - is standard input."
File = Annotated[Path, typer.Argument(metavar="FILE", allow_dash=True, help=_FILE)]
Config = Annotated[Path | None, flag("--config -c FILE", "Settings file. Default: ./mendgate.toml")]
Schemas = Annotated[Path | None, flag("--schemas FOLDER", "The schemas that schema_ref names.")]
Port = Annotated[int | None, flag("--port PORT", "Default: 8080. 0 takes a free one.")]
AsJson = Annotated[bool, flag("--json", "Print one JSON object a line.")]


@dataclass
class Connection:
    """Where the topics are."""

    bootstrap: Annotated[
        Value, flag("--bootstrap -b HOST:PORT", "Kafka. Default: localhost:9092")
    ] = None
    config: Config = None
    prefix: Annotated[Value, flag("--prefix TEXT", "Put before each topic's name.")] = None
    kafka: Annotated[Values, many("--kafka -X KEY=VALUE", "A librdkafka property.")] = None

    def settings(self, **more: Any) -> "Settings":
        """A flag that is None is not given, in a table of them too."""
        from mendgate.settings import load_settings

        if any("=" not in pair for pair in self.kafka or ()):
            raise MendgateError("--kafka takes KEY=VALUE, such as security.protocol=SASL_SSL.")
        properties = dict(pair.split("=", 1) for pair in self.kafka or ())
        given: dict[str, Any] = vars(self) | more | {"kafka": properties}
        given["topics"] = given.get("topics", {}) | {"prefix": given.pop("prefix")}
        for name, table in given.items():
            if isinstance(table, dict):
                given[name] = {key: one for key, one in table.items() if one is not None} or None
        return load_settings(**given)


@dataclass
class Deployment(Connection):
    """With what the workers on those topics go by."""

    group: Annotated[Value, flag("--group NAME", "Consumer group. Default: mendgate")] = None
    schemas: Schemas = None


def add_command(app: typer.Typer, command: Callable[..., None], *bound: Any, **named: Any) -> None:
    """`bound` are its first arguments. Each field of a dataclass parameter becomes a flag."""
    declared = inspect.signature(partial(command, *bound)).parameters
    groups: dict[str, Any] = {
        n: p.annotation for n, p in declared.items() if is_dataclass(p.annotation)
    }
    own = [parameter for name, parameter in declared.items() if name not in groups]
    shared = [p for group in groups.values() for p in inspect.signature(group).parameters.values()]
    flat = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in own + shared]

    def run(**given: Any) -> None:
        for value in given.values():
            _check_text(value)
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(*bound, **given)

    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    cast(Any, run).__signature__ = inspect.Signature(flat)
    app.command(**named)(run)


def _check_text(value: object) -> None:
    for text in value if isinstance(value, list) else [value]:
        if isinstance(text, str) and text.encode(errors="replace").decode() != text:
            raise MendgateError(f"The argument {text!a} is not UTF-8.")
