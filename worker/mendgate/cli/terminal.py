"""Writing to a terminal, where users' text must stay text."""

import sys
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from mendgate.values.exact import Json, as_text, dumps
from mendgate.values.text import printable, shorten

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_PIPE_WIDTH = 160
_COUNTS, _UNBROKEN = ("Records", "Decisions"), ("Reason", "Oldest", "Newest")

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


def say(message: object = "", style: str = "", *, stderr: bool = False) -> None:
    console(stderr).print(text(message, style), soft_wrap=True)


def print_field(label: str, value: Json, style: str = "none", most: int = 4000) -> None:
    """Nothing for None."""
    from rich.text import Text

    if value is not None:
        if not isinstance(value, Text):
            value = text(shorten(as_text(value), most).replace("\n", "\n" + " " * 13), style)
        console().print(Text.assemble((f"  {label:<10} ", "dim"), value), soft_wrap=True)


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], *, stderr: bool = False
) -> None:
    """The last column takes the width that the others leave."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        side: Any = "right" if column in _COUNTS else "left"
        table.add_column(column, justify=side, overflow="fold", no_wrap=column in _UNBROKEN)
    for row in rows:
        table.add_row(*map(text, row))
    console(stderr).print(table)


def print_json(*values: Json) -> None:
    sys.stdout.buffer.writelines(dumps(value) + b"\n" for value in values)
