"""What the operator's commands share: their flags, the open queues, and progress.

What `list` does not need is imported where it is used.
"""

import itertools
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import copyfileobj
from typing import TYPE_CHECKING, Annotated

import typer

from mendgate.cli.flags import Deployment, Value, Values, flag, many
from mendgate.cli.terminal import console
from mendgate.errors import MendgateError
from mendgate.operations.actions.request import own_name
from mendgate.operations.index.catch_up import Progress
from mendgate.operations.index.filters import Filter, State
from mendgate.settings import Settings

if TYPE_CHECKING:
    from mendgate.operations.queues import Queues

_LINE_SECONDS = 5

Record = Annotated[
    str, typer.Argument(metavar="RECORD", help="A failure's id, or a position from `list`.")
]
Limit = Annotated[int | None, flag("--limit N", "At most this many records.", min=1)]
Output = Annotated[Path | None, flag("--output -o FILE", "Default: standard output")]


@dataclass
class Filters:
    reason: Annotated[Values, many("--reason CODE", "Only this reason.")] = None
    schema: Annotated[Values, many("--schema NAME", "Only this schema.")] = None
    tool: Annotated[Values, many("--tool NAME", "Only this tool.")] = None
    risk: Annotated[Values, many("--risk RISK", "LOW, MEDIUM or HIGH.")] = None
    recipient: Annotated[Values, many("--recipient NAME", "Only what was held for them.")] = None
    id: Annotated[Values, many("--id ID", "Only this failure.")] = None
    key: Annotated[Values, many("--key KEY", "Only with this Kafka key.")] = None
    since: Annotated[Value, flag("--since TIME", "Not before: 2h, 7d or 2027-01-31T09:00.")] = None
    until: Annotated[Value, flag("--until TIME", "Not after.")] = None
    text: Annotated[Value, flag("--text -t WORDS", "Only with these words.")] = None

    @property
    def given(self) -> bool:
        return any(value is not None for value in vars(self).values())

    def filter(self, state: State = "open") -> Filter:
        # An unset shell variable must not widen a discard to every record.
        for name, value in vars(self).items():
            if any(not text.strip() for text in ([value] if type(value) is str else value or ())):
                written = name.replace("_", "-")
                raise MendgateError(f"--{written} is empty. Give it a value, or leave it out.")
        return Filter.read(vars(self), time.time(), state)


@dataclass
class Person:
    by: Annotated[Value, flag("--by NAME", "Your name. Default: your login name")] = None

    def name(self, settings: Settings) -> str:
        return own_name(settings) if self.by is None else self.by


@dataclass
class Reveal(Person):
    reveal: Annotated[bool, flag("--reveal", "Show what a mask withholds. It is audited.")] = False

    def to(self, settings: Settings) -> str | None:
        return self.name(settings) if self.reveal else None


@contextmanager
def opened(place: Deployment) -> Iterator["Queues"]:
    from mendgate.operations.queues import Queues

    with Queues(place.settings()) as queues:
        with progress("Indexing") as advance:
            queues.catch_up(advance)
        yield queues


@contextmanager
def progress(doing: str) -> Iterator[Progress]:
    """A bar on a terminal. Elsewhere, a line every few seconds."""
    if sys.stderr.isatty():
        from rich.progress import MofNCompleteColumn
        from rich.progress import Progress as Bar

        columns = (*Bar.get_default_columns(), MofNCompleteColumn())
        with Bar(*columns, console=console(True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(doing, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    last = time.monotonic()

    def line(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > _LINE_SECONDS:
            last = time.monotonic()
            print(f"{doing}: {done:,} of {total:,}", file=sys.stderr, flush=True)

    yield line


def read_audit(queues: "Queues") -> None:
    with progress("Indexing the audit") as advance:
        queues.catch_up_audit(advance)


def write_whole(lines: Iterable[bytes], output: Path | None) -> int:
    """To a file or standard output, once all are in hand. Returns how many there were."""
    from mendgate.operations.reports.export import collected

    counter = itertools.count()
    with collected(line for line, _ in zip(lines, counter, strict=False)) as whole:
        if output is None or str(output) == "-":
            copyfileobj(whole, sys.stdout.buffer)
        else:
            try:
                with output.open("wb") as file:
                    copyfileobj(whole, file)
            except OSError as error:
                raise MendgateError(f'Cannot write "{output}": {error.strerror}.') from None
    return next(counter)


def confirm(question: str) -> None:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if answer.strip().lower() not in ("y", "yes"):
        advice = "" if answer else " To go ahead without being asked, add --yes."
        raise MendgateError(f"Nothing was changed.{advice}")
