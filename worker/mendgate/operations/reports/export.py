"""Held records as JSON and as CSV, masked."""

import csv
import io
import re
import tempfile
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from typing import IO

from mendgate.operations.held import Held
from mendgate.operations.index.summary import Row
from mendgate.operations.queues import Queues
from mendgate.values.exact import Json, as_text, dumps
from mendgate.values.times import iso_time

COLUMNS = (
    *("position", "id", "held_at", "reason", "schema", "tool", "risk", "why", "action", "by"),
    *("attempts", "content", "proposal", "state", "note"),
)

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def exported(row: Row, held: Held) -> dict[str, Json]:
    """The result, where and when it is held, and its resolution if it has one."""
    whole = {"position": str(row.position), "held_at": iso_time(row.time), **held.shown}
    if row.resolution:
        whole["resolution"] = {**row.resolution, "id": whole["id"]}
    return whole


def json_lines(queues: Queues, rows: Sequence[Row]) -> Iterator[bytes]:
    return (dumps(exported(row, held)) + b"\n" for row, held in queues.read_all(rows) if held)


def csv_lines(queues: Queues, rows: Sequence[Row]) -> Iterator[bytes]:
    return csv_table((_cells(row, held) for row, held in queues.read_all(rows) if held), COLUMNS)


def _cells(row: Row, held: Held) -> dict[str, Json]:
    shown, failure = held.shown, held.shown["failure"] or {}
    content = failure.get("output", failure.get("arguments", shown.get("raw")))
    return {**shown, **row.listed(), "content": None if content is None else as_text(content)}


def csv_table(rows: Iterable[dict[str, Json]], columns: Sequence[str] = ()) -> Iterator[bytes]:
    """By default the columns are the first row's. Without a byte order mark Excel misreads it."""
    rows = iter(rows)
    first = list(islice(rows, 1))
    if columns := columns or [name for row in first for name in row]:
        yield BOM_UTF8 + _line(columns)
    for row in chain(first, rows):
        yield _line(cell(row.get(name)) for name in columns)


def collected(lines: Iterable[bytes]) -> IO[bytes]:
    """A temporary file of them all, so that an outage halfway never passes for a short export."""
    with ExitStack() as on_error:
        file = on_error.enter_context(tempfile.TemporaryFile())
        file.writelines(lines)
        on_error.pop_all()
    file.seek(0)
    return file


def cell(value: Json) -> str:
    """Every text gets an apostrophe, since no list has all that a spreadsheet runs or converts."""
    if value in (None, "") or type(value) in (int, float):
        return "" if value is None else str(value)
    return "'" + _CONTROL.sub(lambda match: ascii(match[0])[1:-1], as_text(value))


def _line(cells: Iterable[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue().encode()
