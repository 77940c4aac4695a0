"""Held records as JSON and as CSV, masked."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from mendgate.operations.held import Held
from mendgate.operations.index.summary import Row
from mendgate.operations.queues import Queues
from mendgate.values.exact import Json, as_text, dumps
from mendgate.values.times import iso_time

COLUMNS = (
    *("position", "id", "held_at", "reason", "schema", "tool", "risk", "why", "action", "by"),
    *("attempts", "content", "proposal"),
)

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def exported(row: Row, held: Held) -> dict[str, Json]:
    """The result, where and when it is held, and its resolution if it has one."""
    whole = {"position": str(row.position), "held_at": iso_time(row.time), **held.shown}
    if row.resolution:
        hidden = {"id": whole["id"], "note": held.mask.value(row.resolution.get("note"))}
        whole["resolution"] = {**row.resolution, **hidden}
    return whole


def json_lines(queues: Queues, rows: Sequence[Row]) -> Iterator[bytes]:
    return (dumps(exported(row, held)) + b"\n" for row, held in queues.read_all(rows) if held)


def csv_lines(queues: Queues, rows: Sequence[Row]) -> Iterator[bytes]:
    """With a byte order mark, without which Excel misreads UTF-8."""
    yield "\ufeff".encode() + _line(COLUMNS)
    for row, held in queues.read_all(rows):
        if held:
            shown, failure = held.shown, held.shown["failure"] or {}
            content = failure.get("output", failure.get("arguments", shown.get("raw")))
            more = [shown["attempts"], content, shown.get("proposal")]
            yield _line(map(cell, [*row.listed().values(), *more]))


def cell(value: Json) -> str:
    """Text that a spreadsheet will not run, nor a terminal obey."""
    text = _CONTROL.sub(
        lambda match: ascii(match[0])[1:-1], "" if value is None else as_text(value)
    )
    return f"'{text}" if _FORMULA.match(text) else text


def _line(cells: Iterable[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue().encode()
