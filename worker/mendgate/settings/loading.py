"""Merge flags, variables and the file, and say exactly what is wrong with them."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from mendgate.errors import MendgateError
from mendgate.settings.keys import Settings
from mendgate.settings.spelling import did_you_mean

DEFAULT_FILE = Path("mendgate.toml")
_PREFIX = "MENDGATE_"
_CONFIG_VARIABLE = "MENDGATE_CONFIG"
# Kubernetes sets these for every Service whose name begins with mendgate.
_SERVICE_LINK = re.compile(r".*_(SERVICE_HOST|SERVICE_PORT\w*|PORT_\d+_(TCP|UDP)\w*)=|.*=tcp://")

Table = dict[str, Any]


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Flags that are None are not given. Raises MendgateError."""
    config = config or (Path(named) if (named := os.environ.get(_CONFIG_VARIABLE)) else None)
    if config is None and DEFAULT_FILE.exists():
        config = DEFAULT_FILE
    layers = {str(config): _file(config)} if config else {}
    layers |= dict(_variables(os.environ))
    layers["the command line"] = {name: flag for name, flag in flags.items() if flag is not None}
    merged: Table = {}
    for layer in layers.values():
        merged = _overlay(merged, layer)
    try:
        return Settings.model_validate(merged)
    except ValidationError as error:
        raise MendgateError(_explain(error.errors()[0], layers)) from None


def _file(path: Path) -> Table:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise MendgateError(f'Cannot read the settings file "{path}": {error.strerror}.') from None
    except ValueError as error:
        raise MendgateError(f'The settings file "{path}" is not UTF-8 TOML: {error}.') from None
    for folder in ("schemas", "prompts"):
        if isinstance(table.get(folder), str):
            table[folder] = path.parent / table[folder]
    return table


def _variables(environment: Mapping[str, str]) -> Iterator[tuple[str, Table]]:
    """MENDGATE_POLICY__BUDGET is `budget` under `policy`. An empty variable is not set."""
    for name, text in sorted(environment.items()):
        foreign = name == _CONFIG_VARIABLE or _SERVICE_LINK.match(f"{name}={text}")
        if name.startswith(_PREFIX) and text and not foreign:
            table: Any = text
            keys = name.removeprefix(_PREFIX).lower().split("__")
            if keys[0] == "model_headers":  # A variable's name cannot hold a hyphen.
                keys[1:] = [key.replace("_", "-") for key in keys[1:]]
            for key in reversed(keys):
                table = {key: table}
            yield name, table


def _overlay(below: Table, above: Table) -> Table:
    merged = dict(below)
    for key, value in above.items():
        under = merged.pop(key, None)
        both_tables = isinstance(value, dict) and isinstance(under, dict)
        merged[key] = _overlay(under, value) if both_tables else value
    return merged


def _explain(detail: ErrorDetails, layers: dict[str, Table]) -> str:
    """Values are left out of the message, since one may be a secret."""
    path = [str(step) for step in detail["loc"]]
    depths = {source: _reach(layer, path) for source, layer in reversed(layers.items())}
    source = max(depths, key=depths.__getitem__)
    name = ".".join(path[: depths[source] or None])
    if detail["type"] == "missing":
        return f'The setting "{name}" in {source} lacks its "{path[-1]}". Add that key.'
    if detail["type"] != "extra_forbidden":
        cause = detail["msg"].removeprefix("Value error, ")
        where = f'The setting "{name}" in {source}' if path else "A setting"
        return f"{where} is wrong: {cause[0].lower()}{cause[1:]}{'' if cause[-1] in '.?' else '.'}"
    if source.startswith(_PREFIX):
        variables = [_PREFIX + "__".join(key).upper() for key in setting_names(Settings, (), path)]
        return f"Unknown setting {source}.{did_you_mean(source, variables)}"
    keys = [".".join(key) for key in setting_names(Settings, (), path)]
    return f'Unknown setting "{name}" in {source}.{did_you_mean(name, keys)}'


def _reach(layer: Any, path: list[str]) -> int:
    """How many steps of the path this layer has."""
    has_next = path and isinstance(layer, dict) and path[0] in layer
    return 1 + _reach(layer[path[0]], path[1:]) if has_next else 0


def setting_names(
    model: type[BaseModel], at: tuple[str, ...], path: list[str]
) -> Iterator[tuple[str, ...]]:
    """Every key there is, with the user's own table names taken from `path`."""
    for name, field in model.model_fields.items():
        key = (*at, name)
        yield key
        inner = (field.annotation, *get_args(field.annotation))
        for section in (t for t in inner if isinstance(t, type) and issubclass(t, BaseModel)):
            if section is field.annotation:
                yield from setting_names(section, key, path)
            elif list(key) == path[: len(key)] and len(path) > len(key):
                yield from setting_names(section, (*key, path[len(key)]), path)


def cache_folder(settings: Settings) -> Path:
    """Where indexes are kept."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "mendgate"
    return (settings.operations.index_folder or usual).expanduser()
