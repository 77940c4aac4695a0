"""Writing to a terminal, where users' text must stay text."""

import sys
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from mendgate.values.exact import Json, dumps
from mendgate.values.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_PIPE_WIDTH = 160

STYLES = {
    "repaired": "green",
    "partial-salvage": "cyan",
    "repair-retry": "blue",
    "tool-fallback": "magenta",
    "human-review": "yellow",
    "dead-letter": "red",
    "ok": "green",
    "created": "green",
    "warning": "yellow",
    "failed": "red",
}


@cache
def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def text(value: object, style: str | None = None) -> "Text":
    from rich.text import Text

    return Text(printable(str(value)), style or STYLES.get(str(value), ""))


def say(message: object = "", style: str = "") -> None:
    console().print(text(message, style), soft_wrap=True)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The last column takes the width that the others leave."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*map(text, row))
    console().print(table)


def print_json(value: Json) -> None:
    sys.stdout.buffer.write(dumps(value) + b"\n")
