"""The flags of the operator's commands, in groups that many of them share."""

import inspect
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from mendgate.cli.options import AsJson, Bootstrap, Config, Kafka, Prefix, Schemas, settings_from
from mendgate.errors import MendgateError

if TYPE_CHECKING:
    from mendgate.operations.actions.request import ActionRequest
    from mendgate.operations.index.filters import Filter, State
    from mendgate.records.resolution import Verb
    from mendgate.settings import Settings

Record = Annotated[
    str, typer.Argument(metavar="RECORD", help="A failure's id, or a position from `list`.")
]
Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="At most this many records.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show where each would go today, and change nothing.")
]
Checked = Annotated[
    bool,
    typer.Option(
        "--checked", help="I checked that the calls of unknown outcome did not take effect."
    ),
]
NewFields = Annotated[
    bool, typer.Option("--new-fields", help="The fields that I add are meant, and no misspelling.")
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output")
]
Resolved = Annotated[bool, typer.Option("--all", help="Resolved records too.")]


def many(flag: str, metavar: str, about: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{about} Repeatable.")


@dataclass
class Connection:
    """Where the topics are."""

    bootstrap: Bootstrap = None
    group: Annotated[str | None, typer.Option(metavar="NAME", help="Default: mendgate")] = None
    config: Config = None
    schemas: Schemas = None
    prefix: Prefix = None
    kafka: Kafka = None

    def settings(self, **more: Any) -> "Settings":
        return settings_from(**(vars(self) | more))


@dataclass
class Filters:
    reason: Annotated[list[str] | None, many("--reason", "CODE", "Only this reason.")] = None
    schema: Annotated[list[str] | None, many("--schema", "NAME", "Only this schema.")] = None
    tool: Annotated[list[str] | None, many("--tool", "NAME", "Only this tool.")] = None
    risk: Annotated[list[str] | None, many("--risk", "RISK", "LOW, MEDIUM or HIGH.")] = None
    recipient: Annotated[
        list[str] | None, many("--recipient", "NAME", "Only what was held for this team.")
    ] = None
    id: Annotated[list[str] | None, many("--id", "ID", "Only this failure.")] = None
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Not before: 2h, 7d or 2027-01-31T09:00.")
    ] = None
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Not after.")] = None
    text: Annotated[
        str | None, typer.Option("--text", "-t", metavar="WORDS", help="Only with these words.")
    ] = None

    @property
    def given(self) -> bool:
        return any(value is not None for value in vars(self).values())

    def filter(self, state: "State" = "open", **more: Any) -> "Filter":
        from mendgate.operations.index.filters import Filter

        # An unset shell variable must not widen a discard to every record.
        for name, value in vars(self).items():
            if any(not text.strip() for text in ([value] if type(value) is str else value or ())):
                raise MendgateError(f"--{name} is empty. Give it a value, or leave it out.")
        return Filter.read(vars(self) | more, time.time(), state)


@dataclass
class Batch:
    """Which records an action is on, and how it goes."""

    records: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RECORD]", help="Ids or positions. Default: all that match."),
    ] = None
    dry_run: DryRun = False
    limit: Limit = None
    rate: Annotated[
        float | None,
        typer.Option(min=0.001, metavar="N", help="At most this many records a second."),
    ] = None
    yes: Yes = False
    as_json: AsJson = False


@dataclass
class Signature:
    """Who acts, and why."""

    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who acts. Default: your login name")
    ] = None
    note: Annotated[
        str | None, typer.Option("--note", "-m", metavar="TEXT", help="Why, for the record.")
    ] = None

    def request(self, action: "Verb", settings: "Settings", **more: Any) -> "ActionRequest":
        from mendgate.operations.actions.request import ActionRequest, own_name

        return ActionRequest(
            action, own_name(settings) if self.by is None else self.by, self.note, **more
        )


@dataclass
class Reveal:
    """Whether to show a masked record's values, and to whom."""

    reveal: Annotated[
        bool, typer.Option("--reveal", help="Show values that a mask withholds. It is audited.")
    ] = False
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who looks. Default: your login name")
    ] = None

    def to(self, settings: "Settings") -> str | None:
        from mendgate.operations.actions.request import own_name

        name = own_name(settings) if self.by is None else self.by
        return name if self.reveal else None


def text_of(file: Path) -> str:
    try:
        data = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
        return data.decode("utf-8-sig")
    except OSError as error:
        raise MendgateError(f'Cannot read "{file}": {error.strerror}.') from None
    except UnicodeDecodeError:
        raise MendgateError(f'"{file}" is not UTF-8. Save it as UTF-8.') from None


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Offer each field of a dataclass parameter as a flag. Typer has no such groups."""
    declared = inspect.signature(command).parameters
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
        command(**given)

    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    cast(Any, run).__signature__ = inspect.Signature(flat)
    return run


def _check_text(value: object) -> None:
    for text in value if isinstance(value, list) else [value]:
        if isinstance(text, str) and text.encode(errors="replace").decode() != text:
            raise MendgateError(f"The argument {text!a} is not UTF-8.")
